"""Run a task again and again, each time disturbed at a new write, so that one lap meets them all."""

import contextlib
import itertools
import multiprocessing
import os
import re
import signal
import threading
from unittest import mock

import requests

from tests.support.writes import ID, NOTE, Write

MAX_RUNS = 100
LOST_REPLIES_IN_A_RUN = 2  # A task may give up at the third.


def die():
    os.kill(os.getpid(), signal.SIGKILL)


@contextlib.contextmanager
def around_writes(step_in):
    """`step_in(request, send)` stands for each write, and returns its reply."""
    send, one_at_a_time = requests.Session.send, threading.RLock()

    def send_or_step_in(session, request, **options):
        if request.method == "GET" or "/auth/tokens" in request.url:
            return send(session, request, **options)
        with one_at_a_time:
            return step_in(request, lambda: send(session, request, **options))

    with mock.patch.object(requests.Session, "send", send_or_step_in):
        yield


def is_killed(task, step_in):
    """Run the task in a child, which must succeed unless it dies."""
    with around_writes(step_in):
        child = multiprocessing.get_context("fork").Process(target=task)
        child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL), "the task failed: see the child's stderr"
    return child.exitcode != 0


def is_killed_after(number, task):
    """Kill the task as the reply to its write with that number arrives."""
    numbers = itertools.count(1)

    def step_in(request, send):
        reply = send()
        if next(numbers) == number:
            print(f"killed after write {number}: {request.method} {request.path_url}", flush=True)
            die()
        return reply

    return is_killed(task, step_in)


class Chain:
    """Brings one task to its end. `lasting` are the ids that tell writes apart, if a way back can remake the others."""

    def __init__(self, task, faults, log, lasting=None):
        self._task, self._faults, self._log, self._lasting = task, faults, log, lasting
        log.write_text("")  # A file outlives a killed child.

    @property
    def disturbed(self):
        return self._log.read_text().splitlines()

    def kill(self):
        def step_in(request, send):
            reply = send()
            if self._is_new(request):
                self._note(request)
                die()
            return reply

        self._repeat(lambda: is_killed(self._task, step_in))

    def reject(self):
        """What does not need a rejected write goes on, so one run may meet several, on a way back too."""

        def step_in(request, send):
            return self._with_fault(request, send, 403, "before") if self._is_new(request) else send()

        def fails():
            earlier = len(self.disturbed)
            with around_writes(step_in):
                result = self._task.run()
            if result.get("failed"):
                assert len(self.disturbed) > earlier, result["msg"]
                assert "HTTP 403" in result["msg"]
            assert result["changed"] == any(each.status < 300 for each in result.writes)
            return result.get("failed")

        self._repeat(fails)

    def lose_replies(self):
        """A run must get over its lost replies by itself. It is killed just ahead of the next new write."""
        lost = itertools.count()  # Each child has its own copy.

        def step_in(request, send):
            if not self._is_new(request):
                return send()
            if next(lost) == LOST_REPLIES_IN_A_RUN:
                die()
            return self._with_fault(request, send, 504, "after")

        self._repeat(lambda: is_killed(self._task, step_in))

    def _repeat(self, is_cut_short):
        assert not all(is_cut_short() for _ in range(MAX_RUNS)), "it never came to its end"

    def _with_fault(self, request, send, status, when):
        self._note(request)
        self._faults.at(Write(request.method), status=status, when=when)
        reply = send()
        self._faults.clear()
        assert reply.status_code == status
        return reply

    def _is_new(self, request):
        return self._name(request) not in self.disturbed

    def _note(self, request):
        print("  at", request.method, request.path_url, str(request.body or "")[:100], flush=True)
        with self._log.open("a") as log:
            print(self._name(request), file=log)

    def _name(self, request):
        name = f"{request.method} {request.path_url} {request.body}"
        if self._lasting is None:
            return name
        name = re.sub(rf"({NOTE})[^ \"]*|\d+(\.\d+){{3}}", r"\1", name)
        return re.sub(ID, lambda found: found[0] if found[0] in self._lasting else "NEW", name)
