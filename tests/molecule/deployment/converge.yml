---
- name: Converge
  hosts: localhost
  gather_facts: false
  vars:
    state: "{{ scenario_state | default('present') }}"
  tasks:
    - name: Role
      ansible.builtin.include_role:
        name: stackplan.compute.deployment
      vars:
        deployment_state: "{{ state }}"
        deployment_name: shop
        deployment_networks: [{name: shop}]
        deployment_subnets: [{name: shop, network: shop, cidr: 198.18.64.0/24}]
        deployment_security_groups:
          - {name: web, rules: [{protocol: tcp, ports: 443, remote_ip_prefix: 198.18.0.0/16}]}
        deployment_instances:
          - name: front
            image_name: cirros
            flavor_name: m1.tiny
            security_groups: [web]
            network: [{name: shop}]
            metadata: {network: "{{ 'networks.shop.id' | stackplan.compute.ref }}"}

    - name: A preview and a removal leave nothing
      ansible.builtin.include_tasks: ../common/tasks/empty.yml
      when: ansible_check_mode or state == 'absent'
