---
- name: Read the cloud
  ansible.builtin.import_tasks: census.yml

- name: The project is empty
  ansible.builtin.assert:
    that: servers == {} and volumes == {}
    quiet: true
