"""Choose and make the plan for a task and the servers that have its name or id."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, filterfalse
from typing import cast

from ..._arguments.values import repeated
from ..._core.builder import PlanBuilder, ambiguity
from ..._core.catalog import Catalog
from ..._core.job import tried
from ..._core.owner import DEPLOYMENT_MARK, check_owner, deployments_of, entry_mark
from ..._core.plan import Change, Plan, change, remainder
from ..._json import Json
from ..attachment.steps import FlagVolume
from ..volume.steps import DeleteVolume, GrowVolume, MakeVolume
from .create.plan import plan_create
from .delete.plan import plan_delete
from .disks.compare import with_root_settled
from .disks.match import as_booted
from .model import Server
from .network.addresses import with_floating_addresses
from .network.floating_ip_steps import MoveFloatingIp, ReleaseFloatingIp, SetFloatingIp
from .network.port_steps import DeletePort, EditPort
from .network.read import complete
from .power import ChangePower
from .protection import Lock
from .read import FULL_SERVER, SERVER
from .record.format import server_mark
from .record.steps import WriteTags
from .replace.finish import compare_as_built, compare_successor
from .replace.inherit import inherit
from .replace.note_format import Note, find_notes
from .replace.note_steps import EndReplace, EraseNote
from .replace.old_server import OldServer, as_noted, deleted_server, read_old_server, without_note
from .replace.plan import Progress, plan_replace, precreated_volumes
from .replace.rollback_plan import Rollback, plan_discard, plan_undo
from .replace.unrelated_task import plan_unrelated_task
from .update.builder import ServerBuilder
from .update.compare import causes_of_replace, compare
from .update.pair import Pair
from .update.plan import plan_rename, plan_update
from .wanted import WantedServer

# All that can be left to do for a server that has just booted.
_REMAINDER = (
    ChangePower,
    DeletePort,
    DeleteVolume,
    EndReplace,
    EraseNote,
    FlagVolume,
    GrowVolume,
    Lock,
    MoveFloatingIp,
    ReleaseFloatingIp,
    SetFloatingIp,
    WriteTags,
)


def plan_server(catalog: Catalog, wanted: WantedServer, servers: Sequence[Server]) -> Plan:
    """Return the plan that creates, updates, replaces or deletes the task's server."""
    plan = _plan_server(catalog, with_floating_addresses(catalog, wanted), servers)
    if not wanted.deployment_marks:
        return plan
    deployment = {mark for mark in wanted.deployment_marks if mark.startswith(DEPLOYMENT_MARK)}
    steps = [
        replace(step, marks=frozenset({*deployment, entry_mark(step.attributes["name"])}))
        if isinstance(step, MakeVolume)
        else step
        for step in plan.steps
    ]
    return replace(plan, steps=tuple(steps))


def _plan_server(catalog: Catalog, wanted: WantedServer, servers: Sequence[Server]) -> Plan:
    servers = [as_booted(catalog, server) if wanted.present else server for server in servers]
    pair = _unfinished_replace(servers)
    builder = PlanBuilder(catalog, "server", wanted.name or wanted.key, wanted.key)
    if len(servers) > 1 and pair is None:
        builder.refuse(ambiguity("server", wanted.name, servers))
    for server in servers:
        if server.status == "UNKNOWN":
            builder.refuse(f"the cloud cannot reach the server {server.id}, so nothing is known about it")
        check_owner(builder, wanted.owner, server)
        is_moving = bool(wanted.deployment_marks and deployments_of(server.owner_marks))  # Within its deployment.
        if wanted.fleet and server.record.fleet not in (None, wanted.fleet) and not is_moving:
            builder.refuse(f"it is a member of another fleet ({server.record.fleet})")
    for address in repeated(nic.floating_ip for nic in wanted.network or () if wanted.present):
        builder.refuse(f"network: two entries have the floating IP {address}")
    if builder.problems:
        return builder.finish()

    misnamed = [each for each in servers if wanted.present and each.name != wanted.key and not wanted.id]
    if (misnamed or not servers) and (former := _name_in_replace(catalog, wanted, servers)):
        builder.refuse(
            f"a replace of {former} is unfinished: run the task with that name once more, and rename it then"
        )
        return builder.finish()
    if renamed := next((each for each in misnamed if each.has_booted), None):
        return _plan_with_rename(catalog, wanted, renamed, servers)

    # By id, the other server of a replace is out of sight, so only a task that finds them by name deals with one.
    notes = [] if wanted.id else find_notes(catalog, wanted, pair or servers)
    if not wanted.present:
        return plan_delete(catalog, wanted, servers, notes)
    if pair:
        return _plan_existing(catalog, wanted, Progress(*pair, notes))
    only = servers[0] if servers else None
    note = _note_of_deleted(catalog, notes, only)
    deleted = deleted_server(catalog, note, wanted.key, only) if note else None
    if deleted and deleted.server.has_booted and (idle := plan_unrelated_task(catalog, wanted, servers)):
        return idle
    if only is None:
        return plan_create(catalog, wanted, notes, deleted)
    if deleted:
        return _plan_successor(catalog, wanted, only, deleted, notes)
    return _plan_existing(catalog, wanted, Progress(only, None, notes))


def _name_in_replace(catalog: Catalog, wanted: WantedServer, servers: Sequence[Server]) -> str | None:
    """Return the previous name under which a replace is unfinished, or None. Its notes are found by that name."""
    for name in wanted.previous_names if wanted.present and not wanted.id else ():
        named = [each for each in servers if each.name == name]
        built = [each.id for each in named if each.record.replaces]  # A shelved one cannot erase its own note.
        notes = [each for each in find_notes(catalog, replace(wanted, name=name), named) if each.holder.id not in built]
        if notes or (named and len(servers) > 1):
            return name
    return None


def _plan_with_rename(catalog: Catalog, wanted: WantedServer, server: Server, servers: Sequence[Server]) -> Plan:
    """Rename a server first, and plan the rest for it as it is then, since its name decides what else is its own."""
    only_name = WantedServer(name=wanted.name, fleet=wanted.fleet, owner=wanted.owner)
    renaming = plan_rename(Pair(catalog, only_name, server))
    if renaming.problems:
        return renaming
    overlay = tried(catalog, renaming).catalog
    renamed = complete(overlay, [overlay.get(FULL_SERVER, each.id) or each for each in servers])
    return _before(renaming, _plan_server(overlay, wanted, renamed), wanted)


def is_ambiguous(servers: Sequence[Server]) -> bool:
    """Return whether there are several servers, other than the old and the new one of a replace."""
    return len(servers) > 1 and _unfinished_replace(servers) is None


def _unfinished_replace(servers: Sequence[Server]) -> tuple[Server, Server] | None:
    """Return the old and the new server of a replace, or None unless these two are all there is."""
    if len(servers) == 2:
        for old, new in (servers, servers[::-1]):
            if new.record.replaces == server_mark(old.id):
                return old, new
    return None


def _note_of_deleted(catalog: Catalog, notes: Sequence[Note], server: Server | None) -> Json | None:
    """Return the note on the server that a replace has deleted, and whose place `server` or the next one takes."""
    full = [content for note in notes if (content := note.content) and "server" in content]
    ours = [each for each in full if server is None or server.record.replaces == server_mark(each["id"])]
    return next((each for each in ours if catalog.get(SERVER, each["id"]) is None), None)  # It may have been renamed.


def _plan_existing(catalog: Catalog, wanted: WantedServer, progress: Progress) -> Plan:
    """Keep the server or replace it. A replace under way goes on if the task still needs it, and is undone if not."""
    now, new = progress.now, progress.new
    note = next((content for each in progress.notes if (content := each.content) and content["id"] == now.id), None)
    is_interrupted = bool(new or note or (precreated_volumes(progress.notes) and not now.record.replaces))
    old = None
    if is_interrupted:
        old = read_old_server(catalog, now)
        old = as_noted(catalog, old, note, new) if note else without_note(old, new) if new else old
    view, server = (old.in_catalog(catalog), old.server) if old else (catalog, now)

    builder = compare(Pair(view, with_root_settled(view, wanted, server), server, new))
    if causes_of_replace(builder):
        old = old or read_old_server(catalog, now)
        plan, can_go_on = plan_replace(builder, old, progress)
        if can_go_on:
            return plan
    elif old is None:
        return _as_remainder(plan_update(builder, progress.notes), wanted)
    elif now.has_booted and (idle := plan_unrelated_task(catalog, wanted, _as_now_and_as_noted(progress, server))):
        return idle
    else:
        plan = plan_update(builder, is_replacing=True)
    undo = plan_undo(catalog, Rollback(wanted, old), now, new, progress.notes)
    return _before(undo, replace(plan, problems=plan.problems or _problems_after(catalog, undo, wanted, plan)), wanted)


def _problems_after(catalog: Catalog, undo: Plan, wanted: WantedServer, plan: Plan) -> tuple[str, ...]:
    """Return the problems that the task would only meet once a replace is undone, such as a port that is gone then."""
    if undo.problems or undo.before is None:
        return ()
    run = tried(catalog, undo)
    overlay = run.catalog
    server = as_booted(
        overlay, complete(overlay, [overlay.get(FULL_SERVER, undo.before.id) or cast(Server, undo.before)])[0]
    )
    later = _plan_existing(overlay, wanted, Progress(server))
    problems = (*later.problems, *(each.problem for each in later.missing if each not in plan.missing))
    return tuple(f"once the unfinished replace is undone, {run.placeholders.show(each)}" for each in problems)


def _as_now_and_as_noted(progress: Progress, noted: Server) -> list[Server]:
    """Return the servers of a replace, and the old one again in the power state that the replace will pass on."""
    return [progress.now, replace(progress.now, state=noted.state, status=noted.status), *filter(None, [progress.new])]


def _plan_successor(
    catalog: Catalog, wanted: WantedServer, new: Server, deleted: OldServer, notes: Sequence[Note]
) -> Plan:
    """Go on with a replace whose old server is gone."""
    if new.never_booted:
        discard = plan_discard(catalog, wanted, deleted.server.id, new)
        return _before(discard, plan_create(catalog, wanted, notes, deleted, new), wanted)
    whole = inherit(ServerBuilder(Pair(deleted.in_catalog(catalog), wanted, deleted.server)), deleted).whole
    moves, builder = compare_successor(catalog, wanted, whole, new, None)
    own = PlanBuilder(catalog, "server", builder.name, wanted.key, new.id)
    for move in moves:
        shown = f"floating IP {move.floating_ip.name}"
        own.add(
            change(
                "network",
                None,
                shown,
                "update",
                move.floating_ip.id,
                effect="it moves over" if move.port_id else "it is set free",
            ),
            move,
        )
    has_changed = any(each.action in ("rebuild", "replace") for each in builder.changes)
    has_changed |= any(
        each.id in new.volumes and each not in builder.pair.disk_volumes for each in precreated_volumes(notes)
    )
    if has_changed:  # The task is not the one that booted it. So the replace is ended first.
        builder = compare_as_built(builder, precreated_volumes(notes))
    rest = plan_update(builder, notes)
    rest = replace(rest, changes=(*own.changes, *rest.changes), steps=(*moves, *rest.steps))
    if has_changed:
        return _before(rest, _plan_existing(catalog, wanted, Progress(builder.future)), wanted)
    return _as_remainder(rest, wanted)


def _before(first: Plan, then: Plan, goal: WantedServer) -> Plan:
    """Return one plan that shows both and takes the steps of the first. The second is planned again after those."""
    listed = " ".join(text for each in first.changes for text in (*each.details, *chain(*each.removes)))

    def is_news(each: Change) -> bool:
        return not each.is_routine or any(removal[1] not in listed for removal in each.removes)

    return replace(
        then,
        changes=(*first.changes, *filter(is_news, then.changes)),
        follow_ups=(*then.follow_ups, *filterfalse(is_news, then.changes)),
        steps=first.steps,
        problems=(*first.problems, *then.problems),
        before=first.before,
        optional_wait=None,
        next_goal=goal,
    )


def _as_remainder(plan: Plan, wanted: WantedServer) -> Plan:
    """Let the approval of a create or a replace cover a plan that only completes the server which it made."""
    initial = plan.before.record.get("local_disks") if isinstance(plan.before, Server) else None
    allowed = (*_REMAINDER, EditPort) if wanted.network_mode == "auto" else _REMAINDER
    fields = {each.field for each in plan.changes}
    if not (initial and not initial.assumed and all(isinstance(step, allowed) for step in plan.steps)) or fields & {
        "tags",
        "fleet",
        "deployment",
    }:
        return plan
    return replace(
        plan,
        changes=tuple(
            each if each.is_routine else replace(each, part_of=replace(remainder(wanted), part_of=each.part_of))
            for each in plan.changes
        ),
    )
