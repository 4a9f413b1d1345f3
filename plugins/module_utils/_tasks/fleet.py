"""The task of os_fleet_v2."""

from __future__ import annotations

from .._core.diff import render_group
from .._core.engine import execute
from .._core.result import group_result
from .._core.runner import Run, Task
from .._core.schedule import phases
from .._json import Json
from .._kinds.fleet.arguments import FLEET_OPTIONS, fleet_problems, wanted_fleet
from .._kinds.fleet.observe import observe_fleet
from .._kinds.fleet.plan import plan_fleet
from .._kinds.registry import all_kinds


def _perform(run: Run) -> Json:
    fleet = wanted_fleet(run.arguments)
    outcome = execute(
        run, all_kinds, lambda observer: plan_fleet(observer.catalog, fleet, observe_fleet(observer, fleet))
    )
    planned = outcome.planned
    members = [{"name": item.name} | result for item, result in zip(planned.items, outcome.results)]
    result = group_result(planned, members, "refused" in outcome.shared, "server") | outcome.shared
    result["phases"] = {phase: [item.name for item in items] for phase, items in phases(planned.due).items()}
    if run.context.diff and planned.due:
        result["diff"] = {"prepared": render_group(planned)}
    return result


TASK = Task(FLEET_OPTIONS, fleet_problems, _perform)
