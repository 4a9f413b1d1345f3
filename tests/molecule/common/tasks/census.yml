---
- name: Ask the cloud
  ansible.builtin.command:
    argv: ["{{ ansible_playbook_python }}", -m, tests.molecule.common.census]
    chdir: "{{ lookup('ansible.builtin.env', 'MOLECULE_PROJECT_DIRECTORY') }}"
  check_mode: false
  changed_when: false
  register: census

- name: Keep the answer
  ansible.builtin.set_fact:
    servers: "{{ (census.stdout | from_json).servers }}"
    volumes: "{{ (census.stdout | from_json).volumes }}"
    networks: "{{ (census.stdout | from_json).networks }}"
    security_groups: "{{ (census.stdout | from_json).security_groups }}"
