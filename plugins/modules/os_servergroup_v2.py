#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_servergroup_v2
short_description: Manage an OpenStack server group
version_added: 0.3.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Creates or deletes a server group, which keeps servers on one host or apart. A server joins it through
    C(scheduler_hints.group).
  - Nova cannot edit a group, and this module never replaces one, so any difference is refused. Deleting a group that
    has servers is refused too.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
  - stackplan.compute._resource.consent
options:
  name:
    description: The exact name that the group is found by. If several have it, the task fails and lists their ids.
    type: str
  id:
    description: Finds the group by its id instead. It must exist, unless O(state=absent).
    type: str
  policy:
    description: One of V(affinity), V(anti-affinity), V(soft-affinity) and V(soft-anti-affinity), or a list of just
      one. A new group needs it.
    type: raw
    aliases: [policies]
  max_server_per_host:
    description: How many of its servers may share a host. It is only for V(anti-affinity), and more than 1 needs Nova
      2.64.
    type: int
seealso:
  - module: stackplan.compute.os_instance_v2
  - module: stackplan.compute.os_fleet_v2
"""

EXAMPLES = r"""
- name: Keep servers on different hosts
  stackplan.compute.os_servergroup_v2:
    cloud: mycloud
    name: spread
    policy: anti-affinity

- name: Delete a group
  stackplan.compute.os_servergroup_v2:
    cloud: mycloud
    name: spread
    state: absent
"""

RETURN = r"""
action:
  description: One of V(noop), V(create) and V(delete). V(replace) marks a change that is always refused.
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
  sample: server_group spread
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
server_group:
  description: The group, or in check mode the group as it would be. Null if it is absent.
  returned: success
  type: dict
  contains:
    id:
      description: Its id.
      type: str
    name:
      description: Its name.
      type: str
    policy:
      description: Its policy.
      type: str
    max_server_per_host:
      description: How many of its servers may share a host. Null unless the policy is V(anti-affinity).
      type: int
    members:
      description: The ids of its servers.
      type: list
      elements: str
    region:
      description: The region that it is in.
      type: str
"""

from ..module_utils._core.module import run_as_module
from ..module_utils._tasks.server_group import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
