"""The arguments of a security group, and the rules between those of one rule."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._arguments import values
from ..._arguments.common import DESCRIPTION, FLAG
from ..._arguments.option import Arguments, Option
from ..._unknown import has_placeholder
from ..neutron.addresses import block
from ..neutron.arguments import NEUTRON_OPTIONS
from .model import DEFAULT_NAME
from .rules import ICMP, ICMP_V6, LAST_PORT, ONLY_IN_V6, PROTOCOLS, WITH_PORTS, protocol_number

MAX_RULES = 10_000  # Once the lists of ports and addresses in them are spelled out.
ANY = "any"


def _protocol(text: str) -> str:
    name = text.lower()
    if name != ANY and name not in PROTOCOLS and not (re.fullmatch("[0-9]{1,3}", name) and int(name) < 256):
        raise ValueError(f"must be any, a number up to 255 or one of {', '.join(PROTOCOLS)}, not {text[:80]!r}")
    return name


def _ports(text: str) -> str:
    found = re.fullmatch(r"([0-9]{1,5})(?:\s*[-:\u2013]\s*([0-9]{1,5}))?", text)
    if not found:
        raise ValueError(f"must be a port such as 443 or a range such as 8000-8100, not {text[:80]!r}")
    first, last = int(found[1]), int(found[2] or found[1])
    if first > last:
        raise ValueError(f"ends before it starts ({text})")
    if first < 1 or last > LAST_PORT:
        raise ValueError(f"must be from 1 to {LAST_PORT}, not {text}")
    return f"{first}-{last}"


_PORT = Option("int", convert=values.between(0, LAST_PORT), selects=True)
_RULE = {
    "direction": Option(choices=("ingress", "egress"), selects=True),
    "ethertype": Option(convert=values.matching("(?i)ipv[46]", "IPv4 or IPv6"), selects=True),
    "protocol": Option(convert=_protocol, selects=True),
    "ports": Option("list", "str", convert=_ports, selects=True),
    "port_range_min": _PORT,
    "port_range_max": _PORT,
    "remote_ip_prefix": Option("list", "str", convert=values.address_or_range, selects=True, at_most=MAX_RULES),
    "remote_group": Option(aliases=("remote_group_id",), convert=values.reference, selects=True),
    "description": DESCRIPTION,
}

GROUP_OPTIONS = {
    **NEUTRON_OPTIONS,
    "rules": Option("list", "dict", _RULE, selects=True, at_most=MAX_RULES),
    "purge_rules": FLAG,
    "delete_default_rules": FLAG,
    "stateful": FLAG,
}


def group_problems(arguments: Arguments) -> Iterator[str]:
    name, rules = arguments.get("name", ""), arguments.get("rules", [])
    if name != DEFAULT_NAME and name.lower() == DEFAULT_NAME:
        yield f"name cannot be {name}, which Neutron takes for {DEFAULT_NAME}"
    count = sum(len(rule.get("ports", "1")) * len(rule.get("remote_ip_prefix", "1")) for rule in rules)
    if count > MAX_RULES:
        yield f"rules would make {count} rules, and the limit is {MAX_RULES}"
        return
    for index, rule in enumerate(rules):
        yield from (f"rules[{index}] {problem}" for problem in _rule_problems(rule))


def _rule_problems(rule: Arguments) -> Iterator[str]:
    if "remote_ip_prefix" in rule and "remote_group" in rule:
        yield "has remote_ip_prefix and remote_group, which exclude each other"
    elif rule.get("direction") != "egress" and not rule.keys() & {"remote_ip_prefix", "remote_group"}:
        yield "needs remote_ip_prefix or remote_group, to say who may connect; everyone is 0.0.0.0/0"
    if any(map(has_placeholder, (rule.get("protocol"), rule.get("ethertype"), *rule.get("ports", ())))):
        yield "may hold a value that is only known after apply in its remote alone"
        return
    protocol, first, last = (
        protocol_number(rule.get("protocol"), 4),
        rule.get("port_range_min"),
        rule.get("port_range_max"),
    )
    has_range = first is not None or last is not None
    if "ports" in rule and has_range:
        yield "has ports and port_range_min or port_range_max, which exclude each other"
    elif protocol in WITH_PORTS:
        if has_range and not (first and last):
            yield f"needs both port_range_min and port_range_max, from 1 to {LAST_PORT}"
        elif first and last and first > last:
            yield f"has a range of ports that ends before it starts ({first}-{last})"
    elif protocol in (ICMP, ICMP_V6) and "ports" not in rule:
        if has_range and (first is None or max(first, last or 0) > 255):
            yield "needs an ICMP type up to 255 in port_range_min, and takes a code up to 255 in port_range_max"
    elif "ports" in rule or has_range:
        yield "has ports, so it needs a protocol that has them, such as tcp or udp"
    versions = {each.version for each in map(block, rule.get("remote_ip_prefix", ())) if each}
    given = int(rule["ethertype"][-1]) if "ethertype" in rule else None
    if given and versions - {given}:
        yield f"has the ethertype IPv{given}, and an address of the other version in remote_ip_prefix"
    if protocol in ONLY_IN_V6 and 4 in {given, *versions}:
        yield f"has the protocol {rule['protocol']}, which IPv4 does not have"
