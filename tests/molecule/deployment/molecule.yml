---
# The rest is in ../common/base.yml.
scenario:
  name: deployment
