"""The task's time: one deadline for every request and wait, and a way to stop all threads."""

from __future__ import annotations

import copy
import threading
import time
from typing import Callable, TypeVar

from .._errors import WaitTimeoutError

T = TypeVar("T")

REPORT_EVERY = 10.0


def poll_interval(waited: float) -> float:
    """Return the pause before the next poll: short at first, at most 1 s in the first minute, and then at most 5 s."""
    return min(max(0.08, waited / 8), max(1.0, waited / 60), 5.0)


class Clock:
    def __init__(self, timeout: float, progress: Callable[[str], None] | None = None) -> None:
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self._stopped = threading.Event()
        self._progress = progress

    @property
    def remaining(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def timeout(self) -> float:
        return self._timeout

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def report(self, line: str) -> None:
        """Show a line of progress, unless the clock is silenced."""
        if self._progress:
            self._progress(line)

    def silenced(self) -> Clock:
        """Return a clock with the same deadline and stop signal that reports no progress."""
        quiet = copy.copy(self)
        quiet._progress = None
        return quiet

    def stop(self) -> None:
        """Interrupt the waits of all threads."""
        self._stopped.set()

    def check(self, doing: str) -> None:
        """Raise WaitTimeoutError if the clock was stopped or the time has run out."""
        if self._stopped.is_set():
            raise WaitTimeoutError(f"The run was interrupted while trying to {doing}.")
        if self.remaining <= 0:
            raise WaitTimeoutError(f"The timeout of {self._timeout:g} s ran out while trying to {doing}.")

    def sleep(self, seconds: float, doing: str) -> None:
        self.check(doing)
        self._stopped.wait(min(seconds, self.remaining))
        self.check(doing)

    def until(self, what: str, probe: Callable[[], T | None], limit: float | None = None) -> T | None:
        """Poll `probe` and return its first answer that is not None, or None once `limit` seconds have passed."""
        started = time.monotonic()
        next_report = REPORT_EVERY
        while True:
            waited = time.monotonic() - started
            if limit is not None and waited >= limit:
                return None
            if waited >= next_report:
                self.report(f"Waiting for {what} ({waited:.0f} s)")
                next_report = waited + max(REPORT_EVERY, waited / 4)
            self.sleep(poll_interval(waited), f"wait for {what}")
            answer = probe()
            if answer is not None:
                return answer

    def wait(self, what: str, probe: Callable[[], T | None]) -> T:
        """Poll `probe` and return its first answer that is not None. Only the task's timeout limits the wait."""
        answer = None
        while answer is None:
            answer = self.until(what, probe)
        return answer

    def once_at_rest(self, what: str, read: Callable[[], T], is_busy: Callable[[T], object]) -> T:
        """Return the first reading that is not busy. Unlike the other waits, it reads before it sleeps."""

        def probe() -> tuple[T] | None:
            reading = read()
            return None if is_busy(reading) else (reading,)

        return (probe() or self.wait(what, probe))[0]
