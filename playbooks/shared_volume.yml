---
# A job template whose survey or extra variables are the role's variables. See docs/awx.md.
- name: Share a volume between servers
  hosts: localhost
  connection: local
  gather_facts: false
  roles:
    - stackplan.compute.shared_volume
