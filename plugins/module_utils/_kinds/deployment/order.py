"""The order of a deployment's entries, which comes from the names that they mention."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, Callable

from ..._arguments.refs import has_ref
from .arguments import Entry, entry_name
from .refs import paths_in, target_of

Graph = dict[Hashable, dict[Hashable, None]]  # What each key waits for, in a fixed order.

# For each list, the arguments that mention an entry of another, or a fixed address.
_MENTIONS = {
    "subnets": {"network": "networks"},
    "routers": {"external_network": "networks", "subnets": "subnets"},
    "security_groups": {"rules.remote_group": "security_groups"},
    "volumes": {"source_vol_id": "volumes"},
    "ports": {
        "fixed_ips.ip_address": "addresses",
        "network": "networks",
        "fixed_ips.subnet": "subnets",
        "security_groups": "security_groups",
    },
    "floating_ips": {"pool": "networks", "port": "ports"},
    "instances": {
        "network.name": "networks",
        "network.uuid": "networks",
        "network.subnet": "subnets",
        "network.port": "ports",
        "network.fixed_ip_v4": "addresses",
        "network.fixed_ip_v6": "addresses",
        "network.security_groups": "security_groups",
        "network.floating_ip": "floating_ips",
        "network.floating_ip_pool": "networks",
        "security_groups": "security_groups",
        "key_pair": "key_pairs",
        "scheduler_hints.group": "server_groups",
    },
    "attachments": {"instance_id": "instances", "volume_id": "volumes"},
}
# The attributes of a result that are set by the entries which use the resource.
_SET_BY_USERS = {
    "server_groups": ("members",),
    "volumes": ("status",),
    "ports": ("device_id",),
    "floating_ips": ("port_id", "fixed_ip"),
}
ALL_NETWORKS = "all networks", ""


def values_at(value: Any, path: str) -> list[Any]:
    """Return what is at a dotted path, through any lists on the way."""
    found = [value]
    for part in path.split("."):
        inner = (each[part] for each in found if isinstance(each, dict) and part in each)
        found = [item for each in inner for item in (each if isinstance(each, list) else [each])]
    return found


def named_volumes(entry: Entry) -> list[str]:
    """Return the names or ids of the volumes in a server's block_device."""
    disks = [disk for disk in values_at(entry.arguments, "block_device") if isinstance(disk, dict)]
    existing = [disk.get("uuid") or disk.get("name") for disk in disks if disk.get("source_type") == "volume"]
    return [*filter(None, existing), *values_at(entry.arguments, "block_device.volume_name")]


def mentions(entry: Entry) -> list[tuple[str, str]]:
    """Return the list and the name or id of each resource that the entry's arguments name."""
    paths = _MENTIONS.get(entry.list_name, {}).items()
    found = [(list_name, value) for path, list_name in paths for value in values_at(entry.arguments, path)]
    found += [("volumes", name) for name in named_volumes(entry)]
    return [(list_name, entry_name(list_name, value)) for list_name, value in found]


def empty_group(key: str) -> tuple[str, str]:
    """Return the key of the item that makes or renames a group before any rule names it."""
    return "empty", key


def in_use(key: str) -> tuple[str, str]:
    """Return the key that stands for a resource once the entries that name it are applied."""
    return "in use", key


def source_of(key: str, attribute: str) -> Hashable:
    """Return the key whose outcome has the final value of an entry's attribute."""
    return in_use(key) if attribute in _SET_BY_USERS.get(key.partition(".")[0], ()) else key


def needs_of(entries: Mapping[str, Entry]) -> Graph:
    """Return what each entry waits for. A key that is a tuple stands for several entries, or for part of one."""
    needs: Graph = defaultdict(dict, {key: {} for key in entries})
    users: dict[str, list[str]] = defaultdict(list)
    keys = {
        f"{entry.list_name}.{entry.arguments[name]}": key
        for key, entry in entries.items()
        for name in ("id", "address")
        if name in entry.arguments
    }
    for key, entry in entries.items():
        refs = [target for path in paths_in(entry.arguments) if (target := target_of(entries, path))]
        targets = [target for target, parts in refs]
        needs[key].update(dict.fromkeys(source_of(target, parts[0]) for target, parts in refs))
        named = [keys.get(each, each) for each in map(".".join, mentions(entry))]
        if entry.list_name == "security_groups":
            named = [each for each in named if each != key and each in entries]
            needs[key].update(dict.fromkeys([empty_group(key), *map(empty_group, named)]))
            continue
        needs[key].update(dict.fromkeys(each for each in named if each in entries))
        for other in filter(entries.__contains__, named):
            users[other].append(key)
        for other in dict.fromkeys([*named, *targets]):
            _add_network_needs(needs, entry, other)
        if entry.list_name == "networks":
            needs[ALL_NETWORKS].update(dict.fromkeys([key, ("routed", key)]))
        elif entry.list_name == "instances" and entry.arguments.keys().isdisjoint(("network", "network_mode")):
            needs[key][ALL_NETWORKS] = None
    awaited = set().union(*needs.values())
    needs.update({in_use(key): dict.fromkeys([key, *users[key]]) for key in entries if in_use(key) in awaited})
    return needs


def _add_network_needs(needs: Graph, entry: Entry, other: str) -> None:
    """Let what names a network wait for its subnets, and what carries traffic for their routers and addresses too."""
    pair = entry.list_name, other.partition(".")[0]
    if pair == ("subnets", "networks"):
        needs["subnets of", other][entry.key] = None
        needs["routed", other].update(dict.fromkeys([entry.key, ("routed", entry.key)]))
    elif pair == ("routers", "subnets"):
        needs["routed", other][entry.key] = None
    elif pair[0] in ("ports", "routers") and pair[1] in ("networks", "subnets"):
        needs[entry.key]["subnets of", other] = None
        needs["routed", entry.key]["routed", other] = None
    elif pair[0] in ("instances", "floating_ips") and pair[1] in ("networks", "subnets", "ports"):
        needs[entry.key]["routed", other] = None
        if pair == ("floating_ips", "ports"):
            needs["addresses of", other][entry.key] = None
        elif pair == ("instances", "ports"):
            needs[entry.key]["addresses of", other] = None


def order_problems(entries: Mapping[str, Entry]) -> Iterator[str]:
    """Yield a problem for each ref that means no entry, and for a cycle."""
    for key, entry in entries.items():
        for path in paths_in(entry.arguments):
            if entry.list_name == "attachments" and has_ref(entry.name):
                yield "an attachment takes the names of its server and its volume, or refs to their ids"
            elif target_of(entries, path) is None:
                yield f"the ref {path} in {key} means no listed entry; it has the form LIST.NAME.ATTRIBUTE"
    try:
        TopologicalSorter(needs_of(entries)).prepare()
    except CycleError as error:
        cycle = [key for key in reversed(error.args[1][1:]) if key in entries]
        yield f"these entries wait for each other: {' -> '.join([*cycle, cycle[0]])}"


def all_needed(needs: Graph, keys: Iterable[Hashable], stops_at: Callable[[Hashable], bool]) -> set[Hashable]:
    """Return these keys and all that they wait for, without going past a key that `stops_at` takes."""
    found, waiting = set(keys), list(keys)
    while waiting:
        key = waiting.pop()
        # A group is not left without its rules.
        whole = [key[1]] if isinstance(key, tuple) and key == empty_group(key[1]) else []
        new = [each for each in (*needs.get(key, ()), *whole) if each not in found and not stops_at(each)]
        found.update(new)
        waiting += new
    return found
