"""Which of a server's ports each network entry describes, and which ports a task once listed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .._arguments.values import without_unset
from .._versions import SHOWS_DEVICE_TAGS
from .catalog import FLOATING_IP, NETWORK, PORT, SECURITY_GROUP, SUBNET, Catalog
from .matching import match_cheapest, refers_to
from .resources import FloatingIp, Json, Port, moment
from .server import Server
from .wanted import Nic, Ref

# What a pairing costs. Each outweighs any number of those before it. In a tie, NICs and entries pair in order.
_ADDED, _CHANGED, _UNLISTED, _READDRESSED = 10**6, 10**9, 10**12, 10**15


def listed_ports(server: Server) -> set[str]:
    """The ports that the record says a task listed. Those that Nova made had no id when it was written."""
    listed = {
        port.id
        for port in server.ports
        if server.recalls("network", ("port", port.id)) or _was_listed_by_address(server, port)
    }
    counts: Counter[str] = Counter()
    for port in sorted(server.ports, key=lambda port: (not port.is_own, port.created)):
        made_for_server = port.is_own or not (port.name or port.description)
        fact = "nic", port.network_id, counts[port.network_id]
        if port.id not in listed and made_for_server and server.recalls("network", fact):
            listed.add(port.id)
            counts[port.network_id] += 1
    return listed


def _was_listed_by_address(server: Server, port: Port) -> bool:
    return any(server.recalls("network", ("address", port.network_id, address)) for address in port.addresses)


def match_nics(
    catalog: Catalog,
    nics: Sequence[Nic],
    ports: Sequence[Port],
    server: Server | None,
    groups: Sequence[Ref] | None = None,
) -> list[Port | None]:
    """Each entry's port, chosen so that as little as possible has to change. `groups` is the top-level list.

    The ports are those of `server` or, without one, leftovers that could be used again.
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
    subnet = nic.subnet
    return all(address in port.addresses for address in nic.addresses) and (
        subnet is None or any(refers_to(catalog, SUBNET, subnet, each) for each in port.addresses.values())
    )


def has_tag(catalog: Catalog, nic: Nic, port: Port, server: Server) -> bool:
    """True where the cloud will not say."""
    hidden = (catalog.version("nova") or (0, 0)) < SHOWS_DEVICE_TAGS
    return nic.tag is None or hidden or catalog.nic_tags(server.id).get(port.id) == nic.tag


def wanted_pairs(nic: Nic, port: Port) -> frozenset[tuple[str, str]]:
    if nic.address_pairs is None:
        return port.address_pairs
    return frozenset((address, mac or port.mac) for address, mac in nic.address_pairs)


def wanted_floating_ip(catalog: Catalog, nic: Nic, floating_ips: Iterable[FloatingIp]) -> FloatingIp | None:
    """The one that satisfies the entry."""
    pool = nic.floating_ip_pool
    for floating_ip in floating_ips:
        if floating_ip.name == nic.floating_ip or (pool and refers_to(catalog, NETWORK, pool, floating_ip.network_id)):
            return floating_ip
    return None


def left_to(nic: Nic, nics: Iterable[Nic], port: Port) -> list[FloatingIp]:
    """The port's floating IPs, but for those that another entry names."""
    taken = {other.floating_ip for other in nics} - {nic.floating_ip}
    return [each for each in port.floating_ips if each.name not in taken]


def is_users_port(server: Server, port: Port) -> bool:
    """Whether it outlives the server. Nova does not say which ports it made, but it leaves them nameless."""
    return not port.is_own and bool(port.name or port.description or not server.predates(port.created))


def can_be_unplugged(server: Server, port: Port) -> bool:
    """Whether it would survive that. Nova deletes a port that it made at boot, even if someone has named it since."""
    return port.is_own or (is_users_port(server, port) and not moment(server.created) < port.created <= server.launched)


def leftovers(catalog: Catalog, description: str) -> tuple[list[Port], list[FloatingIp]]:
    """The ports made for a server that nothing holds now, and its floating IPs that lead to no other port."""
    ports = [
        replace(port, floating_ips=tuple(catalog.search(FLOATING_IP, port_id=port.id)))
        for port in catalog.search(PORT, description=description)
        if not port.device_id
    ]
    idle = {None, *(port.id for port in ports)}
    return ports, [each for each in catalog.search(FLOATING_IP, description=description) if each.port_id in idle]


def _could_become(catalog: Catalog, nic: Nic, port: Port, server: Server | None) -> bool:
    """Whether they agree on all that a port cannot change."""
    if nic.port:
        return nic.port.names(port.id, port.name)
    if nic.network:
        name = "name", nic.network.value, port.network_id
        had_name = server is not None and nic.network.by == "name" and server.recalls("network", name)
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
    """How unlike the entry the port is. What would have to change counts more than what others added."""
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
    """The form of allowed_address_pairs, in a task and in Neutron."""
    return [without_unset({"ip_address": address, "mac_address": mac}) for address, mac in pairs]


def was_group_listed(server: Server, port: Port, group: str) -> bool:
    return server.recalls("security_groups", group) or server.recalls("nic_groups", (port.network_id, group))


def with_floating_ips(ports: Iterable[Port], moved: Sequence[FloatingIp]) -> tuple[Port, ...]:
    """The ports as they are with these floating IPs where they say that they are."""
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
