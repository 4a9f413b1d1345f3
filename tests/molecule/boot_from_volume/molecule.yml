---
# The rest is in ../shared/base.yml.
scenario:
  name: boot_from_volume
