"""Call a module's function in this process, as its action plugin does."""

import copy
import dataclasses
import json
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Optional

from tests.support.traffic import Traffic
from tools.devcloud import Devcloud

MODULE_UTILS = "ansible_collections.stackplan.compute.plugins.module_utils"
TASKS = f"{MODULE_UTILS}._tasks"


class Result(dict, Traffic):
    """The module's result, with the requests that it sent and the progress lines that it printed."""

    progress = ()
    preview = None  # Set by `converge` and `refused`.

    @property
    def fields(self):
        return [change["field"] for change in self.changes]

    @property
    def diff(self):
        return self.get("diff", {}).get("prepared", "")

    @property
    def warnings(self):
        return self.get("warnings", [])

    @property
    def plan(self):
        """The change ids, for `expect_plan`."""
        return self["ansible_stats"]["data"]["stackplan_plan"]

    @property
    def changes(self):
        """Of a fleet too, whose members each have their own."""
        return [change for result in self.get("members", [self]) for change in result.get("changes", [])]

    @property
    def actions(self):
        return [result.get("action") for result in self.get("members", [self])]


@dataclasses.dataclass(frozen=True)
class Task:
    """Keyword arguments are the module's. Pass `cloud=None` to leave the cloud out."""

    module: str
    devcloud: Devcloud
    arguments: dict = dataclasses.field(default_factory=lambda: {"cloud": "demo"})
    shared_dir: Optional[str] = None
    forecast_dir: Optional[str] = None

    def using(self, **arguments):
        """The same task with default arguments: `web = instance.using(name=name, image_name="cirros")`."""
        return dataclasses.replace(self, arguments={**self.arguments, **arguments})

    def sharing(self, directory):
        """The same task as part of one playbook run, whose calls share a login."""
        return dataclasses.replace(self, shared_dir=str(directory))

    def previewing(self, directory):
        """The same task as part of one preview, whose calls in check mode see what the earlier ones would do."""
        return dataclasses.replace(self, forecast_dir=str(directory))

    def run(self, *, check_mode=False, **arguments):
        """Run, and assert nothing about the outcome."""
        runner, task = import_module(f"{MODULE_UTILS}._core.runner"), import_module(f"{TASKS}.{self.module}").TASK
        progress = []
        context = runner.Context(
            check_mode, True, self.shared_dir, progress.append, self.forecast_dir if check_mode else None
        )
        mark = self.devcloud.mark()
        bounded = {"timeout": 300} if "timeout" in task.options else {}  # One stuck server must not stall the suite.
        returned = runner.run(task, copy.deepcopy({**bounded, **self.arguments, **arguments}), context)
        result = Result(json.loads(json.dumps(returned)))
        result.requests, result.progress = self.devcloud.requests_since(mark), progress
        return result

    def __call__(self, **arguments):
        result = self.run(**arguments)
        assert not result.get("failed"), result["msg"]
        return result

    def check(self, **arguments):
        """Succeeds in check mode, with no write."""
        result = self(check_mode=True, **arguments)
        assert result.writes == []
        return result

    def ok(self, **arguments):
        """Finds nothing to do, and writes nothing."""
        result = self(**arguments)
        assert result.changes == []
        assert not result["changed"]
        assert result.writes == []
        return result

    def fails(self, **arguments):
        result = self.run(**arguments)
        assert result.get("failed"), f"succeeded: {result}"
        return result

    def refused(self, **arguments):
        """Fails alike in check mode and for real, with no write."""
        preview, result = self.fails(check_mode=True, **arguments), self.fails(**arguments)
        assert preview.writes == result.writes == []
        assert preview.changes == result.changes
        assert not preview["changed"]
        assert not result["changed"]
        result.preview = preview
        return result

    def forecast(self, **arguments):
        """Previews twice in one run. The second must find nothing to do in what the first would leave."""
        with tempfile.TemporaryDirectory() as directory:
            first, second = (self.previewing(directory).check(**arguments) for _ in range(2))
        assert second.changes == []
        return first

    def converge(self, **arguments):
        """Previews, applies just what was previewed, and then finds nothing to do."""
        preview, result = self.check(**arguments), self(**arguments)
        assert preview["changed"], "there was nothing to do"
        assert result["changed"]
        assert result.changes == preview.changes
        assert result.actions == preview.actions
        self.ok(**arguments)
        result.preview = preview
        return result


def together(tasks):
    """The results, all of which must be successes. Each task has its own login and connections."""
    start = threading.Barrier(len(tasks))

    def run(task):
        start.wait()
        return task()

    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(run, tasks))
