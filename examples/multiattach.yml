---
# The volume type must allow multiattach, and the guests need a cluster file system to write to the volume together.
- name: Share one volume between two servers
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    network: private
    volume_type: multiattach
    server_names: [example-node1, example-node2]
    example_state: present
  tasks:
    - name: Servers
      stackplan.compute.os_instance_v2:
        name: "{{ item }}"
        image_name: "{{ image }}"
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        state: "{{ example_state }}"
      loop: "{{ server_names }}"

    - name: Shared volume
      stackplan.compute.os_volume_v3:
        name: example-shared
        size: 1
        volume_type: "{{ volume_type }}"
        state: "{{ example_state }}"

    - name: Attachments
      stackplan.compute.os_volume_attach_v2:
        instance: "{{ item }}"
        volume: example-shared
      loop: "{{ server_names }}"
      when: example_state == "present"
