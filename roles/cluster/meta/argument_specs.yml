---
argument_specs:
  main:
    short_description: Manage a fleet, with a health check between disrupted servers
    description:
      - Manages the servers of one M(stackplan.compute.os_fleet_v2) task, and sets C(cluster_result) to
        its result.
      - With O(cluster_health_check), the role first asks whether any member would be refused. It then
        applies all that disrupts no running server, disrupts the others O(cluster_max_unavailable) at
        a time, and deletes unlisted members last.
      - Each of those steps checks its own changes against C(expect_plan), so an unapproved change stops
        the rollout when its turn comes.
    author:
      - The stackplan.compute maintainers
    options:
      cluster_name:
        type: str
        description: The fleet's name.
        required: true
      cluster_state:
        type: str
        description: With V(absent) all members are deleted, and their data volumes stay unless O(cluster_delete_data_volumes)
          is true. To delete only some, give C(limit) in O(cluster_options).
        choices: [present, absent]
        default: present
      cluster_defaults:
        type: dict
        description: Server arguments of M(stackplan.compute.os_instance_v2) that all members share.
      cluster_count:
        type: int
        description: The number of members. Give this or O(cluster_instances).
      cluster_name_format:
        type: str
        description: The names of counted members, such as V(web-%02d). Without it, they are the fleet's
          name, a hyphen and two digits.
      cluster_instances:
        type: list
        description: The members, each with its C(name) and the server arguments in which it differs.
        elements: dict
      cluster_availability_zones:
        type: list
        description: Zones, which are dealt out to the members in turn. Repeat a zone to give it more members.
        elements: str
      cluster_data_volumes:
        type: list
        description: Named volumes for each member, added to the C(block_device) of O(cluster_defaults).
          A member with a C(block_device) of its own gets none.
        elements: dict
        options:
          name:
            type: str
            description: The volume's name, in which C({name}) stands for the member's.
            required: true
          size:
            type: int
            description: The size in GB. A smaller volume is grown.
            required: true
          volume_type:
            type: str
            description: The name or id of a volume type.
          tag:
            type: str
            description: A label that the guest can read.
      cluster_delete_data_volumes:
        type: bool
        description: With O(cluster_state=absent), also deletes the volumes in O(cluster_data_volumes)
          and their data.
        default: false
      cluster_health_check:
        type: path
        description:
          - A task file, absolute or relative to the playbook, that must pass for the rollout to go on.
            It finds the server in C(cluster_member), shaped like the module's C(instance).
          - It runs for each running server after its disruption. Before the first disruption or deletion,
            it also runs for every running member that is up to date, so a new run cannot get past a server
            that failed it. It never runs under C(--check), so do not give the role C(check_mode=false).
      cluster_max_unavailable:
        type: int
        description: How many running servers may be disrupted at a time, if more than one.
      cluster_max_prune:
        type: int
        description: How many members that are no longer listed may be deleted. Without it, none may. This also
          holds with O(cluster_state=absent), if O(cluster_count) or O(cluster_instances) is given.
      cluster_allow_stopping_for_update:
        type: bool
        description: Permits a change that interrupts a running server, such as a resize.
      cluster_allow_rebuild:
        type: bool
        description: Permits a rebuild, which erases the root disk, and all that O(cluster_allow_stopping_for_update)
          permits.
      cluster_allow_replace:
        type: bool
        description: Permits deleting a server to make it anew, and all that O(cluster_allow_rebuild)
          permits.
      cluster_options:
        type: dict
        description: Any other arguments of M(stackplan.compute.os_fleet_v2), such as C(parallelism) or
          C(limit). An argument that a variable of the role also sets is refused.
        default: {}
      cluster_add_to_inventory:
        type: bool
        description: Adds each member to the inventory under its name, with C(ansible_host) set and the
          module's C(instance) in C(stackplan_instance). A preview adds only servers that exist. Ansible cannot
          add hosts under the C(free) strategy. Hosts are in the members' order. During a rollout, a member that
          awaits its turn has its planned C(stackplan_instance), and no C(ansible_host) if its address will change.
        default: false
      cluster_inventory_groups:
        type: list
        description: The groups to join with O(cluster_add_to_inventory).
        elements: str
        default: []
      cluster_wait_for_ssh:
        type: bool
        description: Waits until each member sends an SSH greeting, if it is running. A preview does not
          wait.
        default: false
      cluster_ssh_host:
        type: str
        description: The host to connect to in place of the server's own address. C({name}) stands for
          the server's name.
      cluster_ssh_port:
        type: int
        description: The port to wait for, if it is not 22, and the host's C(ansible_port).
      cluster_ssh_user:
        type: str
        description: The host's C(ansible_user).
      cluster_ssh_timeout:
        type: int
        description: Seconds to wait for each SSH greeting.
        default: 300
      cluster_cloud:
        type: str
        description: The name of a cloud in C(clouds.yaml). Other connection options go in the C(module_defaults)
          of C(group/stackplan.compute.openstack).
      cluster_region:
        type: str
        description: The region.
