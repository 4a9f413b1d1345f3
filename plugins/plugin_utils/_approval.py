"""The approval that a run's variables put on each writing task that has no expect_plan."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import BOOLEANS_FALSE

from ..module_utils._arguments.option import Arguments
from ..module_utils._arguments.validate import plain
from ..module_utils._errors import TaskError

_PLAN = "stackplan_plan"
_REQUIRE_PLAN = "stackplan_require_plan"


def approval_arguments(templar: Any, variables: Mapping[str, Any]) -> Arguments:
    """Return the expect_plan that the variables stand for, or no argument if they ask for no approval."""

    def value(name: str) -> Any:
        try:
            found = plain(templar.template(variables[name]))
        except Exception as error:  # An older Ansible lets a template raise anything.
            raise TaskError(f"The variable {name} cannot be read, so nothing was changed: {error}") from None
        return None if found == variables.get("omit") else found  # Before ansible-core 2.19, omit is text.

    if _PLAN in variables:
        return {"expect_plan": value(_PLAN)}
    required = _REQUIRE_PLAN in variables and value(_REQUIRE_PLAN)
    return {"expect_plan": []} if required and str(required).strip().lower() not in BOOLEANS_FALSE else {}
