"""From a module's arguments to a plan for the model, and from there to the outcome."""

from dataclasses import replace

from ansible_collections.stackplan.compute.plugins.module_utils._core.approval import plan_ids
from ansible_collections.stackplan.compute.plugins.module_utils._core.guard import objections, permission_of
from ansible_collections.stackplan.compute.plugins.module_utils._json import map_texts
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.fleet.arguments import wanted_fleet
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.fleet.plan import assign, plan_fleet
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.kind import SERVER_KIND
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.normalise import wanted_server
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.replace.rollback_plan import plan_rollback
from ansible_collections.stackplan.compute.plugins.module_utils._tasks import fleet, instance
from ansible_collections.stackplan.compute.plugins.module_utils._unknown import parse_unknown
from tests.support.model import Model
from tests.support.model_steps import RejectedError, take_steps
from tests.support.samples import ON_PRIVATE

WEB = {"name": "web", **ON_PRIVATE}
ALL_CONSENT = {"allow_replace": True}
MAX_ROUNDS = 3  # Rename or undo an unfinished replace, boot, and then what only a running server takes.


def wanted(arguments):
    return wanted_server(map_texts(instance.TASK.validated(arguments), parse_unknown))


def plan_for(model, goal):
    return SERVER_KIND.plan(model, goal, SERVER_KIND.find(model, goal))


def plan(model, arguments):
    return plan_for(model, wanted(arguments))


def reasons_against(plan, consents):
    return objections(plan, permission_of(consents, check_mode=False))


def carry_out(model, goal, approval=None):
    """With every consent. Returns the plans that it took, after which nothing may be left to do.

    Each must be covered by the `approval`, and by the ids of the first.
    """
    plans = []
    while not (current := plan_for(model, goal)).is_settled:
        assert reasons_against(current, ALL_CONSENT | {"expect_plan": approval}) == []
        assert not plans or (plans[-1].next_goal and len(plans) < MAX_ROUNDS), f"left over: {current.changes}"
        plans.append(current)
        assert reasons_against(current, ALL_CONSENT | {"expect_plan": plan_ids(plans[0])}) == []
        take_steps(model, current)
        goal = current.next_goal or goal
    return plans


def interrupt(model, arguments, count, is_rejected=False):
    """Run the task until `count` steps are taken. Then it dies, or the next step is rejected and it takes its way back.

    Returns whether it had that many steps.
    """
    goal, made, tried = wanted(arguments), set(), []
    first = plan_for(model, goal)

    def is_last(step):
        tried.append(step)
        if len(tried) > count and not is_rejected:
            raise KeyboardInterrupt
        return len(tried) > count

    try:
        while not (current := plan_for(model, goal)).is_settled:
            take_steps(model, current, rejects=is_last, made=made)
            goal = current.next_goal or goal
    except KeyboardInterrupt:
        return True
    except RejectedError:
        if first.rollback:
            back = plan_rollback(model, replace(first.rollback, made=made), model.servers(name=goal.name))
            take_steps(model, back)
        return True
    return False


def apply(model, arguments, approval=None):
    return carry_out(model, wanted(arguments), approval)


def model_with(arguments):
    model = Model()
    apply(model, WEB | arguments)
    return model


def plan_of_edit(before, after):
    return plan(model_with(before), WEB | before | after)


def fleet_plan(model, arguments):
    goal = wanted_fleet(fleet.TASK.validated(arguments))
    return plan_fleet(model, goal, assign(goal, model.servers()))


def apply_fleet(model, arguments):
    for member in fleet_plan(model, arguments).items:
        carry_out(model, member.goal)
