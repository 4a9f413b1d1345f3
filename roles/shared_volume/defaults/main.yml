---
# meta/argument_specs.yml describes these. Null means not set.
shared_volume_size: null
shared_volume_type: null
shared_volume_description: null
shared_volume_metadata: null
shared_volume_availability_zone: null
shared_volume_state: present
shared_volume_delete_volume: false
shared_volume_cloud: null
shared_volume_region: null
