"""Plan the undo of a replace: give the old server everything back, and remove what was made for the new one."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from ...._core.builder import PlanBuilder
from ...._core.catalog import Catalog
from ...._core.job import Prediction
from ...._core.plan import Change, Plan, Step, change, undoing
from ...._core.resource import id_of
from ...._versions import EDITS_FLAG
from ...attachment.steps import Attach, FlagVolume
from ...floating_ip.model import FLOATING_IP
from ...port.model import PORT, Port, port_json
from ...volume.model import DISK_MARK, VOLUME, Volume
from ...volume.reservations import clear_stale_reservations
from ...volume.steps import DeleteVolume
from ..delete.steps import Delete
from ..disks.match import attached_volumes, identity, was_made_at_boot
from ..job import ServerJob
from ..model import POWER_STATE_OF, SHELVED, Server
from ..network.floating_ip_steps import MoveFloatingIp
from ..network.match import leftovers
from ..network.port_steps import EditPort, Plug, Unplug
from ..network.request import NewNic
from ..network.spares import Own, departing, fate, own_things, removal_step
from ..power import power_path
from ..protection import refuse_if_locked_by_others
from ..record.format import own_description, server_mark
from ..wanted import DeleteOptions, WantedServer
from .note_format import Note, find_notes
from .note_steps import EraseNote
from .old_server import RESTORED, OldServer, without_lost_floating_ips
from .prepare import give_up_addresses, take_off
from .removal import unmark_lost


@dataclass(frozen=True)
class Rollback:
    """The goal of a run whose replace has failed: the old server as it was."""

    task: WantedServer
    old: OldServer
    made: Collection[str] = field(default_factory=frozenset)  # The ids of the servers and volumes that the run made.
    deletes_last: bool = False  # For a second try, since the cloud may not delete the new server.


@dataclass(frozen=True)
class OnOtherServer(Step):
    """Take a step on the other server of a replace."""

    server: Server
    step: Step

    def apply(self, job: ServerJob) -> None:
        self.step.apply(replace(job, current=self.server))

    def predict(self, run: Prediction) -> None:
        self.step.predict(replace(run, resource_id=self.server.id))


def plan_rollback(catalog: Catalog, goal: Rollback, servers: Sequence[Server]) -> Plan:
    """Plan the undo of a failed replace. Refuse if it is too late, or if the new server is not this run's to delete."""
    old, key = goal.old.server, goal.task.key
    now = next((each for each in servers if each.id == old.id), None)
    new = next((each for each in servers if each.record.replaces == server_mark(old.id)), None)
    builder = PlanBuilder(catalog, "server", key, key)
    if now is None and (new is None or new.never_booted):
        # Nova may have left a reservation, which only shows once the server is gone.
        return replace(plan_discard(catalog, goal.task, old.id, new), next_goal=new and goal)
    if now is None:
        builder.refuse(f"the old server ({old.id}) is gone")
    elif now.is_busy or (now.state == "error") != (old.state == "error"):
        builder.refuse(f"the old server ({old.id}) is {now.task or now.status}")
    elif not all(catalog.get(PORT, port.id) for port in old.ports):
        builder.refuse(f"the old server ({old.id}) has lost a port")
    elif new and not (new.never_booted or new.id in goal.made):
        builder.refuse(f"another run made the new server ({new.id})")
    else:
        goal = replace(goal, old=without_lost_floating_ips(catalog, goal.old, new))
        return plan_undo(catalog, goal, now, new, find_notes(catalog, goal.task, servers))
    return builder.finish()


def plan_discard(catalog: Catalog, task: WantedServer, old_id: str, new: Server | None) -> Plan:
    """Plan to free what the next attempt needs, after the old server has gone and the new one has failed."""
    builder = PlanBuilder(catalog, "server", task.key, task.key, old_id)
    steps = _deletion(builder, Rollback(task, OldServer(Server(old_id, task.key))), new) if new else []
    for disk in task.block_device or ():
        volume = (ref := identity(disk)) and builder.find_optional(VOLUME, ref)
        steps += clear_stale_reservations(builder, volume) if volume and not new else []
    if steps:
        shown = new.id if new else None
        builder.add(
            change("instance", shown, None, "update", shown, effect="it never booted", part_of=undoing(old_id)), *steps
        )
    return builder.finish(is_proved_by_steps=True)


def plan_undo(catalog: Catalog, goal: Rollback, now: Server, new: Server | None, notes: Sequence[Note]) -> Plan:
    """Plan the steps that put the old server back as it was, and remove the new server and what was made for it."""
    task, old = goal.task, goal.old.server
    builder = PlanBuilder(catalog, "server", old.name, task.key, old.id)
    refuse_if_locked_by_others(builder, now)
    ports, idle = leftovers(catalog, own_description(old.project_id, task.key))
    others = {port.id: port for port in (*ports, *(new.ports if new else ()))}
    builder.details += _given_back(catalog, old, now)

    # The note of what these were may be on the new server, so they go back before that is deleted.
    intact = {port.id for port in now.ports if port.addresses == _original(old, port.id).addresses}
    flags = _flags(old, now)  # After a rejection they come late, so that the server gets the rest back in any case.
    steps: list[Step] = [*_floating_ips(catalog, old, intact), *(() if goal.deletes_last else flags)]
    deletes_last = new is not None and goal.deletes_last and new.has_booted
    rest = {key: flag for key, flag in new.volumes.items() if not (deletes_last and key in old.volumes)} if new else {}
    deletion = _deletion(builder, goal, replace(new, volumes=rest)) if new else []
    steps += _set_aside(old, new) if new and deletes_last else deletion
    steps += unmark_lost(builder, goal.old)
    clearing = _clear_ports(catalog, old)
    builder.details += [fate(step.floating_ip) for step in clearing if not step.floating_ip.is_own]
    steps += clearing
    steps += _ports(catalog, goal.old, now, list(others.values()))
    steps += _volumes(builder, goal.old, now, is_held=new is not None)
    steps += _floating_ips(catalog, old, {port.id for port in old.ports} - intact)
    if now.state != old.state:
        steps += power_path(now, POWER_STATE_OF.get(old.state, old.state)).hops

    its_own = {each.id for port in old.ports for each in (port, *port.floating_ips)} | goal.old.lost_floating_ips
    unused: dict[str, Own] = {each.id: each for each in (*idle, *own_things(others.values())) if each.id not in its_own}
    unused = {key: each for key, each in unused.items() if not task.needs(each)}
    volumes = _made_volumes(catalog, goal, notes, new)
    builder.details += [*map(fate, unused.values()), *(f"volume {volume} is DELETED" for volume in volumes)]
    on_ports = [each for port in ports if port.id in unused for each in port.floating_ips]
    builder.details += [fate(each) for each in on_ports if not (each.is_own or each.id in its_own)]
    clean_up = [*map(removal_step, unused.values()), *(DeleteVolume(volume.id) for volume in volumes)]
    gone = {*unused, *(volume.id for volume in volumes), *([new.id] if new else [])}
    # The old server's own note goes last, since it is what sends a later run looking for the rest.
    erasing = [EraseNote(note) for note in reversed(notes) if note.can_be_erased and note.holder.id not in gone]
    steps += (
        [*flags, *erasing, *deletion, *clean_up] if deletes_last else [*clean_up, *flags * goal.deletes_last, *erasing]
    )
    builder.add(_undo_change(old, new), *steps)
    return builder.finish(before=now, is_proved_by_steps=True)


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
    flags = [
        f"volume {catalog.get(VOLUME, key) or key} has delete_on_termination again"
        for key, flag in old.volumes.items()
        if flag and now.volumes.get(key) is False
    ]
    return [*(f"{thing} goes back" for thing in things), *flags, *power]


def _original(old: Server, port_id: str) -> Port:
    return next((port for port in old.ports if port.id == port_id), Port(port_id, ""))


def _clear_ports(catalog: Catalog, old: Server) -> list[MoveFloatingIp]:
    """Return the steps that take the new server's floating IPs off the ports that go back to the old server.

    Once a port is back, they would count as the old server's.
    """
    return [
        MoveFloatingIp(each)
        for port in old.ports
        if not _is_plugged(catalog, port, old)
        for each in catalog.search_any(FLOATING_IP, "port_id", [port.id])
        if each.id not in [its_own.id for its_own in port.floating_ips]
    ]


def _floating_ips(catalog: Catalog, old: Server, port_ids: Collection[str]) -> list[Step]:
    """Return the steps that point the old server's floating IPs back at these ports."""
    return [
        MoveFloatingIp(now, port.id, each.fixed_address)
        for port in old.ports
        for each in (port.floating_ips if port.id in port_ids else ())
        if (now := catalog.get(FLOATING_IP, each.id))
        and (now.port_id, now.fixed_address) != (port.id, each.fixed_address)
    ]


def _is_plugged(catalog: Catalog, port: Port, old: Server) -> bool:
    now = catalog.get(PORT, port.id)
    return now is not None and now.device_id == old.id


def _flags(old: Server, now: Server) -> list[Step]:
    return [FlagVolume(old.id, each, flag) for each, flag in old.volumes.items() if now.volumes.get(each, flag) != flag]


def _deletion(builder: PlanBuilder, goal: Rollback, new: Server) -> list[Step]:
    """Return the steps that delete the new server with the volumes that Nova made for it.

    If another run made it and it has booted, only those with delete_on_termination are deleted.
    """
    refuse_if_locked_by_others(builder, new)
    if new.has_own_lock:  # The replace itself only locks it once the old one has gone.
        builder.refuse(
            f"deletion_protection forbids deleting the new server of the unfinished replace: "
            f"set it to false in an earlier task, with id: {new.id}"
        )
    named = [ref for disk in goal.task.block_device or () if (ref := identity(disk))]
    to_delete, discarded, kept = [], [], []
    for volume in attached_volumes(builder.catalog, new):
        is_given = (
            volume.marks
            or volume.id in goal.old.server.volumes
            or any(ref.names(volume.id, volume.name) for ref in named)
        )
        is_its_own = not is_given and was_made_at_boot(volume, new)
        if is_its_own and new.volumes[volume.id]:
            to_delete.append(volume.id)
        elif is_its_own and (not new.has_booted or new.id in goal.made):
            discarded.append(volume.id)
        elif DISK_MARK in volume.marks and not builder.supports("nova", EDITS_FLAG) and new.volumes[volume.id]:
            to_delete.append(volume.id)
        else:
            kept.append(volume.id)
            if new.volumes[volume.id]:
                builder.require("nova", EDITS_FLAG, f"keeping the volume {volume}, which has delete_on_termination,")
        if volume.id not in goal.old.server.volumes:
            builder.details.append(f"volume {volume} {'is detached and kept' if volume.id in kept else 'is DELETED'}")
    its_own = {each.id for port in goal.old.server.ports for each in (port, *port.floating_ips)}
    going = [each for port in new.ports for each in departing(new, port) if not (each.is_own or each.id in its_own)]
    builder.details += [f"the new server {new.id} is deleted", *map(fate, going)]
    return [
        *(FlagVolume(new.id, each, False) for each in kept if new.volumes[each]),
        Delete(new, DeleteOptions(), tuple(to_delete), tuple(discarded), tuple(kept), is_permanent=True),
    ]


def _set_aside(old: Server, new: Server) -> list[Step]:
    """Return the steps that take from the new server what the old one is to get back, and stop it first if needed."""
    steps: list[Step] = take_off(new, list(old.volumes), [port.id for port in old.ports])
    wanted = {address for port in old.ports for address in port.addresses}
    if steps or any(wanted & port.addresses.keys() for port in new.ports):
        stays_shelved = new.state in SHELVED and not any(isinstance(step, Unplug) for step in steps)
        steps = [*(() if stays_shelved else power_path(new, "shutoff").hops), *steps]
    return [OnOtherServer(new, step) for step in steps]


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
            held = catalog.search_any(FLOATING_IP, "port_id", [port.id])
            steps += [MoveFloatingIp(each) for each in held if each.fixed_address not in port.addresses]
        steps += [EditPort(current, edits)] if edits else []
        if is_off and port.id not in old.disowned:
            steps.append(Plug(NewNic(port.network_id, port.id, tag=old.nic_tags.get(port.id))))
    return steps


def _volumes(builder: PlanBuilder, old: OldServer, now: Server, is_held: bool) -> list[Step]:
    """Return the steps that attach the missing volumes in their old order, so that each gets its old device again."""
    steps: list[Step] = []
    missing = [each for each in old.attachments.values() if each.volume_id not in now.volumes]
    for each in sorted(missing, key=lambda each: (len(each.device or ""), each.device or "")):
        volume = builder.catalog.get(VOLUME, each.volume_id)
        if volume:
            steps += [] if is_held else clear_stale_reservations(builder, volume)
            steps.append(Attach(volume.id, "", each.device, each.tag, old.server.volumes[volume.id]))
    return steps


def _made_volumes(catalog: Catalog, goal: Rollback, notes: Sequence[Note], new: Server | None) -> list[Volume]:
    """Return the volumes that were made for the new server, unless the task names one or another server has it."""
    marked = [note.holder for note in notes if isinstance(note.holder, Volume) and DISK_MARK in note.holder.marks]
    marked = [each for each in marked if not goal.task.needs(each) and each.devices.keys() <= {id_of(new)}]
    named = [
        volume
        for disk in goal.task.block_device or ()
        if disk.volume_name and goal.made
        for volume in catalog.search(VOLUME, name=disk.volume_name)
        if volume.id in goal.made
    ]
    return [volume for volume in (*marked, *named) if volume.id not in goal.old.server.volumes]
