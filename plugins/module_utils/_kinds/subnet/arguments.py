"""The arguments of a subnet, and the rules between its addresses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..._arguments import values
from ..._arguments.common import FLAG
from ..._arguments.option import Arguments, Option
from ..._json import Json
from ..neutron.addresses import block, is_outside, route_problems, version_of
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
    yield from route_problems(arguments, "host_routes")
    whole = block(arguments.get("cidr"))
    if whole and arguments.get("ip_version", whole.version) != whole.version:
        yield f"ip_version is {arguments['ip_version']}, and {whole} is an IPv{whole.version} range"
    yield from setting_problems(arguments)


def setting_problems(subnet: Mapping[str, Any]) -> Iterator[str]:
    """Yield the problems between the settings of a subnet, as far as those are given and known."""
    whole = block(subnet.get("cidr"))
    version = whole.version if whole else subnet.get("ip_version")
    length = whole.prefixlen if whole else subnet.get("prefix_length")
    modes = {subnet.get(name) for name in ("ipv6_address_mode", "ipv6_ra_mode")} - {None}
    if len(modes) > 1:
        yield "ipv6_address_mode and ipv6_ra_mode must be the same"
    if modes and subnet.get("enable_dhcp") is False:
        yield "ipv6_address_mode and ipv6_ra_mode exclude enable_dhcp: false"
    if modes and version == 4:
        yield "ipv6_address_mode and ipv6_ra_mode are not for an IPv4 subnet"
    elif modes - {"dhcpv6-stateful"} and length not in (None, 64):
        yield f"addresses that come from the MAC take a /64 range, and not a /{length}"
    if version in (4, 6):
        if subnet.get("enable_dhcp") and length and length > (30 if version == 4 else 126):
            yield f"a /{length} range is too small for DHCP: set enable_dhcp: false"
        for address in subnet.get("dns_nameservers") or ():
            if block(address) and version_of(address) != version:
                yield f"dns_nameservers has {address}, and an IPv{version} subnet takes only IPv{version} addresses"
        for index, route in enumerate(subnet.get("host_routes") or ()):
            if route and all(block(each) and version_of(each) != version for each in route.values()):
                yield f"host_routes[{index}] is not an IPv{version} route"
    yield from _address_problems(subnet)


def spans(pools: Iterable[Json]) -> list[tuple[int, int]]:
    """Return the first and last address of each pool that is known, as numbers, in order."""
    ends = [(block(pool.get("start")), block(pool.get("end"))) for pool in pools]
    return sorted((int(start[0]), int(end[0])) for start, end in ends if start and end)


def _address_problems(subnet: Mapping[str, Any]) -> Iterator[str]:
    """Yield the problems between the range, the gateway and the pools of a subnet."""
    whole, gateway, pools = (
        block(subnet.get("cidr")),
        block(subnet.get("gateway_ip")),
        subnet.get("allocation_pools") or (),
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
    ordered = [(start, end) for start, end in spans(pools) if start <= end]
    if any(first[1] >= second[0] for first, second in zip(ordered, ordered[1:])):
        yield "allocation_pools overlap"
