---
# In a project with one network, the server joins it. In a project with several, the task fails and lists them.
- name: Boot without naming a network
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    example_state: present
  tasks:
    - name: Server
      stackplan.compute.os_instance_v2:
        name: example-only-network
        image_name: "{{ image }}"
        flavor_name: "{{ flavor }}"
        state: "{{ example_state }}"
