"""The rules between a server's arguments. Each function yields the problems that it finds."""

from __future__ import annotations

from collections.abc import Iterator

from ..._arguments.option import Arguments
from ..._arguments.values import NONE, repeated
from .disks.rules import disk_problems
from .fields import FIELDS

MAX_TAGS = 50

# An id and its name may both be given, and the id wins.
_COMPATIBLE = ({"image_id", "image_name"}, {"flavor_id", "flavor_name"})


def instance_problems(arguments: Arguments) -> Iterator[str]:
    """Yield the problems of a task of os_instance_v2."""
    if "name" not in arguments and "id" not in arguments:
        yield "name or id is required"
    if arguments["state"] == "present":
        yield from server_problems(arguments)


def server_problems(arguments: Arguments) -> Iterator[str]:
    """Yield the problems of one server's arguments, whether it has its own task or is a member of a fleet."""
    for field in FIELDS.values():
        given = [name for name in field.arguments if arguments.get(name)]
        if len(given) > 1 and set(given) not in _COMPATIBLE:
            yield f"{' and '.join(given)} exclude each other"
        for other in field.excludes:
            if given and arguments.get(other):
                yield f"{' and '.join(sorted((field.name, other)))} exclude each other"
    zone = arguments.get("availability_zone") or arguments.get("availability_zone_hints") or ""
    if ":" in zone and "hypervisor_hostname" in arguments:
        yield "hypervisor_hostname excludes a zone that names a host"
    tags = arguments.get("tags", [])
    if len(tags) > MAX_TAGS:
        yield f"tags has {len(tags)} entries, and a server takes {MAX_TAGS}, its record included"
    else:
        for tag in repeated(tag.lower() for tag in tags):
            yield f"tags spells {tag} in several ways, which are one tag on most clouds"
    for path in repeated(entry.get("file") for entry in arguments.get("personality", [])):
        yield f"personality lists {path} more than once"
    yield from _nic_problems(arguments.get("network", []))
    yield from disk_problems(arguments)


def _nic_problems(nics: list[Arguments]) -> Iterator[str]:
    for index, nic in enumerate(nics):
        if not nic.keys() & {"uuid", "name", "port", "subnet"}:
            yield f"network[{index}] needs uuid, name, subnet or port"
        if "floating_ip" in nic and "floating_ip_pool" in nic:
            yield f"network[{index}]: floating_ip and floating_ip_pool exclude each other"
        if nic.get("port_security_enabled") is False:
            for name in ("security_groups", "allowed_address_pairs"):
                if nic.get(name):
                    yield f"network[{index}].{name} needs port security"
    for name in ("port", "floating_ip", "mac"):
        for value in repeated(nic.get(name) for nic in nics if (name, nic.get(name)) != ("floating_ip", NONE)):
            yield f"network lists the {name} {value} more than once"
    if sum(bool(nic.get("access_network")) for nic in nics) > 1:
        yield "only one network entry can be the access_network"
