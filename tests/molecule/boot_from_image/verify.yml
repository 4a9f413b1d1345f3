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
          - servers | list == ['web'] and volumes | list == ['web-data']
          - servers.web.status == 'ACTIVE' and servers.web.description == 'made by the role'
          - servers.web.flavor.original_name == 'm1.eph' and servers.web.image.id is defined
          - volumes['web-data'].size == 2 and volumes['web-data'].volume_type == 'ssd'
          - volumes['web-data'].attachments | map(attribute='server_id') | list == [servers.web.id]
          - volumes['web-data'].attachments[0].device == '/dev/vdd' # After the root, the ephemeral disk and swap.
