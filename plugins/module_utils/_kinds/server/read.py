"""Read servers, and what Nova tells about each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from ..._cloud.api import segment
from ..._cloud.cloud import Cloud
from ..._core.catalog import Catalog
from ..._core.resource import Filters, Question, ResourceType, id_of
from ..._json import Json, without_nulls
from ..._versions import HAS_LOCK_REASONS, LAST_WITH_FLAVOR_ID, OLDEST_NOVA, SHOWS_DEVICE_TAGS, SHOWS_HINTS, Version
from .model import GONE, Attachment, Server, parse_attachment, parse_server, vm_state


def name_pattern(name: str) -> str:
    """Return a regex that matches at least this name in Python, MySQL and PostgreSQL, which all escape differently."""
    return "^" + re.sub(r"[^\x00-\x7f]+", ".+", re.sub(r"[^A-Za-z0-9 _\-\x80-\U0010ffff]", ".", name))


def prefix_pattern(names: Iterable[str]) -> str:
    """Return a regex that matches at least these names."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names))
    return name_pattern("".join(letters[0] for letters in shared))


@dataclass(frozen=True, eq=False)
class _Servers(ResourceType[Server]):
    """Reads servers, without the deleted ones. The filter `pattern` is a regex for the name."""

    newest: Version = HAS_LOCK_REASONS  # Later ones cost Nova more queries.

    def version(self, cloud: Cloud) -> Version:
        return self.newest if cloud.nova.version >= self.newest else min(cloud.nova.version, HAS_LOCK_REASONS)

    def read(self, cloud: Cloud, filters: Filters) -> Sequence[Json]:
        query = {"name" if key == "pattern" else key: value for key, value in filters.items()}
        if name := filters.get("name"):
            names = [name] if isinstance(name, str) else name
            query["name"] = prefix_pattern(names) + "$" * (len(names) == 1)
        return _living(cloud.nova.list(self.path, self.key, query, self.version(cloud)))

    def read_one(self, cloud: Cloud, resource_id: str) -> Sequence[Json]:
        body = cloud.nova.find(f"/servers/{segment(resource_id)}", version=self.version(cloud))
        return _living([body["server"]] if body else [])


def _living(rows: Sequence[Json]) -> list[Json]:
    return [row for row in rows if vm_state(row) not in GONE]


SERVER = _Servers("server", parse_server, "nova", "/servers/detail", "servers", filters={"tags": lambda server: None})
FULL_SERVER = replace(SERVER, newest=SHOWS_HINTS)  # With scheduler hints and the pinned zone, which a plan compares.


def get_server(cloud: Cloud, server_id: str, of: _Servers = FULL_SERVER) -> Server | None:
    """Read one server from Nova, not from a catalog. Unlike a catalog, it also returns a soft-deleted one."""
    body = cloud.nova.find(f"/servers/{segment(server_id)}", version=of.version(cloud))
    return parse_server(body["server"]) if body else None


def _read_names(cloud: Cloud, query: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    return {row["id"]: row.get("name", "") for row in cloud.nova.list("/servers", "servers", dict(query))}


def _rows_of(cloud: Cloud, server_id: str, name: str, key: str, newest: Version = SHOWS_DEVICE_TAGS) -> list[Json]:
    body = cloud.nova.find(f"/servers/{server_id}/{name}", version=min(cloud.nova.version, newest))
    return list(body[key]) if body else []


def _read_attachments(cloud: Cloud, server_id: str) -> Mapping[str, Attachment]:
    return {
        row["volumeId"]: parse_attachment(row)
        for row in _rows_of(cloud, server_id, "os-volume_attachments", "volumeAttachments")
    }


def _read_nic_tags(cloud: Cloud, server_id: str) -> Mapping[str, str | None]:
    return {
        row["port_id"]: row.get("tag") for row in _rows_of(cloud, server_id, "os-interface", "interfaceAttachments")
    }


def _read_rebuilds(cloud: Cloud, server_id: str) -> Sequence[tuple[str, bool]]:
    rows = _rows_of(cloud, server_id, "os-instance-actions", "instanceActions", OLDEST_NOVA)
    return [(row["request_id"], not row.get("message")) for row in rows if row["action"] == "rebuild"]


def _read_flavor_id(cloud: Cloud, server: Server) -> str:
    body = cloud.nova.find(f"/servers/{server.id}", version=LAST_WITH_FLAVOR_ID)
    return str(body["server"]["flavor"]["id"]) if body else ""


# By id, from Nova's short and cheap list.
SERVER_NAMES: Question[tuple[tuple[str, str], ...], Mapping[str, str]] = Question("server names", _read_names, {})
# By volume id.
ATTACHMENTS: Question[str, Mapping[str, Attachment]] = Question("attachments", _read_attachments, {})
# By port id. Needs Nova 2.70.
NIC_TAGS: Question[str, Mapping[str, str | None]] = Question("NIC tags", _read_nic_tags, {})
# Each one's request id and success, newest first.
REBUILDS: Question[str, Sequence[tuple[str, bool]]] = Question("rebuilds", _read_rebuilds, ())
# Servers with the same flavor share one answer, so a withdrawn flavor costs a fleet one request.
FLAVOR_ID = Question("flavor id", _read_flavor_id, "", key=lambda server: repr(server.flavor))


def server_names(catalog: Catalog, query: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """Return the names by id of the servers that match Nova's filters, and perhaps of others."""
    names: dict[str, str | None] = dict(catalog.ask(SERVER_NAMES, query))
    for before, after in catalog.edits(SERVER):
        names[id_of(before or after) or ""] = after.name if after else None
    return without_nulls(names)
