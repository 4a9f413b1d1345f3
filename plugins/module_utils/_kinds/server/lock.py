"""The Nova lock behind deletion_protection."""

from __future__ import annotations

import contextlib
import random
from typing import Callable, TypeVar

from ..._cloud.cloud import Cloud
from ..._errors import LookAgainError, TaskError
from ..._versions import HAS_LOCK_REASONS
from .model import LOCK_REASON, Server
from .read import SERVER, get_server

T = TypeVar("T")

_TRIES = 8


def lock_server(cloud: Cloud, server: Server) -> None:
    version = HAS_LOCK_REASONS if cloud.nova.version >= HAS_LOCK_REASONS else None
    body = {"lock": {"locked_reason": LOCK_REASON} if version else None}
    cloud.nova.write("POST", f"/servers/{server.id}/action", body, f"lock {server.name}", version)


def unlock_server(cloud: Cloud, server: Server) -> None:
    cloud.nova.write("POST", f"/servers/{server.id}/action", {"unlock": None}, f"unlock {server.name}")


def while_unlocked(cloud: Cloud, server: Server, send: Callable[[], T]) -> T:
    """Lift the lock for one request. Nova only checks it when a request arrives, so no wait needs it lifted."""
    for _attempt in range(_TRIES - 1):
        try:
            return _once(cloud, server, send)
        except LookAgainError as error:  # Another task on the same server has locked it again just now.
            if error.status != 409 or "is locked" not in str(error):
                raise
            cloud.clock.sleep(random.uniform(0.05, 0.5), f"unlock {server.name}")
    return _once(cloud, server, send)


def _once(cloud: Cloud, server: Server, send: Callable[[], T]) -> T:
    """Unlock the server, send the request and lock it again, also after a failure."""
    now = get_server(cloud, server.id, SERVER)
    if now is None or (now.locked and (now.lock_reason or LOCK_REASON) != LOCK_REASON):
        raise LookAgainError(f"Someone else has locked or deleted the server {server}.")
    try:
        if now.locked:
            unlock_server(cloud, server)
        result = send()
    except BaseException:
        with contextlib.suppress(TaskError):  # The mark is still there, so the next run restores it.
            lock_server(cloud.with_extra_time(), server)
        raise
    lock_server(cloud.with_extra_time(), server)
    return result
