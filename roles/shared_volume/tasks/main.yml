---
- name: Volume
  stackplan.compute.os_volume_v3:
    _arguments: "{{ dict(_shared_volume_given.items() | rejectattr(1, 'none'), **_shared_volume_cloud) }}"
    state: present
  vars:
    _shared_volume_given:
      name: "{{ shared_volume_name }}"
      size: "{{ shared_volume_size }}"
      volume_type: "{{ shared_volume_type }}"
      description: "{{ shared_volume_description }}"
      metadata: "{{ shared_volume_metadata }}"
      availability_zone: "{{ shared_volume_availability_zone }}"
  when: shared_volume_state == 'present'
  register: _shared_volume_made

- name: Refuse a volume that only one server can have
  ansible.builtin.fail:
    msg: >-
      The volume {{ shared_volume_name }} has the type {{ _shared_volume_made.volume.volume_type }}, which is not
      multiattach, so it was attached to no server. Name a multiattach type in shared_volume_type.
  when: _shared_volume_made.volume.multiattach | default(none) is false

- name: Attachment
  stackplan.compute.os_volume_attach_v2:
    # In a dictionary, an older Ansible keeps the type of a value that YAML misread, so the module can refuse it.
    _arguments: "{{ dict(_shared_volume_cloud, instance_id=_shared_volume_servers[shared_volume_index]) }}"
    volume_id: "{{ shared_volume_name }}"
    state: "{{ shared_volume_state }}"
    wait: true
  # The loop counts, since an older Ansible would take the text of an item for a template.
  loop: "{{ range(_shared_volume_servers | length) | list }}"
  loop_control:
    loop_var: shared_volume_index
    label: "{{ _shared_volume_servers[shared_volume_index] }}"
  register: _shared_volume_attached

- name: Return the result
  ansible.builtin.set_fact:
    shared_volume_result:
      changed: "{{ _shared_volume_made is changed or _shared_volume_attached is changed }}"
      volume: "{{ _shared_volume_made.volume | default(none) }}"
      attachments: "{{ _shared_volume_attachments }}"
      devices: "{{ dict(_shared_volume_servers | zip(_shared_volume_attachments | map(attribute='device'))) }}"
  vars:
    _shared_volume_attachments: "{{ _shared_volume_attached.results | map(attribute='attachment') | select | list }}"

- name: Delete the volume
  ansible.builtin.include_tasks: ../../_shared/delete_volumes.yml
  when: shared_volume_state == 'absent' and shared_volume_delete_volume | string is match('(?i)(y|yes|t|true|on|1)$')
  vars:
    stackplan_role: shared_volume
    stackplan_connection: "{{ _shared_volume_cloud }}"
    stackplan_volume_names: ["{{ shared_volume_name }}"]
