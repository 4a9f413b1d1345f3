---
- name: Remove what the scenario made
  ansible.builtin.import_playbook: "{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_DIRECTORY') }}/converge.yml"
  vars:
    scenario_state: absent
