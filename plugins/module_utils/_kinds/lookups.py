"""The types of resource that tasks refer to and do not manage."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._arguments.option import Arguments
from .._cloud.api import segment
from .._cloud.cloud import Cloud
from .._core.resource import Filters, Named, Question, Ref, ResourceType, id_or_name, timestamp
from .._json import Json
from .._versions import SHOWS_EXTRA_SPECS


@dataclass(frozen=True)
class Image(Named):
    status: str = "active"
    min_ram: int = 0
    min_disk: int = 0
    created: str = ""
    updated: str = ""
    brings_volumes: bool = False  # A snapshot of a server that boots from a volume, as its copies will.
    root_snapshot_id: str | None = None  # What the root volume of such a copy is really made from.


def _root_snapshot_id(raw: Json) -> str | None:
    try:
        disks = json.loads(raw["block_device_mapping"])
        return next((disk["snapshot_id"] for disk in disks if disk.get("boot_index") in (0, "0")), None)
    except (AttributeError, KeyError, TypeError, ValueError):  # Anyone can put anything in a property.
        return None


def parse_image(raw: Json) -> Image:
    size = max(raw.get("virtual_size") or 0, raw.get("size") or 0)
    return Image(
        raw["id"],
        raw.get("name") or "",
        raw["status"],
        raw.get("min_ram") or 0,
        max(raw.get("min_disk") or 0, -(-size // 2**30)),
        timestamp(raw.get("created_at")),
        timestamp(raw.get("updated_at")),
        "block_device_mapping" in raw,
        _root_snapshot_id(raw),
    )


@dataclass(frozen=True)
class Flavor(Named):
    """A flavor from Nova's list, or a server's copy of one, which has no id."""

    vcpus: int = 1
    ram: int = 512
    disk: int = 1
    ephemeral: int = 0
    swap: int = 0  # MB
    extra_specs: Mapping[str, str] | None = None  # None where the cloud does not show them.

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.vcpus, self.ram, self.disk, self.ephemeral, self.swap


def parse_flavor(raw: Json) -> Flavor:
    return Flavor(
        raw.get("id", ""),
        raw.get("name") or raw.get("original_name", ""),
        raw.get("vcpus", 0),
        raw.get("ram", 0),
        raw.get("disk", 0),
        raw.get("ephemeral") or raw.get("OS-FLV-EXT-DATA:ephemeral") or 0,
        raw.get("swap") or 0,
        raw.get("extra_specs"),
    )


class _Images(ResourceType[Image]):
    def read(self, cloud: Cloud, filters: Filters) -> Sequence[Json]:
        # Glance takes what precedes a colon for an operator.
        return super().read(cloud, {**filters, "name": f"eq:{filters['name']}"} if "name" in filters else filters)


class _Flavors(ResourceType[Flavor]):
    def read(self, cloud: Cloud, filters: Filters) -> Sequence[Json]:
        rows = cloud.nova.list(self.path, self.key, self.query, min(cloud.nova.version, SHOWS_EXTRA_SPECS))
        return [row for row in rows if not row.get("OS-FLV-DISABLED:disabled")]


@dataclass(frozen=True)
class VolumeType(Named):
    may_be_multiattach: bool = False  # Older clouds tell only an admin.


def _parse_volume_type(raw: Json) -> VolumeType:
    specs = raw.get("extra_specs")
    return VolumeType(raw["id"], raw["name"], specs is None or specs.get("multiattach") == "<is> True")


def _parse_zone(raw: Json) -> Named:
    return Named(raw["zoneName"], raw["zoneName"])


_CLOUDS_OWN: Json = {"is_stable": True, "made_by_tasks": False}
_SHORT: Json = _CLOUDS_OWN | {"is_short_list": True}
_ZONES = "/os-availability-zone", "availabilityZoneInfo"

IMAGE = _Images("image", parse_image, "glance", "/images", "images", "", {"limit": "1000"}, **_CLOUDS_OWN)
FLAVOR = _Flavors(
    "flavor", parse_flavor, "nova", "/flavors/detail", "flavors", "flavor", {"is_public": "None"}, **_SHORT
)
ZONE = ResourceType("availability zone", _parse_zone, "nova", *_ZONES, **_SHORT)
VOLUME_ZONE = ResourceType("volume availability zone", _parse_zone, "cinder", *_ZONES, **_SHORT)
VOLUME_TYPE = ResourceType(
    "volume type", _parse_volume_type, "cinder", "/types", "volume_types", query={"is_public": "None"}, **_SHORT
)

EXTRA_SPECS: Question[str, Mapping[str, str]] = Question(
    "extra specs",
    lambda cloud, flavor_id: cloud.nova.get(f"/flavors/{segment(flavor_id)}/os-extra_specs")["extra_specs"],
    {},
)


def image_ref(arguments: Arguments) -> Ref | None:
    """Return the image that the arguments name by family, id or name, or None."""
    if "image_family" in arguments:
        return Ref(arguments["image_family"], "family")
    return id_or_name(arguments.get("image_id"), arguments.get("image_name"))
