"""Read resources once the cloud has finished its work on them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, TypeVar

from .._cloud.clock import Clock
from .catalog import Catalog, CloudCatalog

R = TypeVar("R")

_RIVAL_TIMEOUT = 60  # Seconds that another run may need to delete its copy.


@dataclass(frozen=True)
class Observer:
    """Waits for resources. Its last reading stays in the catalog, so the plan is made from exactly that."""

    catalog: Catalog
    source: CloudCatalog  # The catalog itself, or in a preview the one below it.
    clock: Clock
    has_written: bool = False

    def until(self, what: str, is_over: Callable[[], bool], limit: float | None = None) -> None:
        """Wait until `is_over` or until `limit` seconds have passed.

        Each check after the first reads the cloud again.
        """

        def probe() -> bool | None:
            self.source.forget()
            return is_over() or None

        if not is_over():
            self.clock.until(what, probe, limit)

    def at_rest(
        self,
        subject: str,
        read: Callable[[], R],
        is_busy: Callable[[R], bool],
        is_ambiguous: Callable[[R], bool] = lambda found: False,
    ) -> R:
        """Read until nothing is busy. If other runs may just have made the same name, wait for their copies to go."""
        is_contested = self.has_written or is_busy(read())
        self.until(f"{subject} to finish what it is doing", lambda: not is_busy(read()))
        if is_contested:
            self.until_settled(subject, lambda: not (is_busy(read()) or is_ambiguous(read())))
        return read()

    def until_settled(self, subject: str, is_over: Callable[[], bool]) -> None:
        """Give other runs the time to delete their copies of a resource."""
        self.until(f"other runs to settle who creates {subject}", is_over, _RIVAL_TIMEOUT)
