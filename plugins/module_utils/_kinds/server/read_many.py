"""Read a group of servers, in a number of requests that does not grow with its size."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Callable

from ..._core.observer import Observer
from .kind import is_changing, once_finished
from .model import Server
from .network.read import complete
from .read import FULL_SERVER, SERVER, SERVER_NAMES, prefix_pattern


def observe_servers(
    observer: Observer,
    subject: str,
    tags: Sequence[str],
    names: Collection[str],
    ids: Collection[str],
    busy: Callable[[Server], bool],
) -> list[Server]:
    """Return the servers that have one of these tags, names or ids, with their ports, once none is `busy` changing."""
    read = partial(_find, observer, tags, sorted(names), ids)

    def at_rest() -> list[Server]:
        what = f"the servers of {subject} to finish what they are doing"
        observer.until(what, lambda: not any(is_changing(server) and busy(server) for server in read()))
        return read()

    return complete(observer.catalog, once_finished(observer, at_rest))


def _find(observer: Observer, tags: Sequence[str], names: Sequence[str], ids: Iterable[str]) -> list[Server]:
    source, catalog = observer.source, observer.catalog
    real = [each for tag in tags for each in source.search(FULL_SERVER, tags=tag)]
    others = {"not-tags": tags[0], "name": prefix_pattern(names)}
    if names and not set(names).isdisjoint(source.ask(SERVER_NAMES, tuple(others.items())).values()):
        real += source.search(FULL_SERVER, pattern=others.pop("name"), **others)
    for of in (SERVER, FULL_SERVER):
        source.remember(of, "name", names, {each.id: each for each in real}.values())
    found = (
        *(each for tag in tags for each in catalog.search(FULL_SERVER, tags=tag) if tag in each.record.tags()),
        *catalog.search_any(FULL_SERVER, "name", names),
        *(catalog.get(FULL_SERVER, each) for each in ids),
    )
    return list({each.id: each for each in found if each}.values())
