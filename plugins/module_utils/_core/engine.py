"""Plan, guard, and then refuse, preview or apply the resources of one task."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Callable

from .._cloud.cloud import Cloud
from .._json import Json
from .._unknown import NEW_ID, SUCCESSOR, Origin
from .._wording import noun, one_line
from .approval import Approval, Resolver, plan_ids
from .catalog import CloudCatalog
from .converge import Attempt, check_remainder
from .diff import render
from .forecast import Forecast
from .guard import Permission, merged_objections, objections, permission_of, refusal
from .kind import Item, Kind, TaskPlan
from .observer import Observer
from .plan import Plan
from .result import applied, not_applied, plan_stat, previewed
from .runner import Run, Task, explain
from .schedule import Scheduler

Kinds = Callable[[], Sequence[Kind[Any, Any]]]
Planner = Callable[[Observer], TaskPlan]

_LEAST_TIME_TO_ROLL_BACK = 300  # Seconds


@dataclass(frozen=True)
class Outcome:
    """What `execute` returns: the plans of a task and their results."""

    planned: TaskPlan
    results: list[Json]  # One for each item.
    reasons: list[list[str]]  # Those against each item.
    shared: Json  # What the task's own result gets: the refusal, the stats and the target.


def execute(run: Run, kinds: Kinds, planner: Planner) -> Outcome:
    """Carry out a task. `kinds` returns all that an approval can refer to."""
    forecast, is_preview = run.forecast, run.context.check_mode
    permission = permission_of(run.arguments, is_preview, _resolver(run.cloud, kinds), forecast.placeholders.show)
    planned = _plan(forecast, planner)
    is_predicted = is_preview and bool(planned.due) and not run.context.is_trial
    with forecast.turn() if is_predicted else contextlib.nullcontext(False) as is_outdated:
        planned = _plan(forecast, planner) if is_outdated else planned
        if planned.trial:
            forecast.placeholders.join(planned.trial.placeholders)
        own, reasons = _objections(planned, permission)
        if is_predicted and (run.context.is_review or not reasons):
            forecast.add(planned)

    applier = _Applier(run, kinds, planned, permission)
    done = {} if reasons or is_preview else Scheduler(planned, run.cloud.clock, applier.apply).run()
    results = [
        done.get(item.key) or _untouched(run, item, each, bool(reasons)) for item, each in zip(planned.items, own)
    ]
    published = [
        item.plan
        for item, result in zip(planned.items, results)
        if not (item.is_held_back or item.is_hidden)
        and (is_preview or (result["changed"] and not result.get("failed")))
    ]
    shared = plan_stat(published, is_preview, forecast.placeholders.show)
    shared["target"] = run.cloud.session.target(run.cloud.clock)
    if reasons and planned.group:
        shared |= _refused(run, planned.group, reasons)
    return Outcome(planned, results, own, shared)


def resource_task(kind: Kind[Any, Any], kinds: Kinds) -> Task:
    """Return the task of a module that manages one resource."""

    def perform(run: Run) -> Json:
        goal = kind.goal(run.arguments)

        def planner(observer: Observer) -> TaskPlan:
            plan = kind.plan(observer.catalog, goal, kind.observe(observer, goal))
            return TaskPlan((Item(kind, goal, plan, plan.name),))

        outcome = execute(run, kinds, planner)
        plan = outcome.planned.items[0].plan
        diff = {"diff": {"prepared": render(plan)}} if run.context.diff and plan.changes else {}
        return outcome.results[0] | diff | outcome.shared

    return Task(kind.options, kind.problems, perform)


def _plan(forecast: Forecast, planner: Planner) -> TaskPlan:
    """Plan the task. Look-ups of earlier tasks may prove that there is nothing to do, but never feed a change."""
    planned = planner(forecast.observer())
    if forecast.source.has_shared and not all(item.plan.is_settled for item in planned.items):
        forecast.source.stop_sharing()
        planned = planner(forecast.observer())
    return planned


def _objections(planned: TaskPlan, permission: Permission) -> tuple[list[list[str]], list[str]]:
    """Return the reasons against each item, and those against the task."""
    own = [
        [] if item.is_held_back or item.is_hidden else objections(item.plan, _for_item(permission, item))
        for item in planned.items
    ]
    return own, [*map(one_line, planned.problems), *merged_objections(zip((item.name for item in planned.items), own))]


def _refused(run: Run, subject: str, reasons: Sequence[str]) -> Json:
    """Return the result fields of a refusal. In a review the task does not fail, since the review fails at its end."""
    return {"refused": True, "msg": refusal(subject, reasons)} | ({} if run.context.is_review else {"failed": True})


def _untouched(run: Run, item: Item, reasons: Sequence[str], is_task_refused: bool) -> Json:
    """Return the result of an item that was not applied: held back, refused, skipped, previewed or unchanged."""
    plan, show, context = item.plan, run.forecast.placeholders.show, run.context
    if item.is_held_back and not plan.is_settled:
        result = not_applied(item, show, pending=True, disruptive=plan.is_disruptive)
        return result | {"action": "noop", "changes": [], "pending_changes": result["changes"]}
    if reasons:
        result = previewed(item, show)
        if not context.is_review:  # A real run has the doubts among its reasons.
            result = not_applied(item, show, warnings=result["warnings"] if context.check_mode else list(plan.warnings))
        return result | _refused(run, f"{noun(plan.kind)} {plan.name}", reasons)
    if item.is_due and not context.is_review and (is_task_refused or not context.check_mode):
        return not_applied(
            item, show, skipped=True, msg="Not started, because of a refusal or another member's failure."
        )
    return previewed(item, show)


def _for_item(permission: Permission, item: Item) -> Permission:
    return permission if item.consents is None else replace(permission, consents=item.consents)


class Outcomes(dict[Hashable, Json]):
    """The real outcome of each item. That of an unchanged one is read again if it was planned on predictions."""

    def __init__(self, items: Sequence[Item], plan_again: Callable[[Item, Any], Plan]) -> None:
        self._unchanged = {item.key: item for item in items if not item.plan.changes}
        self._plan_again = plan_again

    def __missing__(self, key: Hashable) -> Json:
        item = self._unchanged[key]
        plan = self._plan_again(item, item.renew(self)) if item.renew else item.plan
        return self.setdefault(key, plan.outcome or {})


class _Applier:
    """Applies the items of one task, and keeps the outcome of each for those that follow."""

    def __init__(self, run: Run, kinds: Kinds, planned: TaskPlan, permission: Permission) -> None:
        self._run = run
        self._kinds = kinds
        self._planned = planned
        self._permission = permission
        self._made: dict[tuple[str, str], str] = {}  # The id that each item has ended with, by kind and name.
        self._outcomes = Outcomes(planned.items, lambda item, goal: self._attempt(item).plan_again(goal))

    def _attempt(self, item: Item) -> Attempt:
        cloud = self._run.cloud.for_resource(is_quiet=self._planned.group is not None)
        return Attempt(cloud, self._run.forecast.source, item.kind)

    def apply(self, item: Item) -> Json:
        """Apply one item and return its result. After a failure, take the plan's way back if it has one."""
        run, planned, show = self._run, self._planned, self._run.forecast.placeholders.show
        attempt, permission = self._attempt(item), _for_item(self._permission, item)
        cloud = attempt.cloud
        # The old go only once the new ones run.
        waits = run.arguments["wait"] or (item.goal.present and planned.prunes) or item.key in planned.awaited
        rollback = None
        try:
            goal, plan = item.goal, item.plan
            if (
                item.renew
            ):  # It was planned on predictions, so it is planned again, and must stay within what was shown.
                goal = item.renew(self._outcomes)
                plan = attempt.plan_again(goal)
                check_remainder(Approval(plan_ids(item.plan, show), self._resolver(cloud)), plan, permission)
            rollback = plan if plan.rollback else None
            last = attempt.converge(goal, plan, permission, waits) if plan.changes else plan
        except Exception as error:
            message, writes = explain(error, cloud.session.scrub), cloud.journal.done
            if rollback and not cloud.clock.is_stopped:  # With time of its own, in case that was what ran out.
                extended = cloud.with_extra_time(max(cloud.clock.timeout, _LEAST_TIME_TO_ROLL_BACK))
                message += " " + cloud.session.scrub(
                    item.kind.roll_back(replace(attempt, cloud=extended, retries=[]), rollback)
                )
            message += f" Requests sent: {'; '.join(dict.fromkeys(writes))}." if writes else " Nothing was changed."
            return not_applied(item, show, failed=True, changed=bool(writes), msg=message, done=list(writes))
        self._outcomes[item.key] = last.outcome or {}
        if not cloud.journal.done:  # Another run has done the work, so the names that were looked up are out of date.
            run.forecast.source.stop_sharing()
        if last.outcome and last.outcome.get("id"):
            self._made[last.kind, last.name] = last.outcome["id"]
        return applied(item, last, attempt.remaining, show)

    def _resolver(self, cloud: Cloud) -> Resolver:
        """Return a resolver that asks the cloud only for what this task has not made itself."""
        ask = _resolver(cloud, self._kinds)

        def resolve(origin: Origin) -> Iterable[str]:
            made = self._made.get((origin.kind, origin.name)) if origin.attribute in ("id", NEW_ID) else None
            return [made] if made else ask(origin)

        return resolve


def _resolver(cloud: Cloud, kinds: Kinds) -> Resolver:
    """Return a resolver that reads the cloud only when it is asked, and each resource once."""
    catalog = CloudCatalog(cloud)

    @cache
    def resolve(origin: Origin) -> list[str]:
        if origin.attribute in (NEW_ID, SUCCESSOR):
            return [value for value in resolve(Origin(origin.kind, origin.name, "id")) if value != origin.scope]
        values = (value for kind in kinds() if kind.name == origin.kind for value in kind.resolve(catalog, origin))
        return [value for value in values if value and isinstance(value, str)]

    return resolve
