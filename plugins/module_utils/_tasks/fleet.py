"""os_fleet_v2."""

from __future__ import annotations

from .._apply.rollout import Rollout
from .._arguments.fleet import FLEET, fleet_problems
from .._arguments.option import Arguments
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._fields import ACTIONS, most_disruptive
from .._plan.diff import render_many
from .._plan.fleet import FleetPlan, Member, assign, fleet_objections, plan_fleet
from .._plan.guard import Permission, objections, permission_of, refusal
from .._state.normalise import wanted_fleet
from .._state.record import own_description
from .._state.resources import Json
from .._state.wanted import WantedFleet
from .._wording import abridged, some
from .observe import observe_fleet, plan_again
from .origins import resolver
from .outcome import applied, not_applied, plan_afresh_if_needed, plan_stat, previewed, refused
from .runner import Context, Task


def _plan(cloud: Cloud, fleet: WantedFleet) -> tuple[CloudCatalog, FleetPlan]:
    assigned = assign(fleet, observe_fleet(cloud, fleet))
    descriptions = [own_description(cloud.project_id, wanted.key) for wanted, found in assigned]

    def make(catalog: CloudCatalog) -> FleetPlan:
        catalog.expect_descriptions(descriptions)
        return plan_fleet(catalog, fleet, assigned)

    def is_settled(plan: FleetPlan) -> bool:
        return all(member.plan.is_settled for member in plan.members)

    may_share = all(found for wanted, found in assigned)
    return plan_afresh_if_needed(cloud, make, is_settled, may_share, in_bulk=len(assigned) > 2)


def _untouched(member: Member, permission: Permission, is_refused: bool) -> Json:
    plan = member.plan
    if member.is_held_back and not plan.is_settled:
        result = not_applied(plan, pending=True, disruptive=plan.disrupts_running_server)
        return result | {"action": "noop", "changes": [], "pending_changes": result["changes"]}
    if reasons := objections(plan, permission):
        return refused(plan, reasons)
    if member.is_due and (is_refused or not permission.is_preview):
        return not_applied(plan, skipped=True, msg="Not started, because of a refusal or another member's failure.")
    return previewed(plan)


def _perform(cloud: Cloud, arguments: Arguments, context: Context) -> Json:
    fleet = wanted_fleet(arguments)
    catalog, plan = _plan(cloud, fleet)
    permission = permission_of(arguments, context.check_mode, resolver(cloud))
    reasons = fleet_objections(plan, permission)
    due = [member for member in plan.members if member.is_due]

    prunes = any(not member.wanted.present for member in due)

    def apply(member: Member) -> Json:
        waits = arguments["wait"] or (prunes and member.wanted.present)  # The old go only once the new ones run.
        return applied(cloud.for_member(), catalog, member.wanted, member.plan, plan_again, permission, waits)

    outcomes: dict[int, Json | None] = {}
    if not (reasons or context.check_mode):
        rollout = Rollout(fleet, cloud.clock, apply, lambda result: bool(result.get("failed")))
        outcomes = dict(zip(map(id, due), rollout.run(due)))
    members = [
        {"name": member.name} | (outcomes.get(id(member)) or _untouched(member, permission, bool(reasons)))
        for member in plan.members
    ]

    published = [
        member.plan
        for member, its_result in zip(plan.members, members)
        if not member.is_held_back and (context.check_mode or (its_result["changed"] and not its_result.get("failed")))
    ]
    result = _summarise(fleet, members, bool(reasons)) | plan_stat(published, context.check_mode)
    result["warnings"] += plan.warnings
    if reasons:
        result |= {"failed": True, "refused": True, "msg": refusal(f"fleet {fleet.name}", reasons)}
    if context.diff and due:
        shown = [member.plan for member in plan.members if member.plan.is_settled or not member.is_held_back]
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


TASK = Task(FLEET, fleet_problems, _perform)
