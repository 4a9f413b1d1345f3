"""Describe a server in the form that the modules return."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Optional

from ..._core.catalog import Catalog, name_of
from ..._json import Json
from ..._unknown import KNOWN_AFTER_APPLY, Origin, is_unknown, with_origins
from ..._wording import HIDDEN
from ..lookups import FLAVOR, IMAGE
from ..network.model import NETWORK
from ..port.model import Port
from ..security_group.model import SECURITY_GROUP
from .fields import is_secret_key
from .model import Server
from .read import FLAVOR_ID
from .wanted import Nic, WantedServer

Plugged = tuple[Optional[Nic], Port]  # A port, and the entry that lists it.


def group_names(catalog: Catalog, group_ids: Iterable[str]) -> list[str]:
    """Return the sorted names of security groups, with the id for one whose name is unknown."""
    return sorted({name_of(catalog, SECURITY_GROUP, group_id) or group_id for group_id in group_ids})


def likely_flavor_id(catalog: Catalog, server: Server) -> str:
    """Return the id of the listed flavor that matches the server's, and ask Nova only if none does.

    A server shows its flavor's name and sizes, but not its id.
    """
    own = server.flavor
    if own.id:
        return own.id
    for flavor in catalog.search(FLAVOR):
        if (flavor.name, flavor.sizes) == (own.name, own.sizes) and flavor.extra_specs in (
            None,
            own.extra_specs,
        ):
            return flavor.id
    return catalog.ask(FLAVOR_ID, server)


def shown_metadata(metadata: Mapping[str, str], hidden: str = HIDDEN) -> dict[str, str]:
    """Return the metadata with its secret values hidden."""
    return {key: hidden if is_secret_key(key) else value for key, value in metadata.items()}


def describe_server(catalog: Catalog, server: Server, wanted: WantedServer, plugged: Sequence[Plugged]) -> Json:
    """Return a server as a result shows it. Each unknown value is a placeholder with its origin."""
    key = server.name if server.is_planned else wanted.key or server.name
    metadata, chosen = shown_metadata(server.metadata), KNOWN_AFTER_APPLY if server.is_planned else None
    nics = [_describe_nic(catalog, nic, port) for nic, port in plugged]
    nics = [with_origins(nic, "server", key, "" if is_unknown(nic["name"]) else nic["name"] or "") for nic in nics]
    image_id = server.image_id or server.nominal_image_id
    by_preference = sorted(nics, key=lambda nic: not nic["access_network"])

    def first(*keys: str) -> str | None:
        return next((nic[key] for nic in by_preference for key in keys if nic[key]), None)

    described = {
        "id": server.id,
        "name": server.name,
        **server.plain,
        "status": server.status,
        "power_state": server.power_state,
        "region": catalog.region,
        "project_id": server.project_id,
        "availability_zone": server.zone or chosen,
        "flavor_id": likely_flavor_id(catalog, server),
        "flavor_name": server.flavor.name,
        "image_id": image_id,
        "image_name": name_of(catalog, IMAGE, image_id),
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
        "created": chosen or server.created,
        "updated": chosen or server.updated,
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
