---
# A job template for lists of module arguments: stackplan_volumes, stackplan_instances, stackplan_fleets and
# stackplan_attachments. See docs/awx.md.
- name: Manage the listed resources
  hosts: localhost
  connection: local
  gather_facts: false
  diff: "{{ ansible_diff_mode or _stackplan_review is defined }}"
  tasks:
    - name: Apply the lists
      ansible.builtin.import_tasks: tasks/resources.yml
