---
# Deletes stackplan_volume_names, in the cloud and under the approval that stackplan_connection names.
- name: Delete volume
  stackplan.compute.os_volume_v3:
    _arguments: "{{ stackplan_connection }}"
    name: "{{ stackplan_volume_names[stackplan_index] }}"
    state: absent
  # Loops count, since an older Ansible would take the text of an item for a template.
  loop: "{{ range(stackplan_volume_names | length) | list }}"
  loop_control:
    loop_var: stackplan_index
    label: "{{ stackplan_volume_names[stackplan_index] }}"
  register: stackplan_deleted

- name: Add the deleted volumes to the result # noqa: var-naming[no-jinja]
  ansible.builtin.set_fact:
    "{{ stackplan_role }}_result": >-
      {{ stackplan_result | combine({'changed': stackplan_result.changed or stackplan_deleted is changed}) }}
  vars:
    stackplan_result: "{{ query('ansible.builtin.vars', stackplan_role ~ '_result') | first }}"
