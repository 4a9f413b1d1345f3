---
# Loops count, since an older Ansible would take the text of an item for a template.
- name: Manage the volumes
  vars:
    _data_volumes_indexes: "{{ range(data_volumes_volumes | length) | list }}"
    _data_volumes_entry: "{{ data_volumes_volumes[data_volumes_index] }}"
  block:
    - name: Volume
      stackplan.compute.os_volume_v3:
        _arguments: "{{ dict(data_volumes_volumes[data_volumes_index].items() | rejectattr(0, 'eq', 'tag'), **_data_volumes_cloud) }}"
        state: present
      loop: "{{ _data_volumes_indexes if data_volumes_state == 'present' else [] }}"
      loop_control: &loop_control
        loop_var: data_volumes_index
        label: "{{ _data_volumes_entry.name }}"
      register: _data_volumes_made

    - name: Attachment
      stackplan.compute.os_volume_attach_v2:
        # In a dictionary, an older Ansible keeps the type of a value that YAML misread, so the module can refuse it.
        _arguments: >-
          {{ dict(_data_volumes_cloud, volume_id=data_volumes_volumes[data_volumes_index].name,
                  tag=data_volumes_volumes[data_volumes_index].get('tag')) }}
        instance_id: "{{ data_volumes_server }}"
        state: "{{ data_volumes_state }}"
        wait: true
      loop: "{{ _data_volumes_indexes }}"
      loop_control: *loop_control
      register: _data_volumes_attached
      # Ansible goes on after a failed item, and the next volume would then take the failed one's device.
      when: data_volumes_index == 0 or (_data_volumes_attached is success and _data_volumes_attached is not skipped)

- name: Return the result
  ansible.builtin.set_fact:
    data_volumes_result:
      changed: "{{ _data_volumes_made is changed or _data_volumes_attached is changed }}"
      volumes: "{{ _data_volumes_volumes }}"
      attachments: "{{ _data_volumes_attachments }}"
      devices: "{{ dict(_data_volumes_volumes | map(attribute='name') | zip(_data_volumes_attachments | map(attribute='device'))) }}"
  vars:
    _data_volumes_volumes: "{{ _data_volumes_made.results | map(attribute='volume') | list }}"
    _data_volumes_attachments: "{{ _data_volumes_attached.results | map(attribute='attachment') | select | list }}"

- name: Delete the volumes
  ansible.builtin.include_tasks: ../../_shared/delete_volumes.yml
  when: data_volumes_state == 'absent' and data_volumes_delete_volumes | string is match('(?i)(y|yes|t|true|on|1)$')
  vars:
    stackplan_role: data_volumes
    stackplan_connection: "{{ _data_volumes_cloud }}"
    stackplan_volume_names: "{{ data_volumes_volumes | map(attribute='name') | list }}"
