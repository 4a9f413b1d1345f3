---
- name: Boot a web server on a network of its own
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    external_network: public
    example_state: present
  tasks:
    - name: Make everything
      when: example_state == "present"
      block:
        - name: Network
          stackplan.compute.os_network_v2:
            name: example-shop

        - name: Subnet
          stackplan.compute.os_subnet_v2:
            name: example-shop
            network: example-shop
            cidr: 198.18.64.0/24

        - name: Router
          stackplan.compute.os_router_v2:
            name: example-shop
            external_network: "{{ external_network }}"
            subnets: [example-shop]

        - name: Firewall
          stackplan.compute.os_secgroup_v2:
            name: example-shop
            rules:
              - protocol: tcp
                ports: [80, 443]
                remote_ip_prefix: 0.0.0.0/0

        - name: Public address
          stackplan.compute.os_floatingip_v2:
            name: example-shop
            pool: "{{ external_network }}"

        - name: Server
          stackplan.compute.os_instance_v2:
            name: example-shop
            image_name: "{{ image }}"
            flavor_name: "{{ flavor }}"
            security_groups: [example-shop]
            network:
              - name: example-shop
                floating_ip: example-shop

    - name: Delete everything, in reverse
      when: example_state == "absent"
      block:
        - name: No server
          stackplan.compute.os_instance_v2:
            name: example-shop
            state: absent

        - name: No public address
          stackplan.compute.os_floatingip_v2:
            name: example-shop
            state: absent

        - name: No firewall
          stackplan.compute.os_secgroup_v2:
            name: example-shop
            state: absent

        - name: No router
          stackplan.compute.os_router_v2:
            name: example-shop
            state: absent

        - name: No network, nor its subnet
          stackplan.compute.os_network_v2:
            name: example-shop
            state: absent
