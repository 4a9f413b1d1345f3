---
# The rest is in ../shared/base.yml.
scenario:
  name: cluster
