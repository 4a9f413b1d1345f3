"""Apply a task's plans in the order of their needs: harmless ones first, disruptive ones in batches, deletions last."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Hashable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter
from typing import Callable, Literal

from .._cloud.clock import REPORT_EVERY, Clock
from .._json import Json
from .._wording import capitalised
from .diff import PARTICIPLES
from .kind import Item, TaskPlan

Phase = Literal["harmless", "disruptive", "deletion"]
PHASES: tuple[Phase, ...] = ("harmless", "disruptive", "deletion")


def phase_of(item: Item) -> Phase:
    if item.is_early:
        return "disruptive"
    return (
        "deletion" if item.is_last or not item.goal.present else "disruptive" if item.plan.is_disruptive else "harmless"
    )


def phases(items: Sequence[Item]) -> dict[Phase, list[Item]]:
    """Return the items of each phase, in the order that they are applied."""
    return {phase: [item for item in items if phase_of(item) == phase] for phase in PHASES}


class Scheduler:
    """Applies the items of a task, in parallel if they are a group.

    A failure stops what needs the item, and all that deletes or needs consent.
    """

    def __init__(self, planned: TaskPlan, clock: Clock, apply: Callable[[Item], Json]) -> None:
        self._planned = planned
        self._clock = clock
        self._apply = apply
        self._due = {item.key: item for item in planned.due}
        self._graph: TopologicalSorter[Hashable] = TopologicalSorter({**dict.fromkeys(self._due, ()), **planned.needs})
        self._ready: dict[Phase, deque[Item]] = {phase: deque() for phase in PHASES}
        self._running: dict[Future[Json], Item] = {}
        self._results: dict[Hashable, Json] = {}
        self._has_failed = False

    def run(self) -> dict[Hashable, Json]:
        """Return each result by the key of its item. One that a failure held back has none."""
        if not self._planned.group:
            return {key: self._apply(item) for key, item in self._due.items()}
        self._graph.prepare()
        started = reported = time.monotonic()
        pool = ThreadPoolExecutor(self._planned.parallelism)
        try:
            while self._start_what_can_start(pool):
                for future in wait(self._running, REPORT_EVERY, FIRST_COMPLETED).done:
                    self._finish(self._running.pop(future), future.result())
                if time.monotonic() - reported >= REPORT_EVERY and self._running:
                    reported = time.monotonic()
                    self._clock.report(self._progress(reported - started))
            return self._results
        except BaseException:  # Ansible's task timeout and Ctrl-C arrive as these.
            self._clock.stop()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def _start_what_can_start(self, pool: ThreadPoolExecutor) -> bool:
        """Start items until there is no room or none is ready. Return whether any is running."""
        while keys := self._graph.get_ready():
            for key in keys:
                if key in self._due:
                    self._ready[phase_of(self._due[key])].append(self._due[key])
                else:
                    self._graph.done(key)
        while len(self._running) < self._planned.parallelism and (item := self._next()):
            if not (self._has_failed and any(change.consent for change in item.plan.changes)):
                self._running[pool.submit(self._apply, item)] = item
        return bool(self._running)

    def _next(self) -> Item | None:
        """Take an item from the first phase that has work, unless it must wait for those that are running."""
        for phase in PHASES[:1] if self._has_failed else PHASES:
            ready = self._ready[phase]
            batches = [item.batch for item in self._running.values() if phase_of(item) == phase]
            if ready or batches:
                is_blocked = not ready or (
                    phase == "disruptive" and (len(batches) >= ready[0].batch[1] or set(batches) - {ready[0].batch})
                )
                return None if is_blocked else ready.popleft()
        return None

    def _finish(self, item: Item, result: Json) -> None:
        self._results[item.key] = result
        if result.get("failed"):
            self._has_failed = True
        else:
            self._graph.done(item.key)

    def _progress(self, elapsed: float) -> str:
        phase = phase_of(next(iter(self._running.values())))
        items = [item for item in self._planned.due if phase_of(item) == phase and not item.is_hidden]
        results = [self._results[item.key] for item in items if item.key in self._results]
        failed = sum("failed" in result for result in results)
        actions = {item.plan.action for item in items}
        word = (PARTICIPLES | {"create": "active"})[actions.pop()] if len(actions) == 1 else "done"
        counts = f"{len(results) - failed} of {len(items)} {word}" + (f", {failed} failed" if failed else "")
        return f"{capitalised(self._planned.group or '')}: {counts} ({elapsed:.0f} s)"
