#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_port_v2
short_description: Manage an OpenStack port
version_added: 0.3.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Creates, edits or deletes a port. It keeps its addresses while servers come and go. A server's NIC names it in
    C(port).
  - Deleting a port is refused while a server or another device has it. A floating IP that leads to it is taken off,
    and kept.
  - A port that this collection made for a server's C(network) entry is changed and deleted only through that entry.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
  - stackplan.compute._resource.consent
  - stackplan.compute._neutron
options:
  network:
    description: The name or id of its network. A new port needs it, and it cannot change.
    type: str
    aliases: [network_id]
  fixed_ips:
    description:
      - All its addresses. Each entry needs a subnet, an address or both. An address that Neutron derives from the MAC
        stays, listed or not.
      - Taking an address from a running server needs O(allow_stopping_for_update), and is refused while a floating IP
        leads to it.
    type: list
    elements: dict
    aliases: [fixed_ip]
    suboptions:
      subnet:
        description: The name or id of a subnet of the network. Given alone, it keeps an address that the port has
          there, or else gets a free one.
        type: str
        aliases: [subnet_id]
      ip_address:
        description: The IPv4 or IPv6 address.
        type: str
  security_groups:
    description: The names or ids of all its groups, or V([]) for none. If it is left out, Neutron gives a new port the
      group C(default).
    type: list
    elements: str
    aliases: [security_group_ids]
  port_security_enabled:
    description:
      - With V(false), nothing filters its traffic, and it loses its groups and address pairs. The diff flags that.
      - Turning it on with no O(security_groups) blocks all traffic, so on a running server that needs
        O(allow_stopping_for_update).
    type: bool
  allowed_address_pairs:
    description: All the other addresses that it may send from, or V([]) for none.
    type: list
    elements: dict
    suboptions:
      ip_address:
        description: An address or a range.
        type: str
        required: true
      mac_address:
        description: The MAC that goes with it, if that is not the port's own.
        type: str
  vnic_type:
    description: How it is connected to a server. It can change only while the port is unplugged.
    type: str
    choices: [normal, direct, direct-physical, macvtap, baremetal, virtio-forwarder, smart-nic, vdpa,
      accelerator-direct, accelerator-direct-physical, remote-managed]
  mac_address:
    description: Its MAC. It can change only while the port is unplugged, and most clouds let only an admin change it.
    type: str
  admin_state_up:
    description: Whether it carries traffic. Turning it off on a running server needs O(allow_stopping_for_update).
    type: bool
seealso:
  - module: stackplan.compute.os_instance_v2
  - module: stackplan.compute.os_secgroup_v2
  - module: stackplan.compute.os_floatingip_v2
"""

EXAMPLES = r"""
- name: Reserve an address for the database
  stackplan.compute.os_port_v2:
    cloud: mycloud
    name: db1
    network: shop
    fixed_ips:
      - ip_address: 192.0.2.10
    security_groups: [db]

- name: Delete a port
  stackplan.compute.os_port_v2:
    cloud: mycloud
    name: db1
    state: absent
"""

RETURN = r"""
action:
  description: The most disruptive of the changes, which is V(noop), V(create), V(update) or V(delete). V(replace)
    marks a change that is always refused.
  returned: always
  type: str
changes:
  description: The plan, in the form that M(stackplan.compute.os_instance_v2) returns.
  returned: always
  type: list
  elements: dict
unverified:
  description: The arguments that could not be confirmed, such as one that names what does not exist in check mode.
  returned: always
  type: list
  elements: str
resource:
  description: What the plan is about.
  returned: once a plan was made
  type: str
  sample: port db1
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
port:
  description: The port, or in check mode the port as it would be. Null if it is absent.
  returned: success
  type: dict
  contains:
    id:
      description: Its id.
      type: str
    name:
      description: Its name.
      type: str
    network_id:
      description: The id of its network.
      type: str
    mac_address:
      description: Its MAC.
      type: str
    fixed_ip_v4:
      description: Its first IPv4 address, or null.
      type: str
    fixed_ip_v6:
      description: Its first IPv6 address, or null.
      type: str
    all_fixed_ips:
      description: All its addresses.
      type: list
      elements: str
    fixed_ips:
      description: The same, each as C(ip_address) and C(subnet_id).
      type: list
      elements: dict
    security_group_ids:
      description: The ids of its groups.
      type: list
      elements: str
    port_security_enabled:
      description: Whether its traffic is filtered.
      type: bool
    allowed_address_pairs:
      description: Its address pairs, in the form of the option.
      type: list
      elements: dict
    vnic_type:
      description: How it is connected to a server.
      type: str
    admin_state_up:
      description: Whether it carries traffic.
      type: bool
    device_id:
      description: The id of the server or other device that has it, or null.
      type: str
    description:
      description: Its description.
      type: str
    tags:
      description: Its tags, without this collection's marks.
      type: list
      elements: str
    project_id:
      description: The project that it belongs to.
      type: str
    region:
      description: The region that it is in.
      type: str
"""

from ..module_utils._core.module import run_as_module
from ..module_utils._tasks.port import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
