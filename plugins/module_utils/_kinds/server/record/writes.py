"""Plan the writes of the record: one before the work, in case the run dies during it, and one after."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...._core.owner import marking
from ...._core.plan import change
from ..model import EDITABLE
from ..read import REBUILDS
from ..rules import MAX_TAGS
from ..update.builder import ServerBuilder
from .format import Record, by_code, rebuild_mark
from .steps import WriteTags


@dataclass(frozen=True)
class RecordWrites:
    """The steps that write the tags before and after the other steps."""

    before: WriteTags | None = None
    after: WriteTags | None = None


def plan_record_writes(builder: ServerBuilder, is_protected: bool) -> RecordWrites:
    """Return the writes of the record and the user's tags. Refuse or warn if the record cannot be written."""
    stored, fleet = builder.pair.stored_record, builder.wanted.fleet
    known = builder.server.record
    final = replace(
        known.with_entries(builder.entries | builder.pending_entries),
        pending={},
        rebuild_after=None,
        unfinished=False,
        protected=is_protected,
        fleet=fleet or known.fleet,
        owner=builder.wanted.deployment_marks or known.owner,
    )
    if known.pending:  # A failed rebuild is being retried, and Nova already holds what that one sent.
        final = replace(final, entries={**final.entries, **known.pending, **by_code(builder.pending_entries)})
    joins_fleet = final.fleet != stored.fleet
    if final == stored and not (builder.changes or stored.is_half_written):
        return RecordWrites()

    room = MAX_TAGS - len(builder.future.tags)
    obstacle = None
    if not EDITABLE.intersection(builder.power_path.states):
        obstacle = f"it is {builder.server.status}"
    elif len(final.tags()) > room:
        obstacle = "it has too many"
        needs_record = ("tags", "admin_pass", "deletion_protection")
        if builder.rebuilds or joins_fleet or any(map(builder.changed, needs_record)):
            builder.refuse(tags_do_not_fit(len(builder.future.tags), final))
    if final.owner != stored.owner and builder.wanted.owner:
        builder.add(marking(builder.wanted.owner, builder.server))
        if obstacle:
            builder.refuse(f"its tags cannot take the deployment's marks, because {obstacle}")
    if obstacle:
        _warn_of_unrecorded(builder, obstacle, joins_fleet)
        return RecordWrites(after=WriteTags() if builder.changed("tags") else None)

    _explain(builder, joins_fleet)
    fuller = replace(final.with_entries(builder.optional_entries), owner=builder.wanted.marks_after(final.owner))
    if len(fuller.tags()) <= room:
        final = fuller
    elif builder.changed("tags"):
        builder.refuse(tags_do_not_fit(len(builder.future.tags), fuller))
    early = _early_record(builder)
    at_start = frozenset((*builder.server.tags, *(stored.untidy_tags or stored.tags())))
    at_work = at_start if early == stored else frozenset((*builder.server.tags, *early.tags()))
    at_end = frozenset((*builder.future.tags, *final.tags()))
    return RecordWrites(
        before=WriteTags(at_start, at_work) if at_start != at_work else None,
        after=WriteTags(at_work, at_end) if at_work != at_end else None,
    )


def _early_record(builder: ServerBuilder) -> Record:
    """Return the record to write before the work.

    If the run dies, it tells the next one what was listed, what may be left over, and which rebuild was started.
    """
    stored = builder.pair.stored_record
    if not builder.steps or builder.server.state == "error":
        return stored
    early = builder.server.record.with_entries(builder.early_entries)
    early = replace(early, unfinished=stored.unfinished or builder.leaves_leftovers)
    if builder.rebuilds:
        last = next((request_id for request_id, succeeded in builder.catalog.ask(REBUILDS, builder.server.id)), None)
        early = replace(early, pending=by_code(builder.pending_entries), rebuild_after=rebuild_mark(last))
    if len(early.tags()) + len(builder.server.tags) <= MAX_TAGS:
        return early
    if builder.rebuilds:
        builder.refuse(tags_do_not_fit(len(builder.server.tags), early) + " during a rebuild")
    return stored


def _explain(builder: ServerBuilder, joins_fleet: bool) -> None:
    """Add the changes that show the user why the record is written."""
    if joins_fleet:
        fleet = builder.wanted.fleet
        builder.add(change("fleet", None, fleet, "update", fleet, effect="labelled as a member"))
    if builder.assumptions:
        after = dict.fromkeys(builder.assumptions, "(assumed to be as in the task)")
        effect = "only noted in the server's tags, so that a later edit is noticed"
        # They are noted one by one, so the id covers the whole task, which is the same for what a kill leaves.
        builder.add(change("record", None, after, "update", builder.wanted, effect=effect))
    elif not builder.changes:
        effect = "only the server's own tags are written"
        builder.add(change("record", "(out of date)", "(current)", "update", None, effect=effect, is_routine=True))


def _warn_of_unrecorded(builder: ServerBuilder, obstacle: str, joins_fleet: bool) -> None:
    if builder.assumptions:
        builder.warn(
            f"its tags cannot be written, because {obstacle}, "
            f"so an edit to {', '.join(builder.assumptions)} will go unnoticed"
        )
    if joins_fleet:
        builder.warn(f"its tags cannot be written, because {obstacle}, so it does not carry the fleet's label yet")


def tags_do_not_fit(count: int, record: Record) -> str:
    """Return the problem of a server whose tags and record together exceed Nova's limit."""
    return f"tags: {count} tags do not fit beside the {len(record.tags())} of the record, as a server takes {MAX_TAGS}"
