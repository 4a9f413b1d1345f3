---
# Many clouds have turned file injection off. There, use cloud-init's write_files in user_data.
- name: Boot with an injected file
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
        name: example-personality
        image_name: "{{ image }}"
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        personality:
          - file: /etc/motd
            content: |
              Managed by Ansible.
        state: "{{ example_state }}"
