"""The fast path: run a task in the controller's process, unless that could differ from running its module."""

from __future__ import annotations

import contextlib
import copy
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._cloud import sdk
from ..module_utils._core.forecast import discard, has_gap, is_started, note_gap
from ..module_utils._core.module import PREVIEW_VARIABLE
from ..module_utils._core.runner import Context, Task, run
from ..module_utils._errors import ArgumentError, TaskError
from ._approval import approval_arguments
from ._review import REVIEW, forecast_directory, report, run_directory

# Libraries read these on use. Others, such as HOME or PYTHONPATH, only count when a process starts.
_LATE_VARIABLES = re.compile(r"OS_\w+|(?i:(https?|all|no)_proxy)|(REQUESTS|CURL)_CA_BUNDLE|SSL_CERT_(FILE|DIR)")

_REMOTE = (
    "This preview cannot show what earlier tasks would change, because the task runs on another host or as another "
    "user. Delegate it to localhost, without become."
)
_GAP = (
    "This preview cannot show all that earlier tasks would change: one of them ran on another host or as another "
    "user, or could not read what it would change."
)

_first_attempt: dict[str, Any] = {}  # Of the task that this worker previews.

sdk.preload()


class TaskAction(ActionBase):
    """The base of every module's action plugin."""

    task: ClassVar[Task]

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._supports_async = True  # ansible-core 2.15 would hide a class attribute.
        super().run(tmp, task_vars)
        if _first_attempt.get("task") is self._task:  # A retry must not take that attempt for an earlier task.
            return copy.deepcopy(dict(_first_attempt["result"]))
        task_vars = task_vars or {}
        given = dict(self._task.args)
        # The roles pass their users' arguments on as one dictionary, on top of any module_defaults.
        passed_on = given.pop("_arguments", {})
        if not isinstance(passed_on, Mapping):  # ansible-core 2.15 turns one that holds a date into text.
            return self.task.failure("The arguments must be a dictionary. If they hold a date, quote it.")
        # A role's own preview in a real run must not reach AWX as a plan for the next job.
        publishes_stats = given.pop("_publish_stats", True)
        given.update(passed_on)
        writes, is_review = "expect_plan" in self.task.options, REVIEW in task_vars
        is_preview = self._task.check_mode = bool(self._task.check_mode) or is_review
        if writes and "expect_plan" not in given and not is_preview:
            try:
                given |= approval_arguments(self._templar, task_vars)
            except TaskError as error:
                return self.task.failure(str(error))
        if writes and not is_preview and not task_vars.get("ansible_check_mode"):
            discard(forecast_directory())
        follows = is_review or task_vars.get("ansible_check_mode") or self._task.get_play().check_mode is True
        forecast = str(forecast_directory()) if is_preview and follows else None
        is_trial = _sets_check_mode(self._task)
        context = Context(
            is_preview, bool(self._task.diff), str(run_directory()), self._progress, forecast, is_review, is_trial
        )
        result = self._execute(given, task_vars, context)
        result.pop("invocation", None)
        if not publishes_stats:
            result.pop("ansible_stats", None)
        elif is_review:
            report(self._task.get_name(), result, is_hidden=bool(self._task.no_log))
        if is_review and (result.pop("failed", False) or result.get("refused")):  # The review fails at its end.
            result["warnings"] = [*result.get("warnings", ()), result["msg"]]
        if self._task.no_log or not result.get("warnings"):  # Newer versions of Ansible print them despite no_log.
            result.pop("warnings", None)
        if forecast and result.get("changed") and (self._task.until or self._task.retries):
            _first_attempt.update(task=self._task, result=copy.deepcopy(result))
        return result

    def _execute(self, given: dict[str, Any], task_vars: dict[str, Any], context: Context) -> dict[str, Any]:
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        obstacle = self._obstacle(environment, task_vars)
        Display().vvv(f"stackplan.compute: running {f'as a module ({obstacle})' if obstacle else 'in the controller'}")
        forecast = Path(context.forecast_dir) if context.forecast_dir else None
        # Another machine or another user cannot reach the run's directory.
        is_remote = self._connection.transport != "local" or bool(self._connection.become)
        is_incomplete = forecast is not None and (is_started(forecast) if is_remote else has_gap(forecast))
        if obstacle:
            result = self._as_module(given, task_vars, replace(context, forecast_dir=None) if is_remote else context)
        else:
            with _as_a_local_module_would(environment, self._loader.get_basedir()):
                result = run(self.task, given, context)
        if is_incomplete:
            result["warnings"] = [*result.get("warnings", ()), _REMOTE if is_remote else _GAP]
        if forecast and is_remote and result.get("changed") and not context.is_trial:
            note_gap(forecast)
        return result

    def _obstacle(self, environment: Mapping[str, Any], task_vars: Mapping[str, Any]) -> str | None:
        """Return why the task cannot run in the controller's process, or None if it can."""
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

    def _progress(self, line: str) -> None:
        if not self._task.no_log:
            Display().display(line)

    def _as_module(self, given: dict[str, Any], task_vars: dict[str, Any], context: Context) -> dict[str, Any]:
        """Run the module. Arguments are cleaned here, since Ansible's validator would coerce or quote them first."""
        try:
            arguments = self.task.validated(given)
        except ArgumentError as error:
            return self.task.failure(str(error))
        own = self._task.environment or []
        preview = {name: getattr(context, name) for name in ("forecast_dir", "is_review", "is_trial")}
        # The space keeps an older Ansible from reading the text as a dictionary.
        self._task.environment = [
            *(own if isinstance(own, list) else [own]),
            {PREVIEW_VARIABLE: " " + json.dumps(preview)},
        ]
        is_async = bool(self._task.async_val) and not self._connection.has_native_async
        result = dict(self._execute_module(module_args=arguments, task_vars=task_vars, wrap_async=is_async))
        self._task.environment = own
        if not is_async:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        return result


def _sets_check_mode(task: Any) -> bool:
    """Return whether the task, or a block around it, says check_mode: true. Its attribute also follows --check."""
    written = task.get_ds()
    is_set = isinstance(written, Mapping) and written.get("check_mode") is True
    return is_set or (task._parent is not None and _sets_check_mode(task._parent))


@contextlib.contextmanager
def _as_a_local_module_would(environment: Mapping[str, Any], directory: str) -> Iterator[None]:
    """Set the task's environment and directory, and restore them afterwards, since a loop's items share one worker."""
    variables, start = dict(os.environ), Path.cwd()
    try:
        os.environ.update({name: str(value) for name, value in environment.items()})
        os.chdir(directory)
        yield
    finally:
        os.chdir(start)
        os.environ.clear()
        os.environ.update(variables)
