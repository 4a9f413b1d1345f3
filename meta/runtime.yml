requires_ansible: ">=2.15.0"
action_groups:
  openstack:
    - os_fleet_v2
    - os_instance_v2
    - os_instance_v2_info
    - os_volume_attach_v2
    - os_volume_v3
  resources:
    - os_fleet_v2
    - os_instance_v2
    - os_volume_attach_v2
    - os_volume_v3
