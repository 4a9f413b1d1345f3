---
# A batch cluster: a login server and compute nodes that share one volume. Each has a port that is made beforehand, so it
# keeps its address and MAC when it is replaced. The volume type must allow multiattach, and the guests need a cluster
# file system to write to the volume together.
#
# To grow it, raise node_count. To replace a broken node, give its id: -e '{"broken_nodes": ["ID"]}'.
- name: Keep a batch cluster
  hosts: localhost
  gather_facts: false
  vars:
    cluster: example-batch
    image: cirros
    flavor: m1.small
    external_network: public
    volume_type: multiattach
    public_key: "{{ lookup('ansible.builtin.file', '~/.ssh/id_ed25519.pub') }}"
    admin_addresses: [203.0.113.0/24]
    node_count: 2
    broken_nodes: []
    max_prune: 0
    example_state: present
    login: "{{ cluster }}-login"
    nodes: "{{ query('ansible.builtin.sequence', 'count=' ~ node_count ~ ' format=' ~ cluster ~ '-node-%02d') }}"
    servers: "{{ [login] + nodes }}"
  tasks:
    - name: Cluster
      stackplan.compute.os_deployment:
        name: "{{ cluster }}"
        key_pairs:
          - name: "{{ cluster }}"
            public_key: "{{ public_key }}"
        networks:
          - name: "{{ cluster }}"
        subnets:
          - name: "{{ cluster }}"
            network: "{{ cluster }}"
            cidr: 198.18.66.0/24
        routers:
          - name: "{{ cluster }}"
            external_network: "{{ external_network }}"
            subnets: ["{{ cluster }}"]
        security_groups:
          - name: "{{ cluster }}"
            rules:
              - remote_group: "{{ cluster }}"
              - protocol: tcp
                ports: 22
                remote_ip_prefix: "{{ admin_addresses }}"
        # A port for each server, with the server's name.
        ports: >-
          {{ dict(servers | product([cluster])) | dict2items(key_name='name', value_name='network')
             | map('combine', {'security_groups': [cluster]}) | list }}
        floating_ips:
          - name: "{{ login }}"
            pool: "{{ external_network }}"
            port: "{{ login }}"
        volumes:
          - name: "{{ cluster }}-shared"
            size: 10
            volume_type: "{{ volume_type }}"
        instances:
          - name: "{{ login }}"
            image_name: "{{ image }}"
            flavor_name: "{{ flavor }}"
            key_pair: "{{ cluster }}"
            network:
              - port: "{{ login }}"
        fleets:
          - name: "{{ cluster }}-node"
            count: "{{ node_count }}"
            defaults:
              image_name: "{{ image }}"
              flavor_name: "{{ flavor }}"
              key_pair: "{{ cluster }}"
              network:
                - port: "{name}"
              metadata:
                login_address: "{{ ('ports.' ~ login ~ '.fixed_ip_v4') | stackplan.compute.ref }}"
            allow_replace: "{{ broken_nodes | length > 0 }}"
        # The shared volume, on each server.
        attachments: "{{ dict(servers | product([cluster ~ '-shared'])) | dict2items(key_name='instance', value_name='volume') }}"
        replace: "{{ broken_nodes }}"
        max_prune: "{{ max_prune }}"
        state: "{{ example_state }}"
        delete_volumes: "{{ example_state == 'absent' }}"
