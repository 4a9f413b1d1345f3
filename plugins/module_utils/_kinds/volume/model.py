"""A volume and a snapshot as the cloud shows them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..._cloud.cloud import Cloud
from ..._core.catalog import Catalog
from ..._core.owner import entry_mark, owner_marks
from ..._core.resource import Filters, Named, Question, ResourceType, timestamp
from ..._json import Json
from ..._unknown import KNOWN_AFTER_APPLY, is_unknown, with_origins
from ..._versions import LISTS_ATTACHMENTS

CINDERS_OWN_KEYS = ("attached_mode", "readonly")  # In a volume's metadata.

OWN_KEYS = "stackplan.replace."  # Starts the keys that a replace under way keeps in a volume's metadata.
SERVER_MARK = "server"  # One of those keys: whose replace it is part of.
DISK_MARK = "disk"  # Another: which block_device entry it was made for.
TO_DELETE = ".delete"  # Ends that mark if the entry has delete_on_termination.

OWNER_KEY = "stackplan.deployment"  # Holds the project, the volume's id, and the marks of its deployment and entry.
ATTACHMENT_KEY = (
    f"{OWNER_KEY}.attachment."  # Followed by what stands for the server. It holds the same for the attachment.
)
NO_ID_YET = "new"  # In place of the id, which a create cannot know.


@dataclass(frozen=True)
class Volume(Named):
    size: int = 1
    status: str = "available"
    description: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict)
    volume_type: str | None = None
    zone: str | None = None
    read_only: bool = False
    multiattach: bool = False
    bootable: bool = False
    image_id: str | None = None
    image_name: str | None = None  # As it was called when the volume was made.
    snapshot_id: str | None = None
    source_volume_id: str | None = None
    marks: Mapping[str, str] = field(default_factory=dict)  # The metadata under OWN_KEYS, without that prefix.
    devices: Mapping[str, str] = field(default_factory=dict)  # By server id; completed attachments only.
    created: str = ""
    min_ram: int = 0  # That of its image.
    owners: Mapping[str, str] = field(default_factory=dict)  # The metadata whose keys start with OWNER_KEY.

    @property
    def owner_marks(self) -> frozenset[str]:
        return self.marks_under(OWNER_KEY)

    def marks_under(self, key: str) -> frozenset[str]:
        """Return the marks in one key, unless they were copied from another volume, as restoring a backup does."""
        words = self.owners.get(key, "").split()
        is_new = words[1:2] == [NO_ID_YET] and entry_mark(self.name) in words
        return owner_marks(words if is_new or words[1:2] == [self.id] else ())

    @property
    def is_busy(self) -> bool:
        return self.status in ("creating", "downloading", "extending", "deleting", "attaching", "detaching")

    @property
    def goes_with_server(self) -> bool:
        """Return whether a replace made it for an entry with delete_on_termination, which Nova may not know yet."""
        return self.marks.get(DISK_MARK, "").endswith(TO_DELETE)

    @property
    def is_abandoned(self) -> bool:
        """Return whether a replace made it to be deleted with a server, and no server uses it."""
        return self.goes_with_server and self.status in ("available", "error")


def parse_volume(raw: Json) -> Volume:
    metadata = raw.get("metadata") or {}
    image = raw.get("volume_image_metadata") or {}
    return Volume(
        raw["id"],
        raw.get("name") or "",
        raw["size"],
        raw["status"],
        raw.get("description") or "",
        {
            key: value
            for key, value in metadata.items()
            if key not in CINDERS_OWN_KEYS and not key.startswith((OWN_KEYS, OWNER_KEY))
        },
        raw.get("volume_type"),
        raw.get("availability_zone"),
        str(metadata.get("readonly")).lower() == "true",
        bool(raw.get("multiattach")),
        str(raw.get("bootable")).lower() == "true",
        image.get("image_id"),
        image.get("image_name"),
        raw.get("snapshot_id"),
        raw.get("source_volid"),
        {key.removeprefix(OWN_KEYS): value for key, value in metadata.items() if key.startswith(OWN_KEYS)},
        {attachment["server_id"]: attachment.get("device") or "" for attachment in raw.get("attachments") or ()},
        timestamp(raw.get("created_at")),
        int(image.get("min_ram") or 0),
        {key: value for key, value in metadata.items() if key.startswith(OWNER_KEY)},
    )


@dataclass(frozen=True)
class Snapshot(Named):
    size: int = 1
    status: str = "available"
    volume_id: str = ""


def parse_snapshot(raw: Json) -> Snapshot:
    return Snapshot(raw["id"], raw.get("name") or "", raw["size"], raw["status"], raw["volume_id"])


class _Volumes(ResourceType[Volume]):
    def read(self, cloud: Cloud, filters: Filters) -> Sequence[Json]:
        mark = filters.get("server_mark")
        rows = super().read(cloud, {"metadata": json.dumps({OWN_KEYS + SERVER_MARK: mark})} if mark else filters)
        return [_without_foreign_marks(row, cloud.project_id) for row in rows]

    def read_one(self, cloud: Cloud, resource_id: str) -> Sequence[Json]:
        return [_without_foreign_marks(row, cloud.project_id) for row in super().read_one(cloud, resource_id)]


def _without_foreign_marks(raw: Json, project_id: str) -> Json:
    """Drop the marks that another project wrote, which a volume keeps when it is transferred."""
    items = (raw.get("metadata") or {}).items()
    return raw | {
        "metadata": {
            key: value for key, value in items if not key.startswith(OWNER_KEY) or value.startswith(f"{project_id} ")
        }
    }


def owner_value(project_id: str, volume_id: str, marks: Iterable[str]) -> str:
    return " ".join([project_id, volume_id, *sorted(marks)])


VOLUME = _Volumes(
    "volume",
    parse_volume,
    "cinder",
    "/volumes/detail",
    "volumes",
    "volume",
    bulk_from=0,
    bulk_filters=("name", "server_mark"),
    filters={"server_mark": lambda volume: [volume.marks.get(SERVER_MARK, "")]},
)
SNAPSHOT = ResourceType("snapshot", parse_snapshot, "cinder", "/snapshots/detail", "snapshots", "snapshot")


def _read_attachments(cloud: Cloud, volume_id: str) -> Sequence[Json]:
    if cloud.cinder.version < LISTS_ATTACHMENTS:
        return []
    rows = cloud.cinder.list("/attachments", "attachments", {"volume_id": volume_id}, LISTS_ATTACHMENTS)
    return [row for row in rows if row["volume_id"] == volume_id and row["instance"]]


CINDER_ATTACHMENTS: Question[str, Sequence[Json]] = Question("attachments in Cinder", _read_attachments, ())


def holder_ids_of(catalog: Catalog, volume: Volume) -> Sequence[str]:
    """Return the ids of the servers that have the volume attached or reserved."""
    return list(volume.devices) or [row["instance"] for row in catalog.ask(CINDER_ATTACHMENTS, volume.id)]


def describe_volume(catalog: Catalog, volume: Volume) -> Json:
    """Return a volume as a result shows it. Each unknown value is a placeholder with its origin."""
    chosen = KNOWN_AFTER_APPLY if volume.is_planned or is_unknown(volume.id) else None  # By Cinder.
    described = {
        "id": volume.id,
        "name": volume.name,
        "status": volume.status,
        "size": volume.size,
        "description": volume.description,
        "metadata": dict(volume.metadata),
        "volume_type": volume.volume_type or chosen,
        "availability_zone": volume.zone or chosen,
        "read_only": volume.read_only,
        "multiattach": None if chosen else volume.multiattach,  # Many clouds do not explain their types to users.
        "image_id": volume.image_id,
        "image_name": volume.image_name,
        "snapshot_id": volume.snapshot_id,
        "source_vol_id": volume.source_volume_id,
        "region": catalog.region,
    }
    return with_origins(described, "volume", volume.name)
