"""Plan the deletion of a server, and of what goes with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...._core.builder import PlanBuilder
from ...._core.catalog import Catalog
from ...._core.plan import Plan, change
from ...._versions import EDITS_FLAG
from ...attachment.steps import FlagVolume
from ...floating_ip.model import FLOATING_IP, FloatingIp
from ...neutron.model import KEPT_DESCRIPTION
from ...port.model import PORT, Port
from ...volume.model import VOLUME, Volume
from ..disks.compare import with_root_settled
from ..disks.match import as_booted, match_disks
from ..disks.new_disk import shown_disk
from ..model import Server
from ..network.match import leftovers
from ..network.port_steps import EditPort
from ..network.spares import (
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
from ..protection import refuse_if_locked_by_others, refuse_if_protected
from ..read import SERVER
from ..record.format import fleet_tag, own_description
from ..replace.note_format import Note
from ..update.plan import clearing
from ..wanted import WantedServer
from .steps import Delete


def plan_delete(catalog: Catalog, wanted: WantedServer, servers: Sequence[Server], notes: Sequence[Note] = ()) -> Plan:
    """Plan to delete these servers, their leftover ports and floating IPs, and the notes of an unfinished replace."""
    builder = PlanBuilder(catalog, "server", servers[0].name if servers else wanted.key, wanted.key)
    if not (servers or wanted.id):
        builder.refuse_id_as_name(SERVER, wanted.key)
    # These go first, since a fleet's later runs only know the server's name for as long as it exists.
    servers = _clear_notes(builder, servers, notes)
    project_id = servers[0].project_id if servers else catalog.project_id
    made = catalog.search_any(FLOATING_IP, "description", [own_description(project_id, wanted.key)])
    idle = _on_idle_ports(catalog, wanted, made)
    servers = _unmark_kept(builder, wanted, servers, made, idle)
    for each in (*find_spares(catalog, project_id, wanted).rest, *idle):
        builder.add(leftover_change(each, "delete"), removal_step(each))
    tidying = len(builder.changes)
    for server in servers:
        _delete(builder, wanted, server)
    builder.changes = builder.changes[tidying:] + builder.changes[:tidying]
    ends_with_server = bool(builder.steps) and isinstance(builder.steps[-1][1], Delete)
    return builder.finish(is_proved_by_steps=True, optional_wait="state" if ends_with_server else None)


def _clear_notes(builder: PlanBuilder, servers: Sequence[Server], notes: Sequence[Note]) -> list[Server]:
    """Plan to clean up the volumes of an unfinished replace.

    Return the servers with the delete_on_termination flags that the replace had yet to set.
    """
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
        builder.add(abandoned_change(volume, "delete") if volume.is_abandoned else erased, *flagging, clearing(note))
    return [replace(server, volumes=flags[server.id]) for server in servers]


def _on_idle_ports(catalog: Catalog, wanted: WantedServer, made: Sequence[FloatingIp]) -> list[FloatingIp]:
    """Return the floating IPs from an entry's pool that stayed on the user's port when someone deleted the server."""
    pooled = [nic.port for nic in wanted.network or () if nic.port and nic.floating_ip_pool]
    ports = [(each, catalog.get(PORT, each.port_id)) for each in made if pooled and each.port_id]
    return [
        each
        for each, port in ports
        if port and not port.device_id and any(ref.names(port.id, port.name) for ref in pooled)
    ]


def _unmark_kept(
    builder: PlanBuilder,
    wanted: WantedServer,
    servers: Sequence[Server],
    made: Sequence[FloatingIp],
    idle: Sequence[FloatingIp],
) -> list[Server]:
    """Plan to unmark the floating IPs and ports that are to outlive the server. Return the servers as they are then."""
    held = [each for server in servers for each in server.floating_ips]
    left = leftovers(builder.catalog, made[0].description)[1] if made and servers else made
    moved = [each for each in made if each not in (*held, *left, *idle)]
    kept = [*(each for each in held if each.is_own and wanted.needs(each)), *moved]
    for each in kept:
        effect = "only its description is cleared, so that it is never released"
        builder.add(
            change("floating_ip", each.name, f"{each.name} (kept)", "update", None, effect=effect, is_routine=True),
            unmarking(each),
        )

    kept_ports = [port for server in servers for port in server.ports if port.is_own and wanted.needs(port)]
    for port in kept_ports:
        effect = "only its description is changed, so that it is never deleted"
        unmarked_port = change("port", str(port), f"{port} (kept)", "update", None, effect=effect, is_routine=True)
        builder.add(unmarked_port, EditPort(port, {"description": KEPT_DESCRIPTION}))

    def unmarked(port: Port) -> Port:
        return replace(
            port,
            description=KEPT_DESCRIPTION if port in kept_ports else port.description,
            floating_ips=tuple(replace(each, description="") if each in kept else each for each in port.floating_ips),
        )

    return [replace(server, ports=tuple(map(unmarked, server.ports))) for server in servers]


def _delete(builder: PlanBuilder, wanted: WantedServer, server: Server) -> None:
    builder.resource_id = server.id
    refuse_if_protected(builder, server, "delete", wanted)
    if wanted.deletion_protection and not server.is_protected:
        builder.refuse("the task sets both deletion_protection and state: absent: set the first to false to delete it")
    refuse_if_locked_by_others(builder, server)
    spared = _to_be_kept(builder, wanted, server)
    to_delete = tuple(
        sorted(volume_id for volume_id, flag in server.volumes.items() if flag and volume_id not in spared)
    )
    kept = tuple(volume_id for volume_id in server.volumes if volume_id not in to_delete)
    shown = {each: str(_volume(builder, each) or each) for each in server.volumes}
    fates = {each: "then DELETED" if each in wanted.volumes_deleted_later else "kept" for each in kept}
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
        {"force_delete": wanted.delete_options.force_delete},
        details=(*(f"volume {shown[each]} is detached and {fates[each]}" for each in kept), *map(fate, going)),
        removes=(
            ("server", server.id),
            *(("attachment", server.id, volume_id) for volume_id in kept),
            *(("volume", volume_id) for volume_id in to_delete),
            *map(removal, going),
        ),
        **cost,
    )
    delete = Delete(
        server,
        wanted.delete_options,
        to_delete,
        freed=kept,
        released=tuple(each for each in own if isinstance(each, FloatingIp)),
        unplugged=server.ports if wanted.delete_options.detach_ports_before_destroy else (),
        leftover_key=min(wanted.deployment_marks, default=wanted.fleet and fleet_tag(wanted.fleet)),
    )
    builder.add(deletion, *(FlagVolume(server.id, each, False) for each in spared), delete, *map(removal_step, own))
    for volume_id in to_delete:
        effect = "the volume has delete_on_termination, so its data is erased"
        builder.add(change("volume", shown[volume_id], None, "delete", volume_id, effect=effect))


def _to_be_kept(builder: PlanBuilder, wanted: WantedServer, server: Server) -> list[str]:
    """Return the ids of the volumes that Nova would delete with the server, though their entries say to keep them."""
    asks_to_keep = any(disk.delete_on_termination is False and not disk.is_local for disk in wanted.block_device or ())
    if not (asks_to_keep and any(server.volumes.values())):
        return []
    booted = as_booted(builder.catalog, server)
    disks = with_root_settled(builder.catalog, wanted, booted).block_device or ()
    volumes = match_disks(builder.catalog, disks, booted)
    unlisted = [each for each, flag in server.volumes.items() if flag and each not in [v.id for v in volumes if v]]
    spared = []
    for disk, volume in zip(disks, volumes):
        if disk.delete_on_termination is not False or disk.is_local:
            continue
        if volume and server.volumes[volume.id]:
            builder.require("nova", EDITS_FLAG, f"keeping the volume {volume}, which has delete_on_termination,")
            spared.append(volume.id)
        elif volume is None and disk.is_made_at_boot and unlisted:
            builder.refuse(
                f"block_device: the {shown_disk(disk)} is to be kept, and could be {' or '.join(unlisted)}, "
                "which Nova would delete: list it by its uuid"
            )
    return spared


def _volume(builder: PlanBuilder, volume_id: str) -> Volume | None:
    return builder.catalog.get(VOLUME, volume_id) if builder.catalog.version("cinder") else None
