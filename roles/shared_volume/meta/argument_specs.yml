---
argument_specs:
  main:
    short_description: Attach one multiattach volume to several servers
    description:
      - Makes or grows the volume and attaches it to each server. The guests need a cluster file system
        to write to it safely.
      - Sets C(shared_volume_result), which has C(changed), C(volume), C(attachments) in the order given,
        and C(devices), which maps each server to its device.
    author:
      - The stackplan.compute maintainers
    options:
      shared_volume_name:
        type: str
        description: The volume's name.
        required: true
      shared_volume_servers:
        type: list
        description: Names or ids of servers. One that leaves the list keeps the volume.
        required: true
        elements: str
      shared_volume_size:
        type: int
        description: The size in GB, which a new volume needs. A smaller volume is grown.
      shared_volume_type:
        type: str
        description: The name or id of a multiattach volume type. C(openstack volume type list --long)
          shows which types are.
      shared_volume_description:
        type: str
        description: The volume's description.
      shared_volume_metadata:
        type: dict
        description: The volume's metadata.
      shared_volume_availability_zone:
        type: str
        description: The volume's zone.
      shared_volume_state:
        type: str
        description: With V(absent) the volume is detached from the listed servers, and stays unless O(shared_volume_delete_volume)
          is true.
        choices: [present, absent]
        default: present
      shared_volume_delete_volume:
        type: bool
        description: With O(shared_volume_state=absent), also deletes the volume and its data. That is
          refused while another server has it.
        default: false
      shared_volume_cloud:
        type: str
        description: The name of a cloud in C(clouds.yaml). Other connection options go in the C(module_defaults)
          of C(group/stackplan.compute.openstack).
      shared_volume_region:
        type: str
        description: The region.
