"""Undo a replace: give the old server everything back, and remove what was made for the new one."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from ..._state.catalog import FLOATING_IP, PORT, VOLUME, Catalog
from ..._state.disks import attached_volumes, identity, was_made_at_boot
from ..._state.nics import leftovers
from ..._state.note import Note, find_notes
from ..._state.old_server import RESTORED, OldServer
from ..._state.record import own_description, server_mark
from ..._state.resources import DISK_MARK, FloatingIp, Port, Volume, port_json
from ..._state.server import POWER_STATE_OF, SHELVED, Server
from ..._state.wanted import Conduct, WantedServer
from ..._versions import EDITS_FLAG
from ..change import Change, Plan, change, undoing
from ..draft import Draft
from ..protection import refuse_if_locked_by_others
from ..reservations import clear_stale_reservations
from ..route import route
from ..spares import Own, departing, fate, own_things, removal_step
from ..steps import (
    Attach,
    Delete,
    DeleteVolume,
    EditPort,
    EraseNote,
    FlagVolume,
    MoveFloatingIp,
    NewNic,
    On,
    Plug,
    Step,
    Unplug,
)
from .make_way import give_up_addresses, take_off


@dataclass(frozen=True)
class WayBack:
    """The goal of a run whose replace has failed."""

    task: WantedServer
    old: OldServer
    made: Collection[str] = field(default_factory=frozenset)  # The ids of the servers and volumes that the run made.
    deletes_last: bool = False  # For a cloud that would not delete the new server.


def plan_way_back(catalog: Catalog, goal: WayBack, servers: Sequence[Server]) -> Plan:
    """It has a problem if it is too late, or if the new server is not this run's to delete."""
    old, key = goal.old.server, goal.task.key
    now = next((each for each in servers if each.id == old.id), None)
    new = next((each for each in servers if each.record.replaces == server_mark(old.id)), None)
    draft = Draft(catalog, "server", key, key)
    if now is None and (new is None or new.never_booted):
        # Nova may have left a reservation, which only shows once the server is gone.
        return replace(plan_discard(catalog, goal.task, old.id, new), next_goal=new and goal)
    if now is None:
        draft.refuse(f"the old server ({old.id}) is gone")
    elif now.is_busy or (now.state == "error") != (old.state == "error"):
        draft.refuse(f"the old server ({old.id}) is {now.task or now.status}")
    elif not all(catalog.get(PORT, port.id) for port in old.ports):
        draft.refuse(f"the old server ({old.id}) has lost a port")
    elif new and not (new.never_booted or new.id in goal.made):
        draft.refuse(f"another run made the new server ({new.id})")
    else:
        return plan_undo(catalog, goal, now, new, find_notes(catalog, goal.task, servers))
    return draft.finish()


def plan_discard(catalog: Catalog, task: WantedServer, old_id: str, new: Server | None) -> Plan:
    """Free what the next attempt needs, after the old server has gone and the new one has failed."""
    draft = Draft(catalog, "server", task.key, task.key, old_id)
    steps = _deletion(draft, WayBack(task, OldServer(Server(old_id, task.key))), new) if new else []
    for disk in task.block_device or ():
        volume = (ref := identity(disk)) and draft.find_optional(VOLUME, ref)
        steps += clear_stale_reservations(draft, volume) if volume and not new else []
    if steps:
        shown = new.id if new else None
        draft.add(
            change("instance", shown, None, "update", shown, effect="it never booted", part_of=undoing(old_id)), *steps
        )
    return draft.finish(is_proved_by_steps=True)


def plan_undo(catalog: Catalog, goal: WayBack, now: Server, new: Server | None, notes: Sequence[Note]) -> Plan:
    """The steps from the servers as they are to the old one as it was."""
    task, old = goal.task, goal.old.server
    draft = Draft(catalog, "server", old.name, task.key, old.id)
    refuse_if_locked_by_others(draft, now)
    ports, idle = leftovers(catalog, own_description(old.project_id, task.key))
    others = {port.id: port for port in (*ports, *(new.ports if new else ()))}
    draft.details += _given_back(catalog, old, now)

    # The note of what these were may be on the new server, so they go back before that is deleted.
    intact = {port.id for port in now.ports if port.addresses == _original(old, port.id).addresses}
    steps: list[Step] = [*_floating_ips(catalog, old, intact), *_flags(old, now)]
    deletes_last = new is not None and goal.deletes_last and new.has_booted
    rest = {key: flag for key, flag in new.volumes.items() if not (deletes_last and key in old.volumes)} if new else {}
    deletion = _deletion(draft, goal, replace(new, volumes=rest)) if new else []
    steps += _set_aside(old, new) if new and deletes_last else deletion
    steps += _ports(catalog, goal.old, now, list(others.values()))
    steps += _volumes(draft, goal.old, now, is_held=new is not None)
    steps += _floating_ips(catalog, old, {port.id for port in old.ports} - intact)
    if now.state != old.state:
        steps += route(now, POWER_STATE_OF.get(old.state, old.state)).hops

    its_own = {each.id for port in old.ports for each in (port, *port.floating_ips)}
    unused: dict[str, Own] = {each.id: each for each in (*idle, *own_things(others.values())) if each.id not in its_own}
    volumes = _made_volumes(catalog, goal, notes)
    draft.details += [*map(fate, unused.values()), *(f"volume {volume} is DELETED" for volume in volumes)]
    clean_up = [*map(removal_step, unused.values()), *(DeleteVolume(volume.id) for volume in volumes)]
    gone = {*unused, *(volume.id for volume in volumes), *([new.id] if new else [])}
    # The old server's own note goes last, since it is what sends a later run looking for the rest.
    erasing = [EraseNote(note) for note in reversed(notes) if note.can_be_erased and note.holder.id not in gone]
    steps += [*erasing, *deletion, *clean_up] if deletes_last else [*clean_up, *erasing]
    draft.add(_undo_change(old, new), *steps)
    return draft.finish(server=now, is_proved_by_steps=True)


def _undo_change(old: Server, new: Server | None) -> Change:
    effect = f"the old server ({old.id}) is put back as it was"
    if new is None or not new.has_booted:
        return change(
            "unfinished_work", "(under way)", "(undone)", "update", None, effect=effect, part_of=undoing(old.id)
        )
    effect += f", and the new one ({new.id}) is deleted with its root disk"
    return change(
        "unfinished_work", "(under way)", "(undone)", "replace", new.id, effect=effect, part_of=undoing(old.id)
    )


def _given_back(catalog: Catalog, old: Server, now: Server) -> list[str]:
    ports = {port.id: port for port in now.ports}
    held = {each.id for each in now.floating_ips}
    things = [
        *(f"volume {catalog.get(VOLUME, each) or each}" for each in old.volumes if each not in now.volumes),
        *(f"port {port}" for port in old.ports if port.id not in ports),
        *(
            f"address {each}"
            for port in old.ports
            for each in port.addresses
            if each not in ports.get(port.id, port).addresses
        ),
        *(f"floating IP {each.name}" for each in old.floating_ips if each.id not in held),
    ]
    power = [f"its power_state is {old.power_state} again"] if now.state != old.state else []
    return [*(f"{thing} goes back" for thing in things), *power]


def _original(old: Server, port_id: str) -> Port:
    return next((port for port in old.ports if port.id == port_id), Port(port_id, ""))


def _floating_ips(catalog: Catalog, old: Server, port_ids: Collection[str]) -> list[Step]:
    """Point the old server's floating IPs back at these ports, after any that has taken the place of one."""
    steps: list[Step] = []
    for port in (port for port in old.ports if port.id in port_ids):
        its_own = {each.id: each for each in port.floating_ips}
        present = {each.id: each for each in catalog.search(FLOATING_IP, port_id=port.id)}
        taken = {each.fixed_address for each in its_own.values()}
        steps += [
            MoveFloatingIp(each)
            for each in present.values()
            if each.id not in its_own and (each.fixed_address in taken or not _is_plugged(catalog, port, old))
        ]
        for each in its_own.values():
            now: FloatingIp | None = catalog.get(FLOATING_IP, each.id)
            if now and (now.port_id, now.fixed_address) != (port.id, each.fixed_address):
                steps.append(MoveFloatingIp(now, port.id, each.fixed_address))
    return steps


def _is_plugged(catalog: Catalog, port: Port, old: Server) -> bool:
    now = catalog.get(PORT, port.id)
    return now is not None and now.device_id == old.id


def _flags(old: Server, now: Server) -> list[Step]:
    return [FlagVolume(old.id, each, flag) for each, flag in old.volumes.items() if now.volumes.get(each, flag) != flag]


def _deletion(draft: Draft, goal: WayBack, new: Server) -> list[Step]:
    """Delete the new server with the volumes that Nova made for it. Once it has run, their flags decide."""
    refuse_if_locked_by_others(draft, new)
    if new.has_own_lock:  # The replace itself only locks it once the old one has gone.
        draft.refuse(
            f"deletion_protection forbids deleting the new server of the unfinished replace: "
            f"set it to false in an earlier task, with id: {new.id}"
        )
    named = [ref for disk in goal.task.block_device or () if (ref := identity(disk))]
    doomed, discarded, kept = [], [], []
    for volume in attached_volumes(draft.catalog, new):
        is_given = (
            volume.marks
            or volume.id in goal.old.server.volumes
            or any(ref.names(volume.id, volume.name) for ref in named)
        )
        is_its_own = not is_given and was_made_at_boot(volume, new)
        if is_its_own and new.volumes[volume.id]:
            doomed.append(volume.id)
        elif is_its_own and (not new.has_booted or new.id in goal.made):
            discarded.append(volume.id)
        elif DISK_MARK in volume.marks and not draft.supports("nova", EDITS_FLAG) and new.volumes[volume.id]:
            doomed.append(volume.id)
        else:
            kept.append(volume.id)
            if new.volumes[volume.id]:
                draft.require("nova", EDITS_FLAG, f"keeping the volume {volume}, which has delete_on_termination,")
        if volume.id not in goal.old.server.volumes:
            draft.details.append(f"volume {volume} {'is detached and kept' if volume.id in kept else 'is DELETED'}")
    its_own = {each.id for port in goal.old.server.ports for each in (port, *port.floating_ips)}
    going = [each for port in new.ports for each in departing(new, port) if not (each.is_own or each.id in its_own)]
    draft.details += [f"the new server {new.id} is deleted", *map(fate, going)]
    return [
        *(FlagVolume(new.id, each, False) for each in kept if new.volumes[each]),
        Delete(new, Conduct(), tuple(doomed), tuple(discarded), tuple(kept), must_vanish=True),
    ]


def _set_aside(old: Server, new: Server) -> list[Step]:
    """Stop the new server, and take off it what the old one is to get back."""
    steps: list[Step] = take_off(new, list(old.volumes), [port.id for port in old.ports])
    wanted = {address for port in old.ports for address in port.addresses}
    if steps or any(wanted & port.addresses.keys() for port in new.ports):
        stays_shelved = new.state in SHELVED and not any(isinstance(step, Unplug) for step in steps)
        steps = [*(() if stays_shelved else route(new, "shutoff").hops), *steps]
    return [On(new, step) for step in steps]


def _ports(catalog: Catalog, old: OldServer, now: Server, others: Sequence[Port]) -> list[Step]:
    steps: list[Step] = []
    for port in old.server.ports:
        current = catalog.get(PORT, port.id)
        if current is None:
            continue
        was, has = port_json(port), port_json(current)
        edits = {name: was[name] for name in RESTORED if was[name] != has[name]}
        for other in (each for each in others if each.id != port.id and each.network_id == port.network_id):
            steps += (
                give_up_addresses(other, taken) if (taken := port.addresses.keys() & other.addresses.keys()) else []
            )
        is_off = current.device_id != now.id
        if is_off and port.id in old.disowned:
            edits |= {"device_id": now.id, "device_owner": port.device_owner}
        elif is_off and current.vnic_type != port.vnic_type:
            edits["binding:vnic_type"] = port.vnic_type
        if "fixed_ips" in edits:
            held = catalog.search(FLOATING_IP, port_id=port.id)
            steps += [MoveFloatingIp(each) for each in held if each.fixed_address not in port.addresses]
        steps += [EditPort(current, edits)] if edits else []
        if is_off and port.id not in old.disowned:
            steps.append(Plug(NewNic(port.network_id, port.id, tag=old.nic_tags.get(port.id))))
    return steps


def _volumes(draft: Draft, old: OldServer, now: Server, is_held: bool) -> list[Step]:
    """Attach them in their order, so that each gets its old device again."""
    steps: list[Step] = []
    missing = [each for each in old.attachments.values() if each.volume_id not in now.volumes]
    for each in sorted(missing, key=lambda each: (len(each.device or ""), each.device or "")):
        volume = draft.catalog.get(VOLUME, each.volume_id)
        if volume:
            steps += [] if is_held else clear_stale_reservations(draft, volume)
            steps.append(Attach(volume.id, "", each.device, each.tag, old.server.volumes[volume.id]))
    return steps


def _made_volumes(catalog: Catalog, goal: WayBack, notes: Sequence[Note]) -> list[Volume]:
    marked = [note.holder for note in notes if isinstance(note.holder, Volume) and DISK_MARK in note.holder.marks]
    named = [
        volume
        for disk in goal.task.block_device or ()
        if disk.volume_name and goal.made
        for volume in catalog.search(VOLUME, name=disk.volume_name)
        if volume.id in goal.made
    ]
    return [volume for volume in (*marked, *named) if volume.id not in goal.old.server.volumes]
