"""Which of a server's ports each network entry describes, and which ports a task once listed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from .._arguments.values import without_unset
from .._versions import SHOWS_DEVICE_TAGS
from .catalog import FLOATING_IP, NETWORK, PORT, SECURITY_GROUP, SUBNET, Catalog
from .matching import match, refers_to
from .resources import FloatingIp, Json, Port
from .server import Server
from .wanted import Nic


def listed_ports(server: Server) -> set[str]:
    """The ports that the record says a task listed. Those that Nova made had no id when it was written."""
    listed = {
        port.id
        for port in server.ports
        if server.recalls("network", ("port", port.id))
        or any(server.recalls("network", ("address", port.network_id, address)) for address in port.addresses)
    }
    counts: Counter[str] = Counter()
    for port in sorted(server.ports, key=lambda port: (not port.is_own, port.created)):
        made_for_server = port.is_own or not (port.name or port.description)
        fact = "nic", port.network_id, counts[port.network_id]
        if port.id not in listed and made_for_server and server.recalls("network", fact):
            listed.add(port.id)
            counts[port.network_id] += 1
    return listed


def match_nics(catalog: Catalog, nics: Sequence[Nic], server: Server) -> list[Port | None]:
    listed = listed_ports(server)
    ports = sorted(server.ports, key=lambda port: (port.id not in listed, port.created))

    def same(nic: Nic, port: Port) -> bool:
        return _could_become(catalog, nic, port, server) and (bool(nic.port) or has_addresses(catalog, nic, port))

    def readdressable(nic: Nic, port: Port) -> bool:
        ours = port.id in listed or server.record.get("network") is None
        return same(nic, port) or (ours and _could_become(catalog, nic, port, server))

    return match(
        nics,
        ports,
        [
            lambda nic, port: port.id in listed and same(nic, port) and _has_traits(catalog, nic, port, True),
            lambda nic, port: port.id in listed and same(nic, port) and _has_traits(catalog, nic, port, False),
            lambda nic, port: port.id in listed and same(nic, port),
            lambda nic, port: same(nic, port) and (port.id in listed or _has_traits(catalog, nic, port, False)),
            same,
            readdressable,
        ],
    )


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


def leftovers(catalog: Catalog, description: str) -> tuple[list[Port], list[FloatingIp]]:
    """What this collection made for a server that no server holds now."""

    def is_idle(port_id: str | None) -> bool:
        port = catalog.get(PORT, port_id) if port_id else None
        return port_id is None or (port is not None and not port.device_id)

    return (
        [port for port in catalog.search(PORT, description=description) if not port.device_id],
        [each for each in catalog.search(FLOATING_IP, description=description) if is_idle(each.port_id)],
    )


def _could_become(catalog: Catalog, nic: Nic, port: Port, server: Server) -> bool:
    """Whether they agree on all that a plugged port cannot change."""
    if nic.port:
        return nic.port.names(port.id, port.name)
    if nic.network:
        on_network = (
            nic.network.by == "name" and server.recalls("network", ("name", nic.network.value, port.network_id))
        ) or refers_to(catalog, NETWORK, nic.network, port.network_id)
    else:
        subnets = catalog.search(SUBNET, network_id=port.network_id)
        on_network = any(nic.subnet and nic.subnet.names(subnet.id, subnet.name) for subnet in subnets)
    return on_network and nic.vnic_type in (None, port.vnic_type) and has_tag(catalog, nic, port, server)


def _has_traits(catalog: Catalog, nic: Nic, port: Port, and_no_more: bool) -> bool:
    wants_floating_ip = nic.floating_ip or nic.floating_ip_pool
    has_more_groups = nic.groups is not None and len(port.groups) > len(nic.groups)
    if and_no_more and (has_more_groups or (port.floating_ips and not wants_floating_ip)):
        return False
    return (
        nic.mac in (None, port.mac)
        and nic.port_security in (None, port.port_security)
        and wanted_pairs(nic, port) == port.address_pairs
        and (not wants_floating_ip or wanted_floating_ip(catalog, nic, port.floating_ips) is not None)
        and all(any(refers_to(catalog, SECURITY_GROUP, ref, each) for each in port.groups) for ref in nic.groups or ())
    )


def pair_entries(pairs: Iterable[tuple[str, str | None]]) -> list[Json]:
    """The form of allowed_address_pairs, in a task and in Neutron."""
    return [without_unset({"ip_address": address, "mac_address": mac}) for address, mac in pairs]


def was_group_listed(server: Server, port: Port, group: str) -> bool:
    return server.recalls("security_groups", group) or server.recalls("nic_groups", (port.network_id, group))
