---
# The rest is in ../common/base.yml.
scenario:
  name: boot_from_image
