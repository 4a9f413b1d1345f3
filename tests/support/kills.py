"""Step in between a task and the cloud, at one of its writes."""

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
def at_write(write, *, before=None, after=None):
    """Call `before(request)` ahead of sending it, and `after()` ahead of the task seeing the reply.

    Yields the User-Agent that marks the task's requests in the log.
    """
    send, earlier, agent = requests.Session.send, itertools.count(), unique("watched")
    one_at_a_time = threading.RLock()  # A fleet's threads would otherwise have further writes on their way.

    def send_and_act(session, request, **options):
        request.headers["User-Agent"] = agent
        if request.method == "GET" or "/auth/tokens" in request.url:
            return send(session, request, **options)
        with one_at_a_time:
            is_it = write.is_like(request.method, request.path_url) and next(earlier) == write.skip
            if is_it and before:
                before(request)
            reply = send(session, request, **options)
            if is_it and after:
                after()
            return reply

    with mock.patch.object(requests.Session, "send", send_and_act):
        yield agent


def kill_after(write, task):
    """Run the task in a child that SIGKILL ends. False if the task came to its end without that write."""

    def run():
        print("not killed:", task.run().get("msg", "it succeeded"), flush=True)

    mark = task.devcloud.mark()
    with at_write(write, after=lambda: os.kill(os.getpid(), signal.SIGKILL)) as agent:
        child = multiprocessing.get_context("fork").Process(target=run)
        child.start()
    child.join()
    sent = [each for each in task.devcloud.requests_since(mark) if each.is_write and each.user_agent == agent]
    print("  the child sent:", *sent, sep="\n    ")
    if child.exitcode == 0:
        return False
    assert child.exitcode == -signal.SIGKILL
    assert write.among(sent)[write.skip :] == sent[-1:]
    return True
