"""The arguments of a fleet, and the members that they describe."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Callable

from ..._arguments import values
from ..._arguments.common import CONSENT, PREVIOUS_NAMES, WRITING
from ..._arguments.option import Arguments, Option
from ..._arguments.values import NONE, repeated
from ..._core.owner import Owner, entry_mark
from ..._unknown import parse_unknown
from ..._wording import some
from ..server.arguments import SERVER_OPTIONS
from ..server.disks.match import identity
from ..server.fields import FIELD_OF_ARGUMENT
from ..server.normalise import wanted_server
from ..server.record.format import fleet_label
from ..server.rules import server_problems
from ..server.wanted import WantedServer

MAX_MEMBERS = 5000

_SHARED = {name: option for name, option in SERVER_OPTIONS.items() if name not in ("name", "id")}
_NUMBER = re.compile(r"%(0\d{1,2})?d")


def _name_format(text: str) -> str:
    if len(_NUMBER.findall(text)) != 1:
        raise ValueError("needs exactly one %d or %02d, as in web-%02d")
    return values.label(text)


FLEET_OPTIONS = {
    **WRITING,
    **CONSENT,
    "name": Option(required=True, convert=values.label),
    "defaults": Option("dict", options=_SHARED, opaque=True),
    "instances": Option(
        "list",
        "dict",
        {**SERVER_OPTIONS, "previous_names": PREVIOUS_NAMES},
        opaque=True,
        at_most=MAX_MEMBERS,
        selects=True,
        alternative="count",
    ),
    "count": Option("int", convert=values.between(0, MAX_MEMBERS), selects=True, alternative="instances"),
    "name_format": Option(convert=_name_format),
    "start_index": Option("int", default=1, convert=values.between(0)),
    "availability_zones": Option("list", "str", convert=values.label, keeps_repeats=True),
    "parallelism": Option("int", default=10, convert=values.between(1, 100)),
    "max_unavailable": Option("int", default=1, convert=values.between(1)),
    "max_prune": Option("int", default=0, convert=values.between(0)),
    "limit": Option("list", "str", at_most=2 * MAX_MEMBERS, selects=True),
}


def fleet_shape_problems(arguments: Arguments, needs_members: bool = True) -> Iterator[str]:
    """Yield the problems that keep the members from being listed."""
    unnamed = [index for index, instance in enumerate(arguments.get("instances", [])) if "name" not in instance]
    if unnamed:
        yield f"instances[{unnamed[0]}].name is required"
    elif needs_members and ("count" in arguments) == ("instances" in arguments):
        yield "give either count or instances"


def zone_problems(arguments: Arguments) -> Iterator[str]:
    if arguments.get("availability_zones") and arguments.get("defaults", {}).keys() & set(
        _alternatives("availability_zone")
    ):
        yield "availability_zones and a zone in defaults exclude each other"


def fleet_problems(arguments: Arguments) -> Iterator[str]:
    needs_members = arguments["state"] != "absent" and "name" in arguments
    problems = list(fleet_shape_problems(arguments, needs_members))
    yield from problems
    if problems or not needs_members:
        return
    yield from zone_problems(arguments)
    listed = members(arguments)
    former = [name for member in listed for name in member.get("previous_names", ())]
    for name in repeated([*former, *({member["name"] for member in listed} & set(former))]):
        yield f"instances lists {name} more than once, previous_names included"
    for key in ("name", "id"):
        for value in repeated(member.get(key) for member in listed):
            yield f"instances lists {value} more than once"
    culprits: dict[str, list[str]] = {}
    for member in listed:
        too_long = ["name is longer than 255 characters"] if values.known_length(member["name"]) > 255 else []
        for problem in (*too_long, *server_problems(member)):
            culprits.setdefault(problem, []).append(member["name"])
    for problem, names in culprits.items():
        yield f"{problem} (in {some(names, 1)})"


def overrides(arguments: Arguments) -> list[Arguments]:
    """Return each member's own arguments. A member that comes from count has only its name."""
    first = arguments["start_index"]
    return arguments.get("instances") or [
        {"name": parse_unknown(counted_name(arguments, number))}
        for number in range(first, first + arguments.get("count", 0))
    ]


def members(arguments: Arguments) -> list[Arguments]:
    """Return each member's complete server arguments, in order."""
    zones = arguments.get("availability_zones")
    listed = []
    for position, override in enumerate(overrides(arguments)):
        defaults = arguments.get("defaults", {})
        if zones:
            # A counted member goes by its own number, so that raising start_index from 1 moves no server.
            index = position if "instances" in arguments else position + max(arguments["start_index"] - 1, 0)
            defaults = {**defaults, "availability_zone": zones[index % len(zones)]}
        listed.append(_with_name_filled_in(_merged(defaults, override)))
    return listed


def counted_name(arguments: Arguments, number: int) -> str:
    if "name_format" not in arguments:
        return f"{arguments['name']}-{number:02d}"
    return _NUMBER.sub(lambda match: match[0] % number, arguments["name_format"])


def _alternatives(argument: str) -> tuple[str, ...]:
    """Return the arguments in the defaults that a member replaces by giving this one."""
    field = FIELD_OF_ARGUMENT.get(argument)
    if field is None:
        return ()
    return field.arguments + (field.excludes if field.name in ("network", "network_mode") else ())


def _merged(defaults: Arguments, override: Arguments) -> Arguments:
    replaced = {rival for argument in override for rival in _alternatives(argument)}
    member = {name: value for name, value in defaults.items() if name not in replaced} | override
    if "metadata" in defaults:
        member["metadata"] = defaults["metadata"] | override.get("metadata", {})
    return member


def _with_name_filled_in(member: Arguments) -> Arguments:
    for argument, keys in (("network", ("port",)), ("block_device", ("name", "volume_name"))):
        if argument in member:
            member[argument] = [
                {
                    key: parse_unknown(value.replace("{name}", member["name"])) if key in keys else value
                    for key, value in entry.items()
                }
                for entry in member[argument]
            ]
    return member


@dataclass(frozen=True)
class WantedFleet:
    name: str
    label: str
    deletion: Callable[[str], WantedServer]  # From the name of a member that is to go, to its task.
    present: bool = True
    named: frozenset[str] = frozenset()  # The ports, floating IPs and volumes that its members name.
    members: tuple[WantedServer, ...] = ()
    former_names: frozenset[str] | None = None  # Those that an absent fleet lists, if it has a list.
    limit: frozenset[str] | None = None
    max_prune: int = 0
    parallelism: int = 10
    max_unavailable: int = 1

    @cached_property
    def naming(self) -> dict[str, list[WantedServer]]:
        """Return the members that name each port, floating IP or volume, by the id, name or address that they use."""
        found: dict[str, list[WantedServer]] = {}
        for member in self.members:
            of_nics = [each for nic in member.network or () for each in (nic.port, nic.floating_ip)]
            for each in filter(None, [*of_nics, *map(identity, member.block_device or ())]):
                found.setdefault(str(each), []).append(member)
        return found


def _wanted_member(member: Arguments, label: str) -> WantedServer:
    names = member["name"], *member.pop("previous_names", ())
    return replace(
        wanted_server(member, label), owner=Owner((), tuple(map(entry_mark, names))), previous_names=names[1:]
    )


def wanted_fleet(arguments: Arguments) -> WantedFleet:
    label, present = fleet_label(arguments["name"]), arguments["state"] == "present"
    listed = {each["name"]: each for each in overrides(arguments) if "name" in each}
    has_list = "count" in arguments or "instances" in arguments

    listed_members = members(arguments)
    nics = [nic for member in listed_members for nic in member.get("network", ())]
    named = frozenset(nic[key] for nic in nics for key in ("port", "floating_ip") if key in nic) - {NONE}
    disks = [disk for member in listed_members for disk in member.get("block_device", ())]
    named |= {disk[key] for disk in disks for key in ("uuid", "name", "volume_name") if key in disk}
    wanted = [_wanted_member(member, label) for member in listed_members] if present else []

    def deletion(name: str) -> WantedServer:
        (member,) = members(arguments | {"instances": [listed.get(name, {"name": name})]})
        # A pruned member may have had its own protection setting, which left the list with it.
        unsaid = ("id", "deletion_protection") if present and member.get("deletion_protection") else ("id",)
        return replace(wanted_server(member | dict.fromkeys(unsaid) | {"state": "absent"}, label), not_leftovers=named)

    return WantedFleet(
        name=arguments["name"],
        label=label,
        deletion=deletion,
        present=present,
        named=named,
        members=tuple(replace(member, not_leftovers=named) if named else member for member in wanted),
        former_names=frozenset(listed) if has_list and not present else None,
        limit=frozenset(arguments["limit"]) if "limit" in arguments else None,
        max_prune=arguments["max_prune"],
        parallelism=arguments["parallelism"],
        max_unavailable=arguments["max_unavailable"],
    )
