---
# The image, flavor, key pair and network are given by name, and must exist.
- name: Boot a server
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    network: private
    key_pair: key1
    example_state: present
  tasks:
    - name: Server
      stackplan.compute.os_instance_v2:
        name: example-basic
        image_name: "{{ image }}"
        flavor_name: "{{ flavor }}"
        key_pair: "{{ key_pair }}"
        network:
          - name: "{{ network }}"
        metadata:
          role: web
        state: "{{ example_state }}"
