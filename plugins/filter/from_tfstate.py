# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: from_tfstate
short_description: Turn a Terraform or OpenTofu state into module arguments
version_added: 0.1.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Converts the servers, volumes and attachments of a state, including those in modules and under C(count) or
    C(for_each). Applying the result to the resources that the state describes writes at most the servers' record.
  - It does not contact the cloud, so refresh the state first.
  - Passwords, the metadata key C(admin_pass), user data, injected files and values that the state marks as sensitive
    are never copied, and no error quotes the state.
  - Only a network's owner may ask for an address. So a NIC keeps its C(fixed_ip_v4) only if the state also manages its
    network, with the same provider configuration, and that network is neither shared nor external.
options:
  _input:
    description: A state in format 4, as text or parsed. C(terraform state pull) prints one.
    type: raw
    required: true
seealso:
  - module: stackplan.compute.os_instance_v2_info
  - plugin: stackplan.compute.to_playbook
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Manage the servers of a state
  stackplan.compute.os_instance_v2: "{{ item }}"
  loop: "{{ (lookup('ansible.builtin.file', 'terraform.tfstate') | stackplan.compute.from_tfstate).instances }}"
"""

RETURN = r"""
_value:
  description: Arguments for the three modules.
  type: dict
  contains:
    instances:
      description: For M(stackplan.compute.os_instance_v2). A server has its C(id) only if its name repeats.
      type: list
      elements: dict
    volumes:
      description: For M(stackplan.compute.os_volume_v3).
      type: list
      elements: dict
    attachments:
      description: For M(stackplan.compute.os_volume_attach_v2).
      type: list
      elements: dict
    notes:
      description: What was left out and why, with the addresses of the resources concerned.
      type: list
      elements: str
"""

from typing import Any

from ..module_utils._json import Json
from ..plugin_utils._tfstate import takeover_of_state


def from_tfstate(state: object) -> Json:
    takeover = takeover_of_state(state)
    return {
        "instances": list(takeover.servers.values()),
        "volumes": takeover.volumes,
        "attachments": takeover.attachments,
        "notes": takeover.notes,
    }


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"from_tfstate": from_tfstate}
