---
# A web server and all that it needs, in an empty project. On your own cloud:
#
#   OS_CLOUD=mycloud ansible-playbook deployment.yml --check --diff -e image=debian-12 -e flavor=small
#
# Leave out --check to apply it, and add -e example_state=absent to delete all of it, the volume included.
- name: Keep a small deployment
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    external_network: public
    example_state: present
  tasks:
    - name: Shop
      stackplan.compute.os_deployment:
        name: shop
        networks:
          - name: shop
        subnets:
          - name: shop
            network: shop
            cidr: 198.18.64.0/24
        routers:
          - name: shop
            external_network: "{{ external_network }}"
            subnets: [shop]
        security_groups:
          - name: web
            rules:
              - protocol: tcp
                ports: 443
                remote_ip_prefix: 0.0.0.0/0
        instances:
          - name: web1
            image_name: "{{ image }}"
            flavor_name: "{{ flavor }}"
            security_groups: [web]
            network:
              - name: shop
                floating_ip_pool: "{{ external_network }}"
        volumes:
          - name: data
            size: 5
        attachments:
          - instance: web1
            volume: data
        state: "{{ example_state }}"
        delete_volumes: "{{ example_state == 'absent' }}"
