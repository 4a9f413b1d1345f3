#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_instance_v2
short_description: Manage an OpenStack server
version_added: 0.1.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Compares a server with the task, and creates, updates, resizes, rebuilds, replaces or deletes it, whichever is the
    least that makes them agree. It takes the arguments of Terraform's C(openstack_compute_instance_v2), and more.
  - A change that interrupts the server or erases a disk needs one of the C(allow_*) options. Without it the task fails,
    and none of its changes is made.
  - An argument that is left out is not managed. Null counts as left out, and so do an empty string for a name, id or
    address and 0 for a size. An empty list, dictionary, description or user data asks for none.
  - There is no state file, so a server that another tool made can be managed too. Values that Nova does not show are
    remembered as salted digests, in server tags that start with C(sp1.).
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
  - stackplan.compute._resource.consent
options:
  name:
    description:
      - The exact name that the server is found by. If several servers have it, the task fails and lists their ids.
      - Another name means another server. To rename one, give O(id) as well.
    type: str
  id:
    description: Finds the server by its id instead. It must exist, unless O(state=absent), and is never replaced.
    type: str
  description:
    description: One line about the server. Changed in place.
    type: str
  image_id:
    description: The id of the image to boot. It wins over O(image_name). Another image is a rebuild.
    type: str
  image_name:
    description:
      - The exact name of the image to boot. Another image is a rebuild.
      - A new upload under the same name changes nothing until O(rebuild_trigger) changes.
    type: str
  image_family:
    description:
      - Boots the newest active image that has this name, alone or followed by a version or date. V(debian-12) matches
        C(debian-12-20250301), but not C(debian-12-minimal).
      - A newer image in the family changes nothing until O(rebuild_trigger) changes.
      - Excludes O(image_id) and O(image_name).
    type: str
  flavor_id:
    description: The id of the flavor. It wins over O(flavor_name). Another flavor is a resize.
    type: str
  flavor_name:
    description: The exact name of the flavor. Another flavor is a resize.
    type: str
  flavor_min:
    description:
      - Chooses the smallest flavor that offers at least this much, and that suits the image and the disks. A server
        whose flavor already does is left as it is.
      - Excludes O(flavor_id) and O(flavor_name).
    type: dict
    suboptions:
      vcpus:
        description: Virtual CPUs.
        type: int
      ram:
        description: Memory, in MB.
        type: int
      disk:
        description: Root disk, in GB.
        type: int
      extra_specs:
        description: Extra specs that the flavor must have, with exactly these values.
        type: dict
  user_data:
    description:
      - Text for cloud-init, of at most 49,149 bytes, sent unchanged. A change is a rebuild.
      - It never appears in a result or diff.
    type: str
  user_data_base64:
    description:
      - User data that is already base64, which is how to pass binary data such as gzip. Excludes O(user_data).
      - The timestamp in a gzip header is not compared.
    type: str
  personality:
    description:
      - Files that Nova puts into the server. A change is a rebuild.
      - Excludes O(hypervisor_hostname), and O(block_device[].volume_type) on a volume that Nova makes, because no
        version of Nova's API has both.
    type: list
    elements: dict
    aliases: [personalities]
    suboptions:
      file:
        description: The absolute path in the guest.
        type: str
        required: true
      content:
        description: The file's text, of at most 7,680 bytes. It never appears in a result or diff.
        type: str
        required: true
  key_pair:
    description: The name of an SSH key pair. A change is a rebuild.
    type: str
  admin_pass:
    description:
      - The administrator's password. It never appears in a result or diff.
      - A change is made in place, which needs a running server and a hypervisor that supports it. On a server with no
        record of its password, the first run only notes the value.
    type: str
  rebuild_trigger:
    description:
      - Any text. When it changes, the server is rebuilt from whatever O(image_name) or O(image_family) means by then.
      - Adding it to the task of an existing server only notes the value.
    type: str
  availability_zone:
    description: A zone, or C(zone:host:node), of which only the zone is compared. Another zone is a replace.
    type: str
  availability_zone_hints:
    description: Terraform's spelling for C(zone:host:node). It acts as O(availability_zone), and excludes it.
    type: str
  hypervisor_hostname:
    description:
      - The hypervisor to boot on, which only administrators may choose.
      - Asking for another one is a replace. A server that has been migrated away is left where it is.
    type: str
  scheduler_hints:
    description: Advice on where to place the server. A change is a replace. A list of one dictionary is accepted too.
    type: dict
    suboptions:
      group:
        description: The name or id of a server group to join.
        type: str
      different_host:
        description: The ids of servers whose hosts to avoid.
        type: list
        elements: str
        aliases: [different_hosts]
      same_host:
        description: The ids of servers to share a host with.
        type: list
        elements: str
        aliases: [same_hosts]
      query:
        description: One comparison for Nova's JsonFilter, such as V([">=", "$free_ram_mb", 1024]).
        type: list
        elements: raw
        aliases: [queries]
      target_cell:
        description: The cell to boot in.
        type: str
      different_cell:
        description: Cells to avoid.
        type: list
        elements: str
        aliases: [different_cells]
      build_near_host_ip:
        description: An address or CIDR range that the host should be in.
        type: str
      additional_properties:
        description: Any other hints, passed to Nova as they are.
        type: dict
  config_drive:
    description: Whether the server gets its metadata on a disk too. A change is a replace.
    type: bool
  network:
    description:
      - The server's NICs. Each needs one of O(network[].uuid), O(network[].name), O(network[].subnet) and
        O(network[].port). A new server without this option joins the project's only network.
      - Entries are paired with NICs by what they say, so reordering them changes nothing. A new entry is hot-plugged.
        The NIC of a dropped entry is unplugged, and a NIC that no task listed stays.
      - Unplugging or readdressing a NIC needs O(allow_stopping_for_update), unless the server is off.
    type: list
    elements: dict
    aliases: [networks]
    suboptions:
      uuid:
        description: The network's id. It wins over O(network[].name).
        type: str
      name:
        description: The network's exact name.
        type: str
      port:
        description: The name or id of an existing port. It wins over the network, and is never deleted.
        type: str
      subnet:
        description: The name or id of the subnet to take an address from.
        type: str
      fixed_ip_v4:
        description: The IPv4 address that the NIC must have.
        type: str
      fixed_ip_v6:
        description: The IPv6 address that the NIC must have.
        type: str
      mac:
        description: A MAC address to compare with. It is never set, and a mismatch is a warning.
        type: str
      access_network:
        description: Takes RV(instance.address), RV(instance.access_ip_v4) and RV(instance.access_ip_v6) from this NIC.
          Only one entry can have it.
        type: bool
      security_groups:
        description: The names or ids of this NIC's groups, in place of O(security_groups).
        type: list
        elements: str
      vnic_type:
        description: How the port is bound, such as V(direct) for SR-IOV. A plugged NIC cannot change it.
        choices: [normal, direct, direct-physical, macvtap, baremetal, virtio-forwarder, smart-nic, vdpa,
                  accelerator-direct, accelerator-direct-physical, remote-managed]
        type: str
      port_security_enabled:
        description: With V(false), Neutron filters none of the NIC's traffic, and it takes no groups or address pairs.
        type: bool
      allowed_address_pairs:
        description: Further addresses that the NIC may send from. The list replaces the port's own.
        type: list
        elements: dict
        suboptions:
          ip_address:
            description: An address or a CIDR range.
            type: str
            required: true
          mac_address:
            description: The MAC address that goes with it, if not the NIC's.
            type: str
      floating_ip:
        description:
          - A floating IP that the project already has, by its address or by the name that
            M(stackplan.compute.os_floatingip_v2) gave it. It is never released, nor taken from another server.
          - V(none) takes every floating IP off the NIC, and releases one that O(network[].floating_ip_pool) gave.
        type: str
      floating_ip_pool:
        description: The name or id of an external network to allocate a floating IP from. That address is released
          with the server, or by O(network[].floating_ip=none). Excludes O(network[].floating_ip).
        type: str
      tag:
        description: A label that the guest sees beside the NIC in its metadata. A plugged NIC cannot change it.
        type: str
  network_mode:
    description: With V(auto), Nova chooses or makes a network, and with V(none) the server has no NIC. A change is a
      replace. Excludes O(network).
    type: str
    choices: [auto, none]
  security_groups:
    description:
      - The names or ids of the groups for every NIC that has port security and no O(network[].security_groups), which
        includes ports that you made. Changed in place.
      - O(purge_security_groups) decides about groups that are not listed.
    type: list
    elements: str
  block_device:
    description:
      - The server's disks. A local root from a top-level image needs no entry.
      - Growing a volume, changing O(block_device[].delete_on_termination), and adding an existing or named data volume
        are done in place. Other changes are a replace.
      - A volume that is not listed stays attached. M(stackplan.compute.os_volume_attach_v2) detaches volumes.
    type: list
    elements: dict
    aliases: [block_devices]
    suboptions:
      source_type:
        description: What the disk starts as. V(volume) uses an existing volume itself, not a copy.
        type: str
        choices: [blank, image, volume, snapshot]
        required: true
      uuid:
        description: The id of the image, volume or snapshot. A root from an image can leave it to the top-level image.
        type: str
      name:
        description: The exact name of the image, volume or snapshot, in place of O(block_device[].uuid).
        type: str
      destination_type:
        description: Whether the disk is a Cinder volume, as it is when this is omitted, or lies on the hypervisor.
          A blank local disk is an ephemeral disk or swap.
        type: str
        choices: [volume, local]
      volume_size:
        description:
          - The size in GB, also for swap. A blank disk needs it, and so does a volume made from an image. Swap without
            it has the flavor's size.
          - A volume that is larger already is left as it is.
        type: int
      boot_index:
        description: V(0) for the root, and V(-1) for a disk that is never booted. If omitted, it is V(0) for the only
          entry that could be the root, and V(-1) for the others.
        type: int
      delete_on_termination:
        description: Whether deleting the server deletes the volume. A new volume is kept unless this is V(true).
        type: bool
      guest_format:
        description: The file system of an ephemeral disk, such as V(ext4), or V(swap).
        type: str
      volume_type:
        description: The name or id of the type of a new volume.
        type: str
      volume_name:
        description: Makes a data disk a named volume, which is created if no volume has this name and used if one has.
          It outlives the server, so it cannot have O(block_device[].delete_on_termination=true).
        type: str
      device_type:
        description: The kind of device.
        choices: [disk, cdrom, floppy, fs, lun]
        type: str
      disk_bus:
        description: The bus that the guest finds it on.
        choices: [virtio, scsi, sata, ide, usb, fdc, xen, lxc, uml]
        type: str
      multiattach:
        description: Accepted for Terraform's sake, and without effect. The volume tells whether it can be shared.
        type: bool
      tag:
        description: A label that the guest sees beside the disk in its metadata.
        type: str
  metadata:
    description: Keys and values, which the guest can read. Whole numbers, booleans and dates become text;
      quote decimal numbers and times. Changed in place. O(purge_metadata) decides about keys that are not listed. The
      value of C(admin_pass) is never shown.
    type: dict
  tags:
    description:
      - Server tags, changed in place. O(purge_tags) decides about tags that are not listed.
      - None may start with C(sp1.). Nova allows a server 50 tags, and the record takes some of them.
    type: list
    elements: str
  power_state:
    description:
      - The state to leave the server in. A new server boots first, and then goes there.
      - Shelving erases ephemeral disks, so a server that has them needs O(allow_rebuild).
    type: str
    choices: [active, shutoff, paused, shelved_offloaded]
  deletion_protection:
    description:
      - Refuses a delete, replace or rebuild until an earlier task has set this to V(false).
      - It also locks the server in Nova, which stops other tools. The modules lift that lock for each of their own
        requests.
    type: bool
  purge_metadata:
    description: V(true) removes every key that O(metadata) does not list, and V(false) removes none. If omitted, only
      keys that a task listed before are removed.
    type: bool
  purge_tags:
    description: V(true) removes every tag that O(tags) does not list, and V(false) removes none. If omitted, only tags
      that a task listed before are removed.
    type: bool
  purge_security_groups:
    description: V(true) removes every group that the task does not list, and V(false) removes none. If omitted, only
      groups that a task listed before are removed, and a warning names the others.
    type: bool
  ignore_changes:
    description: Arguments to use for a new server, but not to compare on an existing one. V(image) and V(flavor) stand
      for all their spellings.
    type: list
    elements: str
  stop_before_destroy:
    description: Shuts the guest down before the server is deleted. If it does not stop in time, it is deleted anyway.
    type: bool
  force_delete:
    description: Deletes for good on a cloud that would otherwise keep the server for a while.
    type: bool
  create_before_destroy:
    description:
      - A replace deletes the old server only once the new one runs, unless both need the same root volume. If they
        share a data volume, port or address, the old one is stopped meanwhile, and gets those back after a failure.
      - V(false) deletes first, which helps when a quota or a server group has no room for both.
    type: bool
  vendor_options:
    description: Terraform's switches for unusual clouds. A list of one dictionary is accepted too.
    type: dict
    suboptions:
      ignore_resize_confirmation:
        description: Accepted, and without effect. The module notices when a cloud confirms a resize by itself.
        type: bool
      detach_ports_before_destroy:
        description: Unplugs the NICs before the server is deleted.
        type: bool
notes:
  - With O(state=absent), only the arguments that find the server and steer its deletion count. Volumes with
    C(delete_on_termination) go with it, as do the ports and floating IPs that this module made.
  - A server that boots from a volume cannot be rebuilt, so whatever is called a rebuild here replaces it.
seealso:
  - module: stackplan.compute.os_fleet_v2
  - module: stackplan.compute.os_volume_attach_v2
  - module: stackplan.compute.os_volume_v3
"""

EXAMPLES = r"""
- name: Boot a server with a floating IP
  stackplan.compute.os_instance_v2:
    cloud: mycloud
    name: web1
    image_family: debian-12
    flavor_name: m1.small
    key_pair: deploy
    security_groups: [default, web]
    network:
      - name: private
        floating_ip_pool: public
    user_data: |
      #cloud-config
      packages: [nginx]
  register: web1

- name: Resize it, and leave everything else as it is
  stackplan.compute.os_instance_v2:
    cloud: mycloud
    name: web1
    flavor_min: {vcpus: 2, ram: 4096}
    allow_stopping_for_update: true

- name: Boot a protected server from a new volume, with a data volume that outlives it
  stackplan.compute.os_instance_v2:
    cloud: mycloud
    name: db1
    flavor_name: m1.medium
    network:
      - name: private
    block_device:
      - source_type: image
        name: debian-12
        volume_size: 20
        delete_on_termination: true
      - source_type: blank
        volume_name: db1-data
        volume_size: 100
    deletion_protection: true

- name: Delete a server
  stackplan.compute.os_instance_v2:
    cloud: mycloud
    name: web1
    state: absent
"""

RETURN = r"""
action:
  description: The most disruptive of the changes. In rising order, they are V(noop), V(create), V(update), V(resize),
    V(rebuild), V(replace) and V(delete).
  returned: always
  type: str
  sample: resize
changes:
  description: The plan. After a refusal or a failure, it is what the task set out to do.
  returned: always
  type: list
  elements: dict
  contains:
    field:
      description: What differs. It is V(instance) for a create or delete, and V(record) if only the record is written.
      type: str
      sample: flavor
    before:
      description: The present value. A secret reads V((hidden\)).
      type: raw
      sample: m1.small
    after:
      description: The wanted value.
      type: raw
      sample: m1.medium
    action:
      description: What this change takes.
      type: str
      sample: resize
    id:
      description: A digest of the change, the same on every run, for O(expect_plan).
      type: str
    effect:
      description: What the change does, in words.
      type: str
      sample: the server is stopped and started again
    erases_data:
      description: Whether a disk's contents are lost.
      type: bool
    details:
      description: The order of a replace, and what becomes of each volume and address.
      type: list
      elements: str
unverified:
  description: The arguments that could not be confirmed, because the cloud does not show them, what they name does not
    exist yet in check mode, or O(wait=false) skipped the wait.
  returned: always
  type: list
  elements: str
  sample: [user_data]
resource:
  description: What the plan is about.
  returned: once a plan was made
  type: str
  sample: server web1
target:
  description: The names of the C(cloud), C(project) and C(region) that the plan is for.
  returned: once a plan was made
  type: dict
refused:
  description: True if the plan may not be applied. Nothing was written.
  returned: on a refusal
  type: bool
done:
  description: The writes that were sent before the failure.
  returned: on a failure while applying
  type: list
  elements: str
remaining:
  description: What the cloud has kept although it was to be deleted, such as a soft-deleted server.
  returned: when something remains
  type: list
  elements: dict
instance:
  description: The server, or in check mode the server as it would be. Null if it is absent.
  returned: success
  type: dict
  contains:
    id:
      description: The server's id.
      type: str
    name:
      description: Its name.
      type: str
    description:
      description: Its description.
      type: str
    status:
      description: Nova's status.
      type: str
      sample: ACTIVE
    power_state:
      description: The status in the words of O(power_state).
      type: str
      sample: active
    region:
      description: The region that it is in.
      type: str
    project_id:
      description: The project that owns it.
      type: str
    availability_zone:
      description: The zone that it is in.
      type: str
    flavor_id:
      description: Its flavor's id.
      type: str
    flavor_name:
      description: Its flavor's name.
      type: str
    image_id:
      description: Its image's id. Null if it was made from a volume alone.
      type: str
    image_name:
      description: That image's present name. Null if the image is gone.
      type: str
    key_pair:
      description: The name of its key pair.
      type: str
    config_drive:
      description: Whether it has a config drive.
      type: bool
    security_groups:
      description: The names of the groups on any of its NICs.
      type: list
      elements: str
    address:
      description: The address to connect to. It is the floating IP of the access NIC, or else its fixed address. That
        NIC is the one with O(network[].access_network), or else the first.
      type: str
      sample: 203.0.113.17
    access_ip_v4:
      description: The first fixed IPv4 address, starting with the access NIC.
      type: str
    access_ip_v6:
      description: The first fixed IPv6 address, starting with the access NIC.
      type: str
    metadata:
      description: The keys that the task lists, or all if it omits O(metadata).
      type: dict
    all_metadata:
      description: Every key, whoever set it.
      type: dict
    tags:
      description: The tags that the task lists, or all if it omits O(tags).
      type: list
      elements: str
    all_tags:
      description: Every tag except the record's.
      type: list
      elements: str
    deletion_protection:
      description: Whether it is protected.
      type: bool
    created:
      description: When it was made.
      type: str
    updated:
      description: When Nova last changed it.
      type: str
    network:
      description: Its NICs. Those that the task lists come first, in the task's order.
      type: list
      elements: dict
      contains:
        uuid:
          description: The network's id.
          type: str
        name:
          description: The network's name.
          type: str
        port:
          description: The port's id.
          type: str
        mac:
          description: The MAC address.
          type: str
        fixed_ip_v4:
          description: The IPv4 address, or null.
          type: str
        fixed_ip_v6:
          description: The IPv6 address, or null.
          type: str
        floating_ip:
          description: The floating IP, or null.
          type: str
        access_network:
          description: Whether the task marks this NIC with O(network[].access_network).
          type: bool
    volumes:
      description: Every attached volume, listed in the task or not.
      type: list
      elements: dict
      contains:
        id:
          description: The volume's id.
          type: str
        delete_on_termination:
          description: Whether it is deleted with the server.
          type: bool
"""

from ..module_utils._core.module import run_as_module
from ..module_utils._tasks.instance import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
