"""Resolve and check a network entry's fixed and floating addresses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Callable

from .._fields import KNOWN_AFTER_APPLY, is_unknown
from .._state.catalog import FLOATING_IP, NETWORK, PORT, SUBNET
from .._state.resources import FloatingIp, Json, Port, Subnet
from .._state.wanted import Nic, Ref
from .draft import Draft
from .spares import Spares
from .steps import Floating


def fixed_ips(
    draft: Draft, nic: Nic, network_id: str, giving_way: Iterable[Port], edited: Port | None = None
) -> list[Json]:
    """Neutron's form of the entry's subnet and addresses. Only the ports that are `giving_way` may hold them now."""
    if is_unknown(network_id) or not (nic.addresses or nic.subnet):
        return []
    subnets = draft.catalog.search(SUBNET, network_id=network_id)
    ours = {port.id for port in giving_way}
    requests = []
    for address in nic.addresses:
        if is_unknown(address):
            draft.missing[f"network: {address} is not an address"] = "network"
            continue
        subnet = next((each for each in subnets if each.holds(address)), None)
        users = draft.catalog.search(PORT, network_id=network_id, fixed_ips=f"ip_address={address}")
        if subnet is None:
            draft.missing[f"network: {address} is in no subnet of {nic.network or network_id}"] = "network"
        elif any(port.id not in ours for port in users):
            draft.refuse(f"network: {address} is in use by the port {users[0]}")
        elif subnet.reserves(address):
            draft.refuse(f"network: {address} is the network or broadcast address of {subnet.cidr}")
        elif subnet.automatic and not (edited and address in edited.addresses):
            draft.refuse(f"network: {address} cannot be chosen, because its subnet derives addresses from the MAC")
        draft.claims.add(f"the address {address} on network {network_id}")
        requests.append({"ip_address": address} | ({"subnet_id": subnet.id} if subnet else {}))
    chosen = _chosen_subnet(draft, nic.subnet, subnets) if nic.subnet else None
    if chosen and not any(request.get("subnet_id") == chosen.id for request in requests):
        if any((":" in address) == (chosen.ip_version == 6) for address in nic.addresses):
            draft.refuse(f"network: the subnet {chosen.name or chosen.id} does not hold {' or '.join(nic.addresses)}")
        requests.append({"subnet_id": chosen.id})
    return requests


def _chosen_subnet(draft: Draft, ref: Ref, subnets: Sequence[Subnet]) -> Subnet | None:
    found = [subnet for subnet in subnets if ref.names(subnet.id, subnet.name)]
    if len(found) == 1:
        return found[0]
    elsewhere = draft.find(SUBNET, ref, "network")
    if elsewhere and not found:
        draft.refuse(f"network: the subnet {elsewhere} is on another network")
    return None


def design_floating(draft: Draft, nic: Nic, ours: Iterable[Port], spares: Callable[[], Spares]) -> Floating | None:
    """The floating IP that the entry asks for. A named one may only be taken from a port that is `ours`."""
    if nic.floating_ip_pool:
        pool = draft.find(NETWORK, nic.floating_ip_pool, "network")
        if pool and not pool.external:
            draft.refuse(f"network: floating_ip_pool {pool} is not an external network")
        pool_id = pool.id if pool else KNOWN_AFTER_APPLY
        inherited = next((each for each in nic.inherited_floating_ips if each.network_id == pool_id), None)
        return Floating(inherited or spares().take_floating_ip(pool_id), stays_own=True, pool_id=pool_id)
    if nic.floating_ip is None:
        return None
    found = draft.find(FLOATING_IP, Ref(nic.floating_ip, "name"), "network")
    if found is None:
        return Floating(FloatingIp(KNOWN_AFTER_APPLY, nic.floating_ip))
    draft.claims.add(f"the floating IP {found.name}")
    if found.port_id and found.port_id not in [port.id for port in ours]:
        port = draft.catalog.get(PORT, found.port_id)
        if not (port and ((nic.port and nic.port.names(port.id, port.name)) or spares().had(port))):
            holder = f"the server {port.device_id}" if port and port.device_id else f"the port {found.port_id}"
            draft.refuse(f"network: the floating IP {found.name} is in use by {holder}, and is never taken away")
    return Floating(found)


def refuse_dropped_pool(draft: Draft, nic: Nic, floating_ips: Iterable[FloatingIp]) -> None:
    """Refuse an entry that no longer mentions the address that its pool gave, which would stay public unseen."""
    if not (nic.floating_ip or nic.floating_ip_pool or nic.has_no_floating_ip):
        for each in floating_ips:
            if each.is_own:
                draft.refuse(
                    f"network: the floating IP {each.name} came from a floating_ip_pool that the task no longer gives. "
                    f"Set floating_ip: none to release it, or floating_ip: {each.name} to keep it"
                )


def with_floating(port: Port, floating: Floating | None) -> Port:
    if floating is None:
        return port
    return replace(port, floating_ips=(floating.existing or FloatingIp(KNOWN_AFTER_APPLY, KNOWN_AFTER_APPLY),))
