# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: review
short_description: Give the playbooks preview and drift what their tasks have found (internal)
version_added: 0.2.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - This is not a public interface. It may change in any release.
options:
  _terms:
    description: The playbook to review, whose path is then returned in place of the findings.
"""

EXAMPLES = r"""
- name: Publish the counts
  ansible.builtin.set_stats:
    data:
      stackplan_summary: "{{ lookup('stackplan.compute.review').counts }}"
"""

RETURN = r"""
_raw:
  description: The count of each action, the resources that differ, and the refusals.
  type: list
  elements: raw
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._review import findings, playbook_to_review


class LookupModule(LookupBase):
    def run(self, terms: Any, variables: Any = None, **options: Any) -> list[Any]:
        return [playbook_to_review(variables, str(terms[0]).strip()) if terms else findings()]
