"""Where each kind of resource is read, and the quirks of each API."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Callable

from .._state import catalog as kinds
from .._state.catalog import Kind
from .._state.resources import Json
from .._versions import SHOWS_EXTRA_SPECS
from .api import Query, segment
from .cloud import Cloud
from .servers import neutron_rows


@dataclass(frozen=True)
class Source:
    service: str
    path: str
    key: str
    item_key: str | None = None  # Where a read by id has the resource. "" means at the top.
    query: Query = field(default_factory=dict)
    is_short_list: bool = False  # Listed whole, and filtered here.
    is_stable: bool = True  # Only ids and names matter, so one run may share them.
    unwrap: Callable[[Json], Json] = lambda row: row


def _zone(row: Json) -> Json:
    return {"id": row["zoneName"], "name": row["zoneName"]}


def _key_pair(row: Json) -> Json:
    return {"id": row["keypair"]["name"], "name": row["keypair"]["name"]}


SOURCES: dict[Kind[Any], Source] = {
    kinds.IMAGE: Source("glance", "/images", "images", "", {"limit": "1000"}),
    kinds.FLAVOR: Source("nova", "/flavors/detail", "flavors", "flavor", {"is_public": "None"}, is_short_list=True),
    kinds.ZONE: Source("nova", "/os-availability-zone", "availabilityZoneInfo", is_short_list=True, unwrap=_zone),
    kinds.KEY_PAIR: Source("nova", "/os-keypairs", "keypairs", is_short_list=True, unwrap=_key_pair),
    kinds.SERVER_GROUP: Source("nova", "/os-server-groups", "server_groups", is_short_list=True, is_stable=False),
    kinds.NETWORK: Source("neutron", "/networks", "networks"),
    kinds.SUBNET: Source("neutron", "/subnets", "subnets"),
    kinds.SECURITY_GROUP: Source(
        "neutron", "/security-groups", "security_groups", query={"fields": ["id", "name", "project_id"]}
    ),
    kinds.PORT: Source("neutron", "/ports", "ports", is_stable=False),
    kinds.FLOATING_IP: Source("neutron", "/floatingips", "floatingips", is_stable=False),
    kinds.VOLUME: Source("cinder", "/volumes/detail", "volumes", "volume", is_stable=False),
    kinds.SNAPSHOT: Source("cinder", "/snapshots/detail", "snapshots", "snapshot", is_stable=False),
    kinds.VOLUME_TYPE: Source("cinder", "/types", "volume_types", query={"is_public": "None"}, is_short_list=True),
    kinds.VOLUME_ZONE: Source(
        "cinder", "/os-availability-zone", "availabilityZoneInfo", is_short_list=True, unwrap=_zone
    ),
}


def read_many(cloud: Cloud, kind: Kind[Any], filters: Mapping[str, str]) -> Sequence[Json]:
    source = SOURCES[kind]
    query: dict[str, Any] = {**source.query, **filters}
    if kind is kinds.IMAGE and "name" in query:
        query["name"] = "eq:" + query["name"]  # Glance takes what precedes a colon for an operator.
    if kind is kinds.FLOATING_IP and "name" in query:
        query["floating_ip_address"] = query.pop("name")
    if source.service != "neutron":
        version = min(cloud.nova.version, SHOWS_EXTRA_SPECS) if kind is kinds.FLAVOR else None
        rows = cloud.api(source.service).list(source.path, source.key, query, version)
        return [row for row in rows if not row.get("OS-FLV-DISABLED:disabled")]
    rows = neutron_rows(cloud, source.key, query)
    if "name" in filters and kind in (kinds.SECURITY_GROUP, kinds.PORT):  # An admin sees every project's "default".
        return [row for row in rows if row.get("project_id") == cloud.project_id] or rows
    return rows


def read_one(cloud: Cloud, kind: Kind[Any], resource_id: str) -> Sequence[Json]:
    source = SOURCES[kind]
    if source.service == "neutron":
        return read_many(cloud, kind, {"id": resource_id})
    if source.item_key is None:
        return []
    body = cloud.api(source.service).find(f"{source.path.removesuffix('/detail')}/{segment(resource_id)}")
    rows = [body.get(source.item_key, body)] if body else []
    return [row for row in rows if row.get("id") == resource_id]
