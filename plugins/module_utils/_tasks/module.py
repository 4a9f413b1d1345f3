"""Run a task as an ordinary Ansible module."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._arguments.option import argument_spec
from .runner import Context, Task, run


class _DiscreetModule(AnsibleModule):
    """Ansible can only mask the whole of `auth`, project name included, so arguments are never shown at all."""

    def log(self, msg: Any, log_args: Any = None) -> None:
        pass


def _given(value: Any) -> Any:
    """Ansible fills in omitted options with null, which expect_plan would take for a value."""
    return {name: item for name, item in value.items() if item is not None}


def run_as_module(task: Task) -> None:
    module = _DiscreetModule(argument_spec=argument_spec(task.options), supports_check_mode=True)  # type: ignore[no-untyped-call]
    result = run(task, _given(module.params), Context(module.check_mode, module._diff))
    getattr(module, "no_log_values", set()).clear()  # The result holds no secret, and masking would corrupt it.
    for warning in result.pop("warnings", ()):
        module.warn(warning)
    if result.pop("failed", False):
        module.fail_json(**result, invocation={})
    module.exit_json(**result, invocation={})
