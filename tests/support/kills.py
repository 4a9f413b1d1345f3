"""Step in between a task and the cloud, as the reply to one of its writes arrives."""

import contextlib
import itertools
import multiprocessing
import os
import signal
import threading
from unittest import mock

import requests

from tests.support.cloud import unique


@contextlib.contextmanager
def after_write(number, action):
    """Call `action` before the task sees the reply. Yields the User-Agent that marks its requests in the log."""
    send, numbers, agent = requests.Session.send, itertools.count(1), unique("watched")
    one_at_a_time = threading.RLock()  # A fleet's threads would otherwise have further writes on their way.

    def send_and_act(session, request, **options):
        request.headers["User-Agent"] = agent
        if request.method == "GET" or "/auth/tokens" in request.url:
            return send(session, request, **options)
        with one_at_a_time:
            reply = send(session, request, **options)
            if next(numbers) == number:
                action()
            return reply

    with mock.patch.object(requests.Session, "send", send_and_act):
        yield agent


def kill_after_write(task, number):
    """Run the task in a child that SIGKILL ends. Returns a function that lists its writes, from the cloud's log."""
    mark = task.devcloud.mark()
    with after_write(number, lambda: os.kill(os.getpid(), signal.SIGKILL)) as agent:
        child = multiprocessing.get_context("fork").Process(target=task)
        child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL, f"the task ended before write {number}"
    return lambda: [each for each in task.devcloud.requests_since(mark) if each.is_write and each.user_agent == agent]
