---
- name: Boot from an image
  ansible.builtin.import_tasks: ../../_shared/server.yml
  vars:
    stackplan_role: boot_from_image
    stackplan_problems: []
    stackplan_disks: >-
      {%- set local = {'source_type': 'blank', 'destination_type': 'local'} -%}
      {%- set disks = [] -%}
      {%- for disk in boot_from_image_ephemeral_disks or [] -%}
        {%- set _ = disks.append(dict(local, volume_size=disk.size, guest_format=disk.get('guest_format'))) -%}
      {%- endfor -%}
      {%- if boot_from_image_swap_size | int -%}
        {%- set _ = disks.append(dict(local, volume_size=boot_from_image_swap_size, guest_format='swap')) -%}
      {%- endif -%}
      {{ disks }}
