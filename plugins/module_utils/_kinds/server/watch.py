"""Wait for servers. Threads that wait at the same time share one poll."""

from __future__ import annotations

import threading
import time
from datetime import datetime, timezone
from typing import Callable

from ..._cloud.cloud import Cloud
from .model import Server, parse_server
from .read import FULL_SERVER, get_server

_SHARED_FROM = 3  # Waiters. Below that, reading each is cheaper than a list.
_SHARED_INTERVAL = 0.8  # Seconds. Lists in quick succession slow down the very work that they watch.


class _Watch:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.waiting: dict[str, float] = {}  # Since when, by the cloud's clock.
        self.seen: dict[str, Server] = {}
        self.seen_at = 0.0

    def read(self, cloud: Cloud, server_id: str, not_before: float) -> Server | None:
        with self.lock:
            waiting = list(self.waiting.values())
            if self.seen_at < not_before and len(waiting) >= _SHARED_FROM:
                cloud.clock.sleep(max(self.seen_at + _SHARED_INTERVAL - time.monotonic(), 0), "wait for servers")
                asked_at = time.monotonic()
                since = datetime.fromtimestamp(min(waiting) - 3, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
                self.seen = {row["id"]: parse_server(row) for row in FULL_SERVER.read(cloud, {"changes-since": since})}
                self.seen_at = asked_at
            server = self.seen.get(server_id) if self.seen_at >= not_before else None
        # Only a 404 proves that a server is gone.
        return server or get_server(cloud, server_id)


def await_server(
    cloud: Cloud, server_id: str, what: str, is_done: Callable[[Server], bool], limit: float | None = None
) -> Server | None:
    """Return the server once `is_done` or after `limit` seconds, or None once it is gone."""
    watch: _Watch = cloud.facts.setdefault("watch", _Watch())
    asked_at = time.monotonic()
    latest: list[Server | None] = []

    def probe() -> bool | None:
        nonlocal asked_at
        server = watch.read(cloud, server_id, asked_at)
        asked_at = time.monotonic()
        latest[:] = [server]
        return True if server is None or is_done(server) else None

    watch.waiting[server_id] = cloud.session.cloud_time()
    try:
        cloud.clock.until(what, probe, limit)
    finally:
        watch.waiting.pop(server_id, None)
    return latest[0] if latest else get_server(cloud, server_id)
