"""Read the servers that answer to a task, once they are at rest."""

from __future__ import annotations

from collections.abc import Sequence

from .._cloud import actions, servers
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._cloud.rivals import read_at_rest
from .._fields import is_unknown
from .._plan.change import Plan
from .._plan.replace.way_back import WayBack, plan_way_back
from .._plan.server import is_ambiguous, plan_server
from .._state.note import note_on
from .._state.server import EDITABLE, Server
from .._state.wanted import WantedFleet, WantedServer

_REWIRING_PATIENCE = 180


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

    found = read_at_rest(cloud.clock, f"server {wanted.key}", read, is_busy, is_ambiguous, is_second_look)
    return _complete(cloud, found)


def _complete(cloud: Cloud, found: Sequence[Server]) -> list[Server]:
    """Add their ports, once Nova has finished what a replace that died had asked of it."""

    def at_rest(server: Server) -> Server | None:
        def probe() -> bool | None:
            return None if actions.is_rewiring(cloud, server.id) else True

        if not (note_on(server).parts and server.state in EDITABLE):
            return server
        if not probe():
            cloud.clock.until(f"server {server.name} to finish attaching or detaching", probe, _REWIRING_PATIENCE)
        return servers.get_server(cloud, server.id)

    return servers.complete(cloud, servers.living(map(at_rest, found)))


def observe_fleet(cloud: Cloud, fleet: WantedFleet) -> Sequence[Server]:
    names = {member.key for member in fleet.members if not member.id}
    ids = {member.id for member in fleet.members if member.id and not is_unknown(member.id)}
    at_rest = cloud.clock.once_at_rest(
        f"the servers of fleet {fleet.name} to finish what they are doing",
        lambda: servers.of_fleet(cloud, fleet.label, names | (fleet.former_names or set()), ids),
        lambda found: any(_is_changing(server) for server in found if server.name in names or server.id in ids),
    )
    return _complete(cloud, at_rest)


def plan_again(cloud: Cloud, catalog: CloudCatalog, goal: WantedServer | WayBack, fresh: Server | None) -> Plan:
    if isinstance(goal, WayBack):
        return plan_way_back(catalog, goal, _observe_failed_replace(cloud, goal))
    if fresh and not fresh.record.replaces:  # Otherwise there may be two.
        return plan_server(catalog, goal, servers.complete(cloud, [fresh]))
    return plan_server(catalog, goal, observe_server(cloud, goal, is_second_look=True))


def _observe_failed_replace(cloud: Cloud, goal: WayBack) -> list[Server]:
    """Only the old server is waited for, since the new one may be what took too long."""
    found = cloud.clock.once_at_rest(
        f"server {goal.task.key} to finish what it is doing",
        lambda: servers.named(cloud, goal.task.key),
        lambda found: any(each.id == goal.old.server.id and each.task not in (None, "deleting") for each in found),
    )
    return _complete(cloud, found)
