"""What the steps on one server share while they are applied or predicted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable, Optional, cast

from ..._cloud.api import Written
from ..._cloud.cloud import Cloud
from ..._core.catalog import CloudCatalog
from ..._core.job import Job, Prediction
from ..._core.plan import Plan, Step
from ..._errors import CloudError, TaskError
from ..._json import Json
from ..._versions import Version
from .action_log import cause, logged_failure
from .lock import while_unlocked
from .model import GONE, Server
from .read import FULL_SERVER
from .record.format import own_description
from .watch import await_server


class LockedStep(Step):
    """A step that Nova refuses while the server is locked."""


@dataclass
class ServerJob(Job):
    description: str = ""  # Of the ports and floating IPs that are made for this server.
    current: Server | None = None
    is_current_fresh: bool = False  # Nothing has been written since it was read.
    is_locked: bool = False  # By this collection.
    lifts_lock: bool = False  # That lock would block the step.

    @property
    def server(self) -> Server:
        if self.current is None:
            raise TaskError("A step needs a server, and the plan has none.")
        return self.current

    def take(self, step: Step) -> None:
        self.is_current_fresh, self.lifts_lock = False, self.is_locked and isinstance(step, LockedStep)
        step.apply(self)

    def write(self, method: str, path: str, body: object, doing: str, version: Version | None = None) -> Written:
        """Send a write to a path below the server. This collection's lock is lifted for it if the step needs that."""

        def send() -> Written:
            return self.cloud.nova.write(method, f"/servers/{self.server.id}{path}", body, doing, version)

        return while_unlocked(self.cloud, self.server, send) if self.lifts_lock else send()

    def act(self, action: str, body: object, doing: str, version: Version | None = None) -> str:
        """Send a server action. Return the request id, which names the action in Nova's log."""
        return self.write("POST", "/action", {action: body}, doing, version).request_id

    def await_idle(
        self, what: str, is_done: Callable[[Server], bool] = lambda server: True, limit: float | None = None
    ) -> Server:
        """Return the server once it is idle and `is_done` or in ERROR, or after `limit` seconds. Fail if it is gone."""

        def has_settled(server: Server) -> bool:
            return not server.is_busy and (server.state in GONE | {"error"} or is_done(server))

        server = await_server(self.cloud, self.server.id, f"server {self.name} {what}", has_settled, limit)
        if server is None or server.state in GONE:
            raise CloudError(
                f"The server {self.name} ({self.server.id}) was deleted while this task waited for it {what}."
            )
        self.current, self.is_current_fresh = server, True
        return server

    def logged_failure(self, request_id: str) -> str | None:
        return logged_failure(self.cloud, self.server.id, request_id)

    def check_log(self, doing: str, request_id: str) -> None:
        """Fail if Nova's action log shows that the request failed."""
        if failure := self.logged_failure(request_id):
            raise CloudError(f"Could not {doing}: {failure} (request id {request_id}).")

    def failure(self, doing: str, request_id: str) -> CloudError:
        """Return the error for a request that failed, with Nova's reason and the server's status."""
        server = self.server
        why = cause(self.cloud, server.id, request_id, server.fault)
        return CloudError(f"Could not {doing}: {why}. The server ({server.id}) is {server.status}.")


def server_job(cloud: Cloud, catalog: CloudCatalog, plan: Plan, remaining: list[Json]) -> ServerJob:
    server = cast(Optional[Server], plan.before)
    description = own_description(server.project_id if server else cloud.project_id, plan.key)
    is_locked = server is not None and server.has_own_lock
    return ServerJob(cloud, catalog, plan.name, remaining, description=description, current=server, is_locked=is_locked)


def predicted_server(run: Prediction, server_id: str = "") -> Server:
    """Return the plan's server, or another, as the steps so far would leave it."""
    server = run.catalog.get(FULL_SERVER, server_id or run.resource_id)
    if server is None:
        raise TaskError("A step needs a server, and the plan has none.")
    return server


def predict_edit(run: Prediction, **fields: Any) -> None:
    """Change attributes of the plan's server in the preview."""
    run.catalog.edit(FULL_SERVER, run.resource_id, **fields)
