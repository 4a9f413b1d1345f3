---
# The root volume is made first, and stays if only the server is deleted or replaced.
- name: Boot from an existing volume
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    network: private
    example_state: present
  tasks:
    - name: Root volume
      stackplan.compute.os_volume_v3:
        name: example-root
        size: 5
        image_name: "{{ image }}"
      when: example_state == "present"

    - name: Server
      stackplan.compute.os_instance_v2:
        name: example-existing-root
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        block_device:
          - source_type: volume
            name: example-root
            boot_index: 0
        state: "{{ example_state }}"

    - name: Volume, deleted once the server has let go of it
      stackplan.compute.os_volume_v3:
        name: example-root
        state: absent
      when: example_state == "absent"
