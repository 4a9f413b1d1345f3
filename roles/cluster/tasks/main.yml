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
  when: cluster_state == 'absent' and cluster_result is success
  vars:
    stackplan_role: cluster
    stackplan_connection: "{{ _cluster_task.connection }}"
    stackplan_volume_names: "{{ lookup('stackplan.compute.role_arguments', 'cluster', result=cluster_result).volumes_to_delete }}"

- name: Make the members reachable
  ansible.builtin.import_tasks: ../../_shared/reach.yml
  vars:
    stackplan_role: cluster
    stackplan_servers: "{{ cluster_result.members | default([]) | map(attribute='instance', default=false) | select | list }}"
