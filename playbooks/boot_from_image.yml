---
# A job template whose survey or extra variables are the role's variables. See docs/awx.md.
- name: Boot a server from an image
  hosts: localhost
  connection: local
  gather_facts: false
  roles:
    - stackplan.compute.boot_from_image
