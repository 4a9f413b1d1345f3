---
- name: Boot from a volume
  ansible.builtin.import_tasks: ../../_shared/server.yml
  vars:
    stackplan_role: boot_from_volume
    stackplan_problems: >-
      {{ ['Give only one of boot_from_volume_image_name, boot_from_volume_snapshot and boot_from_volume_volume.']
         if [boot_from_volume_image_name, boot_from_volume_snapshot, boot_from_volume_volume] | select | list | length > 1
         else [] }}
    # The server's own image is the source of an image entry that names none.
    stackplan_disks: >-
      {%- set source = boot_from_volume_volume or boot_from_volume_snapshot or none -%}
      {%- set is_id = source | string is match('(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$') -%}
      {{ [{
        'source_type': 'volume' if boot_from_volume_volume else 'snapshot' if boot_from_volume_snapshot else 'image',
        'uuid' if is_id else 'name': source,
        'boot_index': 0,
        'volume_size': boot_from_volume_size,
        'volume_type': boot_from_volume_volume_type,
        'delete_on_termination': boot_from_volume_delete_on_termination,
      }] }}
