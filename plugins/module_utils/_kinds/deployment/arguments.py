"""The arguments of a deployment, and the entries that they describe."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..._arguments import values
from ..._arguments.common import CONSENT, CONSENTS, FLAG, PREVIOUS_NAMES, WRITING
from ..._arguments.option import Arguments, Option, Options
from ..._arguments.refs import REF, ref_path
from ..._core.guard import consents_of
from ..._core.kind import Kind
from ..._core.owner import Owner, deployment_mark, entry_mark
from ..._core.resource import Named
from ..._json import without_unset
from ..attachment.kind import ATTACHMENT_KIND
from ..fleet.arguments import FLEET_OPTIONS, counted_name, members
from ..floating_ip.kind import FLOATING_IP_KIND
from ..key_pair.kind import KEY_PAIR_KIND
from ..network.kind import NETWORK_KIND
from ..port.kind import PORT_KIND
from ..router.kind import ROUTER_KIND
from ..security_group.kind import SECURITY_GROUP_KIND
from ..security_group.model import DEFAULT_NAME
from ..server.kind import SERVER_KIND
from ..server_group.kind import SERVER_GROUP_KIND
from ..subnet.kind import SUBNET_KIND
from ..volume.kind import VOLUME_KIND

MAX_RESOURCES = 10_000

# In an order in which they can be made.
LISTS: dict[str, Kind[Any, Any]] = {
    "key_pairs": KEY_PAIR_KIND,
    "server_groups": SERVER_GROUP_KIND,
    "networks": NETWORK_KIND,
    "subnets": SUBNET_KIND,
    "routers": ROUTER_KIND,
    "security_groups": SECURITY_GROUP_KIND,
    "volumes": VOLUME_KIND,
    "ports": PORT_KIND,
    "floating_ips": FLOATING_IP_KIND,
    "instances": SERVER_KIND,
    "attachments": ATTACHMENT_KIND,
}
UNMARKED = ("key_pairs", "server_groups")  # The cloud has no place for a mark on these.

_OWN_CONSENT = dict.fromkeys(CONSENTS, FLAG)


def module_options(options: Options) -> Options:
    """Return a module's options without those that a deployment has once, at its top."""
    return {name: option for name, option in options.items() if name not in WRITING and name not in CONSENT}


def _entries_option(options: Options, renames: bool = True) -> Option:
    own = {**module_options(options), **_OWN_CONSENT, **({"previous_names": PREVIOUS_NAMES} if renames else {})}
    return Option("list", "dict", own, opaque=True, selects=True, at_most=MAX_RESOURCES)


_FOR_ALL = ("parallelism", "max_prune", "limit")
DEPLOYMENT_OPTIONS = {
    **WRITING,
    **CONSENT,
    "name": Option(required=True, convert=values.label),
    "previous_names": PREVIOUS_NAMES,
    **{name: _entries_option(kind.options, name not in (*UNMARKED, "attachments")) for name, kind in LISTS.items()},
    "fleets": _entries_option({name: option for name, option in FLEET_OPTIONS.items() if name not in _FOR_ALL}),
    **{name: FLEET_OPTIONS[name] for name in _FOR_ALL},
    "adopt": Option("bool", default=False),
    "delete_volumes": Option("bool", default=False),
    "replace": Option("list", "str", convert=values.uuid, at_most=MAX_RESOURCES),
}


@dataclass(frozen=True)
class Entry:
    """One listed resource."""

    list_name: str
    name: str
    arguments: Arguments  # Its module's. They may hold refs.
    previous_names: tuple[str, ...] = ()
    consents: frozenset[str] = frozenset()
    fleet: tuple[str, int] | None = None  # The name and the max_unavailable of its fleet.

    @property
    def key(self) -> str:
        return f"{self.list_name}.{self.name}"

    @property
    def kind(self) -> Kind[Any, Any]:
        return LISTS[self.list_name]

    @cached_property
    def marks(self) -> tuple[str, ...]:
        """Return its mark, and then those of its previous names."""
        return tuple(map(entry_mark, (self.name, *self.previous_names)))

    @property
    def can_be_owned(self) -> bool:
        return self.list_name not in UNMARKED and self.key != f"security_groups.{DEFAULT_NAME}"


@dataclass(frozen=True)
class WantedDeployment:
    name: str
    owner: Owner
    entries: Mapping[str, Entry]  # By key.
    present: bool
    has_lists: bool
    max_prune: int
    deletes_volumes: bool
    to_replace: frozenset[str]
    limit: frozenset[str] | None
    parallelism: int

    @cached_property
    def _by_mark(self) -> dict[tuple[str, str], Entry]:
        return {(entry.list_name, mark): entry for entry in self.entries.values() for mark in entry.marks}

    def entry_of(self, list_name: str, resource: Named | None) -> Entry | None:
        """Return the entry whose mark one of the deployment's resources has, if that is still listed."""
        marks = resource.owner_marks if resource and self.owner.owns(resource) else ()
        return next(filter(None, (self._by_mark.get((list_name, mark)) for mark in marks)), None)

    def listed(self, list_name: str) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.list_name == list_name]


def wanted_deployment(arguments: Arguments) -> WantedDeployment:
    marks = tuple(map(deployment_mark, dict.fromkeys([arguments["name"], *arguments.get("previous_names", ())])))
    return WantedDeployment(
        name=arguments["name"],
        owner=Owner(marks, adopts=arguments["adopt"]),
        entries={entry.key: entry for entry in entries_of(arguments)},
        present=arguments["state"] == "present",
        has_lists=any(name in arguments for name in (*LISTS, "fleets")),
        max_prune=arguments["max_prune"],
        deletes_volumes=arguments["delete_volumes"],
        to_replace=frozenset(arguments.get("replace", ())),
        limit=frozenset(arguments["limit"]) if "limit" in arguments else None,
        parallelism=arguments["parallelism"],
    )


def entries_of(arguments: Arguments) -> Iterator[Entry]:
    """Yield an entry for each listed resource, and for each member of a fleet."""
    groups = {given.get("name") for given in arguments.get("security_groups", ())}
    for list_name in LISTS:
        for given in arguments.get(list_name, ()):
            yield _entry(list_name, _with_group_names(given, groups), _consents(arguments, given))
    for fleet in arguments.get("fleets", ()):
        consents, batch = _consents(arguments, fleet), (fleet["name"], fleet["max_unavailable"])
        for number, member in enumerate(members(fleet), fleet["start_index"]):
            former = [counted_name(fleet | {"name": name}, number) for name in fleet.get("previous_names", ())]
            former = [name for name in former if "count" in fleet and name != member["name"]]
            yield replace(_entry("instances", {"previous_names": former} | member, consents), fleet=batch)


def _with_group_names(given: Arguments, groups: Collection[str]) -> Arguments:
    """Return an entry whose rules give a listed remote_group by name and not by ref, since refs cannot form a cycle."""

    def plain(rule: Any) -> Any:
        name = entry_name("security_groups", rule.get("remote_group", "")) if isinstance(rule, dict) else ""
        return rule | {"remote_group": name} if name in groups else rule

    return given | {"rules": list(map(plain, given["rules"]))} if isinstance(given.get("rules"), list) else given


def _entry(list_name: str, given: Arguments, consents: frozenset[str]) -> Entry:
    own = {name: value for name, value in given.items() if name != "previous_names" and name not in CONSENTS}
    name = own.get("name") or own.get("address") or own.get("id") or ""
    if list_name == "attachments":
        ends = [own.get(key) or end for key, end in zip(("instance_id", "volume_id"), name.partition("/")[::2])]
        server, volume = entry_name("instances", ends[0]), entry_name("volumes", ends[1])
        name, own = f"{server}/{volume}", own | without_unset({"instance_id": server, "volume_id": volume})
    return Entry(list_name, name, own, tuple(given.get("previous_names", ())), consents)


def entry_name(list_name: str, text: str) -> str:
    """Return the entry's name in place of a ref to its id, name or address."""
    token = REF.fullmatch(text)
    found = re.fullmatch(rf"{list_name}\.(.+)\.(id|name|address)", (token and ref_path(token)) or "")
    return found[1] if found else text


def _consents(top: Arguments, own: Arguments) -> frozenset[str]:
    """Return an entry's consents: the deployment's, less those that it denies, and then those that it gives."""
    denied = min((index for index, name in enumerate(CONSENTS) if own.get(name) is False), default=len(CONSENTS))
    return consents_of(top).intersection(CONSENTS[:denied]) | consents_of(own)
