"""A plan and its changes: the one source of `changed`, the diff, the result and the refusal."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

from .._arguments.common import ALLOW_REBUILD, ALLOW_REPLACE, ALLOW_STOPPING
from .._json import Json
from .resource import Given, Named, ResourceType

Action = Literal["noop", "create", "update", "resize", "rebuild", "replace", "delete"]
ACTIONS: tuple[Action, ...] = ("noop", "create", "update", "resize", "rebuild", "replace", "delete")

_CONSENT: dict[Action, str] = {"resize": ALLOW_STOPPING, "rebuild": ALLOW_REBUILD, "replace": ALLOW_REPLACE}
_EFFECT: dict[Action, str] = {"update": "in place", "delete": "its data is erased"}

Removal = tuple[str, ...]  # What kind of thing goes, and then what identifies it.


@dataclass(frozen=True)
class Change:
    """One difference between a task and the cloud, with what it takes to remove it."""

    field: str
    before: Any
    after: Any
    action: Action
    wanted: Any  # What its id covers. Secrets in it are digested, and it is never shown.
    effect: str = ""
    consent: str | None = None
    erases: bool = False
    opens: bool = False  # It lets everyone reach something.
    details: tuple[str, ...] = ()
    resource_id: str | None = None  # None for a resource that does not exist yet.
    removes: tuple[Removal, ...] = ()  # Each needs an approval of its own.
    is_routine: bool = False  # It tidies up, so an approval of any work on the resource, or of its removals, covers it.
    part_of: Change | None = None  # An approval of that change covers this one too.


def change(field_name: str, before: Any, after: Any, action: Action, wanted: Any, **overrides: Any) -> Change:
    """Return a change with the usual effect, consent and data loss of its action."""
    erases = action in ("rebuild", "replace", "delete")
    usual = Change(field_name, before, after, action, wanted, _EFFECT.get(action, ""), _CONSENT.get(action), erases)
    return replace(usual, **overrides)


def remainder(task: Given) -> Change:
    """Return the change that approves what a new resource only gets once it exists."""
    return change("remainder", None, None, "update", task)


def undoing(resource_id: str) -> Change:
    """Return the change that approves putting this resource back as its note says."""
    return change("way back", None, None, "update", None, resource_id=resource_id)


def most_disruptive(actions: Iterable[Action]) -> Action:
    return max(actions, key=ACTIONS.index, default="noop")


class Step:
    """One piece of work, with both its requests and its effect."""

    states: ClassVar[frozenset[str] | None] = None  # The states of the resource that allow it, if not all.
    can_skip_wait: ClassVar[bool] = True
    creates: ClassVar[bool] = False  # It makes the resource of the plan.

    def apply(self, job: Any) -> None:
        """Send the requests and wait for their outcome. `job` is the `Job` that the plan's kind makes."""
        raise NotImplementedError

    def predict(self, run: Any) -> None:
        """Show the outcome in the overlay of a `Prediction`. By default, no later plan could see it."""


@dataclass(frozen=True)
class Missing:
    """A problem that a task before this one may solve, so that only the real run is refused."""

    argument: str
    problem: str
    is_expected: bool = False  # The argument comes from such a task.
    lookup: tuple[ResourceType[Any], str] | None = None  # The type and the name that were not found.


@dataclass(frozen=True)
class Plan:
    """All that a task would do to one resource, and all that stands in the way."""

    kind: str
    name: str
    place: tuple[str, str | None]  # The project and the region.
    key: str  # What the task finds it by.
    review_name: str | None = None  # What approvals know it by, if not its name.
    changes: tuple[Change, ...] = ()
    steps: tuple[Step, ...] = ()
    follow_ups: tuple[Change, ...] = ()  # Approved with it: what a run that stops halfway leaves to the next.
    problems: tuple[str, ...] = ()  # No option permits these.
    missing: tuple[Missing, ...] = ()
    unverified: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    claims: frozenset[str] = frozenset()  # What it takes that only one resource can have.
    outcome: Json | None = None  # The resource as it will be.
    before: Named | None = None  # The resource that the steps start from.
    optional_wait: str | None = None  # The argument that goes unverified if the last wait is skipped.
    is_proved_by_steps: bool = False  # Its steps read their own outcome back, so no second plan need do that.
    next_goal: Any = None  # If set, the steps lead to a state from which this is planned in turn.
    rollback: Any = None  # If set, the goal to plan after a failure.

    @property
    def action(self) -> Action:
        return most_disruptive(each.action for each in self.changes)

    @property
    def doubts(self) -> list[str]:
        """Return the problems of what is missing and is not known to come from an earlier task."""
        return [each.problem for each in self.missing if not each.is_expected]

    @property
    def is_settled(self) -> bool:
        """Return whether there is nothing to change, no problem and nothing missing."""
        return not (self.changes or self.problems or self.missing)

    @property
    def is_disruptive(self) -> bool:
        """Return whether a change to a running resource needs consent."""
        return self.before is not None and self.before.is_running and any(each.consent for each in self.changes)
