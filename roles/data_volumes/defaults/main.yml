---
# meta/argument_specs.yml describes these. Null means not set.
data_volumes_state: present
data_volumes_delete_volumes: false
data_volumes_cloud: null
data_volumes_region: null
