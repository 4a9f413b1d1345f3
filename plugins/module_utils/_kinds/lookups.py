"""The types of resource that tasks refer to and do not manage."""

from __future__ import annotations

import ipaddress
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._arguments.option import Arguments
from .._cloud.api import segment
from .._cloud.cloud import Cloud
from .._core.resource import Filters, Named, Question, Ref, ResourceType, id_or_name, parse_named, timestamp
from .._json import Json
from .._versions import SHOWS_EXTRA_SPECS
from .neutron import BULK_FROM, NeutronType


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


@dataclass(frozen=True)
class ServerGroup(Named):
    members: tuple[str, ...] = ()


def parse_server_group(raw: Json) -> ServerGroup:
    return ServerGroup(raw["id"], raw["name"], tuple(raw["members"]))


@dataclass(frozen=True)
class Network(Named):
    port_security: bool = True
    external: bool = False
    has_subnets: bool = True
    shared: bool = False
    project_id: str = ""


def parse_network(raw: Json) -> Network:
    return Network(
        raw["id"],
        raw["name"],
        raw.get("port_security_enabled", True),
        bool(raw.get("router:external")),
        bool(raw["subnets"]),
        bool(raw.get("shared")),
        raw.get("project_id") or raw.get("tenant_id") or "",
    )


@dataclass(frozen=True)
class Subnet(Named):
    network_id: str = ""
    cidr: str = "0.0.0.0/0"
    automatic: bool = False  # Its addresses come from the MAC, and cannot be chosen.
    is_segment: bool = False  # Only some hosts can reach it.

    @property
    def ip_version(self) -> int:
        return ipaddress.ip_network(self.cidr).version

    def holds(self, address: str) -> bool:
        """Return whether the address is in the subnet's range."""
        return ipaddress.ip_address(address) in ipaddress.ip_network(self.cidr)

    def reserves(self, address: str) -> bool:
        """Return whether the address is the subnet's network or broadcast address, which no port can have."""
        block = ipaddress.ip_network(self.cidr)
        ends = (block[0], block[-1]) if block.version == 4 else (block[0],)
        return block.num_addresses > 2 and ipaddress.ip_address(address) in ends


def parse_subnet(raw: Json) -> Subnet:
    automatic = raw.get("ipv6_address_mode") in ("slaac", "dhcpv6-stateless")
    return Subnet(raw["id"], raw["name"], raw["network_id"], raw["cidr"], automatic, bool(raw.get("segment_id")))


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


def _parse_key_pair(raw: Json) -> Named:
    return Named(raw["keypair"]["name"], raw["keypair"]["name"])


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
KEY_PAIR = ResourceType(
    "key pair", _parse_key_pair, "nova", "/os-keypairs", "keypairs", is_short_list=True, is_stable=True
)
SERVER_GROUP = ResourceType(
    "server group",
    parse_server_group,
    "nova",
    "/os-server-groups",
    "server_groups",
    is_short_list=True,
    stand_in=lambda group_id, name, project_id: ServerGroup(group_id, name),
)
NETWORK = NeutronType(
    "network",
    parse_network,
    "neutron",
    "/networks",
    "networks",
    is_stable=True,
    stand_in=lambda network_id, name, project_id: Network(
        network_id, name, external=True, shared=True, project_id=project_id
    ),
    bulk_from=BULK_FROM,
    filters={"shared": lambda network: [str(network.shared).lower()]},
)
SUBNET = NeutronType("subnet", parse_subnet, "neutron", "/subnets", "subnets", is_stable=True, bulk_from=BULK_FROM)
SECURITY_GROUP = NeutronType(
    "security group",
    parse_named,
    "neutron",
    "/security-groups",
    "security_groups",
    query={"fields": ["id", "name", "project_id"]},
    is_stable=True,
    stand_in=lambda group_id, name, project_id: Named(group_id, name),
    bulk_from=BULK_FROM,
    prefers_own=True,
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
