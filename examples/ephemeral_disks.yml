---
# The flavor needs 2 GB of ephemeral disk, and no swap: most clouds allow a server only three local disks.
# The first entry names the image, so the task has no image_name.
- name: Boot with two ephemeral disks
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.scratch
    network: private
    example_state: present
  tasks:
    - name: Server
      stackplan.compute.os_instance_v2:
        name: example-ephemeral
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        block_device:
          - source_type: image
            name: "{{ image }}"
            destination_type: local
            boot_index: 0
          - source_type: blank
            destination_type: local
            volume_size: 1
            guest_format: ext4
          - source_type: blank
            destination_type: local
            volume_size: 1
        state: "{{ example_state }}"
