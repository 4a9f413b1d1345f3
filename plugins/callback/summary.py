# Copyright (c) The stackplan.compute maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: summary
type: aggregate
short_description: End a run with one table of its OpenStack changes
version_added: 0.1.0
author: The stackplan.compute maintainers (!UNKNOWN)
description:
  - After the play recap, prints every change that this collection's modules made or planned, and the totals. It can
    write the same table as Markdown, for a pull request or the page of a CI job.
  - Each row has a status. C(done) was applied, and C(planned) comes from check mode. C(REFUSED) wrote nothing.
    C(FAILED) may be partly applied. C(not started) is a resource of a fleet or a deployment that another's failure
    held back, and C(pending) is one outside the task's C(limit). Each status has its own totals.
  - A row that erases data is marked C(!!), and a line after the totals counts those resources.
  - After that it names the cloud, project and region, and lists the arguments that could not be verified. Tasks
    of other modules that changed something or were skipped are listed as not covered by the plan.
  - Resources with the same changes share a row, whether they come from a fleet, a loop or several tasks. Where they
    differ, the row has a placeholder such as C({name}), C({id1}) or C({address1}), whose values C(--diff) shows.
requirements:
  - Enable it with C(callbacks_enabled) in C(ansible.cfg), or with C(ANSIBLE_CALLBACKS_ENABLED).
options:
  markdown_file:
    description:
      - A file to write the summary to, as GitHub Flavored Markdown. It is replaced at the end of every run, also when
        nothing changed, and missing directories are made.
      - Names, values and messages are set as code, so they cannot turn into markup, links or mentions.
      - If the file cannot be written, the run gets a warning.
    type: path
    ini:
      - section: callback_stackplan_summary
        key: markdown_file
    env:
      - name: STACKPLAN_SUMMARY_MARKDOWN_FILE
notes:
  - Of a task with C(no_log), only its name and status are shown, so the table cannot say whether it erases data.
    With C(changed_when=false) as well, it is not shown at all.
  - The status is what happened in the cloud, whatever C(changed_when), C(failed_when) or C(ignore_errors) make of it.
  - A task that is started with C(async) and not polled is listed once M(ansible.builtin.async_status) has its result.
  - In the terminal, a row names at most eight resources, unless it erases data. The Markdown names them all.
"""

EXAMPLES = r"""
# In ansible.cfg:
#
#   [defaults]
#   callbacks_enabled = stackplan.compute.summary
#
#   [callback_stackplan_summary]
#   markdown_file = plan.md
#
# Or for one run:
#
#   export ANSIBLE_CALLBACKS_ENABLED=stackplan.compute.summary STACKPLAN_SUMMARY_MARKDOWN_FILE=plan.md
#   ansible-playbook site.yml --check
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.callback import CallbackBase

from ..plugin_utils._summary import Row, Status, Summary
from ..plugin_utils._summary_tables import as_markdown, as_text

# These act only on the run itself.
_HARMLESS = {
    "add_host",
    "assert",
    "debug",
    "fail",
    "group_by",
    "include_vars",
    "meta",
    "pause",
    "set_fact",
    "set_stats",
}
_OWN_TASKS = {Path(__file__).resolve().parents[2] / name for name in ("playbooks", "roles")}


class CallbackModule(CallbackBase):
    """Collect the tasks' results, and print the table after the play recap."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "stackplan.compute.summary"
    CALLBACK_NEEDS_ENABLED = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._summary = Summary()
        self._loops: set[tuple[str, str]] = set()  # Their items are in, so their own results would count twice.

    def v2_runner_on_ok(self, result: Any) -> None:
        self._add_task(result, failed=False)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._add_task(result, failed=True)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._add_uncovered(_part(result, "task"), "skipped")

    v2_runner_item_on_skipped = v2_runner_on_skipped

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._add_task(result, failed=True)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._add_item(result, failed=False)

    def v2_runner_item_on_failed(self, result: Any) -> None:
        self._add_item(result, failed=True)

    def v2_runner_retry(self, result: Any) -> None:
        """Add an attempt that changed something, since the last attempt's result does not show that."""
        if _part(result, "result").get("changed"):
            self._add(result, failed=False)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        summary, show = self._summary, self._display.display
        self._display.banner("OPENSTACK CHANGES")
        for line, row in as_text(summary):
            show(line, color=row and _colour(row))
        show("\n".join(["", *filter(None, [summary.notice]), *summary.totals()]))
        if summary.erasure:
            show(summary.erasure, color=_configured("COLOR_ERROR"))
        for heading, lines in summary.sections().items():
            show("\n".join(["", f"{heading}:", *(f"  {line}" for line in lines)]))
        show("")
        if path := self.get_option("markdown_file"):  # type: ignore[no-untyped-call]
            self._write(Path(path))

    def _write(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(as_markdown(self._summary), encoding="utf-8")
        except OSError as error:
            self._display.warning(f"Could not write the summary to {path}: {error.strerror}.")

    def _add_item(self, result: Any, failed: bool) -> None:
        self._loops.add(_key(result))
        self._add(result, failed)

    def _add_task(self, result: Any, failed: bool) -> None:
        if _key(result) in self._loops:
            self._loops.remove(_key(result))
        else:
            self._add(result, failed)

    def _add(self, result: Any, failed: bool) -> None:
        task, returned = _part(result, "task"), _part(result, "result")
        if _is_writing_module(task.resolved_action or task.action) or _is_from_async_status(returned):
            self._summary.add(task.get_name(), returned, check_mode=bool(task.check_mode), failed=failed)
        elif returned.get("changed"):
            self._add_uncovered(task, "would change" if task.check_mode else "changed")

    def _add_uncovered(self, task: Any, fate: str) -> None:
        """List a task of another module as not covered by the plan, unless it is harmless or our own."""
        module = task.resolved_action or task.action
        is_harmless = (
            module.startswith("stackplan.compute.")
            or module.removeprefix("ansible.builtin.").removeprefix("ansible.legacy.") in _HARMLESS
        )
        if not is_harmless and _OWN_TASKS.isdisjoint(Path(task.get_path()).resolve().parents):
            self._summary.add_uncovered(task.get_name(), module, fate)


def _part(result: Any, name: str) -> Any:
    """Return an attribute of a result. Before ansible-core 2.19, its name starts with an underscore."""
    return getattr(result, name if hasattr(result, name) else f"_{name}")


def _key(result: Any) -> tuple[str, str]:
    return _part(result, "host").name, _part(result, "task")._uuid


def _is_writing_module(module: str) -> bool:
    """Return whether it is one of this collection's that make a plan. By Ansible's rule, the others end in _info."""
    return module.startswith("stackplan.compute.") and not module.endswith("_info")


def _is_from_async_status(returned: Mapping[str, Any]) -> bool:
    return {"ansible_job_id", "action", "unverified"} <= returned.keys()


def _colour(row: Row) -> str | None:
    if row.erases or row.status in (Status.REFUSED, Status.FAILED):
        return _configured("COLOR_ERROR")
    return _configured("COLOR_CHANGED") if row.status in (Status.DONE, Status.PLANNED) else None


def _configured(setting: str) -> str:
    return str(constants.config.get_config_value(setting))
