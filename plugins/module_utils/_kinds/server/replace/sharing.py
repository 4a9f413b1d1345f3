"""Find what the old and the new server both need, and choose the order of the replace from that."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum

from ...network.model import NETWORK
from ...port.model import Port
from ...volume.model import Volume
from ..disks.match import attached_volumes, identity, root_volume
from ..disks.new_disk import option_facts
from ..model import EDITABLE, SHELVED
from ..network.match import can_be_unplugged, is_users_port
from ..update.builder import ServerBuilder
from .inherit import Inheritance
from .old_server import OldServer

# What a volume can be given at boot, but not when it is attached again.
_BOOT_OPTIONS = {"disk_bus": ("scsi", "sata", "ide", "usb", "fdc"), "device_type": ("cdrom", "floppy", "fs", "lun")}


class Order(Enum):
    """The order in which a replace builds the new server and deletes the old one. The values are part of change ids."""

    BUILD_FIRST = "build first"
    SET_ASIDE = "set aside"
    DELETE_FIRST = "delete first"


@dataclass(frozen=True)
class Sharing:
    """The volumes, ports and addresses that go from the old server to the new one, and the order of the replace."""

    order: Order
    reason: str
    volumes: tuple[Volume, ...]  # In the order of their devices.
    moved_ports: tuple[Port | None, ...]  # For each network entry, the old port that goes over as it is.
    addresses: Mapping[str, frozenset[str]]  # By the id of an old port that stays behind, those that it gives up.

    @property
    def ports(self) -> list[Port]:
        return [port for port in self.moved_ports if port]

    @property
    def described(self) -> str:
        """Return the line of the plan that explains the order."""
        return {
            Order.BUILD_FIRST: "the new server is built first, and the old one is deleted once it runs",
            Order.SET_ASIDE: f"the old server is stopped first, because {self.reason}. It is deleted once the new one "
            "runs, and gets everything back if that fails",
            Order.DELETE_FIRST: f"the old server is deleted first, because {self.reason}",
        }[self.order]


def find_sharing(old_builder: ServerBuilder, inheritance: Inheritance) -> Sharing:
    """Find the volumes, ports and addresses that both servers need, and choose the order of the replace."""
    catalog, server, whole = old_builder.catalog, old_builder.server, inheritance.whole
    refs = [ref for disk in whole.block_device or () if (ref := identity(disk))]
    attached = attached_volumes(catalog, server) if refs else []
    volumes = tuple(volume for volume in attached if any(ref.names(volume.id, volume.name) for ref in refs))
    nics = whole.network or ()
    asked_for = {address for nic in nics for address in nic.addresses}
    needs = [
        *(f"the volume {volume.name or volume.id}" for volume in volumes),
        *(f"the port {nic.port}" for nic, port in zip(nics, inheritance.followed) if nic.port and port),
        *(f"the address {address}" for port in server.ports for address in port.addresses if address in asked_for),
    ]
    root = root_volume(catalog, server) if volumes else None
    if root and root in volumes:
        order, reason = Order.DELETE_FIRST, f"both need the root volume {root.name or root.id}"
    elif not whole.delete_options.create_before_destroy:
        order, reason = Order.DELETE_FIRST, "create_before_destroy is false"
    elif needs:
        order, reason = Order.DELETE_FIRST if server.never_booted else Order.SET_ASIDE, f"both need {needs[0]}"
    else:
        order, reason = Order.BUILD_FIRST, ""

    def moves(position: int, port: Port) -> bool:
        nic, wanted_here = nics[position], asked_for & port.addresses.keys()
        is_worth_it = wanted_here or order is Order.DELETE_FIRST
        return bool(nic.port or (port.is_own and is_worth_it and wanted_here <= set(nic.addresses)))

    moved = tuple(
        port if port and moves(position, port) else None for position, port in enumerate(inheritance.followed)
    )
    addresses = {
        port.id: frozenset(asked_for & port.addresses.keys())
        for port in server.ports
        if port not in moved and asked_for & port.addresses.keys() and not is_users_port(server, port)
    }
    return Sharing(order, reason, volumes, moved, addresses)


def irreversible_steps(old_builder: ServerBuilder, old: OldServer, sharing: Sharing) -> Iterator[str]:
    """Yield a problem for each thing that the old server must give up, but that could not be taken or given back."""
    catalog, server = old_builder.catalog, old_builder.server
    is_admin = server.hypervisor is not None
    for port in (port for port in server.ports if port.id in sharing.addresses):
        network = catalog.get(NETWORK, port.network_id)
        if network and network.project_id != catalog.project_id and not is_admin:
            yield (
                f"network: only the project that owns the network {network} may ask for an address on it, so "
                f"{' and '.join(sorted(sharing.addresses[port.id]))} could not be had again. Leave the address out to "
                f"get a new one, or keep the whole port with port: {port.id} and create_before_destroy: false"
            )
    if sharing.order is Order.SET_ASIDE:
        for obstacle in _obstacles(old_builder, old, sharing):
            yield (
                f"the old server must make way, because {sharing.reason}, but {obstacle}: "
                "set create_before_destroy: false to delete it first"
            )


def _obstacles(old_builder: ServerBuilder, old: OldServer, sharing: Sharing) -> Iterator[str]:
    server = old.server
    if server.state not in EDITABLE | SHELVED:
        yield f"nothing can be taken off it while it is {server.status}"
    for port in sharing.ports:
        if server.state in SHELVED:
            yield f"Nova does not unplug the port {port} while it is {server.status}"
        elif not can_be_unplugged(server, port):
            yield f"Nova may have made the port {port}, and would then delete it when it is unplugged"
    for volume in sharing.volumes:
        attachment = old.attachments.get(volume.id)
        if server.state == "shelved_offloaded" and (volume.multiattach or (attachment and attachment.tag)):
            yield f"a shelved server could not get the tagged or multiattach volume {volume} back"
    for disk, paired in zip(old_builder.wanted.block_device or (), old_builder.pair.disk_volumes):
        holder = option_facts(disk, paired.id)[0][1] if paired and paired in sharing.volumes else None
        for name, values in _BOOT_OPTIONS.items() if holder else ():
            if any(server.has_recorded("block_device", ("option", holder, name, value)) for value in values):
                yield f"it could not get the volume {paired} back with its {name}"
