"""The rules between a deployment's arguments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ..._arguments.common import CONSENTS, WRITING
from ..._arguments.option import Arguments
from ..._arguments.refs import has_ref
from ..._arguments.values import NONE, repeated
from ..._wording import some
from ..fleet.arguments import fleet_shape_problems, zone_problems
from .arguments import LISTS, MAX_RESOURCES, Entry, entries_of, entry_name
from .order import order_problems, values_at

# The argument of a port, and those of a network entry that set the same.
_PORT_SETTINGS = {
    "security_groups": ("security_groups",),
    "fixed_ips": ("fixed_ip_v4", "fixed_ip_v6", "subnet"),
    "port_security_enabled": ("port_security_enabled",),
    "allowed_address_pairs": ("allowed_address_pairs",),
    "vnic_type": ("vnic_type",),
}


def deployment_problems(arguments: Arguments) -> Iterator[str]:
    fleets = arguments.get("fleets", [])
    if problems := list(_shape_problems(arguments)):
        yield from problems
        return
    count = sum(len(arguments.get(name, ())) for name in LISTS)
    count += sum(fleet.get("count") or len(fleet.get("instances", ())) for fleet in fleets)
    if count > MAX_RESOURCES:
        yield f"the deployment has {count} resources, and the limit is {MAX_RESOURCES}"
        return
    entries = list(entries_of(arguments))
    names = [
        f"{entry.list_name} lists {name}"
        for entry in entries
        for name in {entry.name, *entry.previous_names}
        if entry.name
    ]
    names += [f"{entry.list_name} lists the id {entry.arguments['id']}" for entry in entries if "id" in entry.arguments]
    names += [f"fleets lists {name}" for fleet in fleets for name in {fleet["name"], *fleet.get("previous_names", ())}]
    yield from (f"{each} more than once, previous_names included" for each in repeated(names))
    if arguments["state"] == "absent":
        return
    culprits: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        for problem in entry_problems(entry, entry.arguments) if not has_ref(entry.arguments) else ():
            culprits[problem].append(entry.key)
    yield from (f"{problem} (in {some(keys, 1)})" for problem, keys in culprits.items())
    by_key = {entry.key: entry for entry in entries}
    yield from _edited_twice(by_key)
    yield from order_problems(by_key)


def entry_problems(entry: Entry, arguments: Arguments) -> Iterable[str]:
    """Return the problems that the entry's own module finds."""
    too_long = ["name is longer than 255 characters"] if len(arguments.get("name", "")) > 255 else []
    return [*too_long, *entry.kind.problems({"state": "present"} | arguments)]


def _shape_problems(arguments: Arguments) -> Iterator[str]:
    """Yield the problems that keep the entries from being told apart."""
    for name in (
        "name",
        "previous_names",
        "limit",
        "replace",
        "max_prune",
        "parallelism",
        "adopt",
        "delete_volumes",
        *WRITING,
        *CONSENTS,
    ):
        if has_ref(arguments.get(name)):
            yield f"{name} takes no ref"
    for list_name in (*LISTS, "fleets"):
        for index, given in enumerate(arguments.get(list_name, ())):
            place = f"{list_name}[{index}]"
            if not isinstance(given, dict):
                yield f"{place} takes no ref"
                continue
            fixed = (
                "name",
                "id",
                "previous_names",
                "count",
                "name_format",
                "start_index",
                "max_unavailable",
                *CONSENTS,
            )
            yield from (f"{place}.{name} takes no ref" for name in fixed if has_ref(given.get(name)))
            if list_name == "fleets":
                yield from (f"{place}{problem}" for problem in _fleet_problems(given))
            elif list_name == "attachments":
                ends = () if "id" in given else ("instance_id", "volume_id")
                yield from (f"{place}.{end} is required" for end in ends if end not in given)
            elif given.keys().isdisjoint(("name", "address")):
                yield f"{place}.name is required"


def _fleet_problems(fleet: Arguments) -> Iterator[str]:
    listed = [fleet.get("defaults", {}), *fleet.get("instances", ())]
    if "name" not in fleet:
        yield ".name is required"
    elif not all(isinstance(each, dict) and not has_ref(each.get("name")) for each in listed):
        yield " takes no ref in place of a member or its name"
    else:
        yield from (f": {problem}" for problem in (*fleet_shape_problems(fleet), *zone_problems(fleet)))


def _edited_twice(entries: Mapping[str, Entry]) -> Iterator[str]:
    """Yield a problem for each setting of a port or floating IP that several entries give."""
    editors: dict[str, dict[str, None]] = defaultdict(dict)
    addresses = {each.arguments["address"]: each.name for each in entries.values() if "address" in each.arguments}
    for key, entry in entries.items():
        given, edited = entry.arguments, []
        if entry.list_name == "ports":
            edited += [f"{setting} of the port {entry.name}" for setting in _PORT_SETTINGS if setting in given]
        elif entry.list_name == "floating_ips" and "port" in given:
            edited += [f"the port of the floating IP {entry.name}"]
            edited += (
                [f"the floating IP of the port {entry_name('ports', given['port'])}"]
                if given["port"] != NONE and "fixed_ip" not in given
                else []
            )
        for nic in values_at(given, "network") if entry.list_name == "instances" else ():
            if isinstance(nic, dict):
                edited += _edits_of_nic(nic, given, addresses)
        for each in edited:
            editors[each][key] = None
    yield from (
        f"{' and '.join(keys)} both set {each}: leave it to one" for each, keys in editors.items() if len(keys) > 1
    )


def _edits_of_nic(nic: Arguments, server: Arguments, addresses: Mapping[str, str]) -> Iterator[str]:
    if nic.get("floating_ip", NONE) != NONE:
        floating_ip = entry_name("floating_ips", nic["floating_ip"])
        yield f"the port of the floating IP {addresses.get(floating_ip, floating_ip)}"
    if "port" in nic:
        port = entry_name("ports", nic["port"])
        given = {*nic, *({"security_groups"} & server.keys())}
        yield from (f"{name} of the port {port}" for name, same in _PORT_SETTINGS.items() if given.intersection(same))
        if given & {"floating_ip", "floating_ip_pool"}:
            yield f"the floating IP of the port {port}"
