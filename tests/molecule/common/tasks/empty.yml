---
- name: Read the cloud
  ansible.builtin.import_tasks: census.yml

- name: The project is empty
  ansible.builtin.assert:
    that:
      - servers == {} and volumes == {}
      - networks | list == ['other-private'] and security_groups | reject('eq', 'default') | list == []
    quiet: true
