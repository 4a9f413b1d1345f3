"""Apply a task's plans: the harmless ones together, the disruptive ones a few at a time, the deletions last."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Callable, Literal

from .._cloud.clock import REPORT_EVERY, Clock
from .._json import Json
from .diff import PARTICIPLES
from .kind import Item, TaskPlan

Phase = Literal["harmless", "disruptive", "deletion"]


def phases(items: Sequence[Item]) -> dict[Phase, list[Item]]:
    """Return the items of each phase, in the order that they are applied."""
    found: dict[Phase, list[Item]] = {"harmless": [], "disruptive": [], "deletion": []}
    for item in items:
        found["deletion" if not item.goal.present else "disruptive" if item.plan.is_disruptive else "harmless"].append(
            item
        )
    return found


class Scheduler:
    """Applies the items of a task phase by phase, in parallel if they are a group."""

    def __init__(self, planned: TaskPlan, clock: Clock, apply: Callable[[Item], Json]) -> None:
        self._planned = planned
        self._clock = clock
        self._apply = apply
        self._failure = threading.Event()

    def run(self) -> dict[int, Json | None]:
        """Return each result by the `id()` of its item. One that a failure held back has none."""
        planned, results = self._planned, {}
        for phase, items in phases(planned.due).items():
            width = min(planned.parallelism, planned.max_unavailable) if phase == "disruptive" else planned.parallelism
            if items and not self._failure.is_set():
                done = self._run_together(items, width) if planned.group else map(self._apply_unless_halted, items)
                results.update(dict(zip(map(id, items), done)))
        return results

    def _apply_unless_halted(self, item: Item) -> Json | None:
        is_risky = item.goal.present and any(change.consent for change in item.plan.changes)
        if is_risky and self._failure.is_set():
            return None
        result = self._apply(item)
        if result.get("failed"):
            self._failure.set()
        return result

    def _run_together(self, items: Sequence[Item], width: int) -> list[Json | None]:
        started = time.monotonic()
        pool = ThreadPoolExecutor(width)
        try:
            futures = [pool.submit(self._apply_unless_halted, item) for item in items]
            while wait(futures, REPORT_EVERY).not_done:
                self._clock.report(self._progress(items, futures, time.monotonic() - started))
            return [future.result() for future in futures]
        except BaseException:  # Ansible's task timeout and Ctrl-C arrive as these.
            self._clock.stop()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def _progress(self, items: Sequence[Item], futures: Sequence[Future[Json | None]], elapsed: float) -> str:
        results = [result for future in futures if future.done() and (result := future.result())]
        failed = sum("failed" in result for result in results)
        actions = {item.plan.action for item in items}
        word = (PARTICIPLES | {"create": "active"})[actions.pop()] if len(actions) == 1 else "done"
        group, failures = self._planned.group or "", f", {failed} failed" if failed else ""
        counts = f"{len(results) - failed} of {len(items)} {word}{failures}"
        return f"{group[:1].upper()}{group[1:]}: {counts} ({elapsed:.0f} s)"
