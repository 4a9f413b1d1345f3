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
          - servers | list == ['db'] and volumes | length == 1
          - servers.db.status == 'ACTIVE' and servers.db.image == ''
          - (volumes.values() | first).size == 3 and (volumes.values() | first).volume_type == 'ssd'
          - (volumes.values() | first).volume_image_metadata.image_name == 'debian'
          - (volumes.values() | first).attachments[0].server_id == servers.db.id
