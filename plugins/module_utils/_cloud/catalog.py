"""The planner's questions, answered by the cloud. Each is asked once."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Callable

from .._state import catalog as kinds
from .._state.catalog import Kind, T
from .._state.resources import OWN_KEYS, Attachment, Flavor, Json, Volume, parse_attachment
from .._state.server import Server
from .._versions import LAST_WITH_FLAVOR_ID, LISTS_ATTACHMENTS, OLDEST_NOVA, SHOWS_DEVICE_TAGS, Version
from . import servers
from .api import segment
from .cloud import Cloud
from .sources import SOURCES, read_many, read_one

_BULK_FROM = 5  # Look-ups of one kind, after which a fleet or a report lists them all.


_LISTED_IN_BULK = (
    kinds.VOLUME,
    kinds.NETWORK,
    kinds.SUBNET,
    kinds.SECURITY_GROUP,
    kinds.PORT,
    kinds.FLOATING_IP,
)
_QUOTAS = {  # The keys of each one's limit and use.
    "nova": {
        "instances": ("maxTotalInstances", "totalInstancesUsed"),
        "cores": ("maxTotalCores", "totalCoresUsed"),
        "ram": ("maxTotalRAMSize", "totalRAMUsed"),
        "metadata items": ("maxServerMeta", ""),  # For each server.
        "server group members": ("maxServerGroupMembers", ""),  # For each group.
    },
    "cinder": {
        "volumes": ("maxTotalVolumes", "totalVolumesUsed"),
        "gigabytes": ("maxTotalVolumeGigabytes", "totalGigabytesUsed"),
    },
}


class CloudCatalog:
    def __init__(self, cloud: Cloud, may_share: bool = False, in_bulk: bool = False) -> None:
        self._cloud = cloud
        self._may_share = may_share
        self._in_bulk = in_bulk
        self._stable: dict[object, Any] = {}
        self._volatile: dict[object, Any] = {}
        self._asked: dict[Kind[Any], int] = {}
        self._descriptions: frozenset[str] = frozenset()
        self.has_shared = False  # Whether any answer came from an earlier task.

    def renewed(self, cloud: Cloud) -> CloudCatalog:
        """For after a write: it remembers ids and names, and nothing else."""
        catalog = CloudCatalog(cloud)
        catalog._stable = self._stable
        return catalog

    def without_shared(self) -> CloudCatalog:
        catalog = CloudCatalog(self._cloud, in_bulk=self._in_bulk)
        catalog._volatile = self._volatile
        return catalog

    @property
    def project_id(self) -> str:
        return self._cloud.project_id

    @property
    def user_id(self) -> str | None:
        return self._cloud.session.user_id(self._cloud.clock)

    @property
    def region(self) -> str | None:
        return self._cloud.session.region.region_name or None

    def version(self, service: str) -> Version | None:
        return self._cloud.api(service).version if service == "nova" or self._cloud.api(service).is_offered else None

    def _memory(self, kind: Kind[Any]) -> dict[object, Any]:
        return self._stable if SOURCES[kind].is_stable else self._volatile

    def _once(self, memory: dict[object, Any], key: object, read: Callable[[], Any]) -> Any:
        if key not in memory:
            memory[key] = read()
        return memory[key]

    def _rows(self, kind: Kind[T], key: object, read: Callable[[], Sequence[Json]]) -> list[T]:
        memory, source = self._memory(kind), SOURCES[kind]
        if (kind, key) not in memory:
            store, shared_key = (
                self._cloud.session.shared,
                [self._cloud.api(source.service).address(source.path), key],
            )
            rows = store.get(shared_key) if self._may_share and source.is_stable else None
            self.has_shared |= rows is not None
            if rows is None:
                rows = read()
                if source.is_stable:
                    store.put(shared_key, rows or None)
            found = [kind.parse(source.unwrap(row)) for row in rows]
            memory.update({(kind, each.id): [each] for each in found})
            memory[kind, key] = found
        return list(memory[kind, key])

    def _list(self, kind: Kind[T], filters: Mapping[str, str]) -> list[T]:
        return self._rows(kind, tuple(sorted(filters.items())), lambda: read_many(self._cloud, kind, filters))

    def _all_of_project(self, kind: Kind[T]) -> dict[str, list[T]] | None:
        """By name, once enough have been asked for one by one that a list is cheaper."""
        self._asked[kind] = self._asked.get(kind, 0) + 1
        if not (self._in_bulk and kind in _LISTED_IN_BULK and (kind is kinds.VOLUME or self._asked[kind] > _BULK_FROM)):
            return None

        def index() -> dict[str, list[T]]:
            by_name: dict[str, list[T]] = {}
            for each in self._list(kind, {} if kind is kinds.VOLUME else {"project_id": self.project_id}):
                by_name.setdefault(each.name, []).append(each)
            return by_name

        found: dict[str, list[T]] = self._once(self._memory(kind), ("by name", kind), index)
        return found

    def _servers(self, key: object, read: Callable[[], Iterable[Server | None]]) -> list[Any]:
        return list(self._once(self._volatile, (kinds.SERVER, key), lambda: servers.living(read())))

    def get(self, kind: Kind[T], resource_id: str) -> T | None:
        found: list[T]
        if kind is kinds.SERVER:
            found = self._servers(resource_id, lambda: [servers.get_server(self._cloud, resource_id, with_hints=False)])
            return next(iter(found), None)
        is_known = (kind, resource_id) in self._memory(kind)
        if not is_known and SOURCES[kind].is_short_list:
            self._list(kind, {})
        elif not is_known:
            self._all_of_project(kind)
        found = self._rows(kind, resource_id, lambda: read_one(self._cloud, kind, resource_id))
        return next(iter(found), None)

    def search(self, kind: Kind[T], **filters: str) -> Sequence[T]:
        name = filters.get("name")
        if kind is kinds.SERVER:
            return self._servers(("named", name), lambda: servers.named(self._cloud, filters["name"], with_hints=False))
        if "description" in filters:
            return self._described(kind, filters["description"])
        by_name = self._all_of_project(kind) if name and kind in (kinds.VOLUME, kinds.PORT, kinds.FLOATING_IP) else None
        if by_name is not None and name and (name in by_name or kind is kinds.VOLUME):
            return by_name.get(name, [])
        found = self._list(kind, {} if SOURCES[kind].is_short_list else filters)
        return [each for each in found if name in (None, each.name)]

    def expect_descriptions(self, descriptions: Collection[str]) -> None:
        """If the leftovers of one of these servers are asked for, look for those of all."""
        self._descriptions = frozenset(descriptions)

    def _described(self, kind: Kind[T], description: str) -> list[T]:
        """The project's own ports or floating IPs with this description."""
        asked = self._descriptions if description in self._descriptions else frozenset([description])

        def read() -> list[Json]:
            return servers.neutron_rows_with(self._cloud, SOURCES[kind].key, "description", asked)

        return [
            kind.parse(row)
            for row in self._once(self._volatile, ("described", kind, asked), read)
            if row["description"] == description and row.get("project_id") == self.project_id
        ]

    def flavor_id(self, server: Server) -> str:
        def read() -> str:
            body = self._cloud.nova.find(f"/servers/{server.id}", version=LAST_WITH_FLAVOR_ID)
            return str(body["server"]["flavor"]["id"]) if body else ""

        # Servers with the same flavor share one answer, so a withdrawn flavor costs a fleet one request.
        return str(self._once(self._volatile, ("flavor id", repr(server.flavor)), read))

    def extra_specs(self, flavor: Flavor) -> Mapping[str, str]:
        if flavor.extra_specs is not None or not flavor.id:
            return flavor.extra_specs or {}
        path = f"/flavors/{segment(flavor.id)}/os-extra_specs"
        return dict(self._once(self._stable, path, lambda: self._cloud.nova.get(path))["extra_specs"])

    def _of_server(self, server_id: str, name: str, key: str, newest: Version) -> list[Json]:
        def read() -> list[Json]:
            body = self._cloud.nova.find(f"/servers/{server_id}/{name}", version=min(self._cloud.nova.version, newest))
            return list(body[key]) if body else []

        return list(self._once(self._volatile, (name, server_id), read))

    def attachments(self, server_id: str) -> Mapping[str, Attachment]:
        rows = self._of_server(server_id, "os-volume_attachments", "volumeAttachments", SHOWS_DEVICE_TAGS)
        return {row["volumeId"]: parse_attachment(row) for row in rows}

    def nic_tags(self, server_id: str) -> Mapping[str, str | None]:
        rows = self._of_server(server_id, "os-interface", "interfaceAttachments", SHOWS_DEVICE_TAGS)
        return {row["port_id"]: row.get("tag") for row in rows}

    def rebuilds(self, server_id: str) -> Sequence[tuple[str, bool]]:
        rows = self._of_server(server_id, "os-instance-actions", "instanceActions", OLDEST_NOVA)
        return [(row["request_id"], not row.get("message")) for row in rows if row["action"] == "rebuild"]

    def _cinder_attachments(self, volume_id: str) -> list[Json]:
        def read() -> list[Json]:
            if self._cloud.cinder.version < LISTS_ATTACHMENTS:
                return []
            rows = self._cloud.cinder.list("/attachments", "attachments", {"volume_id": volume_id}, LISTS_ATTACHMENTS)
            return [row for row in rows if row["volume_id"] == volume_id and row["instance"]]

        return list(self._once(self._volatile, ("attachments", volume_id), read))

    def holders(self, volume_id: str) -> Sequence[str]:
        volume = self.get(kinds.VOLUME, volume_id)
        if volume is None or volume.devices:
            return list(volume.devices) if volume else []
        return [row["instance"] for row in self._cinder_attachments(volume_id)]

    def reservations(self, volume_id: str) -> Mapping[str, str]:
        return {
            row["id"]: row["instance"] for row in self._cinder_attachments(volume_id) if row["status"] == "reserved"
        }

    def marked_volumes(self, key: str, value: str) -> Sequence[Volume]:
        filters = {} if self._in_bulk else {"metadata": json.dumps({OWN_KEYS + key: value})}

        def index() -> dict[str | None, list[Volume]]:
            by_mark: dict[str | None, list[Volume]] = {}
            for volume in self._list(kinds.VOLUME, filters):
                by_mark.setdefault(volume.marks.get(key), []).append(volume)
            return by_mark

        return list(self._once(self._volatile, ("marked", key, *filters.values()), index).get(value, ()))

    def headroom(self, service: str) -> Mapping[str, int]:
        limits = self._once(self._volatile, ("limits", service), lambda: self._cloud.api(service).get("/limits"))
        absolute = limits["limits"]["absolute"]
        return {
            name: absolute[limit] - absolute.get(used, 0)
            for name, (limit, used) in _QUOTAS[service].items()
            if absolute.get(limit, -1) >= 0
        }
