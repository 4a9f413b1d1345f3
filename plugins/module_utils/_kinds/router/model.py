"""A router as the cloud shows it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ..._core.catalog import Catalog
from ..._json import Json
from ..neutron.model import BULK_FROM, NetworkResource, NeutronType, parse_plain
from ..port.model import PORT, Port

INTERFACE_OWNERS = (
    "network:router_interface",
    "network:router_interface_distributed",
    "network:ha_router_replicated_interface",
)


@dataclass(frozen=True)
class Router(NetworkResource):
    admin_state_up: bool = True
    external_gateway_info: Json | None = None
    routes: Sequence[Json] = ()

    @property
    def external_network_id(self) -> str | None:
        return (self.external_gateway_info or {}).get("network_id")


ROUTER = NeutronType(
    "router",
    partial(parse_plain, Router),
    "neutron",
    "/routers",
    "routers",
    bulk_from=BULK_FROM,
    bulk_filters=("name",),
)


def interfaces(catalog: Catalog, router_id: str) -> dict[str, Port]:
    """Return the router's port on each of its subnets, by the subnet's id."""
    ports = [
        port for port in catalog.search_any(PORT, "device_id", [router_id]) if port.device_owner in INTERFACE_OWNERS
    ]
    return {subnet_id: port for port in ports for subnet_id in port.addresses.values()}
