#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_subnet_v2
short_description: Manage an OpenStack subnet
version_added: 0.3.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Creates, edits or deletes a subnet. A new one needs O(network), and O(cidr) or O(subnetpool). Its network, range,
    pool and IPv6 modes cannot change.
  - Deleting it is refused while a server, a router or any port other than the cloud's own has an address in it.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
  - stackplan.compute._resource.consent
  - stackplan.compute._neutron
options:
  network:
    description: The name or id of its network. It also chooses between subnets that have the same name.
    type: str
    aliases: [network_id]
  cidr:
    description: Its range, such as V(192.0.2.0/24). It may not overlap another subnet of the network.
    type: str
  subnetpool:
    description: The name or id of a subnet pool to take the range from.
    type: str
    aliases: [subnetpool_id]
  prefix_length:
    description: The length of the prefix to take from O(subnetpool). Excludes O(cidr).
    type: int
  ip_version:
    description: V(4) or V(6). It is never needed, since a new subnet has the version of its range or pool.
    type: int
  gateway_ip:
    description:
      - The address of its gateway. If it is left out, Neutron picks one for a new subnet.
      - A change is refused while a port, such as a router's, has the old or the new address. Changing or removing a
        gateway under a running server needs O(allow_stopping_for_update).
    type: str
  no_gateway:
    description: With V(true), it has no gateway, which excludes O(gateway_ip). With V(false), an IPv4 subnet that has
      none gets its first address as the gateway.
    type: bool
  allocation_pools:
    description: All the spans from which ports get their addresses. They must leave out the gateway.
    type: list
    elements: dict
    aliases: [allocation_pool]
    suboptions:
      start:
        description: The first address.
        type: str
        required: true
      end:
        description: The last address.
        type: str
        required: true
  dns_nameservers:
    description: The addresses of its name servers, in order, or V([]) for none.
    type: list
    elements: str
  host_routes:
    description: All the routes that DHCP gives to servers, or V([]) for none.
    type: list
    elements: dict
    suboptions:
      destination_cidr:
        description: The range that the route leads to.
        type: str
        required: true
        aliases: [destination]
      next_hop:
        description: The address that its traffic is sent to.
        type: str
        required: true
        aliases: [nexthop]
  enable_dhcp:
    description: Whether it has DHCP. Turning it off under a running server needs O(allow_stopping_for_update).
    type: bool
  ipv6_address_mode:
    description: How ports get IPv6 addresses. It needs DHCP, and all but V(dhcpv6-stateful) need a C(/64) range.
    type: str
    choices: [slaac, dhcpv6-stateful, dhcpv6-stateless]
  ipv6_ra_mode:
    description: What its router advertises. If O(ipv6_address_mode) is given too, they must be the same.
    type: str
    choices: [slaac, dhcpv6-stateful, dhcpv6-stateless]
seealso:
  - module: stackplan.compute.os_network_v2
  - module: stackplan.compute.os_router_v2
"""

EXAMPLES = r"""
- name: Make a subnet, and keep its first addresses free
  stackplan.compute.os_subnet_v2:
    cloud: mycloud
    name: shop
    network: shop
    cidr: 192.0.2.0/24
    allocation_pools:
      - {start: 192.0.2.50, end: 192.0.2.250}
    dns_nameservers: [198.51.100.53]

- name: Take an IPv6 range from a pool
  stackplan.compute.os_subnet_v2:
    cloud: mycloud
    name: shop-v6
    network: shop
    subnetpool: shared-v6
    prefix_length: 64
    ipv6_address_mode: slaac
    ipv6_ra_mode: slaac

- name: Delete a subnet
  stackplan.compute.os_subnet_v2:
    cloud: mycloud
    name: shop-v6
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
  sample: subnet shop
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
subnet:
  description: The subnet, or in check mode the subnet as it would be. Null if it is absent.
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
    cidr:
      description: Its range.
      type: str
    ip_version:
      description: V(4) or V(6).
      type: int
    subnetpool_id:
      description: The id of its subnet pool, or null.
      type: str
    gateway_ip:
      description: Its gateway, or null.
      type: str
    allocation_pools:
      description: Its spans, each with C(start) and C(end).
      type: list
      elements: dict
    dns_nameservers:
      description: Its name servers.
      type: list
      elements: str
    host_routes:
      description: Its routes, each with C(destination_cidr) and C(next_hop).
      type: list
      elements: dict
    enable_dhcp:
      description: Whether it has DHCP.
      type: bool
    ipv6_address_mode:
      description: How ports get IPv6 addresses, or null.
      type: str
    ipv6_ra_mode:
      description: What its router advertises, or null.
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
from ..module_utils._tasks.subnet import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
