---
# Compares the cloud with the playbook in stackplan_playbook, and fails if anything differs.
# Without that variable, it takes the lists that resources.yml takes.
- name: Look for drift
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
      vars:
        _stackplan_fails_on_change: true
