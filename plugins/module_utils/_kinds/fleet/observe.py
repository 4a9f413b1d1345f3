"""Read a fleet's servers."""

from __future__ import annotations

from ..._core.observer import Observer
from ..server.model import Server
from ..server.read_many import observe_servers
from ..server.record.format import fleet_tag, own_description
from ..server.wanted import WantedServer
from .arguments import WantedFleet
from .plan import assign


def observe_fleet(observer: Observer, fleet: WantedFleet) -> list[tuple[WantedServer, list[Server]]]:
    """Wait until the fleet's servers are at rest. Return each member with the servers that have its name or id."""
    names = {member.key for member in fleet.members if not member.id}
    ids = {member.id for member in fleet.members if member.id}
    servers = observe_servers(
        observer,
        f"fleet {fleet.name}",
        [fleet_tag(fleet.label)],
        names | (fleet.former_names or set()),
        ids,
        lambda server: server.name in names or server.id in ids,
    )
    assigned = assign(fleet, servers)
    source = observer.source
    source.expected["description"] = frozenset(
        own_description(source.project_id, wanted.key) for wanted, found in assigned
    )
    source.in_bulk = len(assigned) > 2
    if all(found for wanted, found in assigned):
        source.start_sharing()
    return assigned
