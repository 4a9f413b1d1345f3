"""Read servers' ports and floating IPs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...._core.catalog import Catalog
from ...floating_ip.model import FLOATING_IP
from ...port.model import PORT
from ..model import Server, with_ports
from ..record.format import fleet_tag, own_description
from .match import floating_ips_on


def complete(catalog: Catalog, servers: Sequence[Server]) -> list[Server]:
    """Return the servers with their ports and floating IPs. These come from Neutron, since Nova's copy lags."""
    ports = catalog.search_any(PORT, "device_id", [server.id for server in servers])
    catalog.search_any(FLOATING_IP, "port_id", [port.id for port in ports])  # One request, which the catalog remembers.

    def completed(server: Server) -> Server:
        keys = [
            server.id,
            server.name,
            *([fleet_tag(server.record.fleet)] if server.record.fleet else []),
            *server.owner_marks,
        ]
        descriptions = [own_description(server.project_id, key) for key in keys]
        its_own = catalog.search_any(PORT, "device_id", [server.id])
        return with_ports(
            server, [replace(port, floating_ips=floating_ips_on(catalog, port, descriptions)) for port in its_own]
        )

    return list(map(completed, servers))
