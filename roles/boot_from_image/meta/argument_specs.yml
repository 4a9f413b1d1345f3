---
argument_specs:
  main:
    short_description: Boot a server with a local root disk
    description:
      - Manages one server whose root disk is on the hypervisor, with optional ephemeral disks, swap and
        data volumes.
      - A variable that is not set is not managed.
      - Sets C(boot_from_image_result) to the result of M(stackplan.compute.os_instance_v2).
    author:
      - The stackplan.compute maintainers
    options:
      boot_from_image_name:
        type: str
        description: The server's name.
        required: true
      boot_from_image_state:
        type: str
        description: With V(absent) the server is deleted, and its data volumes stay unless O(boot_from_image_delete_data_volumes)
          is true.
        choices: [present, absent]
        default: present
      boot_from_image_image_name:
        type: str
        description: The image's name. For an id or a family, put C(image_id) or C(image_family) in O(boot_from_image_options).
      boot_from_image_ephemeral_disks:
        type: list
        description: Local scratch disks, which must fit into the flavor's ephemeral size.
        elements: dict
        options:
          size:
            type: int
            description: The size in GB.
            required: true
          guest_format:
            type: str
            description: A file system, such as V(ext4).
      boot_from_image_swap_size:
        type: int
        description: The size in GB of a local swap disk, at most the flavor's.
      boot_from_image_flavor_name:
        type: str
        description: The flavor's name.
      boot_from_image_key_pair:
        type: str
        description: The key pair's name.
      boot_from_image_security_groups:
        type: list
        description: Names or ids of security groups.
        elements: str
      boot_from_image_networks:
        type: list
        description: One NIC each, as a network's name or id, or as a C(network) entry of M(stackplan.compute.os_instance_v2).
          Without it, a new server joins the project's only network.
        elements: raw
      boot_from_image_floating_ip:
        type: str
        description: A floating IP that the project has, for the C(access_network) entry of O(boot_from_image_networks),
          or else the first.
      boot_from_image_floating_ip_pool:
        type: str
        description: The external network from which to allocate that floating IP instead. It is released
          with the server.
      boot_from_image_user_data:
        type: str
        description: A cloud-init document or script, as plain text.
      boot_from_image_admin_pass:
        type: str
        description: The administrator's password.
      boot_from_image_metadata:
        type: dict
        description: The server's metadata.
      boot_from_image_data_volumes:
        type: list
        description: Volumes that are made once, found again by name and kept when the server is replaced.
          One that leaves the list stays attached.
        elements: dict
        options:
          name:
            type: str
            description: The volume's name.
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
      boot_from_image_delete_data_volumes:
        type: bool
        description: With O(boot_from_image_state=absent), also deletes the volumes in O(boot_from_image_data_volumes)
          and their data.
        default: false
      boot_from_image_allow_stopping_for_update:
        type: bool
        description: Permits a change that interrupts a running server, such as a resize.
      boot_from_image_allow_rebuild:
        type: bool
        description: Permits a rebuild, which erases the root disk, and all that O(boot_from_image_allow_stopping_for_update)
          permits.
      boot_from_image_allow_replace:
        type: bool
        description: Permits deleting a server to make it anew, and all that O(boot_from_image_allow_rebuild)
          permits.
      boot_from_image_options:
        type: dict
        description: Any other arguments of M(stackplan.compute.os_instance_v2). Its C(block_device) entries
          are added to the role's. An argument that a variable of the role also sets is refused.
        default: {}
      boot_from_image_add_to_inventory:
        type: bool
        description: Adds the server to the inventory under its name, with C(ansible_host) set and the
          module's C(instance) in C(stackplan_instance). A preview adds only servers that exist. Ansible cannot
          add hosts under the C(free) strategy.
        default: false
      boot_from_image_inventory_groups:
        type: list
        description: The groups to join with O(boot_from_image_add_to_inventory).
        elements: str
        default: []
      boot_from_image_wait_for_ssh:
        type: bool
        description: Waits until the server sends an SSH greeting, if it is running. A preview does not
          wait.
        default: false
      boot_from_image_ssh_host:
        type: str
        description: The host to connect to in place of the server's own address. C({name}) stands for
          the server's name.
      boot_from_image_ssh_port:
        type: int
        description: The port to wait for, if it is not 22, and the host's C(ansible_port).
      boot_from_image_ssh_user:
        type: str
        description: The host's C(ansible_user).
      boot_from_image_ssh_timeout:
        type: int
        description: Seconds to wait for each SSH greeting.
        default: 300
      boot_from_image_cloud:
        type: str
        description: The name of a cloud in C(clouds.yaml). Other connection options go in the C(module_defaults)
          of C(group/stackplan.compute.openstack).
      boot_from_image_region:
        type: str
        description: The region.
