---
# Previews the playbook in stackplan_playbook to its end, and then fails if any task was refused.
# Without that variable, it previews the lists that resources.yml takes.
- name: Preview the playbook
  ansible.builtin.import_playbook: "{{ lookup('stackplan.compute.review', stackplan_playbook | default('', true)) }}"
  vars:
    _stackplan_review: true

- name: End the review
  hosts: all,localhost # So that --limit cannot leave it out.
  strategy: linear
  gather_facts: false
  run_once: true
  tags: always
  tasks:
    - name: Report
      ansible.builtin.import_tasks: tasks/end_review.yml
