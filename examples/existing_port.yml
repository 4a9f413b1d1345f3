---
# The port must exist; os_port_v2 can make it. It keeps its address when the server is deleted.
- name: Boot on an existing port
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    port_name: example-port
    example_state: present
  tasks:
    - name: Server
      stackplan.compute.os_instance_v2:
        name: example-port
        image_name: "{{ image }}"
        flavor_name: "{{ flavor }}"
        network:
          - port: "{{ port_name }}"
        state: "{{ example_state }}"
      register: server

    - name: The port's address
      ansible.builtin.debug:
        var: server.instance.access_ip_v4
      when: example_state == "present"
