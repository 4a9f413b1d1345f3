"""Write each task's result, and the custom stats, as JSON lines for the `playbook` fixture."""

import json
import os
from pathlib import Path

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record"

    def v2_runner_on_ok(self, result):
        self._task(result, failed=False)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._task(result, failed=True)

    def v2_runner_on_skipped(self, result):
        self._task(result, failed=False, skipped=True)

    def v2_playbook_on_stats(self, stats):
        self._write({"stats": stats.custom.get("_run", {})})

    def _task(self, result, **outcome):
        task = result._task
        self._write({"task": task.name or task.action, "result": {**result._result, **outcome}})

    def _write(self, entry):
        with Path(os.environ["PLAYBOOK_RECORD"]).open("a") as record:
            record.write(json.dumps(entry, default=str) + "\n")
