"""The task of os_fleet_v2."""

from __future__ import annotations

from .._core.diff import render_many
from .._core.engine import execute
from .._core.plan import ACTIONS, most_disruptive
from .._core.runner import Run, Task
from .._core.schedule import phases
from .._json import Json
from .._kinds.fleet.arguments import FLEET_OPTIONS, WantedFleet, fleet_problems, wanted_fleet
from .._kinds.fleet.observe import observe_fleet
from .._kinds.fleet.plan import plan_fleet
from .._kinds.registry import KINDS
from .._wording import abridged, some


def _perform(run: Run) -> Json:
    fleet = wanted_fleet(run.arguments)
    outcome = execute(run, KINDS, lambda observer: plan_fleet(observer.catalog, fleet, observe_fleet(observer, fleet)))
    planned = outcome.planned
    members = [{"name": item.name} | result for item, result in zip(planned.items, outcome.results)]
    result = _summarise(fleet, members, "refused" in outcome.shared) | outcome.shared
    result["warnings"] += planned.warnings
    result["phases"] = {phase: [item.name for item in items] for phase, items in phases(planned.due).items()}
    if run.context.diff and planned.due:
        shown = [item.plan for item in planned.items if item.plan.is_settled or not item.is_held_back]
        pending = f"Left for later by limit: {some(result['pending'])}.\n" if result["pending"] else ""
        result["diff"] = {"prepared": render_many(shown) + pending}
    return result


def _summarise(fleet: WantedFleet, members: list[Json], is_refused: bool) -> Json:
    warnings = [warning for member in members for warning in member.pop("warnings")]
    uncounted = ("pending",) if is_refused else ("pending", "failed", "skipped")
    counted = [member["action"] for member in members if not any(map(member.get, uncounted))]
    result: Json = {
        "changed": any(member["changed"] for member in members),
        "action": most_disruptive(member["action"] for member in members),
        "unverified": sorted({argument for member in members for argument in member["unverified"]}),
        "summary": {action: counted.count(action) for action in ACTIONS},
        "pending": [member["name"] for member in members if member.get("pending")],
        "members": members,
        "warnings": abridged(warnings, 10, lambda count: f"Fleet {fleet.name}: {count} more warnings like these."),
    }
    failed = [member for member in members if member.get("failed")]
    if failed:
        skipped = [member["name"] for member in members if member.get("skipped")]
        names = some([member["name"] for member in failed])
        message = f"{len(failed)} of the {len(members)} servers of fleet {fleet.name} failed ({names})."
        result |= {
            "failed": True,
            "msg": f"{message} {failed[0]['msg']}" + (f" Not started: {some(skipped)}." if skipped else ""),
        }
    return result


TASK = Task(FLEET_OPTIONS, fleet_problems, _perform)
