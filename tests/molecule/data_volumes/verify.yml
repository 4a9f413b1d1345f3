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
          - volumes | sort == ['logs', 'tables']
          - volumes.tables.size == 2 and volumes.tables.volume_type == 'ssd'
          - volumes.tables.attachments[0].server_id == volumes.logs.attachments[0].server_id == servers['db-01'].id
          - volumes.tables.attachments[0].device == '/dev/vdb' and volumes.logs.attachments[0].device == '/dev/vdc'
