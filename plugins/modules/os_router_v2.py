#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_router_v2
short_description: Manage an OpenStack router and its interfaces
version_added: 0.3.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Creates, edits or deletes a router.
  - Taking it off a subnet or its external network, or changing that network, needs O(allow_stopping_for_update) if a
    running server is behind it. It is refused while a floating IP needs that path.
  - Deleting it is refused while a server is on one of its subnets, or a floating IP needs it. Its interfaces are
    deleted with it, and the plan lists them.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
  - stackplan.compute._resource.consent
  - stackplan.compute._neutron
options:
  external_network:
    description: The name or id of the external network that it leads to, or V(none).
    type: str
    aliases: [external_network_id]
  subnets:
    description: The names or ids of all the subnets that it is on, or V([]) for none. It takes the gateway address of
      each, and they may not overlap.
    type: list
    elements: str
  routes:
    description: All its static routes, or V([]) for none. Each next hop must be on one of its subnets or on its
      external network.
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
  admin_state_up:
    description: Whether it carries traffic. Turning it off needs O(allow_stopping_for_update) if a running server is
      behind it.
    type: bool
seealso:
  - module: stackplan.compute.os_subnet_v2
  - module: stackplan.compute.os_floatingip_v2
"""

EXAMPLES = r"""
- name: Connect a subnet to the outside
  stackplan.compute.os_router_v2:
    cloud: mycloud
    name: shop
    external_network: public
    subnets: [shop]
    routes:
      - {destination_cidr: 198.51.100.0/24, next_hop: 192.0.2.9}

- name: Delete a router and its interfaces
  stackplan.compute.os_router_v2:
    cloud: mycloud
    name: shop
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
  sample: router shop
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
router:
  description: The router, or in check mode the router as it would be. Null if it is absent.
  returned: success
  type: dict
  contains:
    id:
      description: Its id.
      type: str
    name:
      description: Its name.
      type: str
    external_network_id:
      description: The id of its external network, or null.
      type: str
    subnet_ids:
      description: The ids of the subnets that it is on.
      type: list
      elements: str
    port_ids:
      description: The ids of its ports on those.
      type: list
      elements: str
    routes:
      description: Its routes, each with C(destination_cidr) and C(next_hop).
      type: list
      elements: dict
    admin_state_up:
      description: Whether it carries traffic.
      type: bool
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
from ..module_utils._tasks.router import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
