"""What becomes of a server's volumes and addresses when another takes its place."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._state.disks import attached_volumes, identity, root_volume, was_made_at_boot
from .._state.nics import left_to, wanted_floating_ip
from .._state.resources import FloatingIp, Port, Volume
from .._state.wanted import Nic
from .._versions import EDITS_FLAG
from .carry_over import successor_nics
from .protection import refuse_if_locked_by_others, refuse_if_protected
from .server_draft import ServerDraft
from .steps import NO_DEVICE, Delete, EditPort, FlagVolume, HandOver, Step


@dataclass(frozen=True)
class Retirement:
    hand_over: tuple[Step, ...]
    deletion: tuple[Step, ...]
    doomed: tuple[str, ...]
    details: tuple[str, ...]


def reused_volumes(draft: ServerDraft) -> list[Volume]:
    refs = [ref for disk in draft.wanted.block_device or () if (ref := identity(disk))]
    volumes = attached_volumes(draft.catalog, draft.server) if refs else []
    return [volume for volume in volumes if any(ref.names(volume.id, volume.name) for ref in refs)]


def retire(draft: ServerDraft, must_vanish: bool = False, kept_ports: frozenset[str] = frozenset()) -> Retirement:
    server = draft.server
    refuse_if_protected(draft, server, "replace")
    refuse_if_locked_by_others(draft, server)
    reused = reused_volumes(draft)
    doomed, discarded, survivors, flags, details = [], [], [], [], []
    for volume in attached_volumes(draft.catalog, server):
        if volume not in reused and _is_remade(draft, volume) and server.volumes[volume.id]:
            doomed.append(volume.id)
        elif volume not in reused and not server.has_booted and was_made_at_boot(volume, server):
            discarded.append(volume.id)
        else:
            survivors.append(volume.id)
            if server.volumes[volume.id]:
                draft.require("nova", EDITS_FLAG, f"keeping the volume {volume}, which has delete_on_termination,")
                flags.append(FlagVolume(server.id, volume.id, False))
        fate = "moves over" if volume in reused else "is detached and kept" if volume.id in survivors else "is DELETED"
        details.append(f"volume {volume} {fate}")

    pairs = successor_nics(draft)
    moving = tuple(_inherited_floating_ips(draft, nic, port) for nic, port in pairs)
    hand_over = (HandOver(tuple(nic for nic, port in pairs), moving),) if any(moving) else ()
    details += _fate_of_addresses(draft, {each.name for group in moving for each in group}, kept_ports)
    is_disposable = must_vanish or not server.has_booted
    # Nova deletes the ports that it made, and does not say which those are. It only finds them by their device.
    spared = [
        port for port in server.ports if port.id in kept_ports and not port.is_own and server.predates(port.created)
    ]
    releases = [EditPort(port, NO_DEVICE) for port in spared]
    rest = replace(
        server, ports=tuple(replace(port, device_id="") if port in spared else port for port in server.ports)
    )
    delete = Delete(rest, draft.wanted.conduct, tuple(doomed), tuple(discarded), tuple(survivors), is_disposable)
    return Retirement(hand_over, (*flags, *releases, delete), tuple(sorted(doomed)), tuple(details))


def _inherited_floating_ips(draft: ServerDraft, nic: Nic, port: Port | None) -> tuple[FloatingIp, ...]:
    if nic.floating_ip:
        return tuple(each for each in draft.server.floating_ips if each.name == nic.floating_ip)
    held = left_to(nic, draft.wanted.network or (), port) if port else []
    return tuple(each for each in held if not nic.floating_ip_pool or wanted_floating_ip(draft.catalog, nic, [each]))


def _is_remade(draft: ServerDraft, volume: Volume) -> bool:
    """Whether an entry of the task made this volume, makes its like again, and does not ask to keep it."""
    server = draft.server
    for disk, paired in zip(draft.wanted.block_device or (), draft.disk_volumes):
        if paired == volume and disk.is_made_at_boot and disk.delete_on_termination is not False:
            is_root = volume == root_volume(draft.catalog, server)
            return was_made_at_boot(volume, server) or (is_root and server.recalls("block_device", ("root", "made")))
    return False


def _fate_of_addresses(draft: ServerDraft, moving: set[str], kept_ports: frozenset[str]) -> list[str]:
    nics = draft.wanted.network or ()
    asked_for = {address for nic in nics for address in (*nic.addresses, nic.floating_ip)} | moving
    details = []
    for port in draft.server.ports:
        lost = [] if port.id in kept_ports else [address for address in port.addresses if address not in asked_for]
        details += [f"address {address} is lost" for address in lost]
        for each in port.floating_ips:
            fate = "moves over" if each.name in asked_for else "is released" if each.is_own else "is set free"
            details.append(f"floating IP {each.name} {fate}")
    return details
