---
# The server must exist, and may have been made by any tool. The task manages only what it names, so all else stays,
# and a warning lists the server's other groups. With example_state=absent, only this group is taken away.
- name: Add a security group to an existing server
  hosts: localhost
  gather_facts: false
  vars:
    server_name: legacy-web
    security_group: web
    example_state: present
  tasks:
    - name: Security group
      stackplan.compute.os_instance_v2:
        name: "{{ server_name }}"
        security_groups: "{{ [security_group] if example_state == 'present' else [] }}"
