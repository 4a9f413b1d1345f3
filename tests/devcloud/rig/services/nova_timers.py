"""What Nova does by itself once a minute, done soon enough for a test to wait for it."""

import contextlib
import re
import threading
import time
import traceback
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from nova import context, exception, objects
from nova.compute import api, vm_states
from oslo_config import cfg

from rig.faults import SETTINGS

TICK = 0.25
CONFIRM_TIMEOUT = 30


def hurry_periodic_tasks(managers: list[Any]) -> None:
    """Both tasks return at once while their option is 0."""

    def tick() -> None:
        while True:
            time.sleep(TICK)
            try:
                for manager in managers:
                    manager._poll_unconfirmed_resizes(context.get_admin_context())
                    if cfg.CONF.reclaim_instance_interval < 60:
                        manager._reclaim_queued_deletes(context.get_admin_context())
            except Exception:
                traceback.print_exc()

    threading.Thread(target=tick, daemon=True).start()


def confirming_first(app: WSGIApplication) -> WSGIApplication:
    """Win the race to confirm a resize, ahead of the requests that faults.json names."""

    def call(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        methods = environ.get(SETTINGS, {}).get("confirm_resize_before")
        if methods and re.fullmatch(methods, environ["REQUEST_METHOD"]):
            _confirm_all()
        return app(environ, start_response)

    return call


def _confirm_all() -> None:
    admin = context.get_admin_context()
    waiting = {"vm_state": vm_states.RESIZED, "deleted": False}
    deadline = time.monotonic() + CONFIRM_TIMEOUT
    while time.monotonic() < deadline:
        instances = objects.InstanceList.get_by_filters(admin, waiting)
        if not instances:
            return
        for instance in instances:
            with contextlib.suppress(exception.MigrationNotFoundByStatus):  # Already under way.
                api.API().confirm_resize(admin, instance)
        time.sleep(0.05)
