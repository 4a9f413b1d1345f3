---
argument_specs:
  main:
    short_description: Create volumes and attach them to a server in order
    description:
      - Makes or grows each volume, then attaches them one after the other, and stops at the first that
        fails.
      - Sets C(data_volumes_result), which has C(changed), C(volumes) and C(attachments) in the order
        given, and C(devices), which maps each volume's name to its device.
    author:
      - The stackplan.compute maintainers
    options:
      data_volumes_server:
        type: str
        description: The server's name or id.
        required: true
      data_volumes_volumes:
        type: list
        description: The volumes, in the order in which to attach them. One that leaves the list stays
          attached.
        required: true
        elements: dict
        options:
          name:
            type: str
            description: The volume's name.
            required: true
          size:
            type: int
            description: The size in GB. A smaller volume is grown.
          volume_type:
            type: str
            description: The name or id of a volume type.
          description:
            type: str
            description: The volume's description.
          metadata:
            type: dict
            description: The volume's metadata.
          availability_zone:
            type: str
            description: The volume's zone.
          image_name:
            type: str
            description: An image with which to fill a new volume.
          snapshot_id:
            type: str
            description: A snapshot with which to fill a new volume.
          source_vol_id:
            type: str
            description: A volume of which a new one is a copy.
          tag:
            type: str
            description: A label that the guest can read.
      data_volumes_state:
        type: str
        description: With V(absent) the volumes are detached, and stay unless O(data_volumes_delete_volumes)
          is true.
        choices: [present, absent]
        default: present
      data_volumes_delete_volumes:
        type: bool
        description: With O(data_volumes_state=absent), also deletes the volumes and their data.
        default: false
      data_volumes_cloud:
        type: str
        description: The name of a cloud in C(clouds.yaml). Other connection options go in the C(module_defaults)
          of C(group/stackplan.compute.openstack).
      data_volumes_region:
        type: str
        description: The region.
