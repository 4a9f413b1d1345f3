"""Carry out a plan, and prove it by planning again.

A lost reply or a conflict is handled as a run that died would be: by reading the cloud and planning what is left.
"""

from __future__ import annotations

import contextlib
import random
from dataclasses import dataclass, replace
from typing import Any, Callable, Optional

from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._errors import CloudError, LookAgainError, LostReplyError, TaskError
from .._fields import KNOWN_AFTER_APPLY
from .._plan import steps
from .._plan.approval import Approval, plan_ids
from .._plan.change import Plan
from .._plan.diff import in_words
from .._plan.guard import Permission, objections
from .._state.record import own_description
from .._state.resources import Json
from .._state.server import Server
from . import attachments, boot, delete, floating_ips, network, server, tags, volumes
from .job import Job

# From a goal, and the server if it was read just now, to a plan.
Planner = Callable[[CloudCatalog, Any, Optional[Server]], Plan]

MAX_CONFLICTS = 10
MAX_LOST_REPLIES = 3

_TAKERS: dict[type[steps.Step], Callable[[Job, Any], None]] = {
    steps.Boot: boot.boot,
    steps.Delete: delete.delete_server,
    steps.EditServer: server.edit,
    steps.WriteTags: tags.write_tags,
    steps.WriteMetadata: server.write_metadata,
    steps.SetPassword: server.set_password,
    steps.ChangePower: server.change_power,
    steps.Resize: server.resize,
    steps.ConfirmResize: server.confirm_resize,
    steps.Rebuild: server.rebuild,
    steps.Plug: network.plug,
    steps.Unplug: network.unplug,
    steps.EditPort: network.edit_port,
    steps.SetFloatingIp: floating_ips.set_floating_ip,
    steps.HandOver: floating_ips.hand_over,
    steps.Sweep: network.sweep,
    steps.MakeVolume: volumes.make,
    steps.AwaitVolume: volumes.await_volume,
    steps.EditVolume: volumes.edit,
    steps.GrowVolume: volumes.grow,
    steps.SetReadOnly: volumes.set_read_only,
    steps.DeleteVolume: volumes.delete,
    steps.Attach: attachments.attach,
    steps.Detach: attachments.detach,
    steps.FlagVolume: attachments.flag,
}


@dataclass(frozen=True)
class Applied:
    outcome: Json | None
    unverified: tuple[str, ...]
    warnings: tuple[str, ...]
    remaining: tuple[Json, ...]


def converge(
    cloud: Cloud,
    catalog: CloudCatalog,
    goal: Any,
    first: Plan,
    planner: Planner,
    permission: Permission,
    wait: bool,
) -> Applied:
    plan, remaining = first, list[Json]()
    setbacks: list[LookAgainError] = []
    while True:
        job = Job(cloud, catalog, plan.name, _description(cloud, plan), plan.server, remaining=remaining)
        skipped = None if wait else plan.optional_wait
        is_final = plan.next_goal is None
        try:
            _take_steps(job, plan, skipped is not None)
            goal = plan.next_goal or goal
        except LookAgainError as setback:
            _pause_after(cloud, setback, setbacks)
            is_final = job.is_current_fresh = False
        else:
            if skipped or plan.is_proved_by_steps:
                unverified = (*plan.unverified, skipped) if skipped else plan.unverified
                outcome = plan.outcome and _without_unknowns(plan.outcome | job.learned)
                return Applied(outcome, unverified, first.warnings, tuple(remaining))

        plan = planner(catalog.renewed(cloud), goal, job.current if job.is_current_fresh else None)
        if plan.is_settled:
            return Applied(
                plan.outcome,
                plan.unverified,
                tuple(dict.fromkeys(first.warnings + plan.warnings)),
                tuple(remaining),
            )
        _check_sequel(first, plan, permission, is_final, setbacks)


def _without_unknowns(value: Any) -> Any:
    """What a run did not wait to learn is null, lest a preview's placeholder end up in an inventory."""
    if isinstance(value, dict):
        return {key: _without_unknowns(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_unknowns(item) for item in value]
    return None if value == KNOWN_AFTER_APPLY else value


def _description(cloud: Cloud, plan: Plan) -> str:
    return own_description(plan.server.project_id if plan.server else cloud.project_id, str(plan.target[-1]))


def _take_steps(job: Job, plan: Plan, skips_wait: bool) -> None:
    was_locked = plan.server is not None and plan.server.has_own_lock
    lifts_lock = was_locked and (not plan.ends_locked or any(step.is_blocked_by_lock for step in plan.steps))
    try:
        if lifts_lock:
            server.unlock(job)
        for position, step in enumerate(plan.steps, 1):
            job.is_current_fresh = False
            job.skips_wait = skips_wait and position == len(plan.steps)
            _TAKERS[type(step)](job, step)
    except BaseException:
        if lifts_lock:
            with contextlib.suppress(TaskError):  # The mark is still there, so the next run restores it.
                server.lock(replace(job, cloud=job.cloud.in_overtime(), current=plan.server))
        raise
    if plan.ends_locked and (lifts_lock or not was_locked):
        job.is_current_fresh = False
        server.lock(job)


def _pause_after(cloud: Cloud, setback: LookAgainError, setbacks: list[LookAgainError]) -> None:
    """At random, so that runs that got in each other's way do not meet again."""
    setbacks.append(setback)
    lost_replies = sum(isinstance(each, LostReplyError) for each in setbacks)
    pause = random.uniform(0.2, min(1.5 * len(setbacks), 6))
    if lost_replies >= MAX_LOST_REPLIES or len(setbacks) >= MAX_CONFLICTS or pause >= cloud.clock.remaining:
        raise CloudError(str(setback), setback.status)
    cloud.clock.sleep(pause, "look at the cloud again")


def _check_sequel(
    first: Plan, plan: Plan, permission: Permission, is_final: bool, setbacks: list[LookAgainError]
) -> None:
    """What is left must be part of what was shown and permitted."""
    earlier = f"{setbacks[-1]} " if setbacks else ""
    reasons = objections(plan, replace(permission, approval=None))
    if reasons:
        raise CloudError(f"{earlier}The task could not go on with {plan.name}: {'; '.join(reasons)}.")
    left = "; ".join(map(in_words, plan.changes))
    if is_final:
        raise CloudError(f"The cloud accepted every request for {plan.name}, but does not show the outcome: {left}.")
    shown = Approval(plan_ids(first))
    is_new_server = first.action in ("create", "replace")
    if not all(shown.covers(plan, each) or (is_new_server and each.action == "update") for each in plan.changes):
        raise CloudError(
            f"{earlier}{plan.name} was changed by someone else while this task ran; now {left}. Run it again."
        )
