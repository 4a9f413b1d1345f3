---
# The rest is in ../shared/base.yml.
scenario:
  name: data_volumes
