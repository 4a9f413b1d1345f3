"""Apply a fleet's plans: the harmless ones together, the disruptive ones a few at a time, the deletions last."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Callable, Generic, TypeVar

from .._cloud.clock import REPORT_EVERY, Clock
from .._plan.diff import PARTICIPLES
from .._plan.fleet import Member
from .._state.wanted import WantedFleet

R = TypeVar("R")


class Rollout(Generic[R]):
    def __init__(
        self, fleet: WantedFleet, clock: Clock, apply: Callable[[Member], R], has_failed: Callable[[R], bool]
    ) -> None:
        self._fleet = fleet
        self._clock = clock
        self._apply = apply
        self._has_failed = has_failed
        self._failure = threading.Event()

    def run(self, members: Sequence[Member]) -> list[R | None]:
        """Each member's result, or None for one that was not started because another had failed."""
        fleet = self._fleet
        deleted = [each for each in members if not each.wanted.present]
        disrupted = [each for each in members if each.wanted.present and each.plan.disrupts_running_server]
        others = [each for each in members if each.wanted.present and not each.plan.disrupts_running_server]
        results: dict[int, R | None] = {}
        for batch, width in (
            (others, fleet.parallelism),
            (disrupted, min(fleet.parallelism, fleet.max_unavailable)),
            (deleted, fleet.parallelism),
        ):
            if batch and not self._failure.is_set():
                results.update(zip(map(id, batch), self._run_batch(batch, width)))
        return [results.get(id(member)) for member in members]

    def _apply_unless_halted(self, member: Member) -> R | None:
        is_risky = member.wanted.present and any(change.consent for change in member.plan.changes)
        if is_risky and self._failure.is_set():
            return None
        result = self._apply(member)
        if self._has_failed(result):
            self._failure.set()
        return result

    def _run_batch(self, batch: Sequence[Member], width: int) -> list[R | None]:
        started = time.monotonic()
        pool = ThreadPoolExecutor(width)
        try:
            futures = [pool.submit(self._apply_unless_halted, member) for member in batch]
            while wait(futures, REPORT_EVERY).not_done:
                self._clock.report(self._progress(batch, futures, time.monotonic() - started))
            return [future.result() for future in futures]
        except BaseException:  # Ansible's task timeout and Ctrl-C arrive as these.
            self._clock.stop()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def _progress(self, batch: Sequence[Member], futures: Sequence[Future[R | None]], elapsed: float) -> str:
        results = [future.result() for future in futures if future.done()]
        failed = sum(result is not None and self._has_failed(result) for result in results)
        actions = {member.plan.action for member in batch}
        words = PARTICIPLES | {"create": "active"}
        word = words[actions.pop()] if len(actions) == 1 else "done"
        done = sum(result is not None for result in results) - failed
        failures = f", {failed} failed" if failed else ""
        return f"Fleet {self._fleet.name}: {done} of {len(batch)} {word}{failures} ({elapsed:.0f} s)"
