---
- name: Refuse variables that do not fit together
  ansible.builtin.fail:
    msg: "{{ _cluster_problems | join(' ') }}"
  when: _cluster_problems | length > 0

- name: Manage the fleet
  vars:
    _cluster_is_stepwise: "{{ cluster_health_check is truthy and cluster_state == 'present' and not ansible_check_mode }}"
  block:
    # An empty limit changes nothing, and lists the members that differ.
    - name: Fleet
      stackplan.compute.os_fleet_v2:
        _arguments: "{{ dict(_cluster_arguments, limit=[]) if _cluster_is_stepwise else _cluster_arguments }}"
      register: cluster_result

    - name: Roll out in steps
      ansible.builtin.include_tasks: rollout.yml
      when: _cluster_is_stepwise and cluster_result.pending | default([]) | length > 0

- name: Delete the data volumes
  ansible.builtin.include_tasks: ../../_shared/delete_volumes.yml
  when: cluster_state == 'absent' and cluster_delete_data_volumes | bool and cluster_result is success
  vars:
    stackplan_role: cluster
    stackplan_arguments: "{{ _cluster_arguments }}"
    # The listed members count too, since an earlier run may have deleted their servers.
    stackplan_volume_names: >-
      {%- set fleet = _cluster_arguments -%}
      {%- set members = (cluster_result.members + fleet.get('instances', [])) | map(attribute='name') | list -%}
      {%- set first = fleet.get('start_index', 1) | int -%}
      {%- for number in range(first, first + fleet.get('count', 0) | int) -%}
        {%- set _ = members.append(fleet.name_format % number if 'name_format' in fleet
                                   else '%s-%02d' % (fleet.name, number)) -%}
      {%- endfor -%}
      {%- set names = [] -%}
      {%- for member in members if member not in cluster_result.pending -%}
        {%- set _ = names.extend((cluster_data_volumes or []) | map(attribute='name') | map('replace', '{name}', member)) -%}
      {%- endfor -%}
      {{ names | unique(case_sensitive=true) | list }}

- name: Make the members reachable
  ansible.builtin.import_tasks: ../../_shared/reach.yml
  vars:
    stackplan_role: cluster
    stackplan_servers: "{{ cluster_result.members | default([]) | map(attribute='instance', default=false) | select | list }}"
