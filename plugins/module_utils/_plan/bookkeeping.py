"""When the record is written: once before work that a dying run would obscure, and once after."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._arguments.server_rules import MAX_TAGS
from .._state.record import Record, by_code, rebuild_mark
from .._state.server import EDITABLE
from .change import change
from .server_draft import ServerDraft
from .steps import WriteTags


@dataclass(frozen=True)
class RecordWrites:
    before: WriteTags | None = None
    after: WriteTags | None = None


def keep_record(draft: ServerDraft, is_protected: bool) -> RecordWrites:
    stored, fleet = draft.stored_record, draft.wanted.fleet
    known = draft.server.record
    final = replace(
        known.with_entries(draft.entries | draft.pending_entries),
        pending={},
        rebuild_after=None,
        unfinished=False,
        protected=is_protected,
        fleet=fleet or known.fleet,
    )
    if known.pending:  # A failed rebuild is being retried, and Nova already holds what that one sent.
        final = replace(final, entries={**final.entries, **known.pending, **by_code(draft.pending_entries)})
    joins_fleet = final.fleet != stored.fleet
    if final == stored and not (draft.changes or stored.is_half_written):
        return RecordWrites()

    room = MAX_TAGS - len(draft.future.tags)
    obstacle = None
    if not EDITABLE.intersection(draft.route.states):
        obstacle = f"it is {draft.server.status}"
    elif len(final.tags()) > room:
        obstacle = "it has too many"
        needs_record = ("tags", "admin_pass", "deletion_protection")
        if draft.rebuilds or joins_fleet or any(map(draft.changed, needs_record)):
            draft.refuse(tags_do_not_fit(len(draft.future.tags), final))
    if obstacle:
        _warn_of_unrecorded(draft, obstacle, joins_fleet)
        return RecordWrites(after=WriteTags() if draft.changed("tags") else None)

    _explain(draft, joins_fleet)
    fuller = final.with_entries(draft.optional_entries)
    if len(fuller.tags()) <= room:
        final = fuller
    elif draft.changed("tags"):
        draft.refuse(tags_do_not_fit(len(draft.future.tags), fuller))
    early = _early_record(draft)
    at_start = frozenset((*draft.server.tags, *(stored.untidy_tags or stored.tags())))
    at_work = at_start if early == stored else frozenset((*draft.server.tags, *early.tags()))
    at_end = frozenset((*draft.future.tags, *final.tags()))
    return RecordWrites(
        before=WriteTags(at_start, at_work) if at_start != at_work else None,
        after=WriteTags(at_work, at_end) if at_work != at_end else None,
    )


def _early_record(draft: ServerDraft) -> Record:
    """A run that dies must leave the next one what it listed, what it may have orphaned, and any rebuild."""
    stored = draft.stored_record
    if not draft.steps or draft.server.state == "error":
        return stored
    early = draft.server.record.with_entries(draft.early_entries)
    early = replace(early, unfinished=stored.unfinished or draft.leaves_leftovers)
    if draft.rebuilds:
        last = next((request_id for request_id, succeeded in draft.catalog.rebuilds(draft.server.id)), None)
        early = replace(early, pending=by_code(draft.pending_entries), rebuild_after=rebuild_mark(last))
    if len(early.tags()) + len(draft.server.tags) <= MAX_TAGS:
        return early
    if draft.rebuilds:
        draft.refuse(tags_do_not_fit(len(draft.server.tags), early) + " during a rebuild")
    return stored


def _explain(draft: ServerDraft, joins_fleet: bool) -> None:
    if joins_fleet:
        fleet = draft.wanted.fleet
        draft.add(change("fleet", None, fleet, "update", fleet, effect="labelled as a member"))
    if draft.assumptions:
        after = dict.fromkeys(draft.assumptions, "(assumed to be as in the task)")
        effect = "only noted in the server's tags, so that a later edit is noticed"
        # They are noted one by one, so the id covers the whole task, which is the same for what a kill leaves.
        draft.add(change("record", None, after, "update", draft.wanted, effect=effect))
    elif not draft.changes:
        effect = "only the server's own tags are written"
        draft.add(change("record", "(out of date)", "(current)", "update", None, effect=effect, is_routine=True))


def _warn_of_unrecorded(draft: ServerDraft, obstacle: str, joins_fleet: bool) -> None:
    if draft.assumptions:
        draft.warn(
            f"its tags cannot be written, because {obstacle}, "
            f"so an edit to {', '.join(draft.assumptions)} will go unnoticed"
        )
    if joins_fleet:
        draft.warn(f"its tags cannot be written, because {obstacle}, so it does not carry the fleet's label yet")


def tags_do_not_fit(count: int, record: Record) -> str:
    return f"tags: {count} tags do not fit beside the {len(record.tags())} of the record, as a server takes {MAX_TAGS}"
