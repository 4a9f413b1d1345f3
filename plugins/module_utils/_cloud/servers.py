"""Read servers, with their ports and floating IPs, in a number of requests that does not follow the project's size."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Callable

from .._errors import CloudError
from .._state.record import fleet_tag, own_description
from .._state.resources import FloatingIp, Json, Port, parse_floating_ip, parse_port
from .._state.server import GONE, Server, parse_server, with_ports
from .._versions import HAS_LOCK_REASONS, SHOWS_HINTS, Version
from .api import Query, batches, segment
from .cloud import Cloud


def _version(cloud: Cloud, with_hints: bool) -> Version:
    """The versions between these two add nothing that is needed, and cost Nova more queries."""
    highest = cloud.nova.version
    return SHOWS_HINTS if with_hints and highest >= SHOWS_HINTS else min(highest, HAS_LOCK_REASONS)


def name_pattern(name: str) -> str:
    """A regex that matches at least this name in Python, MySQL and PostgreSQL, which all escape differently."""
    return "^" + re.sub(r"[^\x00-\x7f]+", ".+", re.sub(r"[^A-Za-z0-9 _\-\x80-\U0010ffff]", ".", name))


def _prefix_pattern(names: Iterable[str]) -> str:
    return name_pattern(os.path.commonprefix(list(names)))  # noqa: RUF071 (these are names, not paths)


def _names_by_id(cloud: Cloud, query: Query) -> dict[str, str]:
    return {row["id"]: row.get("name", "") for row in cloud.nova.list("/servers", "servers", query)}


def get_server(cloud: Cloud, server_id: str, with_hints: bool = True) -> Server | None:
    """Without its ports. It may be on its way out."""
    body = cloud.nova.find(f"/servers/{segment(server_id)}", version=_version(cloud, with_hints))
    return parse_server(body["server"]) if body else None


def list_servers(cloud: Cloud, query: Query, with_hints: bool = True) -> list[Server]:
    rows = cloud.nova.list("/servers/detail", "servers", query, _version(cloud, with_hints))
    return list({row["id"]: parse_server(row) for row in rows}.values())


def living(servers: Iterable[Server | None]) -> list[Server]:
    return [server for server in servers if server and server.state not in GONE]


def named(cloud: Cloud, name: str, with_hints: bool = True) -> list[Server]:
    servers = list_servers(cloud, {"name": name_pattern(name) + "$"}, with_hints)
    return living(server for server in servers if server.name == name)


def ids_named(cloud: Cloud, name: str) -> list[str]:
    return [each for each, found in _names_by_id(cloud, {"name": name_pattern(name) + "$"}).items() if found == name]


def possible_namesakes(cloud: Cloud, names: Iterable[str]) -> dict[str, str]:
    """The names by id of the servers that have one of these names, and perhaps of others."""
    return _names_by_id(cloud, {"name": _prefix_pattern(names)})


def of_fleet(cloud: Cloud, label: str, names: Collection[str] = (), ids: Collection[str] = ()) -> list[Server]:
    """The fleet's members, and any other server that has one of these names or ids."""
    tag = fleet_tag(label)
    found = {server.id: server for server in list_servers(cloud, {"tags": tag}) if server.record.fleet == label}
    if names:
        query = {"not-tags": tag, "name": _prefix_pattern(names)}
        if any(name in names for name in _names_by_id(cloud, query).values()):
            found |= {server.id: server for server in list_servers(cloud, query) if server.name in names}
    return living([*found.values(), *(get_server(cloud, each) for each in ids if each not in found)])


def _passes(row: Json, name: str, asked: str | Sequence[str]) -> bool:
    if name == "fixed_ips":
        return any(f"ip_address={each['ip_address']}" == asked for each in row[name])
    value = str(row[name]).lower() if isinstance(row.get(name), bool) else row.get(name)
    return name == "fields" or (value == asked if isinstance(asked, str) else value in asked)


def neutron_rows(cloud: Cloud, key: str, query: Query) -> Sequence[Json]:
    """The rows that match the query. They are checked here, since some clouds ignore some filters."""
    try:
        rows = cloud.neutron.list(f"/{key.replace('_', '-')}", key, query)
        return [row for row in rows if all(_passes(row, name, asked) for name, asked in query.items())]
    except CloudError as error:
        is_missing_extension = error.status == 404 and "could not be found" in str(error)
        if key == "floatingips" and is_missing_extension:  # Clouds without routers have no floating IPs.
            return []
        raise


def neutron_rows_with(cloud: Cloud, key: str, name: str, values: Iterable[str]) -> list[Json]:
    return [row for batch in batches(name, values) for row in neutron_rows(cloud, key, {name: batch})]


def complete(cloud: Cloud, servers: Sequence[Server]) -> list[Server]:
    """Add the ports and floating IPs, from Neutron, since Nova's copy of them lags."""
    ports = list(map(parse_port, neutron_rows_with(cloud, "ports", "device_id", [server.id for server in servers])))
    floating_ips: dict[str | None, list[FloatingIp]] = defaultdict(list)
    for row in neutron_rows_with(cloud, "floatingips", "port_id", [port.id for port in ports]):
        floating_ips[row["port_id"]].append(parse_floating_ip(row))
    by_server: dict[str, list[Port]] = defaultdict(list)
    for port in ports:
        by_server[port.device_id].append(replace(port, floating_ips=tuple(floating_ips[port.id])))
    everyone = cache(lambda: _names_by_id(cloud, {}))
    return [
        with_ports(server, [_without_claim(server, port, everyone) for port in by_server[server.id]])
        for server in servers
    ]


def _without_claim(server: Server, port: Port, everyone: Callable[[], Mapping[str, str]]) -> Port:
    """A floating IP that was made for another server, and that someone has moved here, is not this one's to release."""

    def is_made_for(floating_ip: FloatingIp, keys: Iterable[str]) -> bool:
        return any(floating_ip.description == own_description(server.project_id, key) for key in keys)

    def is_anothers(floating_ip: FloatingIp) -> bool:
        if not floating_ip.is_own or is_made_for(floating_ip, (server.id, server.name)):
            return False
        return any(is_made_for(floating_ip, keys) for keys in everyone().items() if keys[1] != server.name)

    held = (replace(each, is_anothers=is_anothers(each)) for each in port.floating_ips)
    return replace(port, floating_ips=tuple(held))
