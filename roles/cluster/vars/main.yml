---
# Nulls and blanks are left out, so that module_defaults apply.
_cluster_given: >-
  {{ dict({
    'name': cluster_name,
    'state': cluster_state,
    'cloud': cluster_cloud,
    'region': cluster_region,
    'defaults': cluster_defaults,
    'instances': cluster_instances,
    'count': cluster_count,
    'name_format': cluster_name_format,
    'availability_zones': cluster_availability_zones,
    'max_unavailable': cluster_max_unavailable,
    'max_prune': cluster_max_prune,
    'allow_stopping_for_update': cluster_allow_stopping_for_update,
    'allow_rebuild': cluster_allow_rebuild,
    'allow_replace': cluster_allow_replace,
  }.items() | rejectattr(1, 'in', [none, ''])) }}

_cluster_arguments: >-
  {%- set arguments = dict(cluster_options or {}, **_cluster_given) -%}
  {%- set defaults = arguments.get('defaults', {}) -%}
  {%- for volume in cluster_data_volumes or [] -%}
    {%- set disk = {'source_type': 'blank', 'volume_name': volume.name, 'volume_size': volume.size,
                    'volume_type': volume.get('volume_type'), 'tag': volume.get('tag')} -%}
    {%- set disks = arguments.get('defaults', {}).get('block_device', []) + [disk] -%}
    {%- set _ = arguments.update(defaults=dict(defaults, block_device=disks)) -%}
  {%- endfor -%}
  {{ arguments }}

_cluster_health_check: "{{ [playbook_dir, cluster_health_check or ''] | path_join }}"

_cluster_problems: >-
  {%- set found = [] if _cluster_given is mapping else ['This ansible-core cannot pass a date on: quote it.'] -%}
  {%- for name, value in {'options': cluster_options, 'defaults': cluster_defaults}.items() if value and value is not mapping -%}
    {%- set _ = found.append('cluster_%s must be a dictionary.' % name) -%}
  {%- endfor -%}
  {%- for name in _cluster_given if cluster_options is mapping and name in cluster_options -%}
    {%- set _ = found.append('cluster_options cannot hold %s, which cluster_%s sets.' % (name, name)) -%}
  {%- endfor -%}
  {%- if cluster_health_check and _cluster_health_check is not file -%}
    {%- set _ = found.append('cluster_health_check names %s, which is not a file.' % _cluster_health_check) -%}
  {%- endif -%}
  {{ found }}
