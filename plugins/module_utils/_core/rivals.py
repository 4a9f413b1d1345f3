"""Let one of several runs that create the same name keep what it made, since the cloud allows equal names.

Each run looks for others' resources after its own create, so of any two runs at least one sees the other. A run deletes
its own at once if it sees an older one. Otherwise it waits for the younger ones to go. So the last one always stays.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable, Protocol

from .._cloud.clock import Clock

_TIE_TIMEOUT = 10  # Seconds


class Made(Protocol):
    """A resource that several runs may create at the same time."""

    @property
    def id(self) -> str:
        """Return its id."""

    @property
    def created(self) -> str:
        """Return when it was made, in a form that sorts."""

    @property
    def is_busy(self) -> bool:
        """Return whether the cloud is at work on it."""


def must_give_way(clock: Clock, own_id: str, read: Callable[[], Sequence[Made]]) -> bool:
    """Return whether this run must delete what it has just made. `read` lists all that has its name."""
    what = "other runs to delete their copies"

    def is_alone(found: Sequence[Made]) -> bool:
        return all(each.id == own_id for each in found)

    def is_undecided(found: Sequence[Made]) -> bool:
        return not is_alone(found) and min(found, key=lambda each: (each.created, each.id)).id == own_id

    found = clock.once_at_rest(what, read, lambda found: is_undecided(found) and any(each.is_busy for each in found))
    if is_undecided(found):  # Times are in whole seconds, so one that seems younger may not have seen this one.
        clock.until(what, lambda: None if is_undecided(read()) else True, _TIE_TIMEOUT)
        found = read()
    return not is_alone(found)
