"""Plan the removal of the old server, and what happens to its volumes, ports and addresses."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...._core.builder import PlanBuilder
from ...._core.plan import Step
from ...._versions import EDITS_FLAG
from ...attachment.steps import FlagVolume
from ...floating_ip.model import FLOATING_IP, FloatingIp
from ...volume.model import Volume
from ..delete.steps import Delete
from ..disks.match import attached_volumes, root_volume, was_made_at_boot
from ..model import Server
from ..network.floating_ip_steps import RelabelFloatingIps
from ..network.match import can_be_unplugged
from ..network.port_steps import NO_DEVICE, EditPort
from ..network.spares import Own, departing, fate, removal, removal_step
from ..update.builder import ServerBuilder
from ..wanted import DeleteOptions
from .inherit import Inheritance
from .old_server import OldServer
from .sharing import Order, Sharing


@dataclass(frozen=True)
class OldServerFate:
    """What is deleted with the old server, and which of its volumes are kept."""

    to_delete: tuple[str, ...]  # Volumes that Nova deletes with the server.
    discarded: tuple[str, ...]  # Volumes that were made for a server that never ran.
    kept: tuple[str, ...]  # All its other volumes.
    own: tuple[Own, ...]  # Our ports and floating IPs that go with it.


def plan_removal(
    builder: PlanBuilder, old_builder: ServerBuilder, inheritance: Inheritance, sharing: Sharing
) -> OldServerFate:
    """Decide what happens to the old server's volumes, ports and floating IPs, and list that in the builder."""
    server = old_builder.server
    builder.details.append(f"the old server {server.id} is deleted")
    builder.removes.append(("server", server.id))
    to_delete, discarded, kept = [], [], []
    for volume in attached_volumes(old_builder.catalog, server):
        is_shared = volume in sharing.volumes
        if not is_shared and server.volumes[volume.id] and _is_remade(old_builder, volume):
            to_delete.append(volume.id)
        elif not is_shared and not server.has_booted and was_made_at_boot(volume, server):
            discarded.append(volume.id)
        else:
            kept.append(volume.id)
            if server.volumes[volume.id]:
                builder.require("nova", EDITS_FLAG, f"keeping the volume {volume}, which has delete_on_termination,")
        fate_of_volume = "moves over" if is_shared else "is detached and kept" if volume.id in kept else "is DELETED"
        builder.details.append(f"volume {volume} {fate_of_volume}")
        if not is_shared:
            builder.removes.append(("attachment", server.id, volume.id) if volume.id in kept else ("volume", volume.id))

    nics = inheritance.whole.network or ()
    moving = [each for nic in nics for each in nic.inherited_floating_ips]
    asked_for = {address for nic in nics for address in nic.addresses}
    going: list[Own] = []
    for port in server.ports:
        left = replace(port, floating_ips=tuple(each for each in port.floating_ips if each not in moving))
        if port in sharing.ports:
            builder.details.append(f"port {port} moves over")
            going += left.floating_ips
        else:
            builder.details += [f"address {address} is lost" for address in port.addresses if address not in asked_for]
            going += departing(server, left)
    builder.details += [*(f"floating IP {each.name} moves over" for each in moving), *map(fate, going)]
    builder.removes += map(removal, going)
    return OldServerFate(tuple(to_delete), tuple(discarded), tuple(kept), tuple(each for each in going if each.is_own))


def deletion_steps(
    old_builder: ServerBuilder, old: OldServer, now: Server, order: Order, fates: OldServerFate
) -> list[Step]:
    """Return the steps that delete the old server as it is `now`, and then what goes with it."""
    freed = tuple(volume_id for volume_id in fates.kept if volume_id in now.volumes)
    disowned = [port for port in now.ports if port.id in old.disowned]
    delete = Delete(
        replace(now, ports=tuple(port for port in now.ports if port not in disowned)),
        old_builder.wanted.delete_options,
        fates.to_delete,
        fates.discarded,
        freed,
        is_permanent=order is Order.DELETE_FIRST or not now.has_booted,
        released=tuple(each for each in fates.own if isinstance(each, FloatingIp)),
        unplugged=tuple(
            port for port in now.ports if port.id in unplugged_first(old, old_builder.wanted.delete_options)
        ),
    )
    return [
        *(FlagVolume(now.id, volume_id, False) for volume_id in freed if now.volumes[volume_id]),
        *(EditPort(port, NO_DEVICE) for port in disowned),
        delete,
        *map(removal_step, fates.own),
    ]


def unplugged_first(old: OldServer, delete_options: DeleteOptions) -> list[str]:
    """Return the ids of the ports that detach_ports_before_destroy unplugs.

    Those that Nova would then delete stay plugged, since an undo could not give them back.
    """
    ports = old.server.ports if delete_options.detach_ports_before_destroy else ()
    return [port.id for port in ports if can_be_unplugged(old.server, port) and port.id not in old.disowned]


def _is_remade(builder: ServerBuilder, volume: Volume) -> bool:
    """Return whether an entry of the task made this volume, makes a similar one again, and does not ask to keep it."""
    server = builder.server
    for disk, paired in zip(builder.wanted.block_device or (), builder.pair.disk_volumes):
        if paired == volume and disk.is_made_at_boot and disk.delete_on_termination is not False:
            is_root = volume == root_volume(builder.catalog, server)
            return was_made_at_boot(volume, server) or (
                is_root and server.has_recorded("block_device", ("root", "made"))
            )
    return False


def unmark_lost(builder: PlanBuilder, old: OldServer) -> list[Step]:
    """Return the step that unmarks the pool addresses which someone has taken off the old server."""
    lost = (builder.catalog.get(FLOATING_IP, each) for each in sorted(old.lost_floating_ips))
    marked = tuple(replace(each, is_foreign=True) for each in lost if each and each.is_marked)
    builder.details += [f"floating IP {each.name} will outlive the server" for each in marked]
    return [RelabelFloatingIps(marked)] if marked else []
