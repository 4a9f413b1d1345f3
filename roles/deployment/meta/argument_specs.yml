---
argument_specs:
  main:
    short_description: Manage a whole deployment, from its networks to its servers
    description:
      - Runs one M(stackplan.compute.os_deployment) task, and sets C(deployment_result) to its result.
      - Entries take no C(state), and their values may hold a P(stackplan.compute.ref#filter).
      - A list that is not defined is an empty one. A list, O(deployment_limit) or O(deployment_options) that is null
        or blank is refused, since leaving it out could delete more.
    author:
      - The stackplan.compute maintainers
    options:
      deployment_name:
        type: str
        description: The deployment's name, which marks all that it owns.
        required: true
      deployment_state:
        type: str
        description: With V(absent) all that has the deployment's mark is deleted, and needs no list. Volumes stay unless
          O(deployment_delete_volumes) is true.
        choices: [present, absent]
        default: present
      deployment_networks:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_network_v2).
        elements: dict
      deployment_subnets:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_subnet_v2).
        elements: dict
      deployment_routers:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_router_v2).
        elements: dict
      deployment_security_groups:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_secgroup_v2).
        elements: dict
      deployment_ports:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_port_v2).
        elements: dict
      deployment_floating_ips:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_floatingip_v2).
        elements: dict
      deployment_key_pairs:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_keypair_v2).
        elements: dict
      deployment_server_groups:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_servergroup_v2).
        elements: dict
      deployment_volumes:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_volume_v3).
        elements: dict
      deployment_instances:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_instance_v2).
        elements: dict
      deployment_fleets:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_fleet_v2).
        elements: dict
      deployment_attachments:
        type: list
        description: Entries with the arguments of M(stackplan.compute.os_volume_attach_v2).
        elements: dict
      deployment_max_prune:
        type: int
        description: How many resources that are no longer listed may be deleted. Without it, none may. This also
          holds with O(deployment_state=absent), if any list is given and O(deployment_limit) is not.
      deployment_delete_volumes:
        type: bool
        description: Also deletes volumes and their data, when they are no longer listed or with O(deployment_state=absent).
      deployment_adopt:
        type: bool
        description: Takes over listed resources that exist and belong to no deployment.
      deployment_limit:
        type: list
        description: The names of the servers that may change. An empty list means none.
        elements: str
      deployment_replace:
        type: list
        description: The ids of servers to replace, given O(deployment_allow_replace).
        elements: str
      deployment_allow_stopping_for_update:
        type: bool
        description: Permits a change that interrupts a running server, such as a resize.
      deployment_allow_rebuild:
        type: bool
        description: Permits a rebuild, which erases the root disk, and all that O(deployment_allow_stopping_for_update)
          permits.
      deployment_allow_replace:
        type: bool
        description: Permits deleting a server to make it anew, and all that O(deployment_allow_rebuild)
          permits.
      deployment_options:
        type: dict
        description: Any other arguments of M(stackplan.compute.os_deployment), such as C(parallelism) or
          C(previous_names). An argument that a variable of the role also sets is refused.
        default: {}
      deployment_add_to_inventory:
        type: bool
        description: Adds each server and each member of a fleet to the inventory under its name, with C(ansible_host)
          set and the module's C(instance) in C(stackplan_instance). A preview adds only servers that exist, and one
          whose changes O(deployment_limit) holds back is left out. Ansible cannot add hosts under the C(free) strategy.
        default: false
      deployment_inventory_groups:
        type: list
        description: The groups to join with O(deployment_add_to_inventory).
        elements: str
        default: []
      deployment_wait_for_ssh:
        type: bool
        description: Waits until each server sends an SSH greeting, if it is running. A preview does not
          wait.
        default: false
      deployment_ssh_host:
        type: str
        description: The host to connect to in place of the server's own address. C({name}) stands for
          the server's name.
      deployment_ssh_port:
        type: int
        description: The port to wait for, if it is not 22, and the host's C(ansible_port).
      deployment_ssh_user:
        type: str
        description: The host's C(ansible_user).
      deployment_ssh_timeout:
        type: int
        description: Seconds to wait for each SSH greeting.
        default: 300
      deployment_cloud:
        type: str
        description: The name of a cloud in C(clouds.yaml). Other connection options go in the C(module_defaults)
          of C(group/stackplan.compute.openstack).
      deployment_region:
        type: str
        description: The region.
