"""Run a task as an ordinary Ansible module."""

from __future__ import annotations

import json
import os
from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule

from .._arguments.option import argument_spec
from .._json import without_nulls
from .runner import Context, Task, run

PREVIEW_VARIABLE = "_STACKPLAN_PREVIEW"  # The action plugin passes parts of the context in it, as JSON.


class _DiscreetModule(AnsibleModule):
    """An AnsibleModule that never logs or echoes its arguments.

    That stands in for no_log, which would mask all of `auth`, project name included, wherever it occurs in a result,
    and only on this path.
    """

    def log(self, msg: Any, log_args: Any = None) -> None:
        pass

    def fail_json(self, msg: str, **result: Any) -> NoReturn:
        super().fail_json(msg, **result, invocation={})


def _as_given(value: Any) -> Any:
    """Drop the nulls that Ansible puts in for omitted options, since some options would take them for blank values."""
    if isinstance(value, dict):
        return {key: _as_given(item) for key, item in without_nulls(value).items()}
    return list(map(_as_given, value)) if isinstance(value, list) else value


def run_as_module(task: Task) -> None:
    module = _DiscreetModule(argument_spec=argument_spec(task.options), supports_check_mode=True)  # type: ignore[no-untyped-call]
    given = _as_given(module.params)
    preview = json.loads(os.environ.get(PREVIEW_VARIABLE, "{}"))
    result = run(task, given, Context(module.check_mode, module._diff, **preview))
    for warning in result.pop("warnings", ()):
        module.warn(warning)
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result, invocation={})
