---
# Nova makes the root volume from the image. Without delete_on_termination, it would outlive the server.
- name: Boot from a new volume
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    network: private
    example_state: present
  tasks:
    - name: Server
      stackplan.compute.os_instance_v2:
        name: example-new-root
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        block_device:
          - source_type: image
            name: "{{ image }}"
            volume_size: 5
            delete_on_termination: true
        state: "{{ example_state }}"
