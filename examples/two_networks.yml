---
# The second network needs a router to the external one. The floating IP is released with the server.
- name: Boot on two networks, with a floating IP on the second
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    network: private
    backend_network: backend
    external_network: public
    example_state: present
  tasks:
    - name: Server
      stackplan.compute.os_instance_v2:
        name: example-two-networks
        image_name: "{{ image }}"
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ backend_network }}"
          - name: "{{ network }}"
            floating_ip_pool: "{{ external_network }}"
            access_network: true
        state: "{{ example_state }}"
      register: server

    - name: Floating IP
      ansible.builtin.debug:
        var: server.instance.address
      when: example_state == "present"
