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
          - servers | sort == ['web-01', 'web-02'] and volumes | sort == ['web-01-data', 'web-02-data']
          - servers['web-01']['OS-EXT-AZ:availability_zone'] == 'az1'
          - servers['web-02']['OS-EXT-AZ:availability_zone'] == 'az2'
          - volumes['web-01-data'].attachments[0].server_id == servers['web-01'].id
          - volumes['web-02-data'].attachments[0].server_id == servers['web-02'].id
