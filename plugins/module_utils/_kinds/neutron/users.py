"""Find who uses a port, for the refusals and the consent that name them."""

from __future__ import annotations

from collections.abc import Sequence

from ..._arguments.common import ALLOW_STOPPING
from ..._core.catalog import Catalog
from ..._json import Json
from ..._wording import some
from ..port.model import PORT, Port
from ..router.model import INTERFACE_OWNERS, ROUTER
from ..server.model import Server
from ..server.read import SERVER

# Neutron deletes these by itself, with their network or subnet.
_CLOUDS_OWN = ("network:dhcp", "network:distributed", "network:floatingip_agent_gateway")
_LISTED_FROM = 4  # Servers, from which a list of all is cheaper than reading each.


def ports_on(catalog: Catalog, network_id: str, subnet_id: str | None = None) -> list[Port]:
    """Return the ports that use a network, or one of its subnets."""
    return [
        port
        for port in catalog.search(PORT, network_id=network_id)
        if port.device_owner not in _CLOUDS_OWN and (subnet_id is None or subnet_id in port.addresses.values())
    ]


def may_be_servers(port: Port) -> bool:
    return bool(port.device_id) and not port.device_owner.startswith("network:")


def _servers(catalog: Catalog, ports: Sequence[Port]) -> dict[str, Server]:
    ids = {port.device_id for port in ports if may_be_servers(port)}
    found = catalog.search(SERVER) if len(ids) >= _LISTED_FROM else (catalog.get(SERVER, each) for each in ids)
    return {each.id: each for each in found if each}


def users_of(catalog: Catalog, ports: Sequence[Port]) -> list[str]:
    """Name the server or the router that has each port, or else the port."""
    servers = _servers(catalog, ports)

    def user(port: Port) -> str:
        if port.device_id in servers:
            return f"the server {servers[port.device_id]}"
        if port.device_owner in INTERFACE_OWNERS:
            return f"the router {catalog.get(ROUTER, port.device_id) or port.device_id}"
        return f"the port {port}"

    return list(map(user, ports))


def cutting_off(catalog: Catalog, ports: Sequence[Port]) -> Json:
    """Return the effect and the consent of a change that cuts these ports off. It is empty if nothing runs on them.

    What has a port and is no server of this project, such as a load balancer, counts as running.
    """
    servers = _servers(catalog, ports)
    running = [
        port
        for port in ports
        if may_be_servers(port) and (port.device_id not in servers or servers[port.device_id].is_running)
    ]
    if not running:
        return {}
    return {"effect": f"it cuts off {some(sorted(set(users_of(catalog, running))))}", "consent": ALLOW_STOPPING}
