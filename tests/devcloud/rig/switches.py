"""WSGI middleware that changes a running service's options as faults.json says."""

import threading
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from oslo_config import cfg

from rig.faults import SETTINGS


class Switches:
    def __init__(self, app: WSGIApplication, service: str) -> None:
        self._app = app
        self._service = service
        self._lock = threading.Lock()
        self._applied: dict[str, Any] = {}

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        wanted = environ[SETTINGS].get(self._service, {})
        with self._lock:
            if wanted != self._applied:
                for option in self._applied.keys() - wanted.keys():
                    cfg.CONF.clear_override(**_address(option))
                for option, value in wanted.items():
                    cfg.CONF.set_override(override=value, **_address(option))
                self._applied = wanted
        return self._app(environ, start_response)


def _address(option: str) -> dict[str, str | None]:
    group, _, name = option.rpartition(".")
    return {"name": name, "group": group or None}
