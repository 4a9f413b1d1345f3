"""The things around a server on the model: `plan(model, "subnet", name=...)`."""

from dataclasses import replace
from importlib import import_module

from ansible_collections.stackplan.compute.plugins.module_utils._core.approval import plan_ids
from ansible_collections.stackplan.compute.plugins.module_utils._core.job import Prediction
from ansible_collections.stackplan.compute.plugins.module_utils._json import map_texts
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.registry import all_kinds
from ansible_collections.stackplan.compute.plugins.module_utils._unknown import parse_unknown
from tests.support.model_tasks import ALL_CONSENT, reasons_against
from tests.support.tasks import TASKS


def validated(kind, arguments):
    return import_module(f"{TASKS}.{kind}").TASK.validated(arguments)


def plan(model, kind, owner=None, **arguments):
    (planner,) = [each for each in all_kinds() if each.name == kind]
    goal = replace(planner.goal(map_texts(validated(kind, arguments), parse_unknown)), owner=owner)
    return planner.plan(model, goal, planner.find(model, goal))


def apply(model, kind, after_step=lambda: None, **arguments):
    """With every consent, and under the first plan's approval. Returns that plan, after which nothing is left to do."""
    first = current = plan(model, kind, **arguments)
    for _ in range(2 if first.next_goal else 1):
        assert reasons_against(current, ALL_CONSENT | {"expect_plan": plan_ids(first)}) == []
        run = Prediction(model, model.values, current, current.before.id if current.before else "")
        for step in current.steps:
            step.predict(run)
            after_step()
        current = plan(model, kind, **arguments)
    assert current.is_settled, current
    assert current.steps == ()
    return first
