---
# Blanks are left out, so that module_defaults apply.
_data_volumes_cloud: "{{ dict({'cloud': data_volumes_cloud, 'region': data_volumes_region}.items() | selectattr(1)) }}"
