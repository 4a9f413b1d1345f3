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
          - volumes | list == ['quorum'] and servers | length == 2
          - volumes.quorum.attachments | map(attribute='server_id') | sort == servers.values() | map(attribute='id') | sort
