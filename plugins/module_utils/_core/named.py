"""The planner of the kinds that are found by name or id, edited in place, and ready as soon as they exist."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, cast

from .._arguments.common import CONSENT, WRITING
from .._arguments.option import Arguments
from .._arguments.values import is_uuid
from .._cloud.api import segment
from .._errors import CloudError, LookAgainError, LostReplyError
from .._json import Json, map_texts
from .._unknown import Origin, parse_unknown
from .._wording import noun, shown, some
from .builder import PlanBuilder, ambiguity, candidates
from .catalog import Catalog
from .job import Job, Prediction, id_origin, tried
from .kind import Kind
from .observer import Observer
from .owner import Owner, with_renamed
from .placeholders import is_real
from .plan import Change, Plan, Step, change, remainder
from .resource import Given, Ref, ResourceType, T, id_of
from .rivals import must_give_way


@dataclass(frozen=True)
class Wanted(Given):
    """What a task wants of one resource."""

    arguments: Mapping[str, Any]  # Without those that all modules share.
    present: bool = True
    owner: Owner | None = None
    going: frozenset[str] = frozenset()  # The ids of what the same task deletes.

    def get(self, argument: str) -> Any:
        return self.arguments.get(argument)

    @property
    def key(self) -> str:
        """Return what the resource is found by."""
        return str(self.get("id") or self.get("name") or self.get("address"))


class NamedKind(Kind[Wanted, T]):
    """A kind that says how to create, update and delete its resource, and leaves the rest to this class.

    A create sends one request, and then the resource is updated like any other.
    """

    of: ResourceType[T]  # Not a stable one, since it must see what other runs do.
    found_by: ClassVar[tuple[str, ...]] = ("name", "id")

    def check(self, arguments: Arguments) -> Iterable[str]:
        """Return the problems that the kind's own rules between arguments find."""
        return ()

    def request(self, builder: PlanBuilder, goal: Wanted) -> Json:
        """Return the attributes that create the resource."""
        raise NotImplementedError

    def send_create(self, job: Job, request: Json) -> str:
        """Create the resource, and return its id."""
        raise NotImplementedError

    def predict_create(self, run: Prediction, new_id: str, request: Json) -> None:
        """Add the resource that the cloud would make of this request."""
        raise NotImplementedError

    def send_delete(self, job: Job, resource_id: str) -> None:
        path = f"{self.of.path}/{segment(resource_id)}"
        job.cloud.api(self.of.service).write("DELETE", path, None, f"delete the {self.of.label} {job.name}")

    def predict_delete(self, run: Prediction, resource_id: str) -> None:
        run.catalog.remove(self.of, resource_id)

    def plan_update(self, builder: PlanBuilder, goal: Wanted, resource: T) -> None:
        """Add the differences of a resource that exists, with their steps."""
        raise NotImplementedError

    def prepare_delete(self, builder: PlanBuilder, goal: Wanted, resource: T) -> Sequence[Step]:
        """Refuse to delete a resource that is in use, list what goes with it, and return the steps that come first."""
        raise NotImplementedError

    def describe(self, catalog: Catalog, goal: Wanted, resource: T) -> Json:
        """Return the resource as a result shows it."""
        raise NotImplementedError

    def shown(self, goal: Wanted) -> Json:
        """Return what the diff of a create lists."""
        return {name: value for name, value in goal.arguments.items() if name != "name"}

    def opens(self, goal: Wanted) -> bool:
        """Return whether a new resource lets everyone reach something."""
        return False

    def is_unfinished(self, resource: T) -> bool:
        """Return whether a run has created the resource, and has yet to complete it."""
        return False

    def problems(self, arguments: Arguments) -> Iterator[str]:
        if arguments.keys().isdisjoint(self.found_by):
            yield f"{' or '.join(self.found_by)} is required"
        yield from self.check(arguments)

    def goal(self, arguments: Arguments) -> Wanted:
        own = {name: value for name, value in arguments.items() if name not in WRITING and name not in CONSENT}
        return Wanted(own, arguments.get("state") != "absent")

    def find(self, catalog: Catalog, goal: Wanted) -> Sequence[T]:
        named = candidates(catalog, self.of, Ref(goal.key, "id" if goal.get("id") else "name"))
        return with_renamed(catalog, self.of, goal.owner, named)

    def observe(self, observer: Observer, goal: Wanted) -> Sequence[T]:
        read = partial(self.find, observer.catalog, goal)
        if observer.has_written or any(map(self.is_unfinished, read())):
            observer.until_settled(f"the {self.of.label} {goal.key}", lambda: len(read()) < 2)
        return read()

    def plan(self, catalog: Catalog, goal: Wanted, found: Sequence[T]) -> Plan:
        resource = found[0] if found else None
        name = goal.get("name") or (resource and resource.name) or goal.key
        builder = PlanBuilder(catalog, self.name, name, goal.key, id_of(resource))
        if len(found) > 1:
            builder.refuse(ambiguity(self.of.label, name, found))
            return builder.finish()
        if not (resource or goal.get("id")):
            builder.refuse_id_as_name(self.of, goal.key)
        if not goal.present:
            if resource:
                steps = self.prepare_delete(builder, goal, resource)
                deletion = change(self.name, str(resource), None, "delete", resource.id, effect="", erases=False)
                builder.add(deletion, *steps, DeleteResource(self, resource.id))
            return builder.finish(is_proved_by_steps=True)
        if resource:
            self.plan_update(builder, goal, resource)
            return self._with_outcome(builder, goal, builder.finish(before=resource))
        if goal.get("id"):
            builder.report_unknown_id(goal.key)
            return builder.finish()
        builder.add(self.creation(goal), CreateResource(self, goal, self.request(builder, goal)))
        builder.follow_ups.append(remainder(goal))
        return self._with_outcome(builder, goal, builder.finish(next_goal=goal))

    def creation(self, goal: Wanted) -> Change:
        """Return the change that creates the resource."""
        covered = {"task": goal, "marks": goal.owner and sorted(goal.owner.marks)}
        return change(self.name, None, self.shown(goal) or goal.key, "create", covered, opens=self.opens(goal))

    def resolve(self, catalog: Catalog, origin: Origin) -> Iterable[object]:
        goal = Wanted({"id" if is_uuid(origin.name) else "name": origin.name})
        found = self.find(catalog, goal)
        if len(found) != 1:
            return []
        value = self.describe(catalog, goal, found[0]).get(origin.attribute)
        return value if isinstance(value, list) else [value]

    def _with_outcome(self, builder: PlanBuilder, goal: Wanted, plan: Plan) -> Plan:
        """Try the plan on an overlay. That gives its outcome, and the problems of what follows a create."""
        if plan.problems:
            return plan
        run = tried(builder.catalog, plan)
        rest = PlanBuilder(run.catalog, self.name, plan.name, plan.key, run.resource_id)
        if plan.before is None:
            self.plan_update(rest, goal, cast(T, run.catalog.get(self.of, run.resource_id)))
            for step in () if rest.problems else rest.finish().steps:
                step.predict(run)
        show = run.placeholders.show
        outcome = self.describe(run.catalog, goal, cast(T, run.catalog.get(self.of, run.resource_id)))
        return replace(
            plan,
            outcome=map_texts(outcome, lambda text: parse_unknown(show(text))),
            problems=tuple(type(each)(show(each)) for each in rest.problems),
            missing=tuple(dict.fromkeys((*plan.missing, *rest.missing))),
            unverified=tuple(sorted({*plan.unverified, *rest.unverified})),
            warnings=tuple(dict.fromkeys((*plan.warnings, *map(show, rest.warnings)))),
            claims=plan.claims.union(filter(is_real, rest.claims)),  # Each trial makes up the same values.
        )


def refuse_fixed(builder: PlanBuilder, argument: str, before: object, after: object) -> None:
    """Show and refuse a difference that only a new resource could remove."""
    what = noun(builder.kind)
    cost = {"effect": f"only a new {what} could have that", "consent": None, "erases": False}
    builder.add(change(argument, before, after, "replace", after, **cost))
    builder.refuse(
        f"{argument} would change from {shown(before)} to {shown(after)}, and a {what} is never replaced: "
        "make one with another name and move to that, or delete this one first"
    )


def refuse_in_use(builder: PlanBuilder, users: Iterable[str], way_out: str) -> None:
    """Refuse the plan if there are any users."""
    if listed := sorted(set(users)):
        builder.refuse(f"it is in use by {some(listed)}: {way_out}")


@dataclass(frozen=True)
class CreateResource(Step):
    """Create a resource. It deletes its own if another run's is to stay."""

    kind: NamedKind[Any]
    goal: Wanted
    request: Json
    creates = True

    def apply(self, job: Job) -> None:
        what = f"a {self.kind.of.label} named {job.name}"

        def same_name() -> Sequence[Any]:
            return self.kind.find(job.now(), self.goal)

        try:
            new_id = self.kind.send_create(job, self.request)
        except LostReplyError as lost:
            job.cloud.clock.until(f"{what} to appear", lambda: same_name() or None, lost.patience)
            raise
        except CloudError as error:  # Another run's may have taken the name or an address.
            has_rival = error.status in (400, 409) and same_name()
            raise (LookAgainError if has_rival else CloudError)(str(error), error.status) from None
        if must_give_way(job.cloud.clock, new_id, same_name):
            self.kind.send_delete(job, new_id)
            raise LookAgainError(f"Another run keeps creating {what} at the same time.")

    def predict(self, run: Prediction) -> None:
        real = self.kind.find(run.catalog.base, self.goal)
        run.resource_id = run.placeholders.new_id(id_origin(run.plan.kind, run.plan.key, real), run.origin("id"))
        self.kind.predict_create(run, run.resource_id, self.request)


@dataclass(frozen=True)
class DeleteResource(Step):
    kind: NamedKind[Any]
    resource_id: str

    def apply(self, job: Job) -> None:
        try:
            self.kind.send_delete(job, self.resource_id)
        except CloudError as error:
            if error.status == 409:  # A new plan names its user, unless another run was just removing that.
                raise LookAgainError(str(error), error.status) from None
            raise

    def predict(self, run: Prediction) -> None:
        self.kind.predict_delete(run, self.resource_id)
