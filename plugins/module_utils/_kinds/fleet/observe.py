"""Read a fleet's servers, in a number of requests that does not grow with its size."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from ..._core.observer import Observer
from ..server.kind import is_changing, once_finished
from ..server.model import Server
from ..server.network.read import complete
from ..server.read import FULL_SERVER, SERVER_NAMES, prefix_pattern
from ..server.record.format import fleet_tag, own_description
from ..server.wanted import WantedServer
from .arguments import WantedFleet
from .plan import assign


def observe_fleet(observer: Observer, fleet: WantedFleet) -> list[tuple[WantedServer, list[Server]]]:
    """Wait until the fleet's servers are at rest. Return each member with the servers that have its name or id."""
    names = {member.key for member in fleet.members if not member.id}
    ids = {member.id for member in fleet.members if member.id}
    read = partial(_find, observer, fleet, sorted(names | (fleet.former_names or set())), ids)
    observer.until(
        f"the servers of fleet {fleet.name} to finish what they are doing",
        lambda: not any(is_changing(server) for server in read() if server.name in names or server.id in ids),
    )
    assigned = assign(fleet, complete(observer.catalog, once_finished(observer, read)))
    source = observer.source
    source.expected["description"] = frozenset(
        own_description(source.project_id, wanted.key) for wanted, found in assigned
    )
    source.in_bulk = len(assigned) > 2
    if all(found for wanted, found in assigned):
        source.start_sharing()
    return assigned


def _find(observer: Observer, fleet: WantedFleet, names: Sequence[str], ids: Iterable[str]) -> list[Server]:
    """Return the fleet's members, and any other server that has one of these names or ids."""
    source, catalog, tag = observer.source, observer.catalog, fleet_tag(fleet.label)
    real = list(source.search(FULL_SERVER, tags=tag))
    others = {"not-tags": tag, "name": prefix_pattern(names)}
    if names and not set(names).isdisjoint(source.ask(SERVER_NAMES, tuple(others.items())).values()):
        real += source.search(FULL_SERVER, pattern=others.pop("name"), **others)
    source.remember(FULL_SERVER, "name", names, {each.id: each for each in real}.values())
    members = (each for each in catalog.search(FULL_SERVER, tags=tag) if each.record.fleet == fleet.label)
    found = (
        *members,
        *catalog.search_any(FULL_SERVER, "name", names),
        *(catalog.get(FULL_SERVER, each) for each in ids),
    )
    return list({each.id: each for each in found if each}.values())
