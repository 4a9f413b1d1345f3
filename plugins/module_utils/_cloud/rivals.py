"""Let one of several runs that create the same name keep what it made, since the cloud allows equal names.

Each run looks for others' resources after its own create, so of any two runs at least one sees the other. A run deletes
its own at once if it sees an older one. Otherwise it waits for the younger ones to go. So the last one is never deleted.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable, TypeVar, Union

from .._state.resources import Volume
from .._state.server import Server
from .clock import Clock

T = TypeVar("T", bound=Sequence[Union[Server, Volume]])

_PATIENCE = 60  # Seconds that another run may need to delete what it made.
_TIE_PATIENCE = 10


def must_give_way(clock: Clock, own_id: str, read: Callable[[], T]) -> bool:
    """Return whether this run must delete what it has just made. `read` lists all that has its name."""
    what = "other runs to delete their copies"

    def is_alone(found: T) -> bool:
        return all(each.id == own_id for each in found)

    def is_undecided(found: T) -> bool:
        return not is_alone(found) and min(found, key=lambda each: (each.created, each.id)).id == own_id

    found = clock.once_at_rest(what, read, lambda found: is_undecided(found) and any(each.is_busy for each in found))
    if is_undecided(found):  # Times are in whole seconds, so one that seems younger may not have seen this one.
        clock.until(what, lambda: None if is_undecided(read()) else True, _TIE_PATIENCE)
        found = read()
    return not is_alone(found)


def read_at_rest(
    clock: Clock,
    subject: str,
    read: Callable[[], T],
    is_busy: Callable[[T], bool],
    is_ambiguous: Callable[[T], bool],
    has_written: bool,
) -> T:
    """Read until nothing is busy. Equal names that other runs may just have made get time to go."""
    is_contested = has_written

    def is_changing(found: T) -> bool:
        nonlocal is_contested
        is_contested |= is_busy(found)
        return is_busy(found)

    def alone() -> T | None:
        found = read()
        return None if is_busy(found) or is_ambiguous(found) else found

    found = clock.once_at_rest(f"{subject} to finish what it is doing", read, is_changing)
    if is_contested and is_ambiguous(found):
        survivor = clock.until(f"other runs to settle who creates {subject}", alone, _PATIENCE)
        return found if survivor is None else survivor
    return found
