---
# The rest is in ../shared/base.yml.
scenario:
  name: shared_volume
