"""From a plan to a result: refuse it, preview it or apply it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Callable, TypeVar

from .._apply.converge import Planner, converge
from .._arguments.option import Arguments
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._plan.approval import change_id, plan_ids
from .._plan.change import Change, Plan
from .._plan.diff import render
from .._plan.guard import Permission, objections, permission_of, refusal
from .._state.resources import Json
from .runner import Context, explain

P = TypeVar("P")

PLAN_STAT = "stackplan_plan"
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
    return {
        "changed": bool(plan.changes),
        "action": plan.action,
        "changes": [_change(plan, change) for change in plan.changes],
        "unverified": sorted({*plan.unverified, *plan.missing.values()}),
        "warnings": list(plan.warnings),
        "resource": f"{plan.kind} {plan.name}",
        _RESULT_KEYS[plan.kind]: plan.outcome,
    }


def not_applied(plan: Plan, **reason: Any) -> Json:
    result = previewed(plan) | {"changed": False, **reason}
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
    try:
        done = converge(cloud, catalog, goal, plan, planner, permission, wait)
    except Exception as error:
        writes = cloud.journal.done
        story = f" Requests sent before that: {'; '.join(writes)}." if writes else " Nothing was changed."
        message = explain(error, cloud.session.scrub) + story
        return not_applied(plan, failed=True, changed=bool(writes), msg=message, done=list(writes))
    result: Json = previewed(plan) | {
        _RESULT_KEYS[plan.kind]: done.outcome,
        "unverified": sorted(set(done.unverified)),
        "warnings": list(done.warnings),
    }
    if done.remaining:
        listed = ", ".join(" ".join(each.values()) for each in done.remaining)
        result["warnings"].append(f"Server {plan.name}: the cloud has kept {listed}.")
        result["remaining"] = list(done.remaining)
    return result


def plan_stat(plans: Iterable[Plan]) -> Json:
    ids = [each for plan in plans for each in plan_ids(plan)]
    return {"ansible_stats": {"data": {PLAN_STAT: ids}, "per_host": False, "aggregate": True}}


def conclude(
    cloud: Cloud,
    catalog: CloudCatalog,
    goal: Any,
    plan: Plan,
    planner: Planner,
    arguments: Arguments,
    context: Context,
) -> Json:
    permission = permission_of(arguments, context.check_mode)
    reasons = objections(plan, permission)
    if reasons:
        result = refused(plan, reasons)
    elif context.check_mode or not plan.changes:
        result = previewed(plan)
    else:
        result = applied(cloud, catalog, goal, plan, planner, permission, arguments["wait"])
    diff = {"diff": {"prepared": render(plan)}} if context.diff and plan.changes else {}
    return result | diff | plan_stat([plan])
