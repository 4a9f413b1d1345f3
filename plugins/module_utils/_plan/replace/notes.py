"""Where a replace notes what the old server was like, so that a run can die at any point of it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..._arguments.server_rules import MAX_TAGS
from ..._fields import is_unknown
from ..._state.catalog import NETWORK, Catalog
from ..._state.note import Note, as_tags, encode, is_note_tag, volume_mark
from ..._state.old_server import OldServer, full_note, short_note
from ..._state.resources import DISK_MARK, Json, Port, Volume
from ..._state.server import EDITABLE, Server
from ..._state.wanted import Conduct
from ..blueprint import Blueprint
from ..draft import Draft
from ..steps import PreparePort, WriteNote
from .make_way import must_stop
from .removal import OldServerFate, unplugged_first
from .sharing import Order, Sharing


@dataclass(frozen=True)
class NoteWrites:
    first: WriteNote | None = None  # On the old server or on something that it has, before anything else.
    lasting: WriteNote | None = None  # On something that outlives the old server.
    birth_tags: tuple[str, ...] = ()  # On the new server, if nothing happens before it boots.


def plan_notes(
    draft: Draft,
    old: OldServer,
    sharing: Sharing,
    fates: OldServerFate,
    blueprint: Blueprint,
    ports: Sequence[PreparePort],
    conduct: Conduct,
) -> NoteWrites:
    """`ports` are the steps that prepare the new server's."""
    server, mark = old.server, volume_mark(draft.catalog.project_id, draft.key)
    volume_ids = {*(volume.id for volume in sharing.volumes), *(each for each in fates.kept if server.volumes[each])}
    edits: dict[str, Collection[str]] = dict.fromkeys(unplugged_first(old, conduct), ())
    edits |= dict.fromkeys(sharing.addresses, ("fixed_ips",))
    edits |= {port.id: nic.attributes for port, nic in zip(sharing.moved_ports, blueprint.boot.nics) if port}
    short = short_note(old, volume_ids, edits, conduct.stop_before_destroy or must_stop(old, sharing))
    on_server = WriteNote(Server, server.id, short) if server.state in EDITABLE else None
    fits = on_server is not None and _fits(server.tags, server.record.tags(), short)

    if sharing.order is Order.BUILD_FIRST:
        if ports and fits:  # So that ports which a run leaves behind are found, even if the task is reverted.
            return NoteWrites(first=on_server)
        has_something_to_note = short.keys() - {"id"} or any(port.floating_ips for port in blueprint.future.ports)
        if not _fits(blueprint.future.tags, blueprint.future.record.tags(), short) and has_something_to_note:
            draft.refuse(_no_room("new", short))
        return NoteWrites(birth_tags=tuple(as_tags(encode(short, Server, ""))) if has_something_to_note else ())

    if on_server and not fits:
        draft.refuse(_no_room("old", short))
    own = [(Volume, volume.id) for volume in sharing.volumes] + [(Port, port_id) for port_id in sharing.addresses]
    first = on_server or next((WriteNote(kind, holder, short, mark) for kind, holder in own), None)
    if sharing.order is Order.SET_ASIDE:
        return NoteWrites(first)

    full = full_note(old, short)
    holders: list[tuple[type, str]] = [
        *((Volume, volume.id) for volume in sharing.volumes),
        *((Volume, each) for each in blueprint.disks.lasting),
        *((Port, step.nic.port_id or step.key) for step in ports if _may_hold(draft.catalog, step, full)),
    ]
    lasting = next((WriteNote(kind, holder, full, mark) for kind, holder in holders), None)
    if first and lasting and first.holder == lasting.holder:
        return NoteWrites(first=lasting, lasting=lasting)
    return NoteWrites(first, lasting)


def still_to_write(write: WriteNote | None, notes: Sequence[Note]) -> list[WriteNote]:
    if write is None:
        return []
    parts = encode(write.content, write.kind, write.holder)
    written = frozenset(number for note in notes if note.holder.id == write.holder for number in note.parts)
    return [] if written >= parts.keys() else [WriteNote(write.kind, write.holder, write.content, write.mark, written)]


def are_part_of(notes: Sequence[Note], writes: NoteWrites, blueprint: Blueprint) -> bool:
    """Whether all that an earlier run has noted or made is what this plan would note or make."""
    wanted = {
        each.holder: encode(each.content, each.kind, each.holder) for each in (writes.first, writes.lasting) if each
    }
    for note in (note for note in notes if note.can_be_erased):
        holder = note.holder
        is_unused = isinstance(holder, Volume) and DISK_MARK in holder.marks and not blueprint.disks.uses(holder.id)
        if is_unused or not note.parts.items() <= wanted.get(holder.id, {}).items():
            return False
    return True


def _may_hold(catalog: Catalog, step: PreparePort, content: Json) -> bool:
    """Only a port of ours on the project's own network, since a network's owner can read the tags of its ports."""
    network = (
        None if step.nic.is_users or is_unknown(step.nic.network_id) else catalog.get(NETWORK, step.nic.network_id)
    )
    return (
        network is not None and network.project_id == catalog.project_id and len(encode(content, Port, "")) <= MAX_TAGS
    )


def _fits(tags: Sequence[str], record_tags: Sequence[str], content: Json) -> bool:
    return len(tags) + sum(not is_note_tag(tag) for tag in record_tags) + len(encode(content, Server, "")) <= MAX_TAGS


def _no_room(which: str, content: Json) -> str:
    return (
        f"tags: the replace keeps a note in {len(encode(content, Server, ''))} tags of the {which} server while it is "
        f"under way, and a server takes only {MAX_TAGS}: remove some tags in an earlier task"
    )
