---
- name: Boot from an image
  ansible.builtin.import_tasks: ../../_shared/server.yml
  vars:
    stackplan_role: boot_from_image
