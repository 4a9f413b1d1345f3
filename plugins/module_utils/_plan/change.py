"""A plan and its changes: the one source of `changed`, the diff, the result and the refusal."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._fields import COSTS, Action, is_unknown, most_disruptive
from .._state.resources import Json
from .._state.server import Server
from .._state.wanted import Given
from .steps import Step

Removal = tuple[str, ...]  # What kind of thing goes, and then what identifies it.


@dataclass(frozen=True)
class Change:
    field: str
    before: Any
    after: Any
    action: Action
    wanted: Any  # What its id covers. Secrets in it are digested, and it is never shown.
    effect: str = ""
    consent: str | None = None
    erases: bool = False
    details: tuple[str, ...] = ()
    resource_id: str | None = None  # None for a resource that does not exist yet.
    removes: tuple[Removal, ...] = ()  # Each needs an approval of its own.
    is_routine: bool = False  # It tidies up, so an approval of any work on the resource, or of its removals, covers it.
    part_of: Change | None = None  # An approval of that change covers this one too.


def change(field_name: str, before: Any, after: Any, action: Action, wanted: Any, **overrides: Any) -> Change:
    """A change with the usual cost of its action."""
    cost = COSTS[action]
    usual = Change(field_name, before, after, action, wanted, cost.effect, cost.consent, cost.erases)
    return replace(usual, **overrides)


def remainder(task: Given) -> Change:
    """Stands in an approval for what a new resource only gets once it exists, such as a server's floating IPs."""
    return change("remainder", None, None, "update", task)


def undoing(server_id: str) -> Change:
    """Stands in an approval for putting this server back as its note says."""
    return change("way back", None, None, "update", None, resource_id=server_id)


@dataclass(frozen=True)
class Plan:
    kind: str  # server, volume or attachment
    name: str
    place: tuple[str, str | None]  # The project and the region.
    key: str  # What the task finds it by.
    review_name: str | None = None  # What approvals know it by, if not its name: that of an attachment's server.
    changes: tuple[Change, ...] = ()
    steps: tuple[Step, ...] = ()
    follow_ups: tuple[Change, ...] = ()  # Approved with it: what a run that stops halfway leaves to the next.
    problems: tuple[str, ...] = ()  # No option permits these.
    missing: Mapping[str, str] = field(default_factory=dict)  # The argument of each that an earlier task may solve.
    unverified: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    claims: frozenset[str] = frozenset()  # What it takes that only one server can have.
    outcome: Json | None = None  # The resource as it will be.
    server: Server | None = None  # The one that the steps start from.
    optional_wait: str | None = None  # The argument that goes unverified if the last wait is skipped.
    is_proved_by_steps: bool = False  # Its steps read their own outcome back, so no second plan need do that.
    next_goal: Any = None  # If set, the steps lead to a state from which this is planned in turn.
    way_back: Any = None  # If set, the goal to plan after a failure.

    @property
    def action(self) -> Action:
        return most_disruptive(each.action for each in self.changes)

    @property
    def doubts(self) -> list[str]:
        """What is missing, and is not known to come from an earlier task."""
        return [problem for problem in self.missing if not is_unknown(problem)]

    @property
    def is_settled(self) -> bool:
        return not (self.changes or self.problems or self.missing)

    @property
    def disrupts_running_server(self) -> bool:
        running = self.server is not None and self.server.state in ("active", "paused")
        return running and any(each.consent for each in self.changes)
