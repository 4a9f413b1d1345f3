"""Resolve and check a network entry's fixed and floating addresses."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Callable

from ...._core.builder import PlanBuilder, ambiguity
from ...._core.catalog import Catalog
from ...._core.resource import Ref
from ...._json import Json
from ...._unknown import KNOWN_AFTER_APPLY, is_unknown
from ...floating_ip.model import FLOATING_IP, FloatingIp, named_floating_ips
from ...network.model import NETWORK
from ...neutron.addresses import looks_like_address
from ...port.addresses import chosen_subnet
from ...port.model import PORT, Port
from ...subnet.model import SUBNET
from ..wanted import Nic, WantedServer
from .request import FloatingIpRequest
from .spares import Spares


def fixed_ips(
    builder: PlanBuilder, nic: Nic, network_id: str, giving_way: Iterable[Port], edited: Port | None = None
) -> list[Json]:
    """Check the entry's subnet and addresses, and return them as Neutron's fixed_ips.

    An address is refused if a port that is not in `giving_way` holds it.
    """
    if is_unknown(network_id) or not (nic.addresses or nic.subnet):
        return []
    subnets = builder.catalog.search(SUBNET, network_id=network_id)
    ours = {port.id for port in giving_way}
    requests = []
    for address in nic.addresses:
        if is_unknown(address):
            builder.note_missing("network", f"network: {address} is not an address", is_expected=True)
            continue
        subnet = next((each for each in subnets if each.holds(address)), None)
        users = builder.catalog.search(PORT, fixed_ips=f"ip_address={address}", network_id=network_id)
        if subnet is None:
            builder.note_missing("network", f"network: {address} is in no subnet of {nic.network or network_id}")
        elif any(port.id not in ours for port in users):
            builder.refuse(f"network: {address} is in use by the port {users[0]}")
        elif subnet.reserves(address):
            builder.refuse(f"network: {address} is the network or broadcast address of {subnet.cidr}")
        elif subnet.automatic and not (edited and address in edited.addresses):
            builder.refuse(f"network: {address} cannot be chosen, because its subnet derives addresses from the MAC")
        builder.claims.add(f"the address {address} on network {network_id}")
        requests.append({"ip_address": address} | ({"subnet_id": subnet.id} if subnet else {}))
    chosen = chosen_subnet(builder, nic.subnet, subnets, "network") if nic.subnet else None
    if chosen and not any(request.get("subnet_id") == chosen.id for request in requests):
        if any((":" in address) == (chosen.ip_version == 6) for address in nic.addresses):
            builder.refuse(f"network: the subnet {chosen.name or chosen.id} does not hold {' or '.join(nic.addresses)}")
        requests.append({"subnet_id": chosen.id})
    return requests


def design_floating(
    builder: PlanBuilder, nic: Nic, ours: Iterable[Port], spares: Callable[[], Spares]
) -> FloatingIpRequest | None:
    """Return the floating IP that the entry asks for, if any.

    A named one is refused if it is on a port that is neither in `ours`, nor the entry's, nor a leftover, unless the
    entry inherits it.
    """
    if nic.floating_ip_pool:
        pool = builder.find(NETWORK, nic.floating_ip_pool, "network")
        if pool and not pool.external:
            builder.refuse(f"network: floating_ip_pool {pool} is not an external network")
        pool_id = pool.id if pool else KNOWN_AFTER_APPLY
        inherited = next((each for each in nic.inherited_floating_ips if each.network_id == pool_id), None)
        return FloatingIpRequest(inherited or spares().take_floating_ip(pool_id), stays_own=True, pool_id=pool_id)
    if nic.floating_ip is None:
        return None
    if len(several := named_floating_ips(builder.catalog, nic.floating_ip)) > 1:
        builder.refuse(ambiguity("floating IP", nic.floating_ip, several))
    found = builder.find(FLOATING_IP, Ref(nic.floating_ip, "name"), "network")
    if found is None:
        return FloatingIpRequest(FloatingIp(KNOWN_AFTER_APPLY, nic.floating_ip))
    builder.claims.add(f"the floating IP {found.name}")
    is_inherited = found.id in [each.id for each in nic.inherited_floating_ips]
    if found.port_id and not is_inherited and found.port_id not in [port.id for port in ours]:
        port = builder.catalog.get(PORT, found.port_id)
        if not (port and ((nic.port and nic.port.names(port.id, port.name)) or spares().had(port))):
            holder = f"the server {port.device_id}" if port and port.device_id else f"the port {found.port_id}"
            builder.refuse(f"network: the floating IP {found.name} is in use by {holder}, and is never taken away")
    return FloatingIpRequest(found)


def refuse_dropped_pool(builder: PlanBuilder, nic: Nic, floating_ips: Iterable[FloatingIp]) -> None:
    """Refuse an entry that no longer mentions the floating IP from its pool, which would stay public unnoticed."""
    if not (nic.floating_ip or nic.floating_ip_pool or nic.has_no_floating_ip):
        for each in floating_ips:
            if each.is_own:
                builder.refuse(
                    f"network: the floating IP {each.name} came from a floating_ip_pool that the task no longer gives. "
                    f"Set floating_ip: none to release it, or floating_ip: {each.name} to keep it"
                )


def with_floating(port: Port, floating: FloatingIpRequest | None) -> Port:
    """Return the port as it will be with this floating IP as its only one, or unchanged if none is given."""
    if floating is None:
        return port
    return replace(port, floating_ips=(floating.existing or FloatingIp(KNOWN_AFTER_APPLY, KNOWN_AFTER_APPLY),))


def with_floating_addresses(catalog: Catalog, wanted: WantedServer) -> WantedServer:
    """Return the goal with the address of each floating IP that it gives by name, if just one has that name."""

    def resolved(nic: Nic) -> Nic:
        is_name = nic.floating_ip and not (is_unknown(nic.floating_ip) or looks_like_address(nic.floating_ip))
        found = named_floating_ips(catalog, nic.floating_ip or "") if is_name else ()
        return replace(nic, floating_ip=found[0].name) if len(found) == 1 else nic

    return replace(wanted, network=tuple(map(resolved, wanted.network))) if wanted.network else wanted
