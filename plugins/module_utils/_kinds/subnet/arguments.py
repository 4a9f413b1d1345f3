"""The arguments of a subnet, and the rules between its addresses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..._arguments import values
from ..._arguments.common import FLAG
from ..._arguments.option import Arguments, Option
from ..._json import Json
from ..neutron.addresses import block, is_outside, route_problems
from ..neutron.arguments import NETWORK_OPTION, NEUTRON_OPTIONS, ROUTE
from .model import Subnet

_IPV6_MODE = Option(choices=("slaac", "dhcpv6-stateful", "dhcpv6-stateless"))
_ADDRESS = Option(required=True, convert=values.any_address)

SUBNET_OPTIONS = {
    **NEUTRON_OPTIONS,
    "network": NETWORK_OPTION,
    "cidr": Option(convert=values.cidr),
    "subnetpool": Option(aliases=("subnetpool_id",), convert=values.reference),
    "prefix_length": Option("int", convert=values.between(1, 128)),
    "ip_version": Option("int", convert=values.between(4, 6)),
    "gateway_ip": Option(convert=values.any_address),
    "no_gateway": FLAG,
    "allocation_pools": Option("list", "dict", {"start": _ADDRESS, "end": _ADDRESS}, aliases=("allocation_pool",)),
    "dns_nameservers": Option("list", "str", convert=values.any_address),
    "host_routes": Option("list", "dict", ROUTE),
    "enable_dhcp": FLAG,
    "ipv6_address_mode": _IPV6_MODE,
    "ipv6_ra_mode": _IPV6_MODE,
}


def subnet_problems(arguments: Arguments) -> Iterator[str]:
    if "gateway_ip" in arguments and arguments.get("no_gateway"):
        yield "gateway_ip and no_gateway exclude each other"
    if "prefix_length" in arguments and "cidr" in arguments:
        yield "prefix_length and cidr exclude each other"
    if arguments.get("ip_version") == 5:
        yield "ip_version must be 4 or 6"
    modes = {arguments.get(name) for name in ("ipv6_address_mode", "ipv6_ra_mode")} - {None}
    if len(modes) > 1:
        yield "ipv6_address_mode and ipv6_ra_mode must be the same"
    if modes and arguments.get("enable_dhcp") is False:
        yield "ipv6_address_mode and ipv6_ra_mode exclude enable_dhcp: false"
    yield from route_problems(arguments, "host_routes")
    whole = block(arguments.get("cidr"))
    if whole and arguments.get("ip_version", whole.version) != whole.version:
        yield f"ip_version is {arguments['ip_version']}, and {whole} is an IPv{whole.version} range"
    if whole and modes and whole.version == 4:
        yield f"ipv6_address_mode and ipv6_ra_mode are not for the IPv4 range {whole}"
    elif whole and modes - {"dhcpv6-stateful"} and whole.prefixlen != 64:
        yield f"addresses that come from the MAC take a /64 range, and not {whole}"
    yield from address_problems(arguments)


def spans(pools: Iterable[Json]) -> list[tuple[int, int]]:
    """Return the first and last address of each pool that is known, as numbers, in order."""
    ends = [(block(pool.get("start")), block(pool.get("end"))) for pool in pools]
    return sorted((int(start[0]), int(end[0])) for start, end in ends if start and end)


def address_problems(subnet: Mapping[str, Any]) -> Iterator[str]:
    """Yield the problems between the range, the gateway, the pools and the routes of a subnet."""
    whole, gateway, pools = (
        block(subnet.get("cidr")),
        block(subnet.get("gateway_ip")),
        subnet.get("allocation_pools", ()),
    )
    if whole is None:
        return
    reserved = Subnet("", "", cidr=str(whole)).reserves
    if gateway and (gateway.version != whole.version or (whole.version == 4 and reserved(subnet["gateway_ip"]))):
        yield f"gateway_ip {subnet['gateway_ip']} cannot be the gateway of {whole}"
    elif gateway and is_outside(subnet["gateway_ip"], str(whole)) and not gateway.is_link_local:
        yield f"gateway_ip {subnet['gateway_ip']} is outside {whole}"
    for index, pool in enumerate(pools):
        if any(is_outside(address, str(whole)) or reserved(address) for address in pool.values()):
            yield f"allocation_pools[{index}] is outside the usable addresses of {whole}"
        elif any(start > end for start, end in spans([pool])):
            yield f"allocation_pools[{index}] ends before it starts"
        elif gateway and any(start <= int(gateway[0]) <= end for start, end in spans([pool])):
            yield f"allocation_pools must leave out the gateway {subnet['gateway_ip']}"
    ordered = spans(pools)
    if any(first[1] >= second[0] for first, second in zip(ordered, ordered[1:])):
        yield "allocation_pools overlap"
    for index, route in enumerate(subnet.get("host_routes", ())):
        if all(each and each.version != whole.version for each in map(block, route.values())) and route:
            yield f"host_routes[{index}] is not of the IP version of {whole}"
