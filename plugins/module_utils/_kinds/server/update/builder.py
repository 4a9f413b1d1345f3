"""What the comparators find when they compare a task with a server that exists."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...._arguments.common import ALLOW_STOPPING
from ...._core.builder import PlanBuilder
from ...._core.plan import Step, change
from ...._wording import HIDDEN
from ...lookups import Image
from ..describe import Plugged
from ..fields import EFFECTS, FIELDS
from ..model import Server
from ..network.spares import Spares
from ..record.format import Entry, entry_of
from .pair import Pair


class ServerBuilder(PlanBuilder):
    """A plan builder for a server that exists. Each comparator returns one of its own, and none sees another's."""

    def __init__(self, pair: Pair) -> None:
        wanted, server = pair.wanted, pair.server
        super().__init__(pair.catalog, "server", wanted.name or server.name, wanted.key, server.id)
        self.pair, self.wanted, self.server = pair, wanted, server
        self.holders, self.power_path, self.manages = pair.holders, pair.power_path, pair.manages
        self.edits: dict[str, Any] = {}  # The attributes of the server that will change.
        self.plain_edits: dict[str, Any] = {}
        self.plugged: list[Plugged] | None = None  # The NICs as they will be, if they were compared.
        self.new_image: Image | None = None
        self.rebuilds = False
        self.leaves_leftovers = False
        self.entries: dict[str, Entry] = {}  # What the record must say afterwards.
        self.optional_entries: dict[str, Entry] = {}  # Not worth a write of their own.
        self.early_entries: dict[str, Entry] = {}  # What it should say before the work starts.
        self.pending_entries: dict[str, Entry] = {}  # What a rebuild will make true.
        self.assumptions: dict[str, list[object]] = {}  # By argument.

    def include(self, other: PlanBuilder) -> None:
        super().include(other)
        if isinstance(other, ServerBuilder):
            for name in ("edits", "plain_edits", "entries", "optional_entries", "early_entries", "assumptions"):
                getattr(self, name).update(getattr(other, name))
            self.new_image = self.new_image or other.new_image
            if other.plugged is not None:
                self.plugged, self.leaves_leftovers = other.plugged, other.leaves_leftovers
            if "spares" in vars(other):  # It has taken some.
                self.spares = other.spares

    def argument(self, field_name: str) -> str:
        """Return the name of the argument by which the task gives a field."""
        return self.wanted.spellings.get(field_name, field_name)

    @cached_property
    def spares(self) -> Spares:
        """Return this builder's own copy of the spare ports and floating IPs, which it may take from."""
        return copy.deepcopy(self.pair.spares)

    @property
    def future(self) -> Server:
        """Return the server as it will be."""
        return replace(self.server, plain={**self.server.plain, **self.plain_edits}, **self.edits)

    @property
    def consent_to_interrupt(self) -> str | None:
        """Return the consent that stopping the server needs, or None if it is off at some point anyway."""
        return None if "stopped" in self.power_path.states else ALLOW_STOPPING

    def differs(self, field_name: str, before: Any, after: Any, *steps: Step, **overrides: Any) -> None:
        """Add a change, classified by the field table unless told otherwise."""
        action = overrides.pop("action", FIELDS[field_name].action)
        given = {name: self.wanted.arguments.get(name) for name in FIELDS[field_name].arguments}
        wanted = overrides.pop("wanted", given)
        self.add(change(field_name, before, after, action, wanted, **{"effect": EFFECTS[action]} | overrides), *steps)

    def changed(self, field_name: str) -> bool:
        """Return whether a change of this field has been added."""
        return any(each.field == field_name for each in self.changes)

    def becomes(self, **attributes: Any) -> None:
        """Set attributes of the server as it will be."""
        self.edits |= attributes

    def entry(self, subject: str, facts: Iterable[object], assumed: bool = False) -> Entry:
        """Return the record entry for these facts, without noting it."""
        return entry_of(self.server.project_id, subject, facts, assumed)

    def note(self, subject: str, facts: Iterable[object]) -> None:
        """Record a subject's facts. One that the record lacks waits until something is written anyway."""
        is_recorded = self.server.record.get(subject) is not None
        (self.entries if is_recorded else self.optional_entries)[subject] = self.entry(subject, facts)

    def note_listed(self, subject: str, facts: Iterable[object]) -> None:
        """Record what the task lists before it is added, so that the next run knows it if this one dies."""
        facts = list(facts)
        recorded = self.server.record.get(subject)
        if facts or recorded:
            self.note(subject, facts)
            self.early_entries[subject] = self.entry(subject, facts) | (recorded or Entry())

    def note_if_written(self, subject: str, facts: Iterable[object]) -> None:
        """Record something before any work starts, but never write the record just for that."""
        self.optional_entries[subject] = self.early_entries[subject] = self.entry(subject, facts)

    def assume(self, subject: str, argument: str, facts: Iterable[object], besides: Entry | None = None) -> None:
        """Take what cannot be read to be as the task says, so that a later edit is noticed."""
        facts = list(facts)
        self.entries[subject] = self.entry(subject, facts, assumed=True) | (besides or Entry())
        self.assumptions.setdefault(argument, []).extend(facts)
        self.unverified.append(argument)

    def agrees_with_record(self, subject: str, argument: str, facts: Iterable[object]) -> bool:
        """Return whether an unreadable value matches the record. If that has no entry, it is assumed to match."""
        facts = list(facts)
        recorded = self.server.record.get(subject)
        if recorded is None:
            if facts:
                self.assume(subject, argument, facts)
            return True
        agrees = recorded.digests == self.entry(subject, facts).digests
        if agrees and recorded.assumed:
            self.unverified.append(argument)
        return agrees

    def shown_record(self, subject: str) -> str | None:
        """Return "(hidden)" if the record has a value for the subject, and otherwise None."""
        recorded = self.server.record.get(subject)
        return HIDDEN if recorded and recorded.digests else None
