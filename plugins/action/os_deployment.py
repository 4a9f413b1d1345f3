from __future__ import annotations

from ..plugin_utils._startup import long_lived

with long_lived():
    from ..module_utils._tasks.deployment import TASK
    from ..plugin_utils._action import TaskAction


class ActionModule(TaskAction):
    task = TASK
