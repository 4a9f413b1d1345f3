---
# Loops count, since Ansible prints an item, with any secret in it. Volumes are made first and deleted last.
# A list is looked for by name, since on an older Ansible a default would also hide an undefined variable inside it.
- name: Volume
  stackplan.compute.os_volume_v3:
    _arguments: "{{ stackplan_volumes[stackplan_index] }}"
  loop: "{{ range(stackplan_volumes | length if query('ansible.builtin.varnames', '^stackplan_volumes$') else 0) | list }}"
  loop_control:
    loop_var: stackplan_index
  when: stackplan_volumes[stackplan_index].state | default('') | trim | lower != 'absent'

- name: Server
  stackplan.compute.os_instance_v2:
    _arguments: "{{ stackplan_instances[stackplan_index] }}"
  loop: "{{ range(stackplan_instances | length if query('ansible.builtin.varnames', '^stackplan_instances$') else 0) | list }}"
  loop_control:
    loop_var: stackplan_index

- name: Fleet
  stackplan.compute.os_fleet_v2:
    _arguments: "{{ stackplan_fleets[stackplan_index] }}"
  loop: "{{ range(stackplan_fleets | length if query('ansible.builtin.varnames', '^stackplan_fleets$') else 0) | list }}"
  loop_control:
    loop_var: stackplan_index

- name: Attachment
  stackplan.compute.os_volume_attach_v2:
    _arguments: "{{ stackplan_attachments[stackplan_index] }}"
  loop: "{{ range(stackplan_attachments | length if query('ansible.builtin.varnames', '^stackplan_attachments$') else 0) | list }}"
  loop_control:
    loop_var: stackplan_index

- name: Deleted volume
  stackplan.compute.os_volume_v3:
    _arguments: "{{ stackplan_volumes[stackplan_index] }}"
  loop: "{{ range(stackplan_volumes | length if query('ansible.builtin.varnames', '^stackplan_volumes$') else 0) | list }}"
  loop_control:
    loop_var: stackplan_index
  when: stackplan_volumes[stackplan_index].state | default('') | trim | lower == 'absent'
