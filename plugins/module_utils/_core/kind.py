"""What the engine needs to know about one kind of resource, and the plans that it gets for a task."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Callable, ClassVar, Generic, TypeVar

from .._arguments.option import Arguments, Options
from .._cloud.cloud import Cloud
from .._json import Json
from .._unknown import Origin
from .catalog import Catalog, CloudCatalog
from .job import Job, Prediction
from .observer import Observer
from .overlay import Overlay
from .placeholders import Placeholders
from .plan import Plan
from .resource import T, id_of

W = TypeVar("W")  # A goal: what a task wants of one resource.

_MAX_PLANS = 6  # For one resource: two renames, undo an unfinished replace, end it, create, and then complete.


class Kind(Generic[W, T]):
    """The stages that the engine calls for one kind of resource."""

    name: ClassVar[str]
    result_key: ClassVar[str]
    options: ClassVar[Options]

    def problems(self, arguments: Arguments) -> Iterable[str]:
        """Return the problems that the rules between arguments find."""
        raise NotImplementedError

    def goal(self, arguments: Arguments) -> W:
        """Turn clean arguments into a goal."""
        raise NotImplementedError

    def find(self, catalog: Catalog, goal: W) -> Sequence[T]:
        """Return the resources that have the goal's name or id."""
        raise NotImplementedError

    def observe(self, observer: Observer, goal: W) -> Sequence[T]:
        """Return what `find` returns, once the cloud has finished its work on those resources."""
        return self.find(observer.catalog, goal)

    def observe_again(self, observer: Observer, goal: W, job: Any) -> Sequence[T]:
        """Observe the resources after the steps of a job, which may have read them already."""
        return self.observe(observer, goal)

    def plan(self, catalog: Catalog, goal: W, found: Sequence[T]) -> Plan:
        """Classify the differences, and order the steps that remove them."""
        raise NotImplementedError

    def resolve(self, catalog: Catalog, origin: Origin) -> Iterable[object]:
        """Return what a value that was unknown at a review has turned out to be."""
        raise NotImplementedError

    def job(self, cloud: Cloud, catalog: CloudCatalog, plan: Plan, remaining: list[Json]) -> Job:
        """Return what the plan's steps are applied with."""
        return Job(cloud, catalog, plan.name, remaining)

    def roll_back(self, attempt: Any, plan: Plan) -> str:
        """Take the way back of a plan whose `Attempt` has failed. Return a sentence on how that went."""
        raise NotImplementedError


@dataclass(frozen=True)
class Item:
    """One resource of a task."""

    kind: Kind[Any, Any]
    goal: Any
    plan: Plan
    name: str
    is_held_back: bool = False  # Outside the task's limit.
    key: Hashable = field(default_factory=object)  # What the task's `needs` call it.
    batch: tuple[str, int] = ("", 1)  # Those of one batch may be disrupted together, up to that many.
    consents: frozenset[str] | None = None  # Its own, in place of the task's.
    is_early: bool = False  # It takes something away that others wait for.
    is_last: bool = False  # It belongs with the deletions, whatever its goal.
    is_hidden: bool = False  # The first part of another item, whose plan shows it and is guarded.
    renew: Callable[[Mapping[Hashable, Json]], Any] | None = None  # From real outcomes by key, to its real goal.

    @property
    def is_due(self) -> bool:
        """Return whether it has changes and is within the task's limit."""
        return bool(self.plan.changes) and not self.is_held_back


@dataclass(frozen=True)
class Trial:
    """Predicted changes, and the values that were made up for them."""

    overlay: Overlay
    placeholders: Placeholders

    def add(self, item: Item) -> None:
        """Predict the plan's steps, and those of the plans that the real run goes on with."""
        kind, goal, plan, overlay = item.kind, item.goal, item.plan, self.overlay
        lookups = {each.lookup for each in plan.missing if each.lookup}
        for of, name in sorted(lookups, key=lambda lookup: (lookup[0].label, lookup[1])):
            if of.stand_in and not overlay.search(of, name=name):
                new_id = self.placeholders.new_id(Origin(of.label.lower().replace(" ", "_"), name, "id"))
                overlay.put(of, of.stand_in(new_id, name, overlay.project_id), is_stand_in=True)
        for number in range(_MAX_PLANS):
            if number or lookups:
                plan = kind.plan(overlay, goal, kind.find(overlay, goal))
            if plan.problems:
                return
            run = Prediction(overlay, self.placeholders, plan, id_of(plan.before) or "")
            for step in plan.steps:
                step.predict(run)
            if plan.next_goal is None or plan.optional_wait:
                return
            goal = plan.next_goal


@dataclass(frozen=True)
class TaskPlan:
    """The plans of all resources of a task."""

    items: tuple[Item, ...]
    group: str | None = None  # What they are called together. None for a task that is about one resource.
    problems: tuple[str, ...] = ()  # Those between the items.
    warnings: tuple[str, ...] = ()
    parallelism: int = 1
    needs: Mapping[Hashable, Collection[Hashable]] = field(default_factory=dict)  # What each key waits for.
    trial: Trial | None = None  # The outcome of all items, if they were planned on each other's predictions.
    unverified: tuple[str, ...] = ()

    @cached_property
    def due(self) -> list[Item]:
        """Return the items that are to be applied."""
        return [item for item in self.items if item.is_due]

    @cached_property
    def shown(self) -> list[Item]:
        return [item for item in self.items if not item.is_hidden]

    @cached_property
    def awaited(self) -> set[Hashable]:
        """Return the keys that others wait for."""
        return set().union(*self.needs.values())

    @cached_property
    def prunes(self) -> bool:
        """Return whether an item that is to be applied has the state absent."""
        return any(not item.goal.present for item in self.due)
