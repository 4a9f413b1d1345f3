---
# The rest is in ../common/base.yml.
scenario:
  name: shared_volume
