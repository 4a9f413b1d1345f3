"""Choose where a replace notes what the old server was like, so that a later run can go on after an interruption."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...._core.builder import PlanBuilder
from ...._core.catalog import Catalog
from ...._json import Json
from ...._unknown import is_unknown
from ...network.model import NETWORK
from ...port.model import Port
from ...volume.model import DISK_MARK, Volume
from ..create.request import NewServer
from ..model import EDITABLE, Server
from ..network.port_steps import PreparePort
from ..rules import MAX_TAGS
from ..wanted import DeleteOptions
from .note_format import Note, as_tags, encode, is_note_tag, volume_mark
from .note_steps import WriteNote
from .old_server import OldServer, full_note, short_note
from .prepare import must_stop
from .removal import OldServerFate, unplugged_first
from .sharing import Order, Sharing


@dataclass(frozen=True)
class NoteWrites:
    """The notes that a replace writes, by when and where it writes them."""

    first: WriteNote | None = None  # On the old server or on something that it has, before anything else.
    lasting: WriteNote | None = None  # On something that outlives the old server.
    initial_tags: tuple[str, ...] = ()  # On the new server, if nothing happens before it boots.


def plan_notes(
    builder: PlanBuilder,
    old: OldServer,
    sharing: Sharing,
    fates: OldServerFate,
    new_server: NewServer,
    ports: Sequence[PreparePort],
    delete_options: DeleteOptions,
) -> NoteWrites:
    """Decide which notes the replace writes and where, and refuse it if a server's tags have no room for one.

    `ports` are the steps that prepare the new server's ports.
    """
    server, mark = old.server, volume_mark(builder.catalog.project_id, builder.key)
    volume_ids = {*(volume.id for volume in sharing.volumes), *(each for each in fates.kept if server.volumes[each])}
    edits: dict[str, Collection[str]] = dict.fromkeys(unplugged_first(old, delete_options), ())
    edits |= dict.fromkeys(sharing.addresses, ("fixed_ips",))
    edits |= {port.id: nic.attributes for port, nic in zip(sharing.moved_ports, new_server.boot.nics) if port}
    short = short_note(old, volume_ids, edits, delete_options.stop_before_destroy or must_stop(old, sharing))
    on_server = WriteNote(Server, server.id, short) if server.state in EDITABLE else None
    fits = on_server is not None and _fits(server.tags, server.record.tags(), short)

    if sharing.order is Order.BUILD_FIRST:
        if ports and fits:  # So that ports which a run leaves behind are found, even if the task is reverted.
            return NoteWrites(first=on_server)
        has_something_to_note = short.keys() - {"id"} or any(port.floating_ips for port in new_server.future.ports)
        if not _fits(new_server.future.tags, new_server.future.record.tags(), short) and has_something_to_note:
            builder.refuse(_no_room("new", short))
        return NoteWrites(initial_tags=tuple(as_tags(encode(short, Server, ""))) if has_something_to_note else ())

    if on_server and not fits:
        builder.refuse(_no_room("old", short))
    own = [(Volume, volume.id) for volume in sharing.volumes] + [(Port, port_id) for port_id in sharing.addresses]
    first = on_server or next((WriteNote(kind, holder, short, mark) for kind, holder in own), None)
    if sharing.order is Order.SET_ASIDE:
        return NoteWrites(first)

    full = full_note(old, short)
    holders: list[tuple[type, str]] = [
        *((Volume, volume.id) for volume in sharing.volumes),
        *((Volume, each) for each in new_server.disks.lasting),
        *((Port, step.nic.port_id or step.key) for step in ports if _may_hold(builder.catalog, step, full)),
    ]
    lasting = next((WriteNote(kind, holder, full, mark) for kind, holder in holders), None)
    if first and lasting and first.holder == lasting.holder:
        return NoteWrites(first=lasting, lasting=lasting)
    return NoteWrites(first, lasting)


def still_to_write(write: WriteNote | None, notes: Sequence[Note]) -> list[WriteNote]:
    """Return the step that writes the missing parts of the note, or no step if it is complete."""
    if write is None:
        return []
    parts = encode(write.content, write.kind, write.holder)
    written = frozenset(number for note in notes if note.holder.id == write.holder for number in note.parts)
    return [] if written >= parts.keys() else [WriteNote(write.kind, write.holder, write.content, write.mark, written)]


def are_part_of(notes: Sequence[Note], writes: NoteWrites, new_server: NewServer) -> bool:
    """Return whether all that an earlier run has noted or made is what this plan would note or make."""
    wanted = {
        each.holder: encode(each.content, each.kind, each.holder) for each in (writes.first, writes.lasting) if each
    }
    for note in (note for note in notes if note.can_be_erased):
        holder = note.holder
        is_unused = isinstance(holder, Volume) and DISK_MARK in holder.marks and not new_server.disks.uses(holder.id)
        if is_unused or not note.parts.items() <= wanted.get(holder.id, {}).items():
            return False
    return True


def _may_hold(catalog: Catalog, step: PreparePort, content: Json) -> bool:
    """Return whether the note fits in the port's tags, and the port is ours and on the project's own network.

    The owner of a network can read the tags of its ports.
    """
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
