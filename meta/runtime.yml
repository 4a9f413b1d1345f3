requires_ansible: ">=2.15.0"
action_groups:
  openstack:
    - os_deployment
    - os_fleet_v2
    - os_floatingip_v2
    - os_instance_v2
    - os_instance_v2_info
    - os_keypair_v2
    - os_network_v2
    - os_port_v2
    - os_router_v2
    - os_secgroup_v2
    - os_servergroup_v2
    - os_subnet_v2
    - os_volume_attach_v2
    - os_volume_v3
  resources:
    - os_deployment
    - os_fleet_v2
    - os_floatingip_v2
    - os_instance_v2
    - os_keypair_v2
    - os_network_v2
    - os_port_v2
    - os_router_v2
    - os_secgroup_v2
    - os_servergroup_v2
    - os_subnet_v2
    - os_volume_attach_v2
    - os_volume_v3
