"""The fast path: run a task in the controller's process, unless that could differ from running its module."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._cloud import sdk
from ..module_utils._errors import ArgumentError, TaskError
from ..module_utils._tasks.runner import Context, Task, run
from ._approval import approval_arguments

# Libraries read these on use. Others, such as HOME or PYTHONPATH, only count when a process starts.
_LATE_VARIABLES = re.compile(r"OS_\w+|(?i:(https?|all|no)_proxy)|(REQUESTS|CURL)_CA_BUNDLE|SSL_CERT_(FILE|DIR)")

sdk.preload()


class TaskAction(ActionBase):
    task: ClassVar[Task]

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._supports_async = True  # ansible-core 2.15 would hide a class attribute.
        super().run(tmp, task_vars)
        task_vars = task_vars or {}
        given = dict(self._task.args)
        # The roles pass their users' arguments on as one dictionary, on top of any module_defaults.
        passed_on = given.pop("_arguments", {})
        if not isinstance(passed_on, Mapping):  # ansible-core 2.15 turns one that holds a date into text.
            return self.task.failure("The arguments must be a dictionary. If they hold a date, quote it.")
        # A role's own preview in a real run must not reach AWX as a plan for the next job.
        publishes_stats = given.pop("_publish_stats", True)
        given.update(passed_on)
        if "expect_plan" in self.task.options and "expect_plan" not in given and not self._task.check_mode:
            try:
                given |= approval_arguments(self._templar, task_vars)
            except TaskError as error:
                return self.task.failure(str(error))
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        obstacle = self._obstacle(environment, task_vars)
        Display().vvv(f"stackplan.compute: running {f'as a module ({obstacle})' if obstacle else 'in the controller'}")
        result = self._as_module(given, task_vars) if obstacle else self._in_process(given, environment)
        result.pop("invocation", None)
        if not publishes_stats:
            result.pop("ansible_stats", None)
        if self._task.no_log or not result.get("warnings"):  # Newer versions of Ansible print them despite no_log.
            result.pop("warnings", None)
        return result

    def _obstacle(self, environment: Mapping[str, Any], task_vars: Mapping[str, Any]) -> str | None:
        if self._task.delegate_to:
            task_vars = task_vars.get("ansible_delegated_vars", {}).get(self._task.delegate_to, {})
        interpreter = str(self._templar.template(task_vars.get("ansible_python_interpreter")) or "")
        interpreter = interpreter or str(constants.config.get_config_value("INTERPRETER_PYTHON"))
        obstacles = {
            "the connection is not local": self._connection.transport != "local",
            "the task is async": self._task.async_val,
            "the task uses become": self._connection.become,
            "macOS cannot use the network safely after a fork": sys.platform == "darwin",
            "the controller lacks openstacksdk": not sdk.HAS_SDK,
            "the task sets other environment variables": not all(map(_LATE_VARIABLES.fullmatch, environment)),
            "the host has its own interpreter": interpreter != sys.executable and not interpreter.startswith("auto"),
        }
        return next((reason for reason, holds in obstacles.items() if holds), None)

    def _in_process(self, given: dict[str, Any], environment: Mapping[str, Any]) -> dict[str, Any]:
        run_directory = constants.DEFAULT_LOCAL_TMP  # type: ignore[attr-defined]
        context = Context(bool(self._task.check_mode), bool(self._task.diff), run_directory, self._progress)
        with _as_a_local_module_would(environment, self._loader.get_basedir()):
            return run(self.task, given, context)

    def _progress(self, line: str) -> None:
        if not self._task.no_log:
            Display().display(line)

    def _as_module(self, given: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        """Arguments are cleaned here, since Ansible's own validator would coerce or quote them first."""
        try:
            arguments = self.task.validated(given)
        except ArgumentError as error:
            return self.task.failure(str(error))
        is_async = bool(self._task.async_val) and not self._connection.has_native_async
        result = dict(self._execute_module(module_args=arguments, task_vars=task_vars, wrap_async=is_async))
        if not is_async:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        return result


@contextlib.contextmanager
def _as_a_local_module_would(environment: Mapping[str, Any], directory: str) -> Iterator[None]:
    """The items of a loop share one worker, so all is put back afterwards."""
    variables, start = dict(os.environ), Path.cwd()
    try:
        os.environ.update({name: str(value) for name, value in environment.items()})
        os.chdir(directory)
        yield
    finally:
        os.chdir(start)
        os.environ.clear()
        os.environ.update(variables)
