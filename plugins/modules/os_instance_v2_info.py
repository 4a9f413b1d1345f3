#!/usr/bin/python
# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_instance_v2_info
short_description: Describe OpenStack servers, with the arguments that manage them
version_added: 0.1.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Describes the servers of a project, however they were made, and reads them in bulk.
  - Each comes with the arguments for which M(stackplan.compute.os_instance_v2) and
    M(stackplan.compute.os_volume_attach_v2) report C(ok), so that it can be taken over without a write.
  - A server must match every one of O(name), O(id), O(tags) and O(fleet) that is given. With none, all are
    described. Finding nothing is not a failure.
  - A blank or null in one of those four is an error, so that an empty variable cannot hand every server to a task that
    deletes.
extends_documentation_fragment:
  - stackplan.compute._connection
options:
  name:
    description: The exact name, not a pattern. Every server that has it is returned.
    type: str
  id:
    description: The id of one server.
    type: str
  tags:
    description: Tags that a server must all have. An empty list selects no server.
    type: list
    elements: str
  fleet:
    description: The O(stackplan.compute.os_fleet_v2#module:name) of a fleet, to select its members.
    type: str
attributes:
  check_mode:
    description: The module only reads, so check mode gives the same result.
    support: full
  diff_mode:
    description: There is never a change to show.
    support: N/A
    details: The module only reads.
  action_group:
    description: Takes C(module_defaults) from these groups, written as C(group/NAME).
    support: full
    membership:
      - stackplan.compute.openstack
notes:
  - The playbook C(stackplan.compute.import_project) writes the arguments out as a playbook.
  - No arguments make a server in ERROR C(ok). One that a dying run left half changed, or whose protecting lock was
    lifted, is put right by the next task.
seealso:
  - plugin: stackplan.compute.from_tfstate
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Describe the production web servers
  stackplan.compute.os_instance_v2_info:
    cloud: mycloud
    tags: [web, production]
  register: found

- name: Add them to the inventory
  ansible.builtin.add_host:
    name: "{{ item.name }}"
    ansible_host: "{{ item.address }}"
  loop: "{{ found.instances }}"
  loop_control:
    label: "{{ item.name }}"
"""

RETURN = r"""
instances:
  description:
    - The servers, sorted by name. Each has every key of RV(stackplan.compute.os_instance_v2#module:instance), and
      the two below.
  returned: success
  type: list
  elements: dict
  contains:
    arguments:
      description:
        - The arguments of M(stackplan.compute.os_instance_v2) that describe the server. They hold its C(id) only if
          its name is not unique, and C(region) only if this task gave one.
        - User data, passwords, injected files, local disks and scheduler hints are never included. Nor is the metadata
          key C(admin_pass), which is Cloudbase-init's password, or an address on another project's network.
        - If this collection already manages the server, metadata, tags, groups and NICs that others added are left
          out, so that they stay unmanaged.
      type: dict
      sample:
        name: web1
        image_id: 1b0c7a52-6f0e-4c56-8d3b-0a4f5f2e9c11
        flavor_name: m1.small
        power_state: active
        network:
          - uuid: 7d1f3c0e-52b8-4a6d-9e47-c3a1b8f06d25
            fixed_ip_v4: 192.0.2.15
        security_groups: [web]
    attachments:
      description: The arguments of M(stackplan.compute.os_volume_attach_v2) for each data volume, in device order.
      type: list
      elements: dict
      sample:
        - instance_id: 5f0c9d1e-3a47-4b8c-a2d6-91e7f4b3c508
          volume_id: c2e8a6b4-0d19-4f73-b5a0-6e3d7c1f9842
          device: /dev/vdb
"""

from ..module_utils._core.module import run_as_module
from ..module_utils._tasks.info import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
