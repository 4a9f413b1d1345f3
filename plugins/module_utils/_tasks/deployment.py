"""The task of os_deployment."""

from __future__ import annotations

from collections.abc import Hashable

from .._core.diff import in_words, render_group
from .._core.engine import Planner, execute
from .._core.kind import TaskPlan
from .._core.observer import Observer
from .._core.result import group_result
from .._core.runner import Run, Task, explain
from .._errors import TaskError
from .._json import Json
from .._kinds.deployment.arguments import DEPLOYMENT_OPTIONS, LISTS, WantedDeployment, wanted_deployment
from .._kinds.deployment.observe import observe_deployment
from .._kinds.deployment.plan import plan_deployment
from .._kinds.deployment.rules import deployment_problems
from .._kinds.registry import all_kinds
from .._wording import noun, some


def _perform(run: Run) -> Json:
    deployment = wanted_deployment(run.arguments)
    remaining: list[Json] = []

    def planner(observer: Observer) -> TaskPlan:
        inventory = observe_deployment(observer, deployment)
        planned, remaining[:] = plan_deployment(observer.catalog, run.forecast.placeholders, deployment, inventory)
        return planned

    outcome = execute(run, all_kinds, planner)
    planned, is_refused = outcome.planned, "refused" in outcome.shared
    results = [
        (item, result)
        for item, result in zip(planned.items, outcome.results)
        if not item.is_hidden or result.get("failed")
    ]
    resources = {item.key: each.pop(item.kind.result_key, None) for item, each in results}
    members: list[Json] = [{"name": item.name} | each for item, each in results]
    result = group_result(planned, members, is_refused, "resource") | outcome.shared
    if run.context.diff and (planned.due or is_refused):
        result["diff"] = {"prepared": render_group(planned, outcome.reasons)}
    result["changed"] |= run.cloud.has_written and any(each["changed"] for each in outcome.results)  # Hidden ones too.
    result["changes"] = [{"resource": each["resource"], **change} for each in members for change in each["changes"]]
    result["remaining"] = [*remaining, *(kept for each in members for kept in each.get("remaining", ()))]
    if run.cloud.has_written and run.arguments["wait"] and not result.get("failed"):
        resources |= _check_outcome(run, deployment, planner, result)
    result["resources"] = {
        name: {entry.name: resources[entry.key] for entry in deployment.listed(name) if resources.get(entry.key)}
        for name in LISTS
    }
    if kept := [f"{noun(each['kind'])} {each.get('name') or each['id']}" for each in remaining]:
        result["warnings"].append(
            f"Deployment {deployment.name}: it keeps {some(kept)}. The result's remaining says why."
        )
    return result


def _check_outcome(
    run: Run, deployment: WantedDeployment, planner: Planner, result: Json
) -> dict[Hashable, Json | None]:
    """Plan once more, and fail the result if anything is left to do. Return each entry's resource as it is now."""
    if not deployment.present:  # Each deletion has waited for its own outcome.
        return {}
    catalog = run.forecast.source.renewed(run.cloud)
    try:
        again = planner(Observer(catalog, catalog, run.cloud.clock, has_written=True))
    except TaskError as error:
        result |= {
            "failed": True,
            "msg": f"Every change was made, but reading the outcome failed. {explain(error, run.cloud.session.scrub)}",
        }
        return {}
    if left := [f"{item.name}: {in_words(item.plan.changes[0])}" for item in again.due]:
        message = (
            f"Every change was made, but something has changed again, or two entries undo each other: {some(left, 3)}."
        )
        result |= {"failed": True, "msg": message}
    return {item.key: item.plan.outcome for item in again.items if not item.plan.changes}


TASK = Task(DEPLOYMENT_OPTIONS, deployment_problems, _perform, takes_refs=True)
