#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_network_v2
short_description: Manage an OpenStack network
version_added: 0.3.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Creates, edits or deletes a network.
  - Deleting it is refused while a server, a router or any port other than the cloud's own is on it. Its subnets are
    deleted with it, and the plan lists them.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
  - stackplan.compute._resource.consent
  - stackplan.compute._neutron
options:
  mtu:
    description: The size of its largest packet, in bytes.
    type: int
  port_security_enabled:
    description: Whether the traffic of its new ports is filtered. A change leaves the ports that exist as they are.
    type: bool
  admin_state_up:
    description: Whether it carries traffic. Turning it off under a running server needs O(allow_stopping_for_update).
    type: bool
seealso:
  - module: stackplan.compute.os_subnet_v2
  - module: stackplan.compute.os_router_v2
"""

EXAMPLES = r"""
- name: Make a network
  stackplan.compute.os_network_v2:
    cloud: mycloud
    name: shop
    tags: [production]

- name: Delete a network and its subnets
  stackplan.compute.os_network_v2:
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
  sample: network shop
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
network:
  description: The network, or in check mode the network as it would be. Null if it is absent.
  returned: success
  type: dict
  contains:
    id:
      description: Its id.
      type: str
    name:
      description: Its name.
      type: str
    mtu:
      description: The size of its largest packet.
      type: int
    port_security_enabled:
      description: Whether the traffic of its new ports is filtered.
      type: bool
    admin_state_up:
      description: Whether it carries traffic.
      type: bool
    external:
      description: Whether it gives floating IPs and routers' gateways.
      type: bool
    shared:
      description: Whether it is shared.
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
from ..module_utils._tasks.network import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
