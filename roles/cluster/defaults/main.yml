---
# meta/argument_specs.yml describes these. Null means not set.
cluster_state: present
cluster_defaults: null
cluster_count: null
cluster_name_format: null
cluster_instances: null
cluster_availability_zones: null
cluster_data_volumes: null
cluster_delete_data_volumes: false
cluster_health_check: null
cluster_max_unavailable: null
cluster_max_prune: null
cluster_allow_stopping_for_update: null
cluster_allow_rebuild: null
cluster_allow_replace: null
cluster_options: {}
cluster_add_to_inventory: false
cluster_inventory_groups: []
cluster_wait_for_ssh: false
cluster_ssh_host: null
cluster_ssh_port: null
cluster_ssh_user: null
cluster_ssh_timeout: 300
cluster_cloud: null
cluster_region: null
