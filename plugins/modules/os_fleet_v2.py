#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_fleet_v2
short_description: Manage many OpenStack servers in one task
version_added: 0.1.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Plans each member as M(stackplan.compute.os_instance_v2) would, from a few bulk reads. If any member's plan is
    refused, nothing is written for any of them.
  - Changes that disturb no running server are applied first, and in parallel. Disruptive ones follow a few at a time,
    and stop at the first failure. Servers that are no longer listed are deleted last, and only if all else succeeded.
    Even with O(wait=false), that waits until the new members run.
  - Members carry the fleet's name in a tag. A listed server that already exists joins the fleet, unless it belongs to
    another. O(state=absent) deletes the servers with that tag, and no others. To delete only some, use O(limit).
  - Each member also carries a mark of its name, so one that is renamed by hand is renamed back. A member from before
    0.3.0 gets that mark with its next change.
  - The ports and floating IPs that were made for a member are deleted after its server. If the run dies in between, a
    later run of the fleet finds them.
extends_documentation_fragment:
  - stackplan.compute._connection
  - stackplan.compute._resource
  - stackplan.compute._resource.consent
options:
  name:
    description: The fleet's name. Another name is another fleet.
    type: str
    required: true
  defaults:
    description:
      - What the members share. It takes the options of M(stackplan.compute.os_instance_v2) that describe a server,
        except C(name) and C(id). Connection options, O(state) and the C(allow_*) options belong at the top level.
      - C({name}) in a NIC's C(port), or in a disk's C(name) or C(volume_name), becomes the member's name.
    type: dict
  instances:
    description:
      - The members, each with a C(name) and the arguments in which it departs from O(defaults). An C(id) finds the
        server by id. Excludes O(count), and one of the two is required unless O(state=absent).
      - To rename a member, list its old name in the entry's C(previous_names).
      - A blank entry is an error. So is a blank O(instances) or O(count), unless the other one is given.
      - An argument here replaces the whole default and its other spellings, so C(flavor_name) also drops a default
        C(flavor_min). Only C(metadata) is merged.
    type: list
    elements: dict
  count:
    description: How many numbered members to have, from 0 to 5000.
    type: int
  name_format:
    description: The name of a numbered member, with one C(%d) or C(%02d) for its number. If omitted, it is O(name)
      followed by C(-%02d).
    type: str
  start_index:
    description: The first member's number.
    type: int
    default: 1
  availability_zones:
    description:
      - Zones that the members take in turn, by their number or their place in O(instances). A member's own zone wins,
        and O(defaults) cannot have one. A zone that is listed twice gets twice as many members.
      - Editing this list, or the order of O(instances), can give a member another zone, which is a replace.
    type: list
    elements: str
  parallelism:
    description: How many members are worked on at once, up to 100.
    type: int
    default: 10
  max_unavailable:
    description: How many running members are resized, rebuilt, replaced or otherwise interrupted at once.
    type: int
    default: 1
  max_prune:
    description:
      - How many members may be deleted for being no longer listed. With more, the task is refused.
      - This also holds with O(state=absent), if the task gives O(count) or O(instances).
    type: int
    default: 0
  limit:
    description: The names of the members that this run may change. Others that differ are returned in RV(pending).
      An empty list changes none. A blank, null or a blank entry is an error. A name that the fleet does not have is
      refused, unless an earlier run may have deleted that member under O(max_prune) or O(state=absent).
    type: list
    elements: str
seealso:
  - module: stackplan.compute.os_instance_v2
  - module: stackplan.compute.os_deployment
"""

EXAMPLES = r"""
- name: Keep web-01 to web-06 in two zones, each with its own data volume
  stackplan.compute.os_fleet_v2:
    cloud: mycloud
    name: web
    count: 6
    availability_zones: [az1, az2]
    defaults:
      image_family: debian-12
      flavor_name: m1.small
      network:
        - name: private
      block_device:
        - source_type: blank
          volume_name: "{name}-data"
          volume_size: 10

- name: Try a larger flavor on one member
  stackplan.compute.os_fleet_v2:
    cloud: mycloud
    name: web
    count: 6
    defaults:
      flavor_name: m1.medium
    allow_stopping_for_update: true
    limit: [web-01]

- name: List members that differ from each other
  stackplan.compute.os_fleet_v2:
    cloud: mycloud
    name: db
    defaults:
      image_name: debian-12
      flavor_name: m1.medium
      network:
        - name: private
    instances:
      - name: db-primary
        flavor_name: m1.large
      - name: db-replica

- name: Delete one member
  stackplan.compute.os_fleet_v2:
    cloud: mycloud
    name: web
    state: absent
    limit: [web-06]

- name: Delete a fleet
  stackplan.compute.os_fleet_v2:
    cloud: mycloud
    name: web
    state: absent
"""

RETURN = r"""
action:
  description: The most disruptive action of any member.
  returned: always
  type: str
  sample: resize
summary:
  description: How many members had each action. Pending members are not counted, and nor are those that failed or
    were not started, unless the whole task was refused.
  returned: once a plan was made
  type: dict
  sample: {noop: 4, create: 1, update: 0, resize: 1, rebuild: 0, replace: 0, delete: 0}
pending:
  description: The names of the members that differ from the task but lie outside O(limit).
  returned: once a plan was made
  type: list
  elements: str
phases:
  description: The names of the members to change, in the order of the work, under C(harmless), C(disruptive) and
    C(deletion).
  returned: once a plan was made
  type: dict
unverified:
  description: The arguments that could not be confirmed for some member.
  returned: always
  type: list
  elements: str
target:
  description: The names of the C(cloud), C(project) and C(region) that the plan is for.
  returned: once a plan was made
  type: dict
refused:
  description: True if the plan may not be applied. Nothing was written.
  returned: on a refusal
  type: bool
members:
  description: A result of M(stackplan.compute.os_instance_v2) for each member, with the keys below added. The listed
    members come in order, and then those to be deleted.
  returned: once a plan was made, even if members failed
  type: list
  elements: dict
  contains:
    name:
      description: The member's name.
      type: str
    failed:
      description: True if this member failed or was refused. Its C(msg) has the cause, and it has no C(instance).
      type: bool
    skipped:
      description: True if its changes were not started because of another member. It has no C(instance).
      type: bool
    pending:
      description: True if O(limit) held it back. It has no C(instance).
      type: bool
    pending_changes:
      description: The changes that a pending member awaits.
      type: list
      elements: dict
    disruptive:
      description: Whether those changes would interrupt a running server.
      type: bool
"""

from ..module_utils._core.module import run_as_module
from ..module_utils._tasks.fleet import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
