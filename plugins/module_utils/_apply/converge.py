"""Carry out a plan, and prove it by planning again.

A lost reply or a conflict is handled as a run that died would be: by reading the cloud and planning what is left.
"""

from __future__ import annotations

import random
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Optional

from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._errors import CloudError, LookAgainError, LostReplyError, TaskError
from .._fields import KNOWN_AFTER_APPLY
from .._plan.approval import Approval, plan_ids
from .._plan.change import Plan
from .._plan.diff import in_words
from .._plan.guard import Permission, objections
from .._plan.steps import Boot
from .._state.record import own_description
from .._state.resources import Json
from .._state.server import Server
from .handlers import take_steps
from .job import Job

# From a goal, and the server if it was read just now, to a plan.
Planner = Callable[[Cloud, CloudCatalog, Any, Optional[Server]], Plan]

MAX_CONFLICTS = 10
MAX_LOST_REPLIES = 3
MAX_BOOTS = 3  # A replace builds again if the old server has changed meanwhile.


@dataclass
class Progress:
    """What a task has learnt while applying, which is also of use if it fails."""

    made: set[str] = field(default_factory=set)  # The ids of what it has made.
    remaining: list[Json] = field(default_factory=list)  # What a delete could not remove.


@dataclass(frozen=True)
class Applied:
    outcome: Json | None
    unverified: tuple[str, ...]
    warnings: tuple[str, ...]


def converge(
    cloud: Cloud,
    catalog: CloudCatalog,
    goal: Any,
    first: Plan,
    planner: Planner,
    permission: Permission,
    wait: bool,
    progress: Progress,
) -> Applied:
    plan = first
    setbacks: list[LookAgainError] = []
    boots = 0
    while True:
        job = _job(cloud, catalog, plan, progress)
        skipped = None if wait else plan.optional_wait
        is_final = plan.next_goal is None
        try:
            take_steps(job, plan.steps, skipped is not None)
            goal = plan.next_goal or goal
            boots += any(isinstance(step, Boot) for step in plan.steps)
        except LookAgainError as setback:
            _pause_after(cloud, setback, setbacks)
            is_final = job.is_current_fresh = False
        else:
            if skipped or plan.is_proved_by_steps:
                unverified = (*plan.unverified, skipped) if skipped else plan.unverified
                return Applied(
                    plan.outcome and _without_unknowns(plan.outcome | job.learned), unverified, first.warnings
                )
        finally:
            progress.made.update(job.made.values())

        plan = planner(cloud, catalog.renewed(cloud), goal, job.current if job.is_current_fresh else None)
        if plan.is_settled:
            return Applied(plan.outcome, plan.unverified, tuple(dict.fromkeys(first.warnings + plan.warnings)))
        _check_remainder(
            first, plan, permission, is_final or (boots >= MAX_BOOTS and plan.next_goal is not None), setbacks
        )


def go_back(cloud: Cloud, catalog: CloudCatalog, first: Plan, planner: Planner, progress: Progress) -> str:
    """Take the way back of a plan that has failed. Returns a sentence on how that went."""
    goal = replace(first.way_back, made=progress.made)
    setbacks: list[LookAgainError] = []
    failures: list[TaskError] = []
    while len(failures) < 2:
        try:
            try:
                plan = planner(cloud, catalog.renewed(cloud), goal, None)
                if plan.problems:
                    return f"The replace was not undone: {'; '.join(plan.problems)}. Run the task again to go on."
                take_steps(_job(cloud, catalog, plan, progress), plan.steps)
            except LookAgainError as setback:
                _pause_after(cloud, setback, setbacks)
                continue
        except TaskError as error:
            failures.append(error)
            goal = replace(goal, deletes_last=True)
            continue
        if plan.next_goal is None:
            old_id = first.way_back.old.server.id
            if plan.server:
                return f"The replace was undone, and the old server ({old_id}) is as it was."
            return f"The old server ({old_id}) is gone, and what it passes on is kept. Run the task again to go on."
    return (
        f"Undoing the replace stopped too: {failures[-1]} Run the task again, or its earlier version to finish undoing."
    )


def _job(cloud: Cloud, catalog: CloudCatalog, plan: Plan, progress: Progress) -> Job:
    description = own_description(plan.server.project_id if plan.server else cloud.project_id, plan.key)
    return Job(cloud, catalog, plan.name, description, plan.server, remaining=progress.remaining)


def _without_unknowns(value: Any) -> Any:
    """What a run did not wait to learn is null, lest a preview's placeholder end up in an inventory."""
    if isinstance(value, dict):
        return {key: _without_unknowns(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_unknowns(item) for item in value]
    return None if isinstance(value, str) and value.startswith(KNOWN_AFTER_APPLY) else value


def _pause_after(cloud: Cloud, setback: LookAgainError, setbacks: list[LookAgainError]) -> None:
    """At random, so that runs that got in each other's way do not meet again."""
    setbacks.append(setback)
    lost_replies = sum(isinstance(each, LostReplyError) for each in setbacks)
    pause = random.uniform(0.2, min(1.5 * len(setbacks), 6))
    if lost_replies >= MAX_LOST_REPLIES or len(setbacks) >= MAX_CONFLICTS or pause >= cloud.clock.remaining:
        raise CloudError(str(setback), setback.status)
    cloud.clock.sleep(pause, "look at the cloud again")


def _check_remainder(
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
    if not all(shown.covers(plan, each) for each in plan.changes):
        raise CloudError(
            f"{earlier}{plan.name} was changed by someone else while this task ran; now {left}. Run it again."
        )
