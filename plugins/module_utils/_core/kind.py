"""What the engine needs to know about one kind of resource, and the plans that it gets for a task."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from .._arguments.option import Arguments, Options
from .._cloud.cloud import Cloud
from .._json import Json
from .._unknown import Origin
from .catalog import Catalog, CloudCatalog
from .job import Job
from .observer import Observer
from .plan import Plan
from .resource import T

W = TypeVar("W")  # A goal: what a task wants of one resource.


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

    @property
    def is_due(self) -> bool:
        """Return whether it has changes and is within the task's limit."""
        return bool(self.plan.changes) and not self.is_held_back


@dataclass(frozen=True)
class TaskPlan:
    """The plans of all resources of a task."""

    items: tuple[Item, ...]
    group: str | None = None  # What they are called together. None for a task that is about one resource.
    problems: tuple[str, ...] = ()  # Those between the items.
    warnings: tuple[str, ...] = ()
    parallelism: int = 1
    max_unavailable: int = 1

    @cached_property
    def due(self) -> list[Item]:
        """Return the items that are to be applied."""
        return [item for item in self.items if item.is_due]

    @cached_property
    def prunes(self) -> bool:
        """Return whether an item that is to be applied has the state absent."""
        return any(not item.goal.present for item in self.due)
