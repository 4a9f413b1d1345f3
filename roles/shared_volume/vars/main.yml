---
# Blanks are left out, so that module_defaults apply.
_shared_volume_cloud: "{{ dict({'cloud': shared_volume_cloud, 'region': shared_volume_region}.items() | selectattr(1)) }}"
_shared_volume_servers: >-
  {{ shared_volume_servers.split(',') | map('trim') | select | list if shared_volume_servers is string
     else shared_volume_servers }}
