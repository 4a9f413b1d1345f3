"""Read the servers that answer to a task, once they are at rest."""

from __future__ import annotations

from collections.abc import Sequence

from .._cloud import servers
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._fields import is_unknown
from .._plan.change import Plan
from .._plan.server import is_ambiguous, plan_server
from .._state.server import Server
from .._state.wanted import WantedFleet, WantedServer

_RIVAL_PATIENCE = 60  # Seconds for which a namesake may be another run's, which is about to delete it.


def _is_changing(server: Server) -> bool:
    """A snapshot or a live migration can take hours, and alters nothing that a task compares."""
    return server.is_busy and not (server.task or "").startswith(("image_", "migrating"))


def observe_server(cloud: Cloud, wanted: WantedServer, is_second_look: bool = False) -> Sequence[Server]:
    def read() -> list[Server]:
        if is_unknown(wanted.key):
            return []
        return servers.living([servers.get_server(cloud, wanted.id)]) if wanted.id else servers.named(cloud, wanted.key)

    def is_busy(found: list[Server]) -> bool:
        """Deleting need not wait."""
        return wanted.present and any(server.is_busy if is_second_look else _is_changing(server) for server in found)

    def alone() -> list[Server] | None:
        found = read()
        return None if is_busy(found) or is_ambiguous(found) else found

    found = cloud.clock.once_at_rest(f"server {wanted.key} to finish what it is doing", read, is_busy)
    if is_second_look and is_ambiguous(found):
        survivor = cloud.clock.until(f"other runs to settle who creates {wanted.key}", alone, _RIVAL_PATIENCE)
        found = found if survivor is None else survivor
    return servers.complete(cloud, found)


def observe_fleet(cloud: Cloud, fleet: WantedFleet) -> Sequence[Server]:
    names = {member.key for member in fleet.members if not member.id}
    ids = {member.id for member in fleet.members if member.id and not is_unknown(member.id)}
    at_rest = cloud.clock.once_at_rest(
        f"the servers of fleet {fleet.name} to finish what they are doing",
        lambda: servers.of_fleet(cloud, fleet.label, names | fleet.former_names, ids),
        lambda found: any(_is_changing(server) for server in found if server.name in names or server.id in ids),
    )
    return servers.complete(cloud, at_rest)


def plan_again(cloud: Cloud, catalog: CloudCatalog, wanted: WantedServer, fresh: Server | None) -> Plan:
    found = servers.complete(cloud, [fresh]) if fresh else observe_server(cloud, wanted, is_second_look=True)
    return plan_server(catalog, wanted, found)
