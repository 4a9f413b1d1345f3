---
- name: Fleet step
  stackplan.compute.os_fleet_v2:
    _arguments: "{{ dict(_cluster_arguments, limit=cluster_step.change) }}"
  register: cluster_result

# A group keeps the order in which its hosts were added, and after the first step every member exists.
- name: Give the members their places in the inventory
  ansible.builtin.import_tasks: ../../_shared/reach.yml
  when: cluster_step_index == 0
  vars:
    stackplan_role: cluster
    stackplan_only_places: true
    stackplan_servers: >-
      {%- set latest = dict(cluster_result.members | map(attribute='name') | zip(cluster_result.members)) -%}
      {%- set servers = [] -%}
      {%- for member in _cluster_preview.members if member.get('instance') -%}
        {%- set _ = servers.append(latest.get(member.name, {}).get('instance') or member.instance) -%}
      {%- endfor -%}
      {{ servers }}

- name: Check the running servers
  vars:
    _cluster_checked: >-
      {{ cluster_result.members | selectattr('name', 'in', cluster_step.check) | map(attribute='instance', default=false)
         | select | selectattr('power_state', 'eq', 'active') | list }}
  block:
    - name: Make them reachable
      ansible.builtin.import_tasks: ../../_shared/reach.yml
      vars:
        stackplan_role: cluster
        stackplan_servers: "{{ _cluster_checked }}"

    - name: Health check
      ansible.builtin.include_tasks: "{{ _cluster_health_check }}"
      loop: "{{ _cluster_checked }}"
      loop_control:
        loop_var: cluster_member
        label: "{{ cluster_member.name }}"
