# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: role_arguments
short_description: Internal to this collection's roles
version_added: 0.1.1
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - Turns the variables of a role that makes servers into its module's arguments. It may change in any release.
options:
  _terms:
    description: The role's name.
    required: true
  result:
    description: What the role's fleet task returned, whose members have data volumes too.
    type: dict
"""

RETURN = r"""
_raw:
  description: The module's C(arguments), the variables' C(problems), and C(volumes_to_delete) with their C(connection).
  type: list
  elements: dict
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._arguments.validate import plain
from ..plugin_utils._roles import VARIABLES, translate


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[dict[str, Any]]:
        (role,) = terms
        raw = {name: variables[f"{role}_{name}"] for name in VARIABLES[role] if f"{role}_{name}" in variables}
        values = self._templar.template(raw)  # type: ignore[union-attr]
        given = _without(variables["omit"], values) if "omit" in variables else values
        return [translate(role, given, plain(kwargs.get("result", {})))]


def _without(omit: str, value: Any) -> Any:
    """Remove the omitted values at any depth. Before ansible-core 2.19, templates leave omit in place as text."""
    if isinstance(value, dict):
        return {key: _without(omit, item) for key, item in value.items() if item != omit}
    return [_without(omit, item) for item in value if item != omit] if isinstance(value, list) else value
