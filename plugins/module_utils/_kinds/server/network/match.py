"""Match network entries to a server's ports, and find the ports that a task once listed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from ...._core.catalog import Catalog, name_of
from ...._core.matching import match_cheapest, refers_to
from ...._core.resource import Ref, timestamp
from ...._json import Json, without_unset
from ...._unknown import is_unknown
from ...._versions import SHOWS_DEVICE_TAGS
from ...floating_ip.model import FLOATING_IP, FloatingIp
from ...network.model import NETWORK, Network
from ...port.model import PORT, Port
from ...security_group.model import SECURITY_GROUP
from ...subnet.model import SUBNET
from ..model import Server
from ..read import NIC_TAGS
from ..wanted import Nic

# What a pairing costs. Each outweighs any number of those before it. In a tie, NICs and entries pair in order.
_ADDED, _CHANGED, _UNLISTED, _READDRESSED = 10**6, 10**9, 10**12, 10**15


def listed_ports(server: Server) -> set[str]:
    """Return the ids of the ports that a task listed, according to the record.

    A port that had no id when the record was written is recognised by its address or its network.
    """
    listed = {
        port.id
        for port in server.ports
        if server.has_recorded("network", ("port", port.id)) or _was_listed_by_address(server, port)
    }
    counts: Counter[str] = Counter()
    for port in sorted(server.ports, key=lambda port: (not port.is_own, port.created)):
        made_for_server = port.is_own or not (port.name or port.description)
        fact = "nic", port.network_id, counts[port.network_id]
        if port.id not in listed and made_for_server and server.has_recorded("network", fact):
            listed.add(port.id)
            counts[port.network_id] += 1
    return listed


def _was_listed_by_address(server: Server, port: Port) -> bool:
    return any(server.has_recorded("network", ("address", port.network_id, address)) for address in port.addresses)


def match_nics(
    catalog: Catalog,
    nics: Sequence[Nic],
    ports: Sequence[Port],
    server: Server | None,
    groups: Sequence[Ref] | None = None,
) -> list[Port | None]:
    """Return each entry's port or None, chosen so that as little as possible has to change.

    The ports are those of `server` or, without one, leftovers that could be used again. `groups` is the top-level list.
    """
    listed = listed_ports(server) if server else {port.id for port in ports}
    may_readdress = listed if server and server.record.get("network") else {port.id for port in ports if server}

    def base_cost(nic: Nic, port: Port) -> int | None:
        if not _could_become(catalog, nic, port, server):
            return None
        if not (nic.port or has_addresses(catalog, nic, port)):
            return _READDRESSED if port.id in may_readdress else None
        was_pinned = server is not None and _was_listed_by_address(server, port)
        return _UNLISTED if port.id not in listed else _ADDED if was_pinned and not nic.addresses else 0

    costs = [
        {index: cost for index, port in enumerate(ports) if (cost := base_cost(nic, port)) is not None} for nic in nics
    ]
    # A port that an entry singles out, by its id, name or address, is for no other.
    own = [
        {index for index in row if nic.port or (nic.addresses and row[index] != _READDRESSED)}
        for nic, row in zip(nics, costs)
    ]
    taken = set().union(*own)
    costs = [{index: row[index] for index in row if index in its or index not in taken} for its, row in zip(own, costs)]
    contested = Counter(index for row in costs for index in row)
    for position, (nic, row) in enumerate(zip(nics, costs)):
        for index in row:
            if len(row) > 1 or contested[index] > 1:  # Otherwise the look-ups would be for nothing.
                row[index] += _distance(catalog, nic, ports[index], groups) + index * (len(nics) - position)
    found = match_cheapest(costs)
    return [ports[found[position]] if position in found else None for position in range(len(nics))]


def has_addresses(catalog: Catalog, nic: Nic, port: Port) -> bool:
    """Return whether the port has the entry's fixed addresses, and an address in the entry's subnet."""
    subnet = nic.subnet
    return all(address in port.addresses for address in nic.addresses) and (
        subnet is None or any(refers_to(catalog, SUBNET, subnet, each) for each in port.addresses.values())
    )


def has_tag(catalog: Catalog, nic: Nic, port: Port, server: Server) -> bool:
    """Return whether the port has the entry's device tag. True if the entry has none, or the cloud does not show it."""
    hidden = (catalog.version("nova") or (0, 0)) < SHOWS_DEVICE_TAGS
    return nic.tag is None or hidden or catalog.ask(NIC_TAGS, server.id).get(port.id) == nic.tag


def wanted_pairs(nic: Nic, port: Port) -> frozenset[tuple[str, str]]:
    """Return the allowed address pairs that the port is to have. A pair without a MAC gets the port's."""
    if nic.address_pairs is None:
        return port.address_pairs
    return frozenset((address, mac or port.mac) for address, mac in nic.address_pairs)


def wanted_floating_ip(catalog: Catalog, nic: Nic, floating_ips: Iterable[FloatingIp]) -> FloatingIp | None:
    """Return the first of these floating IPs that the entry names, or that is from its pool."""
    pool = nic.floating_ip_pool
    for floating_ip in floating_ips:
        if floating_ip.name == nic.floating_ip or (pool and refers_to(catalog, NETWORK, pool, floating_ip.network_id)):
            return floating_ip
    return None


def left_to(nic: Nic, nics: Iterable[Nic], port: Port) -> list[FloatingIp]:
    """Return the port's floating IPs, except those that another entry names."""
    taken = {other.floating_ip for other in nics} - {nic.floating_ip}
    return [each for each in port.floating_ips if each.name not in taken]


def is_users_port(server: Server, port: Port) -> bool:
    """Return whether the user made the port, so that it outlives the server.

    Nova does not say which ports it made, but it leaves them without a name.
    """
    return not port.is_own and bool(port.name or port.description or not server.predates(port.created))


def can_be_unplugged(server: Server, port: Port) -> bool:
    """Return whether the port would still exist after it is unplugged.

    Nova deletes a port that it made at boot, even if someone has named it since.
    """
    return port.is_own or (
        is_users_port(server, port) and not timestamp(server.created) < port.created <= server.launched
    )


def floating_ips_on(catalog: Catalog, port: Port, descriptions: Collection[str]) -> tuple[FloatingIp, ...]:
    """Return the port's floating IPs. One is the server's own only if it has one of the server's descriptions."""
    held = catalog.search_any(FLOATING_IP, "port_id", [port.id])
    return tuple(replace(each, is_foreign=each.is_marked and each.description not in descriptions) for each in held)


def leftovers(catalog: Catalog, description: str) -> tuple[list[Port], list[FloatingIp]]:
    """Return the unused ports that were made for a server, and its floating IPs that lead to these or to nothing."""
    ports = [
        replace(port, floating_ips=floating_ips_on(catalog, port, [description]))
        for port in catalog.search_any(PORT, "description", [description])
        if not port.device_id
    ]
    idle = {None, *(port.id for port in ports)}
    return ports, [
        each for each in catalog.search_any(FLOATING_IP, "description", [description]) if each.port_id in idle
    ]


def _could_become(catalog: Catalog, nic: Nic, port: Port, server: Server | None) -> bool:
    """Return whether the port and the entry agree on all that a port cannot change."""
    if nic.port:
        return nic.port.names(port.id, port.name)
    if nic.network:
        name = "name", nic.network.value, port.network_id
        had_name = server is not None and nic.network.by == "name" and server.has_recorded("network", name)
        on_network = had_name or refers_to(catalog, NETWORK, nic.network, port.network_id)
    else:
        subnets = catalog.search(SUBNET, network_id=port.network_id)
        on_network = any(nic.subnet and nic.subnet.names(subnet.id, subnet.name) for subnet in subnets)
    if not on_network or nic.vnic_type not in (None, port.vnic_type):
        return False
    if server:
        return has_tag(catalog, nic, port, server)
    # A leftover must not bring a public address to a NIC that was not to have it.
    is_expected = port.id == nic.follows or wanted_floating_ip(catalog, nic, port.floating_ips) is not None
    return (nic.vnic_type or "normal") == port.vnic_type and (is_expected or not port.floating_ips)


def _distance(catalog: Catalog, nic: Nic, port: Port, top_level_groups: Sequence[Ref] | None) -> int:
    """Return how much the port differs from the entry. What would have to change counts more than what others added."""
    groups = top_level_groups if nic.groups is None else nic.groups
    wants_floating_ip = bool(nic.floating_ip or nic.floating_ip_pool)
    held = wanted_floating_ip(catalog, nic, port.floating_ips)
    inherited = {each.id for each in nic.inherited_floating_ips}
    unasked = [each for each in port.floating_ips if each != held and each.id not in inherited]
    lacks_group = any(
        not any(refers_to(catalog, SECURITY_GROUP, ref, each) for each in port.groups) for ref in groups or ()
    )
    # A floating IP follows the rest, so that it never decides which firewall a NIC gets.
    firewall = [
        nic.mac not in (None, port.mac),
        nic.port_security not in (None, port.port_security),
        wanted_pairs(nic, port) != port.address_pairs,
        lacks_group and nic.port_security is not False,
    ]
    floating = [wants_floating_ip and held is None, any(each.is_own or nic.has_no_floating_ip for each in unasked)]
    extras = [groups is not None and len(port.groups) > len(groups), bool(unasked), nic.follows not in (None, port.id)]
    return (3 * sum(firewall) + sum(floating)) * _CHANGED + sum(extras) * _ADDED


def pair_entries(pairs: Iterable[tuple[str, str | None]]) -> list[Json]:
    """Return the pairs in the form that allowed_address_pairs has in a task and in Neutron."""
    return [without_unset({"ip_address": address, "mac_address": mac}) for address, mac in pairs]


def was_group_listed(server: Server, port: Port, group: str) -> bool:
    """Return whether the record says that a task listed the group, at the top level or for the port's network."""
    return server.has_recorded("security_groups", group) or server.has_recorded("nic_groups", (port.network_id, group))


def with_floating_ips(ports: Iterable[Port], moved: Sequence[FloatingIp]) -> tuple[Port, ...]:
    """Return the ports with each floating IP in `moved` on the port that its port_id names, and on no other."""
    ids = {each.id for each in moved}
    return tuple(
        replace(
            port,
            floating_ips=(
                *(each for each in moved if each.port_id == port.id),
                *(each for each in port.floating_ips if each.id not in ids),
            ),
        )
        for port in ports
    )


def default_group(catalog: Catalog) -> tuple[str, ...]:
    """Return the id of the security group named default as a tuple, which is empty if there is none."""
    return tuple(group.id for group in catalog.search(SECURITY_GROUP, name="default"))[:1]


def scope_of(catalog: Catalog, network_id: str) -> str:
    """Return what stands for a NIC on this network in the origin of an unknown value."""
    name = name_of(catalog, NETWORK, network_id)
    return "" if is_unknown(name) else name or ""


def usable_networks(catalog: Catalog) -> dict[str, Network]:
    """Return the project's own networks and the shared ones, by id."""
    found = (*catalog.search(NETWORK, project_id=catalog.project_id), *catalog.search(NETWORK, shared="true"))
    return {each.id: each for each in found}
