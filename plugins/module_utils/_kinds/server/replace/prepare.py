"""Plan the steps that come before the new server boots, without those that an interrupted run has taken."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ...._core.plan import Step
from ...attachment.steps import Detach, FlagVolume
from ...port.model import Port, fixed_ips_json
from ..model import EDITABLE, SHELVED, Server
from ..network.floating_ip_steps import MoveFloatingIp
from ..network.port_steps import EditPort, PreparePort, Unplug
from ..network.request import NewNic, port_key
from ..power import power_path
from .old_server import OldServer
from .sharing import Order, Sharing


def must_stop(old: OldServer, sharing: Sharing) -> bool:
    """Return whether the old server must be stopped, because it loses a volume, port or address while it exists."""
    return old.server.state in EDITABLE and (sharing.order is Order.SET_ASIDE or bool(sharing.addresses))


def port_steps(nics: Sequence[NewNic], sharing: Sharing) -> tuple[list[PreparePort], list[PreparePort]]:
    """Return the steps for the new server's ports: those that can run at once, and those that wait for the old one."""
    moved, given_up = {port.id for port in sharing.ports}, set().union(*sharing.addresses.values())
    early: list[PreparePort] = []
    late: list[PreparePort] = []
    for position, nic in enumerate(nics):
        addresses = {each.get("ip_address") for each in nic.attributes.get("fixed_ips", ())}
        if not nic.is_made_by_nova:
            (late if nic.port_id in moved or addresses & given_up else early).append(
                PreparePort(port_key(position), nic)
            )
    return early, late


def set_aside(old: OldServer, now: Server, sharing: Sharing, nics: Sequence[NewNic]) -> list[Step]:
    """Return the steps that stop the old server if needed, and take from it what the new one needs."""
    steps: list[Step] = list(power_path(now, "shutoff").hops) if must_stop(old, sharing) else []
    readdressed = {nic.port_id for nic in nics if "fixed_ips" in nic.attributes}
    for port in now.ports:
        given_up = sharing.addresses.get(port.id, frozenset()) & port.addresses.keys()
        if given_up:  # First the request that would undo this, in case the cloud only forbids that one.
            steps.append(EditPort(replace(port, floating_ips=()), {"fixed_ips": fixed_ips_json(port.addresses)}))
            steps += give_up_addresses(port, given_up)
        elif port.id in readdressed:
            steps += map(MoveFloatingIp, port.floating_ips)
    if sharing.order is Order.SET_ASIDE:
        steps += take_off(now, [volume.id for volume in sharing.volumes], [port.id for port in sharing.ports])
    return steps


def give_up_addresses(port: Port, addresses: Collection[str]) -> list[Step]:
    """Return the steps that free these addresses. The port stays plugged, so that the server keeps its MAC."""
    rest = {address: subnet_id for address, subnet_id in port.addresses.items() if address not in addresses}
    return [
        *(MoveFloatingIp(each) for each in port.floating_ips if each.fixed_address in addresses),
        EditPort(replace(port, floating_ips=()), {"fixed_ips": fixed_ips_json(rest)}),
    ]


def take_off(server: Server, volume_ids: Sequence[str], port_ids: Collection[str]) -> list[Step]:
    """Return the steps that detach these volumes and unplug these ports, if the server has them."""
    steps: list[Step] = []
    for volume_id in (each for each in volume_ids if each in server.volumes):
        if server.volumes[volume_id] and server.state in SHELVED:  # Nova would delete the volume.
            steps.append(FlagVolume(server.id, volume_id, False))
        steps.append(Detach(volume_id))
    return [*steps, *(Unplug(replace(port, floating_ips=())) for port in server.ports if port.id in port_ids)]
