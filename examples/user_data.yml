---
# Editing user_data later means a rebuild, which is refused until the task has allow_rebuild: true.
- name: Boot with cloud-config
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
        name: example-user-data
        image_name: "{{ image }}"
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        user_data: |
          #cloud-config
          packages:
            - nginx
        state: "{{ example_state }}"
