---
# For a data volume that survives the server, give it a volume_name in place of delete_on_termination.
- name: Boot with a new, blank data volume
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
        name: example-blank-data
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        block_device:
          - source_type: image
            name: "{{ image }}"
            destination_type: local
            boot_index: 0
          - source_type: blank
            volume_size: 1
            boot_index: 1
            delete_on_termination: true
        state: "{{ example_state }}"
