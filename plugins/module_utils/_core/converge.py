"""Carry out a plan, and prove it by planning again.

A lost reply or a conflict is handled as a run that died would be: by reading the cloud and planning what is left.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._cloud.cloud import Cloud
from .._errors import CloudError, LookAgainError, LostReplyError
from .._json import Json, map_texts
from .._unknown import is_unknown
from .approval import Approval, plan_ids
from .builder import Ambiguity
from .catalog import CloudCatalog
from .diff import in_words
from .guard import Permission, objections
from .job import Job
from .kind import Kind
from .observer import Observer
from .plan import Plan

_COPY_TIMEOUT = 30  # Seconds
MAX_CONFLICTS = 10
MAX_LOST_REPLIES = 3
MAX_CREATES = 3  # A replace builds again if the old resource has changed meanwhile.


@dataclass
class Attempt:
    """The work on one resource. What it has made and left is also of use after a failure."""

    cloud: Cloud
    catalog: CloudCatalog
    kind: Kind[Any, Any]
    made: set[str] = field(default_factory=set)  # Ids
    remaining: list[Json] = field(default_factory=list)  # What a delete could not remove.
    retries: list[LookAgainError] = field(default_factory=list)

    def converge(self, goal: Any, first: Plan, permission: Permission, wait: bool) -> Plan:
        """Apply a plan until nothing is left to do. Return the last plan, with the outcome."""
        plan, creates = first, 0
        while True:
            job, skipped, is_final = self.job(plan), None if wait else plan.optional_wait, plan.next_goal is None
            try:
                job.take_steps(plan.steps, skipped is not None)
            except LookAgainError as cause:
                self.pause_after(cause)
                is_final, finished = False, None
            else:
                if skipped or plan.is_proved_by_steps:
                    # What a run did not wait to learn is null, so that no placeholder ends up in an inventory.
                    outcome = map_texts(
                        plan.outcome and plan.outcome | job.learned, lambda text: None if is_unknown(text) else text
                    )
                    unverified = (*plan.unverified, skipped) if skipped else plan.unverified
                    return replace(plan, outcome=outcome, unverified=unverified, warnings=first.warnings)
                goal, finished = plan.next_goal or goal, job
                creates += any(step.creates for step in plan.steps)
            finally:
                self.made.update(job.made.values())

            plan = self.plan_again(goal, finished)
            if plan.is_settled:
                return replace(plan, warnings=tuple(dict.fromkeys(first.warnings + plan.warnings)))
            is_final = is_final or (creates >= MAX_CREATES and plan.next_goal is not None)
            check_remainder(Approval(plan_ids(first)), plan, permission, is_final, self.retries)

    def job(self, plan: Plan) -> Job:
        return self.kind.job(self.cloud, self.catalog, plan, self.remaining)

    def plan_again(self, goal: Any, finished: Job | None = None) -> Plan:
        """Read the cloud again and return a new plan. `finished` is the job whose steps have all succeeded."""
        plans = [self._plan(goal, finished)]

        def is_decided() -> bool | None:
            self.catalog.stop_sharing()
            plans[:] = [self._plan(goal, None)]
            return None if _is_ambiguous(plans[0]) else True

        if _is_ambiguous(plans[0]):  # The first plan was not, so another run has just made a copy.
            self.cloud.clock.until("another run to delete its copy", is_decided, _COPY_TIMEOUT)
        return plans[0]

    def _plan(self, goal: Any, finished: Job | None) -> Plan:
        catalog = self.catalog.renewed(self.cloud)
        observer = Observer(catalog, catalog, self.cloud.clock, has_written=True)
        found = self.kind.observe_again(observer, goal, finished) if finished else self.kind.observe(observer, goal)
        return self.kind.plan(catalog, goal, found)

    def pause_after(self, cause: LookAgainError) -> None:
        """Wait a random time, so that runs that got in each other's way do not meet again. Fail after too many."""
        self.retries.append(cause)
        count, clock = len(self.retries), self.cloud.clock
        lost_replies = sum(isinstance(each, LostReplyError) for each in self.retries)
        pause = random.uniform(0.2, min(1.5 * count, 6))
        if lost_replies >= MAX_LOST_REPLIES or count >= MAX_CONFLICTS or pause >= clock.remaining:
            raise CloudError(str(cause), cause.status)
        clock.sleep(pause, "look at the cloud again")


def _is_ambiguous(plan: Plan) -> bool:
    return any(isinstance(problem, Ambiguity) for problem in plan.problems)


def check_remainder(
    shown: Approval, plan: Plan, permission: Permission, is_final: bool = False, retries: Sequence[LookAgainError] = ()
) -> None:
    """Fail unless what is left to do may still be tried, and is part of what was shown and permitted."""
    earlier = f"{retries[-1]} " if retries else ""
    reasons = objections(plan, replace(permission, approval=None))
    if reasons:
        listed = "; ".join(line for reason in reasons for line in reason.splitlines())
        raise CloudError(f"{earlier}The task could not go on with {plan.name}: {listed}.")
    left = "; ".join(map(in_words, plan.changes))
    if is_final:
        raise CloudError(f"The cloud accepted every request for {plan.name}, but does not show the outcome: {left}.")
    if not all(shown.covers(plan, each) for each in plan.changes):
        raise CloudError(
            f"{earlier}{plan.name} was changed by someone else while this task ran; now {left}. Run it again."
        )
