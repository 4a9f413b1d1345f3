---
# meta/argument_specs.yml describes these. Null means not set.
# The lists and deployment_limit have no default, so that one which is null by mistake can be refused.
deployment_state: present
deployment_max_prune: null
deployment_delete_volumes: null
deployment_adopt: null
deployment_replace: null
deployment_allow_stopping_for_update: null
deployment_allow_rebuild: null
deployment_allow_replace: null
deployment_options: {}
deployment_add_to_inventory: false
deployment_inventory_groups: []
deployment_wait_for_ssh: false
deployment_ssh_host: null
deployment_ssh_port: null
deployment_ssh_user: null
deployment_ssh_timeout: 300
deployment_cloud: null
deployment_region: null
