---
# The flavor needs at least 4096 MB of swap. volume_size is in GB here, as it is everywhere.
- name: Boot with a swap disk
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.eph
    network: private
    example_state: present
  tasks:
    - name: Server
      stackplan.compute.os_instance_v2:
        name: example-swap
        image_name: "{{ image }}"
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        block_device:
          - source_type: blank
            destination_type: local
            guest_format: swap
            volume_size: 4
        state: "{{ example_state }}"
