"""The comparison of one wanted server with one that exists, as the field comparators build it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from .._fields import ALLOW_STOPPING, FIELDS, HIDDEN
from .._state.catalog import Catalog
from .._state.describe import Plugged
from .._state.disks import match_disks
from .._state.nics import listed_ports, match_nics
from .._state.record import Entry, entry_of, rebuild_mark
from .._state.resources import Image, Port, Volume
from .._state.server import Server
from .._state.wanted import WantedServer
from .change import change
from .draft import Draft
from .route import route
from .spares import Spares, find_spares
from .steps import Step


class ServerDraft(Draft):
    def __init__(self, catalog: Catalog, wanted: WantedServer, server: Server, twin: Server | None = None) -> None:
        super().__init__(catalog, "server", wanted.name or server.name, wanted.key, server.id)
        self.wanted = wanted
        self.stored_record = server.record
        self.server = _with_rebuild_settled(catalog, server)
        self.future = self.server
        self.holders = [server, twin] if twin else [server]  # What these hold is free for the task.
        self.route = route(server, wanted.power_state if self.manages("power_state") else None)
        self.plugged: list[Plugged] = []
        self.new_image: Image | None = None
        self.rebuilds = False
        self.leaves_leftovers = False

        self.entries: dict[str, Entry] = {}  # What the record must say afterwards.
        self.optional_entries: dict[str, Entry] = {}  # Not worth a write of their own.
        self.early_entries: dict[str, Entry] = {}  # What it should say before the work starts.
        self.pending_entries: dict[str, Entry] = {}  # What a rebuild will make true.
        self.assumptions: dict[str, list[object]] = {}  # By argument.

    def manages(self, field_name: str) -> bool:
        return getattr(self.wanted, field_name) is not None and field_name not in self.wanted.ignored

    def argument(self, field_name: str) -> str:
        return self.wanted.spellings.get(field_name, field_name)

    @cached_property
    def nic_ports(self) -> list[Port | None]:
        """The port of each network entry."""
        wanted, server = self.wanted, self.server
        return match_nics(self.catalog, wanted.network or (), server.ports, server, wanted.security_groups)

    @cached_property
    def dropped_ports(self) -> list[Port]:
        """The ports that a task listed, and that this one's list leaves out."""
        listed = listed_ports(self.server) if self.wanted.network is not None else set()
        return [port for port in self.server.ports if port.id in listed and port not in self.nic_ports]

    @cached_property
    def spares(self) -> Spares:
        return find_spares(self.catalog, self.server.project_id, self.wanted)

    @cached_property
    def disk_volumes(self) -> list[Volume | None]:
        return match_disks(self.catalog, self.wanted.block_device or (), self.server)

    @property
    def consent_to_interrupt(self) -> str | None:
        """None if the work can be done while the server is off anyway."""
        return None if "stopped" in self.route.states else ALLOW_STOPPING

    def differs(self, field_name: str, before: Any, after: Any, *steps: Step, **overrides: Any) -> None:
        """Add a change, classified by the field table unless told otherwise."""
        action = overrides.pop("action", FIELDS[field_name].action)
        given = {name: self.wanted.arguments.get(name) for name in FIELDS[field_name].arguments}
        wanted = overrides.pop("wanted", given)
        self.add(change(field_name, before, after, action, wanted, **overrides), *steps)

    def changed(self, field_name: str) -> bool:
        return any(each.field == field_name for each in self.changes)

    def becomes(self, **attributes: Any) -> None:
        self.future = replace(self.future, **attributes)

    def entry(self, subject: str, facts: Iterable[object], assumed: bool = False) -> Entry:
        return entry_of(self.server.project_id, subject, facts, assumed)

    def note(self, subject: str, facts: Iterable[object]) -> None:
        """Keep a recorded subject current. An unrecorded one waits until something is written anyway."""
        is_recorded = self.server.record.get(subject) is not None
        (self.entries if is_recorded else self.optional_entries)[subject] = self.entry(subject, facts)

    def note_listed(self, subject: str, facts: Iterable[object]) -> None:
        """Claim things before adding them, so that a run that dies in between still knows them."""
        facts = list(facts)
        recorded = self.server.record.get(subject)
        if facts or recorded:
            self.note(subject, facts)
            self.early_entries[subject] = self.entry(subject, facts) | (recorded or Entry())

    def note_in_passing(self, subject: str, facts: Iterable[object]) -> None:
        """Record something before any work starts, but never write the record just for that."""
        self.optional_entries[subject] = self.early_entries[subject] = self.entry(subject, facts)

    def assume(self, subject: str, argument: str, facts: Iterable[object], besides: Entry | None = None) -> None:
        """Take what cannot be read to be as the task says, so that a later edit is noticed."""
        facts = list(facts)
        self.entries[subject] = self.entry(subject, facts, assumed=True) | (besides or Entry())
        self.assumptions.setdefault(argument, []).extend(facts)
        self.unverified.append(argument)

    def agrees_with_record(self, subject: str, argument: str, facts: Iterable[object]) -> bool:
        """Compare an unreadable value with the record. Unknown is not different."""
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
        recorded = self.server.record.get(subject)
        return HIDDEN if recorded and recorded.digests else None


def _with_rebuild_settled(catalog: Catalog, server: Server) -> Server:
    """If a run died around a rebuild, Nova's action log tells whether the pending values came true."""
    record = server.record
    if record.rebuild_after is None:  # Pending values count only under a mark, which comes last and goes first.
        return replace(server, record=replace(record, pending={}))
    if server.state == "error":
        return server
    since = rebuilds_since_mark(catalog, server)
    entries = dict(record.entries)
    if since == [True]:
        entries |= record.pending
    elif any(since):  # A retry cannot write tags first, so it may have carried other values.
        entries = {code: entry for code, entry in entries.items() if code not in record.pending}
    return replace(server, record=replace(record, entries=entries, pending={}, rebuild_after=None))


def rebuilds_since_mark(catalog: Catalog, server: Server) -> list[bool]:
    outcomes = []
    for request_id, succeeded in catalog.rebuilds(server.id):
        if rebuild_mark(request_id) == server.record.rebuild_after:
            break
        outcomes.append(succeeded)
    return outcomes
