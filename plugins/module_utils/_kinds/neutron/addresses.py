"""Compare addresses, ranges and routes by their meaning. A value that a preview only assumes is never judged."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Iterator
from ipaddress import IPv4Network, IPv6Network
from typing import Union

from ..._arguments.option import Arguments
from ..._core.placeholders import is_real
from ..._core.plan import Removal
from ..._json import Json
from ..._unknown import has_placeholder

Block = Union[IPv4Network, IPv6Network]


def looks_like_address(text: str) -> bool:
    """Return whether text was meant as an IP address, even if it is mistyped."""
    return re.fullmatch(r"[0-9]+(\.[0-9]*)+(/.*)?|[0-9a-fA-F\[\]]*(:[0-9a-fA-F.\]]*){2,}", text) is not None


def block(text: str | None) -> Block | None:
    """Return an address or a range as a range, or None if it is omitted or not known yet."""
    return ipaddress.ip_network(text, strict=False) if text and is_real(text) and not has_placeholder(text) else None


def canonical(text: str) -> str:
    """Return the one spelling of a range. An address is its own range."""
    return text if has_placeholder(text) else str(ipaddress.ip_network(text, strict=False))


def version_of(text: str) -> int:
    """Return the IP version of an address or a range. That of a placeholder comes from its attribute or its prefix."""
    return 6 if re.search(r": \w+_v6\b|/(3[3-9]|[4-9][0-9]|1[0-9]{2})$" if has_placeholder(text) else ":", text) else 4


def is_outside(address: str, cidr: str) -> bool:
    """Return whether the address is known to be outside the range."""
    inner, outer = block(address), block(cidr)
    return inner is not None and outer is not None and not overlap(address, cidr)


def overlap(first: str, second: str) -> bool:
    """Return whether two ranges are known to have an address in common."""
    one, other = block(first), block(second)
    return one is not None and other is not None and one.version == other.version and one.overlaps(other)


def as_routes(entries: Iterable[Json]) -> list[Json]:
    """Return routes of a task or of Neutron in Neutron's form, sorted, and each once."""
    pairs = {
        (canonical(each.get("destination_cidr") or each["destination"]), each.get("next_hop") or each["nexthop"])
        for each in entries
    }
    return [{"destination": destination, "nexthop": next_hop} for destination, next_hop in sorted(pairs)]


def shown_routes(entries: Iterable[Json]) -> list[str]:
    return [f"{each['destination']} via {each['nexthop']}" for each in as_routes(entries)]


def lost_routes(resource_id: str, before: Iterable[Json], after: Iterable[Json]) -> tuple[Removal, ...]:
    """Return the removal of each route that goes."""
    kept = as_routes(after)
    lost = (each for each in as_routes(before) if each not in kept)
    return tuple(("route", resource_id, short_range(each["destination"]), each["nexthop"]) for each in lost)


def described_routes(entries: Iterable[Json]) -> list[Json]:
    return [{"destination_cidr": each["destination"], "next_hop": each["nexthop"]} for each in as_routes(entries)]


def route_problems(arguments: Arguments, argument: str) -> Iterator[str]:
    """Yield a problem for each route whose two addresses are of different IP versions."""
    for index, route in enumerate(arguments.get(argument, ())):
        if len({each.version for each in map(block, route.values()) if each}) > 1:
            yield f"{argument}[{index}] mixes IPv4 and IPv6"


def short_range(text: str) -> str:
    """Return the one spelling of a range, which for a single address is that address."""
    if not (is_real(text) or has_placeholder(text)):  # A made-up value is only known by its whole text.
        return text
    return canonical(text).removesuffix("/128" if version_of(text) == 6 else "/32")
