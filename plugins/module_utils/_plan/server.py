"""The planner's entry: from a task and the servers that answer to it, to a plan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._state.catalog import SERVER, Catalog
from .._state.disks import as_booted
from .._state.note import Note, find_notes
from .._state.old_server import OldServer, as_noted, deleted_server, read_old_server, without_note
from .._state.record import server_mark
from .._state.resources import Json
from .._state.server import Server
from .._state.wanted import WantedServer
from . import steps
from .change import Plan, change, remainder
from .create import plan_create
from .delete import plan_delete
from .disks import with_root_settled
from .draft import Draft, ambiguity
from .replace.bystander import leave_alone
from .replace.finish import compare_as_built, compare_successor
from .replace.inherit import inherit
from .replace.plan import Progress, made_ahead, plan_replace
from .replace.way_back import WayBack, plan_discard, plan_undo
from .server_draft import ServerDraft
from .update import causes_of_replace, compare, plan_update

# All that can be left to do for a server that has just booted.
_REMAINDER = (
    steps.ChangePower,
    steps.DeletePort,
    steps.DeleteVolume,
    steps.EndReplace,
    steps.EraseNote,
    steps.FlagVolume,
    steps.GrowVolume,
    steps.Lock,
    steps.MoveFloatingIp,
    steps.ReleaseFloatingIp,
    steps.SetFloatingIp,
    steps.WriteTags,
)


def plan_server(catalog: Catalog, wanted: WantedServer, servers: Sequence[Server]) -> Plan:
    servers = [as_booted(catalog, server) if wanted.present else server for server in servers]
    pair = _unfinished_replace(servers)
    draft = Draft(catalog, "server", wanted.name or wanted.key, wanted.key)
    if len(servers) > 1 and pair is None:
        draft.refuse(ambiguity("server", wanted.name, servers))
    for server in servers:
        if server.status == "UNKNOWN":
            draft.refuse(f"the cloud cannot reach the server {server.id}, so nothing is known about it")
        if wanted.fleet and server.record.fleet not in (None, wanted.fleet):
            draft.refuse(f"it is a member of another fleet ({server.record.fleet})")
    if draft.problems:
        return draft.finish()

    # By id, the other server of a replace is out of sight, so only a task that finds them by name deals with one.
    notes = [] if wanted.id else find_notes(catalog, wanted, pair or servers)
    if not wanted.present:
        return plan_delete(catalog, wanted, servers, notes)
    if pair:
        return _plan_existing(catalog, wanted, Progress(*pair, notes))
    only = servers[0] if servers else None
    note = _note_of_deleted(catalog, notes, only)
    deleted = deleted_server(catalog, note, wanted.key, only) if note else None
    if deleted and deleted.server.has_booted and (idle := leave_alone(catalog, wanted, servers)):
        return idle
    if only is None:
        return plan_create(catalog, wanted, notes, deleted)
    if deleted:
        return _plan_successor(catalog, wanted, only, deleted, notes)
    return _plan_existing(catalog, wanted, Progress(only, None, notes))


def is_ambiguous(servers: Sequence[Server]) -> bool:
    return len(servers) > 1 and _unfinished_replace(servers) is None


def _unfinished_replace(servers: Sequence[Server]) -> tuple[Server, Server] | None:
    """The old server and the new, if these two are all there is."""
    if len(servers) == 2:
        for old, new in (servers, servers[::-1]):
            if new.record.replaces == server_mark(old.id):
                return old, new
    return None


def _note_of_deleted(catalog: Catalog, notes: Sequence[Note], server: Server | None) -> Json | None:
    """What a replace that deleted first has noted of the server that this one, or the next, takes the place of."""
    full = [content for note in notes if (content := note.content) and "server" in content]
    ours = [each for each in full if server is None or server.record.replaces == server_mark(each["id"])]
    return next((each for each in ours if catalog.get(SERVER, each["id"]) is None), None)  # It may have been renamed.


def _plan_existing(catalog: Catalog, wanted: WantedServer, progress: Progress) -> Plan:
    """Keep the server or replace it. A replace under way goes on if the task still needs it, and is undone if not."""
    now, new = progress.now, progress.new
    note = next((content for each in progress.notes if (content := each.content) and content["id"] == now.id), None)
    is_interrupted = bool(new or note or (made_ahead(progress.notes) and not now.record.replaces))
    old = None
    if is_interrupted:
        old = read_old_server(catalog, now)
        old = as_noted(catalog, old, note, new) if note else without_note(old, new) if new else old
    view, server = (old.in_catalog(catalog), old.server) if old else (catalog, now)

    draft = compare(ServerDraft(view, with_root_settled(view, wanted, server), server, new))
    if causes_of_replace(draft):
        old = old or read_old_server(catalog, now)
        plan, can_go_on = plan_replace(draft, old, progress)
        if can_go_on:
            return plan
    elif old is None:
        return _as_remainder(plan_update(draft, progress.notes), wanted)
    elif new and new.has_booted and (idle := leave_alone(catalog, wanted, [now, new])):
        return idle
    else:
        plan = plan_update(draft, is_replacing=True)
    return _before(plan_undo(catalog, WayBack(wanted, old), now, new, progress.notes), plan, wanted)


def _plan_successor(
    catalog: Catalog, wanted: WantedServer, new: Server, deleted: OldServer, notes: Sequence[Note]
) -> Plan:
    """Go on with a replace whose old server is gone."""
    if new.never_booted:
        discard = plan_discard(catalog, wanted, deleted.server.id, new)
        return _before(discard, plan_create(catalog, wanted, notes, deleted, new), wanted)
    whole = inherit(ServerDraft(deleted.in_catalog(catalog), wanted, deleted.server), deleted).whole
    moves, draft = compare_successor(catalog, wanted, whole, new, None)
    own = Draft(catalog, "server", draft.name, wanted.key, new.id)
    for move in moves:
        shown = f"floating IP {move.floating_ip.name}"
        own.add(change("network", None, shown, "update", move.floating_ip.id, effect="it moves over"), move)
    has_changed = any(each.action in ("rebuild", "replace") for each in draft.changes)
    if has_changed:  # The task has, since the boot. So the replace is ended first.
        draft = compare_as_built(draft, made_ahead(notes))
    rest = plan_update(draft, notes)
    rest = replace(rest, changes=(*own.changes, *rest.changes), steps=(*moves, *rest.steps))
    if has_changed:
        return _before(rest, _plan_existing(catalog, wanted, Progress(draft.future)), wanted)
    return _as_remainder(rest, wanted)


def _before(first: Plan, then: Plan, goal: WantedServer) -> Plan:
    """One plan that shows both, and takes the steps of the first. The second is planned again after those."""
    return replace(
        then,
        changes=(*first.changes, *(each for each in then.changes if not each.is_routine)),
        follow_ups=(*then.follow_ups, *(each for each in then.changes if each.is_routine)),
        steps=first.steps,
        problems=(*first.problems, *then.problems),
        server=first.server,
        optional_wait=None,
        next_goal=goal,
    )


def _as_remainder(plan: Plan, wanted: WantedServer) -> Plan:
    """Let the approval of a create or a replace cover a plan that only completes the server which it made."""
    birth = plan.server.record.get("local_disks") if plan.server else None
    allowed = (*_REMAINDER, steps.EditPort) if wanted.network_mode == "auto" else _REMAINDER
    fields = {each.field for each in plan.changes}
    if not (birth and not birth.assumed and all(isinstance(step, allowed) for step in plan.steps)) or fields & {
        "tags",
        "fleet",
    }:
        return plan
    return replace(
        plan,
        changes=tuple(each if each.is_routine else replace(each, part_of=remainder(wanted)) for each in plan.changes),
    )
