---
# A job template whose survey or extra variables are the role's variables. See docs/awx.md.
- name: Manage a deployment
  hosts: localhost
  connection: local
  gather_facts: false
  roles:
    - stackplan.compute.deployment
