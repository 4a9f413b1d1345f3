"""The removal of the old server, and what becomes of its volumes, ports and addresses."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..._state.disks import attached_volumes, root_volume, was_made_at_boot
from ..._state.nics import can_be_unplugged
from ..._state.old_server import OldServer
from ..._state.resources import FloatingIp, Volume
from ..._state.server import Server
from ..._state.wanted import Conduct
from ..._versions import EDITS_FLAG
from ..draft import Draft
from ..server_draft import ServerDraft
from ..spares import Own, departing, fate, removal, removal_step
from ..steps import NO_DEVICE, Delete, EditPort, FlagVolume, Step
from .inherit import Inheritance
from .sharing import Order, Sharing


@dataclass(frozen=True)
class OldServerFate:
    doomed: tuple[str, ...]  # Volumes that Nova deletes with the server.
    discarded: tuple[str, ...]  # Volumes that were made for a server that never ran.
    kept: tuple[str, ...]  # All its other volumes.
    own: tuple[Own, ...]  # Our ports and floating IPs that go with it.


def plan_removal(draft: Draft, old_draft: ServerDraft, heir: Inheritance, sharing: Sharing) -> OldServerFate:
    """Decide the fate of all that the old server has, and list it in the draft."""
    server = old_draft.server
    draft.details.append(f"the old server {server.id} is deleted")
    draft.removes.append(("server", server.id))
    doomed, discarded, kept = [], [], []
    for volume in attached_volumes(old_draft.catalog, server):
        is_shared = volume in sharing.volumes
        if not is_shared and server.volumes[volume.id] and _is_remade(old_draft, volume):
            doomed.append(volume.id)
        elif not is_shared and not server.has_booted and was_made_at_boot(volume, server):
            discarded.append(volume.id)
        else:
            kept.append(volume.id)
            if server.volumes[volume.id]:
                draft.require("nova", EDITS_FLAG, f"keeping the volume {volume}, which has delete_on_termination,")
        fate_of_volume = "moves over" if is_shared else "is detached and kept" if volume.id in kept else "is DELETED"
        draft.details.append(f"volume {volume} {fate_of_volume}")
        if not is_shared:
            draft.removes.append(("attachment", server.id, volume.id) if volume.id in kept else ("volume", volume.id))

    nics = heir.whole.network or ()
    moving = [each for nic in nics for each in nic.inherited_floating_ips]
    asked_for = {address for nic in nics for address in nic.addresses}
    going: list[Own] = []
    for port in server.ports:
        left = replace(port, floating_ips=tuple(each for each in port.floating_ips if each not in moving))
        if port in sharing.ports:
            draft.details.append(f"port {port} moves over")
            going += left.floating_ips
        else:
            draft.details += [f"address {address} is lost" for address in port.addresses if address not in asked_for]
            going += departing(server, left)
    draft.details += [*(f"floating IP {each.name} moves over" for each in moving), *map(fate, going)]
    draft.removes += map(removal, going)
    return OldServerFate(tuple(doomed), tuple(discarded), tuple(kept), tuple(each for each in going if each.is_own))


def deletion_steps(
    old_draft: ServerDraft, old: OldServer, now: Server, order: Order, fates: OldServerFate
) -> list[Step]:
    """Delete the old server as it is `now`, and then what goes with it."""
    freed = tuple(volume_id for volume_id in fates.kept if volume_id in now.volumes)
    disowned = [port for port in now.ports if port.id in old.disowned]
    delete = Delete(
        replace(now, ports=tuple(port for port in now.ports if port not in disowned)),
        old_draft.wanted.conduct,
        fates.doomed,
        fates.discarded,
        freed,
        must_vanish=order is Order.DELETE_FIRST or not now.has_booted,
        released=tuple(each for each in fates.own if isinstance(each, FloatingIp)),
        unplugged=tuple(port for port in now.ports if port.id in unplugged_first(old, old_draft.wanted.conduct)),
    )
    return [
        *(FlagVolume(now.id, volume_id, False) for volume_id in freed if now.volumes[volume_id]),
        *(EditPort(port, NO_DEVICE) for port in disowned),
        delete,
        *map(removal_step, fates.own),
    ]


def unplugged_first(old: OldServer, conduct: Conduct) -> list[str]:
    """The ports for detach_ports_before_destroy. Those that it would delete stay on, as they could not go back."""
    ports = old.server.ports if conduct.detach_ports_before_destroy else ()
    return [port.id for port in ports if can_be_unplugged(old.server, port) and port.id not in old.disowned]


def _is_remade(draft: ServerDraft, volume: Volume) -> bool:
    """Whether an entry of the task made this volume, makes its like again, and does not ask to keep it."""
    server = draft.server
    for disk, paired in zip(draft.wanted.block_device or (), draft.disk_volumes):
        if paired == volume and disk.is_made_at_boot and disk.delete_on_termination is not False:
            is_root = volume == root_volume(draft.catalog, server)
            return was_made_at_boot(volume, server) or (is_root and server.recalls("block_device", ("root", "made")))
    return False
