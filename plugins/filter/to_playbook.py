# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: to_playbook
short_description: Write a playbook that takes over existing servers
version_added: 0.1.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Returns the text of a playbook with one task for each volume, server and attachment. Text that looks like a
    template is tagged C(!unsafe), so it stays text. What had to be left out is listed in comments at the top.
  - The playbooks C(stackplan.compute.import_project) and C(stackplan.compute.import_tfstate) save it to a file.
positional: cloud
options:
  _input:
    description: The RV(stackplan.compute.os_instance_v2_info#module:instances) of
      M(stackplan.compute.os_instance_v2_info), or a state as P(stackplan.compute.from_tfstate#filter) takes it.
    type: raw
    required: true
  cloud:
    description: The entry of C(clouds.yaml) that the playbook names. Without it, the environment decides.
    type: str
"""

EXAMPLES = r"""
- name: Describe the databases
  stackplan.compute.os_instance_v2_info:
    cloud: mycloud
    tags: [db]
  register: found

- name: Save a playbook for them
  ansible.builtin.copy:
    content: "{{ found.instances | stackplan.compute.to_playbook('mycloud') }}"
    dest: databases.yml
    mode: "0600"
"""

RETURN = r"""
_value:
  description: The playbook, as YAML.
  type: str
"""

from typing import Any

from ..module_utils._arguments.validate import plain
from ..plugin_utils._playbook import playbook_text, takeover_of_instances
from ..plugin_utils._tfstate import takeover_of_state


def to_playbook(source: object, cloud: str | None = None) -> str:
    given = plain(source)
    is_info = isinstance(given, list) and all(isinstance(each, dict) and "arguments" in each for each in given)
    return playbook_text(takeover_of_instances(given) if is_info else takeover_of_state(given), plain(cloud))


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"to_playbook": to_playbook}
