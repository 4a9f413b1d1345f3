"""Plan the end of a server, and of what goes with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._state.catalog import FLOATING_IP, PORT, SERVER, VOLUME, Catalog
from .._state.disks import as_booted, match_disks
from .._state.nics import leftovers
from .._state.note import Note
from .._state.record import fleet_tag, own_description
from .._state.resources import FloatingIp, Port, Volume
from .._state.server import Server
from .._state.wanted import WantedServer
from .._versions import EDITS_FLAG
from .change import Plan, change
from .disks import with_root_settled
from .draft import Draft
from .new_disk import shown_disk
from .protection import refuse_if_locked_by_others, refuse_if_protected
from .spares import (
    abandoned_change,
    departing,
    fate,
    find_spares,
    leftover_change,
    own_things,
    removal,
    removal_step,
    unmarking,
)
from .steps import Delete, FlagVolume
from .update import clearing


def plan_delete(catalog: Catalog, wanted: WantedServer, servers: Sequence[Server], notes: Sequence[Note] = ()) -> Plan:
    draft = Draft(catalog, "server", servers[0].name if servers else wanted.key, wanted.key)
    if not (servers or wanted.id):
        draft.refuse_id_as_name(SERVER, wanted.key)
    # These go first, since a fleet's later runs only know the server's name for as long as it exists.
    servers = _clear_notes(draft, servers, notes)
    project_id = servers[0].project_id if servers else catalog.project_id
    made = catalog.search(FLOATING_IP, description=own_description(project_id, wanted.key))
    servers = _give_away(draft, wanted, servers, made)
    for each in (*find_spares(catalog, project_id, wanted).rest, *_on_idle_ports(catalog, wanted, made)):
        draft.add(leftover_change(each, "delete"), removal_step(each))
    tidying = len(draft.changes)
    for server in servers:
        _delete(draft, wanted, server)
    draft.changes = draft.changes[tidying:] + draft.changes[:tidying]
    ends_with_server = bool(draft.steps) and isinstance(draft.steps[-1][1], Delete)
    return draft.finish(is_proved_by_steps=True, optional_wait="state" if ends_with_server else None)


def _clear_notes(draft: Draft, servers: Sequence[Server], notes: Sequence[Note]) -> list[Server]:
    """Tidy the volumes of an unfinished replace. Returns the servers with the flags that it had yet to set."""
    flags = {server.id: dict(server.volumes) for server in servers}
    for note in notes:
        volume = note.holder
        if not isinstance(volume, Volume):
            continue
        unflagged = [each for each in flags if volume.goes_with_server and flags[each].get(volume.id) is False]
        for server_id in unflagged:
            flags[server_id][volume.id] = True
        effect = "the note of an unfinished replace is erased"
        erased = change("note", str(volume), None, "update", None, effect=effect, is_routine=True)
        flagging = [FlagVolume(server_id, volume.id, True) for server_id in unflagged]
        draft.add(abandoned_change(volume, "delete") if volume.is_abandoned else erased, *flagging, clearing(note))
    return [replace(server, volumes=flags[server.id]) for server in servers]


def _on_idle_ports(catalog: Catalog, wanted: WantedServer, made: Sequence[FloatingIp]) -> list[FloatingIp]:
    """What an entry's pool gave to the user's port, and stayed there when someone else deleted the server."""
    pooled = [nic.port for nic in wanted.network or () if nic.port and nic.floating_ip_pool]
    ports = [(each, catalog.get(PORT, each.port_id)) for each in made if pooled and each.port_id]
    return [
        each
        for each, port in ports
        if port and not port.device_id and any(ref.names(port.id, port.name) for ref in pooled)
    ]


def _give_away(
    draft: Draft, wanted: WantedServer, servers: Sequence[Server], made: Sequence[FloatingIp]
) -> list[Server]:
    """Take our mark off the floating IPs that are to outlive the server. Returns the servers as they are then."""
    named = {nic.floating_ip for nic in wanted.network or ()}
    held = [each for server in servers for each in server.floating_ips]
    left = leftovers(draft.catalog, made[0].description)[1] if made and servers else made
    moved = [
        each for each in made if each not in (*held, *left) and each not in _on_idle_ports(draft.catalog, wanted, made)
    ]
    kept = [*(each for each in held if each.is_own and each.name in named), *moved]
    for each in kept:
        effect = "only its description is cleared, so that it is never released"
        draft.add(
            change("floating_ip", each.name, f"{each.name} (kept)", "update", None, effect=effect, is_routine=True),
            unmarking(each),
        )

    def unmarked(port: Port) -> Port:
        return replace(
            port,
            floating_ips=tuple(replace(each, description="") if each in kept else each for each in port.floating_ips),
        )

    return [replace(server, ports=tuple(map(unmarked, server.ports))) for server in servers]


def _delete(draft: Draft, wanted: WantedServer, server: Server) -> None:
    draft.resource_id = server.id
    refuse_if_protected(draft, server, "delete", wanted)
    if wanted.deletion_protection and not server.is_protected:
        draft.refuse("the task sets both deletion_protection and state: absent: set the first to false to delete it")
    refuse_if_locked_by_others(draft, server)
    spared = _to_be_kept(draft, wanted, server)
    doomed = tuple(sorted(volume_id for volume_id, flag in server.volumes.items() if flag and volume_id not in spared))
    kept = tuple(volume_id for volume_id in server.volumes if volume_id not in doomed)
    shown = {each: str(_volume(draft, each) or each) for each in server.volumes}
    going = [each for port in server.ports for each in departing(server, port)]
    own = own_things(server.ports)
    cost: dict[str, object] = {"effect": "its local disks are erased"}
    if not server.has_local_disks:
        cost = {"effect": "it has no local disk", "erases": False}
    deletion = change(
        "instance",
        server.id,
        None,
        "delete",
        {"force_delete": wanted.conduct.force_delete},
        details=(*(f"volume {shown[volume_id]} is detached and kept" for volume_id in kept), *map(fate, going)),
        removes=(
            ("server", server.id),
            *(("attachment", server.id, volume_id) for volume_id in kept),
            *(("volume", volume_id) for volume_id in doomed),
            *map(removal, going),
        ),
        **cost,
    )
    delete = Delete(
        server,
        wanted.conduct,
        doomed,
        freed=kept,
        released=tuple(each for each in own if isinstance(each, FloatingIp)),
        unplugged=server.ports if wanted.conduct.detach_ports_before_destroy else (),
        leftover_key=wanted.fleet and fleet_tag(wanted.fleet),
    )
    draft.add(deletion, *(FlagVolume(server.id, each, False) for each in spared), delete, *map(removal_step, own))
    for volume_id in doomed:
        effect = "the volume has delete_on_termination, so its data is erased"
        draft.add(change("volume", shown[volume_id], None, "delete", volume_id, effect=effect))


def _to_be_kept(draft: Draft, wanted: WantedServer, server: Server) -> list[str]:
    """The volumes that Nova would delete with the server, though the task's entry for them says to keep them."""
    asks_to_keep = any(disk.delete_on_termination is False and not disk.is_local for disk in wanted.block_device or ())
    if not (asks_to_keep and any(server.volumes.values())):
        return []
    booted = as_booted(draft.catalog, server)
    disks = with_root_settled(draft.catalog, wanted, booted).block_device or ()
    volumes = match_disks(draft.catalog, disks, booted)
    unlisted = [each for each, flag in server.volumes.items() if flag and each not in [v.id for v in volumes if v]]
    spared = []
    for disk, volume in zip(disks, volumes):
        if disk.delete_on_termination is not False or disk.is_local:
            continue
        if volume and server.volumes[volume.id]:
            draft.require("nova", EDITS_FLAG, f"keeping the volume {volume}, which has delete_on_termination,")
            spared.append(volume.id)
        elif volume is None and disk.is_made_at_boot and unlisted:
            draft.refuse(
                f"block_device: the {shown_disk(disk)} is to be kept, and could be {' or '.join(unlisted)}, "
                "which Nova would delete: list it by its uuid"
            )
    return spared


def _volume(draft: Draft, volume_id: str) -> Volume | None:
    return draft.catalog.get(VOLUME, volume_id) if draft.catalog.version("cinder") else None
