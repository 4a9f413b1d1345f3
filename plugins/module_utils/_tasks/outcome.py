"""From a plan to a result: refuse it, preview it or apply it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Callable, TypeVar

from .._apply.converge import Planner, Progress, converge, go_back
from .._arguments.option import Arguments
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._plan.approval import change_id, plan_ids
from .._plan.change import Change, Plan
from .._plan.diff import render
from .._plan.guard import Permission, objections, permission_of, refusal
from .._state.resources import Json
from .origins import resolver
from .runner import Context, explain

P = TypeVar("P")

_LEAST_TIME_TO_GO_BACK = 300  # Seconds
_RESULT_KEYS = {"server": "instance", "volume": "volume", "attachment": "attachment"}


def plan_afresh_if_needed(
    cloud: Cloud,
    make: Callable[[CloudCatalog], P],
    is_settled: Callable[[P], bool],
    may_share: bool,
    in_bulk: bool = False,
) -> tuple[CloudCatalog, P]:
    """Look-ups of earlier tasks may prove that there is nothing to do, but never feed a write or a refusal."""
    catalog = CloudCatalog(cloud, may_share, in_bulk)
    plan = make(catalog)
    if catalog.has_shared and not is_settled(plan):
        catalog = catalog.without_shared()
        plan = make(catalog)
    return catalog, plan


def _change(plan: Plan, change: Change) -> Json:
    return {
        "field": change.field,
        "before": change.before,
        "after": change.after,
        "action": change.action,
        "id": change_id(plan, change),
        "effect": change.effect,
        "erases_data": change.erases,
        "details": list(change.details),
    }


def previewed(plan: Plan) -> Json:
    subject = f"{plan.kind.capitalize()} {plan.name}"
    doubts = [
        f"{subject}: {each}. Unless an earlier task sees to that, the real run is refused." for each in plan.doubts
    ]
    return {
        "changed": bool(plan.changes),
        "action": plan.action,
        "changes": [_change(plan, change) for change in plan.changes],
        "unverified": sorted({*plan.unverified, *plan.missing.values()}),
        "warnings": [*plan.warnings, *doubts],
        "resource": f"{plan.kind} {plan.name}",
        _RESULT_KEYS[plan.kind]: plan.outcome,
    }


def not_applied(plan: Plan, **reason: Any) -> Json:
    result = previewed(plan) | {"changed": False, "warnings": list(plan.warnings), **reason}
    del result[_RESULT_KEYS[plan.kind]]
    return result


def refused(plan: Plan, reasons: list[str]) -> Json:
    return not_applied(plan, failed=True, refused=True, msg=refusal(f"{plan.kind} {plan.name}", reasons))


def applied(
    cloud: Cloud,
    catalog: CloudCatalog,
    goal: Any,
    plan: Plan,
    planner: Planner,
    permission: Permission,
    wait: bool,
) -> Json:
    progress = Progress()
    try:
        done = converge(cloud, catalog, goal, plan, planner, permission, wait, progress)
    except Exception as error:
        message, writes = explain(error, cloud.session.scrub), cloud.journal.done
        if plan.way_back and not cloud.clock.is_stopped:  # With time of its own, or a timeout would leave a server off.
            overtime = cloud.in_overtime(max(cloud.clock.timeout, _LEAST_TIME_TO_GO_BACK))
            message += " " + cloud.session.scrub(go_back(overtime, catalog, plan, planner, progress))
        message += f" Requests sent: {'; '.join(dict.fromkeys(writes))}." if writes else " Nothing was changed."
        return not_applied(plan, failed=True, changed=bool(writes), msg=message, done=list(writes))
    result: Json = previewed(plan) | {
        _RESULT_KEYS[plan.kind]: done.outcome,
        "unverified": sorted(set(done.unverified)),
        "warnings": list(done.warnings),
    }
    if progress.remaining:
        listed = ", ".join(" ".join(each.values()) for each in progress.remaining)
        result["warnings"].append(f"Server {plan.name}: the cloud has kept {listed}.")
        result["remaining"] = progress.remaining
    return result


def plan_stat(plans: Iterable[Plan], is_preview: bool) -> Json:
    """Only a preview's ids approve anything, since AWX hands a job's stats to the next as variables."""
    if is_preview:
        data = {"stackplan_plan": [each for plan in plans for each in plan_ids(plan)]}
    else:
        data = {"stackplan_applied": [change_id(plan, change) for plan in plans for change in plan.changes]}
    return {"ansible_stats": {"data": data, "per_host": False, "aggregate": True}}


def conclude(
    cloud: Cloud,
    catalog: CloudCatalog,
    goal: Any,
    plan: Plan,
    planner: Planner,
    arguments: Arguments,
    context: Context,
) -> Json:
    permission = permission_of(arguments, context.check_mode, resolver(cloud))
    reasons = objections(plan, permission)
    if reasons:
        result = refused(plan, reasons)
    elif context.check_mode or not plan.changes:
        result = previewed(plan)
    else:
        result = applied(cloud, catalog, goal, plan, planner, permission, arguments["wait"])
    diff = {"diff": {"prepared": render(plan)}} if context.diff and plan.changes else {}
    return (
        result | diff | plan_stat([plan] if context.check_mode or not result.get("failed") else [], context.check_mode)
    )
