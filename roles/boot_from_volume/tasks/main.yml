---
- name: Boot from a volume
  ansible.builtin.import_tasks: ../../_shared/server.yml
  vars:
    stackplan_role: boot_from_volume
