"""Plan and apply a deployment on the model, with the engine's own guard and scheduler."""

from dataclasses import replace

from ansible_collections.stackplan.compute.plugins.module_utils._cloud.clock import Clock
from ansible_collections.stackplan.compute.plugins.module_utils._core.approval import Approval, plan_ids
from ansible_collections.stackplan.compute.plugins.module_utils._core.converge import check_remainder
from ansible_collections.stackplan.compute.plugins.module_utils._core.diff import render_group
from ansible_collections.stackplan.compute.plugins.module_utils._core.engine import Outcomes, _for_item, _objections
from ansible_collections.stackplan.compute.plugins.module_utils._core.guard import permission_of
from ansible_collections.stackplan.compute.plugins.module_utils._core.placeholders import Placeholders
from ansible_collections.stackplan.compute.plugins.module_utils._core.schedule import Scheduler
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.deployment.arguments import wanted_deployment
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.deployment.observe import (
    MARKED_TYPES,
    inventory_of,
)
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.deployment.plan import plan_deployment
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.key_pair.model import KEY_PAIR
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.registry import all_kinds
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.security_group.model import (
    SECURITY_GROUP,
    SecurityGroup,
)
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server_group.model import SERVER_GROUP
from ansible_collections.stackplan.compute.plugins.module_utils._tasks.deployment import TASK
from ansible_collections.stackplan.compute.plugins.module_utils._unknown import NEW_ID, SUCCESSOR
from tests.support.model import Model
from tests.support.model_steps import take_steps
from tests.support.model_tasks import MAX_ROUNDS

TYPES = {**MARKED_TYPES, "key_pairs": KEY_PAIR, "server_groups": SERVER_GROUP}


class Project(Model):
    """A model whose own edits are the cloud as it is, and not predictions."""

    def __init__(self):
        super().__init__()
        for group in self.search(SECURITY_GROUP):
            self.remove(SECURITY_GROUP, group.id)
        self.make(SECURITY_GROUP, SecurityGroup, "default")

    def edits(self, of):
        return []

    def contents(self):
        """Each resource, by its list and id."""
        return {(name, each.id): each for name, of in TYPES.items() for each in self.search(of)}

    def named(self, key):
        list_name, name = key.split(".", 1)
        return self.only(TYPES[list_name], name)

    def by_hand(self, key, **fields):
        return self.edit(TYPES[key.split(".")[0]], self.named(key).id, **fields)

    def plan(self, **arguments):
        return Planned(self, {"name": "shop"} | arguments)

    def apply(self, **arguments):
        """Apply a plan that nothing stands against. The next one must be empty."""
        first = self.plan(**arguments)
        first.carry_out()
        again = self.plan(**arguments)
        assert (again.actions, again.reasons) == ({}, []), again.diff
        return first

    def refusal(self, **arguments):
        planned = self.plan(**arguments)
        assert planned.reasons, planned.diff
        return "\n".join(planned.reasons)


class Planned:
    def __init__(self, model, arguments):
        self.model, arguments = model, TASK.validated(arguments)
        wanted = wanted_deployment(arguments)
        inventory = inventory_of(model, wanted.owner, model.servers())
        self.task, remaining = plan_deployment(model, Placeholders(), wanted, inventory)
        self.remaining = {each["name"]: each["reason"] for each in remaining}
        self.show = self.task.trial.placeholders.show
        self.permission = permission_of(arguments, False)
        self.own_reasons, self.reasons = _objections(self.task, self.permission)
        self.actions = {item.name: item.plan.action for item in self.task.shown if item.is_due}
        self.pending = [item.name for item in self.task.shown if item.is_held_back and not item.plan.is_settled]
        self.outcomes = Outcomes(self.task.items, self._plan_again)
        self.order = []

    @property
    def diff(self):
        return self.show(render_group(self.task, self.own_reasons))

    def carry_out(self, fails=()):
        """One item at a time, and otherwise as late in the lists as their needs allow, to expose a missing need."""
        assert self.reasons == [], self.diff
        needs = dict(reversed(self.task.needs.items()))
        task = replace(self.task, items=self.task.items[::-1], needs=needs, parallelism=1)
        Scheduler(
            task, Clock(60, None), lambda item: {"failed": True} if item.name in fails else self._take(item)
        ).run()

    def _plan_again(self, item, goal):
        return item.kind.plan(self.model, goal, item.kind.find(self.model, goal))

    def _take(self, item):
        goal = item.renew(self.outcomes) if item.renew else item.goal
        shown = Approval(plan_ids(item.plan, self.show), self._resolve)
        for _ in range(MAX_ROUNDS + 1):
            plan = self._plan_again(item, goal)
            if plan.is_settled:
                self.outcomes[item.key] = plan.outcome or {}
                self.order += [] if item.is_hidden else [item.name]
                return {}
            check_remainder(shown, plan, _for_item(self.permission, item))
            take_steps(self.model, plan)
            goal, shown = plan.next_goal or goal, Approval(plan_ids(plan))
        raise AssertionError(f"left over: {plan.changes}")

    def _resolve(self, origin):
        origin = replace(origin, attribute="id", scope="") if origin.attribute in (NEW_ID, SUCCESSOR) else origin
        found = (
            value for kind in all_kinds() if kind.name == origin.kind for value in kind.resolve(self.model, origin)
        )
        return [value for value in found if value and isinstance(value, str)]
