#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_floatingip_v2
short_description: Manage an OpenStack floating IP
version_added: 0.3.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Allocates, moves or releases a floating IP. It is found by O(id), O(name) or O(address), in that order.
  - O(state=absent) releases the address even while a server has it, and needs no consent. The plan names that server.
  - An address that a NIC's C(floating_ip_pool) gave is changed and released only through that NIC.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
  - stackplan.compute._resource.consent
  - stackplan.compute._neutron
options:
  name:
    description: A name to find it by, which a NIC's C(floating_ip) takes too. Neutron has no names for floating IPs,
      so it is kept in a tag. With O(id) or O(address), it names one that exists. It cannot be V(none) or look like an
      address.
    type: str
  pool:
    description: The name or id of the external network to allocate from. A new floating IP needs it, and it cannot
      change.
    type: str
  address:
    description: Its IPv4 address, which cannot change. If the project does not have it, the task asks for it, which
      most clouds let only an admin do.
    type: str
  port:
    description:
      - The name or id of the port that it leads to, or V(none). Leave it out if a server's NIC names this floating IP.
      - Taking it from a running server needs O(allow_stopping_for_update).
    type: str
    aliases: [port_id]
  fixed_ip:
    description: Which IPv4 address of O(port) it leads to. It is needed if the port has several.
    type: str
seealso:
  - module: stackplan.compute.os_instance_v2
  - module: stackplan.compute.os_port_v2
  - module: stackplan.compute.os_router_v2
"""

EXAMPLES = r"""
- name: Keep a public address under a name
  stackplan.compute.os_floatingip_v2:
    cloud: mycloud
    name: www
    pool: public

- name: Give it to a server
  stackplan.compute.os_instance_v2:
    cloud: mycloud
    name: web1
    image_name: debian-12
    flavor_name: m1.small
    network:
      - {name: shop, floating_ip: www}

- name: Name an address that the project has, and point it at a port
  stackplan.compute.os_floatingip_v2:
    cloud: mycloud
    name: vpn
    address: 203.0.113.20
    port: vpn1

- name: Release an address
  stackplan.compute.os_floatingip_v2:
    cloud: mycloud
    name: www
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
  sample: floating_ip www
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
floating_ip:
  description: The floating IP, or in check mode the floating IP as it would be. Null if it is absent.
  returned: success
  type: dict
  contains:
    id:
      description: Its id.
      type: str
    name:
      description: Its name, or null. If the task gives no name and the tag holds a digest, it is that digest.
      type: str
    address:
      description: The floating address.
      type: str
    pool_id:
      description: The id of its external network.
      type: str
    port_id:
      description: The id of the port that it leads to, or null.
      type: str
    fixed_ip:
      description: The address that it leads to, or null.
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
from ..module_utils._tasks.floating_ip import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
