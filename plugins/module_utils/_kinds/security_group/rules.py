"""The rules of a security group, in one form for all spellings that mean the same."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import Callable

from ..._json import Json, without_nulls
from ..neutron.addresses import short_range, version_of

PROTOCOLS = {
    "tcp": 6, "udp": 17, "icmp": 1, "ipv6-icmp": 58, "icmpv6": 58, "ah": 51, "dccp": 33, "egp": 8, "esp": 50, "gre": 47,
    "hopopt": 0, "igmp": 2, "ipip": 4, "ipv6-encap": 41, "ipv6-frag": 44, "ipv6-nonxt": 59, "ipv6-opts": 60,
    "ipv6-route": 43, "ospf": 89, "pgm": 113, "rsvp": 46, "sctp": 132, "udplite": 136, "vrrp": 112,
}  # fmt: skip
ICMP, ICMP_V6 = 1, 58
WITH_PORTS = (6, 17, 33, 132, 136)
ONLY_IN_V6 = (41, 43, 44, 58, 59, 60)
LAST_PORT = 65535

_NAMES = {number: name for name, number in reversed(PROTOCOLS.items())}
_EVERYONE = {4: "0.0.0.0/0", 6: "::/0"}


def protocol_number(protocol: object, version: int) -> int | None:
    """Return the number of a protocol, or None for any. In IPv6, icmp means that version's ICMP."""
    text = str(protocol).lower()
    if text in ("none", "any"):
        return None
    number = int(text) if text.isdigit() else PROTOCOLS.get(text, 0)
    return ICMP_V6 if (number, version) == (ICMP, 6) else number


@dataclass(frozen=True)
class Rule:
    """What one rule allows. Two rules are equal if Neutron would take one for a duplicate of the other."""

    direction: str
    version: int
    protocol: int | None
    first: int | None  # A port, or an ICMP type.
    last: int | None  # A port, or an ICMP code.
    remote: str  # A range, or the id of a group.
    remote_key: str  # The attribute that holds it.
    description: str | None = field(default=None, compare=False)
    id: str = field(default="", compare=False)

    @property
    def opens(self) -> bool:
        """Return whether it lets everyone in."""
        return self.direction == "ingress" and self.remote in _EVERYONE.values()

    @property
    def is_default(self) -> bool:
        """Return whether it lets everything out, as the rules of a new group usually do."""
        return self.direction == "egress" and self.protocol is None and self.remote in _EVERYONE.values()

    @property
    def protocol_name(self) -> str | None:
        return None if self.protocol is None else _NAMES.get(self.protocol, str(self.protocol))

    @property
    def traffic(self) -> str:
        """Describe all but its remote."""
        if self.protocol in (ICMP, ICMP_V6):
            ports = [
                f"{word} {number}" for word, number in (("type", self.first), ("code", self.last)) if number is not None
            ]
        else:
            ports = ["-".join(map(str, dict.fromkeys([self.first, self.last])))] if self.first else []
        is_implied = self.version == 4 or self.remote_key == "remote_ip_prefix"
        return " ".join([self.direction, *(() if is_implied else ["IPv6"]), self.protocol_name or "any", *ports])

    def shown(self, group_name: str | None = None) -> str:
        remote = self.remote if self.remote_key == "remote_ip_prefix" else f"group {group_name or self.remote}"
        return f"{self.traffic} {'from' if self.direction == 'ingress' else 'to'} {remote}"

    def as_json(self) -> Json:
        """Return its attributes as Neutron takes them."""
        return without_nulls(
            {
                "direction": self.direction,
                "ethertype": f"IPv{self.version}",
                # Older clouds know few protocols by name.
                "protocol": self.protocol_name if self.protocol in (None, 1, 6, 17) else str(self.protocol),
                "port_range_min": self.first,
                "port_range_max": self.last,
                self.remote_key: self.remote,
                "description": self.description,
            }
        )


def parse_rule(raw: Json) -> Rule:
    """Parse a rule in Neutron's form."""
    version = int(raw["ethertype"][-1])
    protocol, ports = (
        protocol_number(raw.get("protocol"), version),
        (raw.get("port_range_min"), raw.get("port_range_max")),
    )
    first, last = (None, None) if protocol in WITH_PORTS and ports == (1, LAST_PORT) else ports
    key = next((key for key in ("remote_group_id", "remote_address_group_id") if raw.get(key)), "remote_ip_prefix")
    remote = short_range(raw.get(key) or _EVERYONE[version]) if key == "remote_ip_prefix" else raw[key]
    return Rule(
        raw["direction"], version, protocol, first, last, remote, key, raw.get("description"), raw.get("id", "")
    )


def listed_rules(entries: Iterable[Json], group_id: Callable[[str], str]) -> list[Rule]:
    """Return one rule for each port and remote of a task's entries, without repeats."""
    rules = []
    for entry in entries:
        shared = {key: entry.get(key) for key in ("protocol", "port_range_min", "port_range_max", "description")}
        shared["direction"] = entry.get("direction", "ingress")
        shared["remote_group_id"] = group_id(entry["remote_group"]) if "remote_group" in entry else None
        usual = 6 if protocol_number(entry.get("protocol"), 4) in ONLY_IN_V6 else 4
        for ports, prefix in product(entry.get("ports", [None]), entry.get("remote_ip_prefix", [None])):
            ends = dict(zip(("port_range_min", "port_range_max"), map(int, ports.split("-")))) if ports else {}
            ethertype = entry.get("ethertype") or f"IPv{version_of(prefix) if prefix else usual}"
            rules.append(parse_rule(shared | ends | {"ethertype": ethertype, "remote_ip_prefix": prefix}))
    return list(dict.fromkeys(rules))
