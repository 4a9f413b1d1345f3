"""A network as the cloud shows it."""

from __future__ import annotations

from dataclasses import dataclass

from ..._json import Json
from ..neutron.model import BULK_FROM, NetworkResource, NeutronType, parse_plain


@dataclass(frozen=True)
class Network(NetworkResource):
    port_security_enabled: bool = True
    admin_state_up: bool = True
    mtu: int | None = None
    external: bool = False
    has_subnets: bool = True
    shared: bool = False


def parse_network(raw: Json) -> Network:
    return parse_plain(
        Network, raw | {"external": bool(raw.get("router:external")), "has_subnets": bool(raw["subnets"])}
    )


NETWORK = NeutronType(
    "network",
    parse_network,
    "neutron",
    "/networks",
    "networks",
    is_stable=True,
    outdated_by=("/subnets",),
    stand_in=lambda network_id, name, project_id: Network(
        network_id, name, external=True, shared=True, project_id=project_id
    ),
    bulk_from=BULK_FROM,
    bulk_filters=("name",),
    filters={"shared": lambda network: [str(network.shared).lower()]},
)
