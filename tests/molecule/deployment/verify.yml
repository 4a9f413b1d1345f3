---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the cloud
      ansible.builtin.import_tasks: ../common/tasks/census.yml

    - name: The cloud has what the role was given
      ansible.builtin.assert:
        quiet: true
        that:
          - servers | list == ['front']
          - servers.front.addresses.shop[0].addr is match('198.18.64.')
          - servers.front.security_groups | map(attribute='name') | list == ['web']
          - servers.front.metadata.network == networks.shop.id
          - security_groups.web.security_group_rules | map(attribute='port_range_min') | select | list == [443]
