---
# The volume is a resource of its own, so it would outlive the server.
- name: Boot a server, then attach a new volume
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
        name: example-attach
        image_name: "{{ image }}"
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        state: "{{ example_state }}"
      register: server

    - name: Volume
      stackplan.compute.os_volume_v3:
        name: example-attach-data
        size: 5
        state: "{{ example_state }}"
      register: data

    - name: Attachment
      stackplan.compute.os_volume_attach_v2:
        instance_id: "{{ server.instance.id }}"
        volume_id: "{{ data.volume.id }}"
      when: example_state == "present"
