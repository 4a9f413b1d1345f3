"""What the steps of one plan share while they are taken."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable

from .._cloud import actions
from .._cloud.api import Written
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._cloud.watch import await_server
from .._errors import CloudError, LostReplyError, TaskError
from .._state.resources import Json
from .._state.server import GONE, Server
from .._versions import Version
from .lock import while_unlocked


@dataclass
class Job:
    cloud: Cloud
    catalog: CloudCatalog
    name: str
    description: str  # Of the ports and floating IPs that are made for this server.
    current: Server | None = None
    is_current_fresh: bool = False  # Nothing has been written since it was read.
    skips_wait: bool = False
    lifts_lock: bool = False  # The server is protected, and its lock would block the step.
    made: dict[str, str] = field(default_factory=dict)  # The ids of what the steps so far have made, by key.
    learned: Json = field(default_factory=dict)  # Parts of the outcome that only applying reveals.
    remaining: list[Json] = field(default_factory=list)  # What a delete could not remove.

    @property
    def server(self) -> Server:
        if self.current is None:
            raise TaskError("A step needs a server, and the plan has none.")
        return self.current

    def now(self) -> CloudCatalog:
        """A catalog that shows what the steps so far have done."""
        return self.catalog.renewed(self.cloud)

    def write(self, method: str, path: str, body: object, doing: str, version: Version | None = None) -> Written:
        def send() -> Written:
            return self.cloud.nova.write(method, f"/servers/{self.server.id}{path}", body, doing, version)

        return while_unlocked(self.cloud, self.server, send) if self.lifts_lock else send()

    def act(self, action: str, body: object, doing: str, version: Version | None = None) -> str:
        """Returns the request id, which names the action in Nova's log."""
        return self.write("POST", "/action", {action: body}, doing, version).request_id

    def await_idle(
        self, what: str, is_done: Callable[[Server], bool] = lambda server: True, limit: float | None = None
    ) -> Server:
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
        return actions.logged_failure(self.cloud, self.server.id, request_id)

    def check_log(self, doing: str, request_id: str) -> None:
        if failure := self.logged_failure(request_id):
            raise CloudError(f"Could not {doing}: {failure} (request id {request_id}).")

    def failure(self, doing: str, request_id: str) -> CloudError:
        server = self.server
        why = actions.cause(self.cloud, server.id, request_id, server.fault)
        return CloudError(f"Could not {doing}: {why}. The server ({server.id}) is {server.status}.")


def despite_lost_replies(attempt: Callable[[], None]) -> None:
    """Repeat a step that reads before it writes, for which a new plan might no longer know whose the thing was."""
    for remaining in (2, 1, 0):
        try:
            return attempt()
        except LostReplyError as lost:
            if not remaining:
                raise CloudError(str(lost), lost.status) from None
