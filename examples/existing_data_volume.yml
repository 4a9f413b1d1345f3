---
# The guest has the volume from its first boot, so cloud-init can mount it.
- name: Boot with an existing data volume
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    network: private
    example_state: present
  tasks:
    - name: Data volume
      stackplan.compute.os_volume_v3:
        name: example-data
        size: 1
      when: example_state == "present"

    - name: Server
      stackplan.compute.os_instance_v2:
        name: example-existing-data
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        block_device:
          - source_type: image
            name: "{{ image }}"
            destination_type: local
            boot_index: 0
          - source_type: volume
            name: example-data
            boot_index: 1
        state: "{{ example_state }}"

    - name: Volume, deleted once the server has let go of it
      stackplan.compute.os_volume_v3:
        name: example-data
        state: absent
      when: example_state == "absent"
