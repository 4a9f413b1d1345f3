"""What the cloud holds besides servers, each parsed from its API's form."""

from __future__ import annotations

import ipaddress
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._arguments.volume import CINDERS_OWN_KEYS
from .._fields import KNOWN_AFTER_APPLY, is_unknown

Json = dict[str, Any]

OWN_DESCRIPTION = "Made by stackplan.compute for server "
OWN_KEYS = "stackplan.replace."  # Starts the keys that a replace under way keeps in a volume's metadata.
SERVER_MARK = "server"  # One of those keys: whose replace it is part of.
DISK_MARK = "disk"  # Another: which block_device entry it was made for.
TO_DELETE = ".delete"  # Ends that mark if the entry has delete_on_termination.


def moment(text: str | None) -> str:
    """A UTC time to the second, in a form that sorts, whichever service wrote it."""
    return (text or "")[:19]


@dataclass(frozen=True)
class Named:
    id: str
    name: str

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.name and self.name != self.id else self.id


def id_of(resource: Named | None) -> str | None:
    return resource.id if resource else None


def parse_named(raw: Json) -> Named:
    return Named(raw["id"], raw.get("name") or "")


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
        moment(raw.get("created_at")),
        moment(raw.get("updated_at")),
        "block_device_mapping" in raw,
        _root_snapshot_id(raw),
    )


@dataclass(frozen=True)
class Flavor(Named):
    """The copy that a server holds has no id."""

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
        return ipaddress.ip_address(address) in ipaddress.ip_network(self.cidr)

    def reserves(self, address: str) -> bool:
        block = ipaddress.ip_network(self.cidr)
        ends = (block[0], block[-1]) if block.version == 4 else (block[0],)
        return block.num_addresses > 2 and ipaddress.ip_address(address) in ends


def parse_subnet(raw: Json) -> Subnet:
    automatic = raw.get("ipv6_address_mode") in ("slaac", "dhcpv6-stateless")
    return Subnet(raw["id"], raw["name"], raw["network_id"], raw["cidr"], automatic, bool(raw.get("segment_id")))


@dataclass(frozen=True)
class NetworkResource(Named):
    description: str = ""

    @property
    def is_own(self) -> bool:
        """Whether this collection made it, so that it goes with its server."""
        return self.description.startswith(OWN_DESCRIPTION)


@dataclass(frozen=True)
class FloatingIp(NetworkResource):
    """Its name is its address."""

    network_id: str = ""
    port_id: str | None = None
    fixed_address: str | None = None  # The one of the port's that it leads to.
    created: str = ""
    is_anothers: bool = False  # It was made for another server than the one that someone has moved it to.

    @property
    def is_own(self) -> bool:
        return super().is_own and not self.is_anothers

    @property
    def is_marked(self) -> bool:
        return super().is_own


def parse_floating_ip(raw: Json) -> FloatingIp:
    return FloatingIp(
        raw["id"],
        raw["floating_ip_address"],
        raw.get("description") or "",
        raw["floating_network_id"],
        raw["port_id"],
        raw.get("fixed_ip_address"),
        moment(raw.get("created_at")),
    )


@dataclass(frozen=True)
class Port(NetworkResource):
    network_id: str = ""
    mac: str = ""
    addresses: Mapping[str, str] = field(default_factory=dict)  # The subnet id of each.
    groups: tuple[str, ...] = ()
    port_security: bool = True
    address_pairs: frozenset[tuple[str, str]] = frozenset()
    vnic_type: str = "normal"
    device_id: str = ""
    created: str = ""
    device_owner: str = ""
    tags: tuple[str, ...] = ()
    floating_ips: tuple[FloatingIp, ...] = ()  # Known only for the ports of an observed server, and leftovers.

    @property
    def listed_pairs(self) -> list[tuple[str, str | None]]:
        """Its address pairs as a task lists them, with a MAC only where that is not the port's own."""
        return [(address, None if mac == self.mac else mac) for address, mac in sorted(self.address_pairs)]

    def address(self, version: int) -> str | None:
        found = next((address for address in self.addresses if (":" in address) == (version == 6)), None)
        return KNOWN_AFTER_APPLY if is_unknown(found) else found


def unknown_addresses(versions: Iterable[int]) -> dict[str, str]:
    """Stand-ins for the addresses of a port that is yet to be made."""
    return {KNOWN_AFTER_APPLY + (":" if version == 6 else ""): KNOWN_AFTER_APPLY for version in versions}


def parse_port(raw: Json) -> Port:
    return Port(
        raw["id"],
        raw["name"],
        raw.get("description") or "",
        raw["network_id"],
        raw["mac_address"],
        {str(ipaddress.ip_address(ip["ip_address"])): ip["subnet_id"] for ip in raw["fixed_ips"]},
        tuple(raw.get("security_groups") or ()),
        raw.get("port_security_enabled", True),
        frozenset((pair["ip_address"], pair["mac_address"]) for pair in raw.get("allowed_address_pairs") or ()),
        raw.get("binding:vnic_type") or "normal",
        raw["device_id"],
        moment(raw.get("created_at")),
        raw.get("device_owner") or "",
        tuple(raw.get("tags") or ()),
    )


def port_json(port: Port) -> Json:
    """The reverse of `parse_port`."""
    return {
        "id": port.id,
        "name": port.name,
        "description": port.description,
        "network_id": port.network_id,
        "mac_address": port.mac,
        "fixed_ips": fixed_ips_json(port.addresses),
        "security_groups": sorted(port.groups),
        "port_security_enabled": port.port_security,
        "allowed_address_pairs": [{"ip_address": ip, "mac_address": mac} for ip, mac in sorted(port.address_pairs)],
        "binding:vnic_type": port.vnic_type,
        "device_id": port.device_id,
        "device_owner": port.device_owner,
        "created_at": port.created,
    }


def fixed_ips_json(addresses: Mapping[str, str]) -> list[Json]:
    return [{"ip_address": ip, "subnet_id": subnet_id} for ip, subnet_id in sorted(addresses.items())]


@dataclass(frozen=True)
class Snapshot(Named):
    size: int = 1
    status: str = "available"
    volume_id: str = ""


def parse_snapshot(raw: Json) -> Snapshot:
    return Snapshot(raw["id"], raw.get("name") or "", raw["size"], raw["status"], raw["volume_id"])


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

    @property
    def is_busy(self) -> bool:
        return self.status in ("creating", "downloading", "extending", "deleting", "attaching", "detaching")

    @property
    def goes_with_server(self) -> bool:
        """Whether a replace made it for an entry that has delete_on_termination, which Nova may not know yet."""
        return self.marks.get(DISK_MARK, "").endswith(TO_DELETE)

    @property
    def is_abandoned(self) -> bool:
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
        {key: value for key, value in metadata.items() if key not in CINDERS_OWN_KEYS and not key.startswith(OWN_KEYS)},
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
        moment(raw.get("created_at")),
        int(image.get("min_ram") or 0),
    )


@dataclass(frozen=True)
class Attachment:
    volume_id: str
    device: str | None = None
    tag: str | None = None


def parse_attachment(raw: Json) -> Attachment:
    return Attachment(raw["volumeId"], raw.get("device"), raw.get("tag"))
