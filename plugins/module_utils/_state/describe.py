"""The results that the modules return."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Optional

from .._fields import HIDDEN, is_secret_key, is_unknown
from .catalog import FLAVOR, IMAGE, NETWORK, SECURITY_GROUP, Catalog, Kind, T
from .origin import Origin, with_origins
from .resources import Json, Port, Volume
from .server import Server
from .wanted import Nic, WantedServer

Plugged = tuple[Optional[Nic], Port]  # A port, and the entry that lists it.


def name_of(catalog: Catalog, kind: Kind[T], resource_id: str | None) -> str | None:
    if resource_id is None or is_unknown(resource_id):
        return resource_id
    resource = catalog.get(kind, resource_id)
    return resource.name if resource else None


def group_names(catalog: Catalog, group_ids: Iterable[str]) -> list[str]:
    return sorted({name_of(catalog, SECURITY_GROUP, group_id) or group_id for group_id in group_ids})


def likely_flavor_id(catalog: Catalog, server: Server) -> str:
    """Servers show their flavor's name and sizes but not its id, which the shared flavor list supplies."""
    own = server.flavor
    if own.id:
        return own.id
    for flavor in catalog.search(FLAVOR):
        if (flavor.name, flavor.sizes) == (own.name, own.sizes) and flavor.extra_specs in (
            None,
            own.extra_specs,
        ):
            return flavor.id
    return catalog.flavor_id(server)


def shown_metadata(metadata: Mapping[str, str], hidden: str = HIDDEN) -> dict[str, str]:
    return {key: hidden if is_secret_key(key) else value for key, value in metadata.items()}


def describe_server(catalog: Catalog, server: Server, wanted: WantedServer, plugged: Sequence[Plugged]) -> Json:
    key, metadata = wanted.key or server.name, shown_metadata(server.metadata)
    nics = [_describe_nic(catalog, nic, port) for nic, port in plugged]
    nics = [with_origins(nic, "server", key, "" if is_unknown(nic["name"]) else nic["name"] or "") for nic in nics]
    image_id = server.image_id or server.nominal_image_id
    by_preference = sorted(nics, key=lambda nic: not nic["access_network"])

    def first(*keys: str) -> str | None:
        return next((nic[key] for nic in by_preference for key in keys if nic[key]), None)

    described = {
        "id": server.id,
        "name": server.name,
        "description": server.description,
        "status": server.status,
        "power_state": server.power_state,
        "region": catalog.region,
        "project_id": server.project_id,
        "availability_zone": server.zone,
        "flavor_id": likely_flavor_id(catalog, server),
        "flavor_name": server.flavor.name,
        "image_id": image_id,
        "image_name": name_of(catalog, IMAGE, image_id),
        "key_pair": server.key_pair,
        "security_groups": group_names(catalog, (group for nic, port in plugged for group in port.groups)),
        "access_ip_v4": first("fixed_ip_v4"),
        "access_ip_v6": first("fixed_ip_v6"),
        "address": first("floating_ip", "fixed_ip_v4", "fixed_ip_v6"),
        "metadata": {
            key: value for key, value in metadata.items() if wanted.metadata is None or key in wanted.metadata
        },
        "all_metadata": metadata,
        "tags": sorted(tag for tag in server.tags if wanted.tags is None or tag in wanted.tags),
        "all_tags": sorted(server.tags),
        "deletion_protection": server.is_protected,
        "created": server.created,
        "updated": server.updated,
        "network": nics,
        "volumes": [
            {
                "id": Origin("server", key, f"volume_{position}").placeholder if is_unknown(each) else each,
                "delete_on_termination": flag,
            }
            for position, (each, flag) in enumerate(server.volumes.items())
        ],
    }
    return with_origins(described, "server", key)


def _describe_nic(catalog: Catalog, nic: Nic | None, port: Port) -> Json:
    addresses = [floating_ip.name for floating_ip in port.floating_ips]
    return {
        "uuid": port.network_id,
        "name": name_of(catalog, NETWORK, port.network_id),
        "port": port.id,
        "mac": port.mac,
        "fixed_ip_v4": (nic and nic.fixed_ip_v4) or port.address(4),
        "fixed_ip_v6": (nic and nic.fixed_ip_v6) or port.address(6),
        "floating_ip": (nic and nic.floating_ip in addresses and nic.floating_ip) or next(iter(addresses), None),
        "access_network": bool(nic and nic.is_access),
    }


def describe_volume(catalog: Catalog, volume: Volume) -> Json:
    return {
        "id": volume.id,
        "name": volume.name,
        "status": volume.status,
        "size": volume.size,
        "description": volume.description,
        "metadata": dict(volume.metadata),
        "volume_type": volume.volume_type,
        "availability_zone": volume.zone,
        "read_only": volume.read_only,
        "multiattach": volume.multiattach,
        "image_id": volume.image_id,
        "image_name": volume.image_name,
        "snapshot_id": volume.snapshot_id,
        "source_vol_id": volume.source_volume_id,
        "region": catalog.region,
    }
