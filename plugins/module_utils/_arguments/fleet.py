"""The arguments of a fleet, and the members that they describe."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._fields import FIELD_OF_ARGUMENT
from .._wording import some
from . import values
from .common import CONSENT, WRITING
from .option import Arguments, Option
from .server import SERVER
from .server_rules import server_problems
from .values import repeated

MAX_MEMBERS = 5000

_SHARED = {name: option for name, option in SERVER.items() if name not in ("name", "id")}
_NUMBER = re.compile(r"%(0\d{1,2})?d")


def _name_format(text: str) -> str:
    if len(_NUMBER.findall(text)) != 1:
        raise ValueError("needs exactly one %d or %02d, as in web-%02d")
    return values.label(text)


FLEET = {
    **WRITING,
    **CONSENT,
    "name": Option(required=True, convert=values.label),
    "defaults": Option("dict", options=_SHARED, opaque=True),
    "instances": Option("list", "dict", SERVER, opaque=True, at_most=MAX_MEMBERS, selects=True, alternative="count"),
    "count": Option("int", convert=values.between(0, MAX_MEMBERS), selects=True, alternative="instances"),
    "name_format": Option(convert=_name_format),
    "start_index": Option("int", default=1, convert=values.between(0)),
    "availability_zones": Option("list", "str", convert=values.label, keeps_repeats=True),
    "parallelism": Option("int", default=10, convert=values.between(1, 100)),
    "max_unavailable": Option("int", default=1, convert=values.between(1)),
    "max_prune": Option("int", default=0, convert=values.between(0)),
    "limit": Option("list", "str", at_most=2 * MAX_MEMBERS, selects=True),
}


def fleet_problems(arguments: Arguments) -> Iterator[str]:
    for index, instance in enumerate(arguments.get("instances", [])):
        if "name" not in instance:
            yield f"instances[{index}].name is required"
            return
    if arguments["state"] == "absent" or "name" not in arguments:
        return
    if ("count" in arguments) == ("instances" in arguments):
        yield "give either count or instances"
        return
    defaults = arguments.get("defaults", {})
    if arguments.get("availability_zones") and defaults.keys() & set(_rivals("availability_zone")):
        yield "availability_zones and a zone in defaults exclude each other"
    listed = members(arguments)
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
    """What each member has of its own, which for a counted one is its name."""
    first = arguments["start_index"]
    return arguments.get("instances") or [
        {"name": _counted_name(arguments, number)} for number in range(first, first + arguments.get("count", 0))
    ]


def members(arguments: Arguments) -> list[Arguments]:
    """Each member's whole server arguments, in order."""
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


def _counted_name(arguments: Arguments, number: int) -> str:
    if "name_format" not in arguments:
        return f"{arguments['name']}-{number:02d}"
    return _NUMBER.sub(lambda match: match[0] % number, arguments["name_format"])


def _rivals(argument: str) -> tuple[str, ...]:
    field = FIELD_OF_ARGUMENT.get(argument)
    if field is None:
        return ()
    return field.arguments + (field.excludes if field.name in ("network", "network_mode") else ())


def _merged(defaults: Arguments, override: Arguments) -> Arguments:
    replaced = {rival for argument in override for rival in _rivals(argument)}
    member = {name: value for name, value in defaults.items() if name not in replaced} | override
    if "metadata" in defaults:
        member["metadata"] = defaults["metadata"] | override.get("metadata", {})
    return member


def _with_name_filled_in(member: Arguments) -> Arguments:
    for argument, keys in (("network", ("port",)), ("block_device", ("name", "volume_name"))):
        if argument in member:
            member[argument] = [
                {key: value.replace("{name}", member["name"]) if key in keys else value for key, value in entry.items()}
                for entry in member[argument]
            ]
    return member
