"""Turn the plan of one resource into its result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Callable

from .._json import Json
from .._wording import abridged, capitalised, noun, some
from .approval import change_id, plan_ids
from .kind import Item, TaskPlan
from .plan import ACTIONS, Change, Plan, most_disruptive


def _change(plan: Plan, change: Change, show: Callable[[str], str]) -> Json:
    return {
        "field": change.field,
        "before": change.before,
        "after": change.after,
        "action": change.action,
        "id": change_id(plan, change, show),
        "effect": change.effect,
        "erases_data": change.erases,
        "details": list(change.details),
    }


def previewed(item: Item, show: Callable[[str], str] = str) -> Json:
    """Return the result of a plan that is only shown. `show` is as for `change_id`."""
    plan = item.plan
    subject = f"{capitalised(noun(plan.kind))} {plan.name}"
    doubts = [
        f"{subject}: {each}. Unless an earlier task sees to that, the real run is refused." for each in plan.doubts
    ]
    return {
        "changed": bool(plan.changes),
        "action": plan.action,
        "changes": [_change(plan, change, show) for change in plan.changes],
        "unverified": sorted({*plan.unverified, *(each.argument for each in plan.missing)}),
        "warnings": [*plan.warnings, *doubts],
        "resource": f"{plan.kind} {plan.name}",
        item.kind.result_key: plan.outcome,
    }


def not_applied(item: Item, show: Callable[[str], str] = str, **reason: Any) -> Json:
    """Return the result of a plan that was refused, held back or failed."""
    result = previewed(item, show) | {"changed": False, "warnings": list(item.plan.warnings), **reason}
    del result[item.kind.result_key]
    return result


def applied(item: Item, last: Plan, remaining: Sequence[Json], show: Callable[[str], str]) -> Json:
    """Return the result of a plan that was carried out, and that ended with `last`."""
    outcome = {item.kind.result_key: last.outcome, "unverified": sorted(set(last.unverified))}
    result: Json = previewed(item, show) | outcome | {"warnings": list(last.warnings)}
    if remaining:
        listed = ", ".join(" ".join(each.values()) for each in remaining)
        result["warnings"].append(f"{capitalised(noun(item.plan.kind))} {item.plan.name}: the cloud has kept {listed}.")
        result["remaining"] = list(remaining)
    return result


def plan_stat(plans: Iterable[Plan], is_preview: bool, show: Callable[[str], str]) -> Json:
    """Return the custom stat with the plans' ids.

    Only a preview's ids approve anything, since AWX hands a job's stats to the next as variables.
    """
    if is_preview:
        data = {"stackplan_plan": [each for plan in plans for each in plan_ids(plan, show)]}
    else:
        data = {"stackplan_applied": [change_id(plan, change, show) for plan in plans for change in plan.changes]}
    return {"ansible_stats": {"data": data, "per_host": False, "aggregate": True}}


def group_result(planned: TaskPlan, members: Sequence[Json], is_refused: bool, word: str) -> Json:
    """Return what the results of a group's members add up to. It takes their warnings, and `word` names one."""
    group = capitalised(planned.group or "")
    warnings = [warning for member in members for warning in member.pop("warnings")]
    uncounted = ("pending",) if is_refused else ("pending", "failed", "skipped")
    actions = Counter(member["action"] for member in members if not any(map(member.get, uncounted)))
    result: Json = {
        "changed": any(member["changed"] for member in members),
        "action": most_disruptive(member["action"] for member in members),
        "unverified": sorted({*planned.unverified, *(each for member in members for each in member["unverified"])}),
        "summary": {action: actions[action] for action in ACTIONS},
        "pending": [member["name"] for member in members if member.get("pending")],
        "members": members,
        "warnings": [
            *abridged(warnings, 10, lambda count: f"{group}: {count} more warnings like these."),
            *planned.warnings,
        ],
    }
    if failed := [member for member in members if member.get("failed")]:
        skipped = [member["name"] for member in members if member.get("skipped")]
        names = some([member["name"] for member in failed])
        message = f"{len(failed)} of the {len(members)} {word}s of {planned.group} failed ({names}). {failed[0]['msg']}"
        result |= {"failed": True, "msg": message + (f" Not started: {some(skipped)}." if skipped else "")}
    return result
