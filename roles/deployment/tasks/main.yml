---
- name: Refuse variables that do not fit together
  ansible.builtin.fail:
    msg: "{{ _deployment_task.problems | join(' ') }}"
  when: _deployment_task.problems | length > 0

- name: Deployment
  stackplan.compute.os_deployment:
    _arguments: "{{ _deployment_task.arguments }}"
  register: deployment_result

- name: Make the servers reachable
  ansible.builtin.import_tasks: ../../_shared/reach.yml
  vars:
    stackplan_role: deployment
    stackplan_servers: "{{ deployment_result.resources.instances | default({}) | dict2items | map(attribute='value') | list }}"
