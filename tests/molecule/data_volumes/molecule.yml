---
# The rest is in ../common/base.yml.
scenario:
  name: data_volumes
