---
# The machines of a Kubernetes cluster: a bastion, control nodes on different hosts, and workers. It installs nothing.
# A port reserves the address of the API, which the control nodes may take in turn, and which every node's user data holds.
#
# To grow it, raise worker_count. To shrink it, also give max_prune, as in -e worker_count=1 -e max_prune=1.
- name: Keep the machines of a Kubernetes cluster
  hosts: localhost
  gather_facts: false
  vars:
    cluster: example-k8s
    image: cirros
    flavor: m1.small
    external_network: public
    public_key: "{{ lookup('ansible.builtin.file', '~/.ssh/id_ed25519.pub') }}"
    admin_addresses: [203.0.113.0/24]
    control_count: 3
    worker_count: 2
    max_prune: 0
    example_state: present
    api_address: "{{ ('ports.' ~ cluster ~ '-api.fixed_ip_v4') | stackplan.compute.ref }}"
    node_user_data: |
      #cloud-config
      write_files:
        - path: /etc/kubernetes/api-endpoint
          content: https://{{ api_address }}:6443
  tasks:
    - name: Cluster
      stackplan.compute.os_deployment:
        name: "{{ cluster }}"
        key_pairs:
          - name: "{{ cluster }}"
            public_key: "{{ public_key }}"
        server_groups:
          - name: "{{ cluster }}-control"
            policy: anti-affinity
        networks:
          - name: "{{ cluster }}"
        subnets:
          - name: "{{ cluster }}"
            network: "{{ cluster }}"
            cidr: 198.18.65.0/24
        routers:
          - name: "{{ cluster }}"
            external_network: "{{ external_network }}"
            subnets: ["{{ cluster }}"]
        security_groups:
          - name: "{{ cluster }}-bastion"
            rules:
              - protocol: tcp
                ports: 22
                remote_ip_prefix: "{{ admin_addresses }}"
          - name: "{{ cluster }}-nodes"
            rules:
              - remote_group: "{{ cluster }}-nodes"
              - protocol: tcp
                ports: [22, 6443]
                remote_group: "{{ cluster }}-bastion"
        ports:
          - name: "{{ cluster }}-api"
            network: "{{ cluster }}"
        floating_ips:
          - name: "{{ cluster }}-bastion"
            pool: "{{ external_network }}"
        instances:
          - name: "{{ cluster }}-bastion"
            image_name: "{{ image }}"
            flavor_name: "{{ flavor }}"
            key_pair: "{{ cluster }}"
            security_groups: ["{{ cluster }}-bastion"]
            network:
              - name: "{{ cluster }}"
                floating_ip: "{{ cluster }}-bastion"
        fleets:
          - name: "{{ cluster }}-control"
            count: "{{ control_count }}"
            defaults:
              image_name: "{{ image }}"
              flavor_name: "{{ flavor }}"
              key_pair: "{{ cluster }}"
              security_groups: ["{{ cluster }}-nodes"]
              network:
                - name: "{{ cluster }}"
                  allowed_address_pairs:
                    - ip_address: "{{ api_address }}"
              scheduler_hints:
                group: "{{ cluster }}-control"
              user_data: "{{ node_user_data }}"
          - name: "{{ cluster }}-worker"
            count: "{{ worker_count }}"
            defaults:
              image_name: "{{ image }}"
              flavor_name: "{{ flavor }}"
              key_pair: "{{ cluster }}"
              security_groups: ["{{ cluster }}-nodes"]
              network:
                - name: "{{ cluster }}"
              user_data: "{{ node_user_data }}"
        max_prune: "{{ max_prune }}"
        state: "{{ example_state }}"
      register: deployment

    - name: Bastion's address
      ansible.builtin.debug:
        msg: "{{ deployment.resources.floating_ips[cluster ~ '-bastion'].address }}"
      when: example_state == "present"
