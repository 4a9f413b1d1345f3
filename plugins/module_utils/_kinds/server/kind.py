"""The server as a kind of the engine."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Callable, Union

from ..._core.builder import candidates
from ..._core.catalog import Catalog
from ..._core.converge import Attempt
from ..._core.kind import Kind
from ..._core.observer import Observer
from ..._core.owner import with_renamed
from ..._core.plan import Plan
from ..._core.resource import Ref
from ..._unknown import Origin
from .action_log import IS_FINISHING
from .arguments import INSTANCE_OPTIONS
from .describe import describe_server
from .job import ServerJob, server_job
from .model import EDITABLE, Server
from .network.read import complete
from .normalise import wanted_server
from .plan import is_ambiguous, plan_server
from .read import FULL_SERVER, SERVER
from .replace.note_format import note_on
from .replace.rollback import roll_back
from .replace.rollback_plan import Rollback, plan_rollback
from .rules import instance_problems
from .wanted import WantedServer

Goal = Union[WantedServer, Rollback]

_FINISH_TIMEOUT = 180  # Seconds


class ServerKind(Kind[Goal, Server]):
    name = "server"
    result_key = "instance"
    options = INSTANCE_OPTIONS
    problems = staticmethod(instance_problems)
    goal = staticmethod(wanted_server)
    job = staticmethod(server_job)

    def find(self, catalog: Catalog, goal: Goal) -> Sequence[Server]:
        wanted = goal.task if isinstance(goal, Rollback) else goal
        if wanted.id:
            named: Sequence[Server] = list(filter(None, [catalog.get(FULL_SERVER, wanted.id)]))
        else:
            named = catalog.search_any(FULL_SERVER, "name", [wanted.key])
        return with_renamed(catalog, FULL_SERVER, wanted.owner, named)

    def observe(self, observer: Observer, goal: Goal) -> Sequence[Server]:
        def is_busy(server: Server) -> bool:
            if isinstance(goal, Rollback):  # The new server may be what took too long.
                return server.id == goal.old.server.id and server.task not in (None, "deleting")
            return goal.present and (server.is_busy if observer.has_written else is_changing(server))

        read = partial(self.find, observer.catalog, goal)
        name, is_contested = (
            (goal.task.key, lambda found: False) if isinstance(goal, Rollback) else (goal.key, is_ambiguous)
        )
        at_rest = partial(
            observer.at_rest, f"server {name}", read, lambda found: any(map(is_busy, found)), is_contested
        )
        found = once_finished(observer, at_rest)
        if found:
            observer.source.start_sharing()
        return found

    def observe_again(self, observer: Observer, goal: Goal, job: ServerJob) -> Sequence[Server]:
        if job.is_current_fresh and not job.server.record.replaces:  # Otherwise there may be two.
            return [job.server]
        return self.observe(observer, goal)

    def plan(self, catalog: Catalog, goal: Goal, found: Sequence[Server]) -> Plan:
        servers = complete(catalog, found)
        return (
            plan_rollback(catalog, goal, servers) if isinstance(goal, Rollback) else plan_server(catalog, goal, servers)
        )

    def roll_back(self, attempt: Attempt, plan: Plan) -> str:
        return roll_back(attempt, plan.rollback)

    def resolve(self, catalog: Catalog, origin: Origin) -> Iterable[object]:
        found = complete(catalog, candidates(catalog, SERVER, Ref(origin.name)))
        if len(found) != 1:
            return []
        server, attribute = found[0], origin.attribute
        result = describe_server(catalog, server, WantedServer(), [(None, port) for port in server.ports])
        result |= {f"volume_{position}": each for position, each in enumerate(server.volumes)}
        nics = [(nic, port) for nic, port in zip(result["network"], server.ports) if origin.scope in ("", nic["name"])]
        if attribute == "volume":
            return server.volumes
        if attribute == "floating_ip_id":
            return [each.id for nic, port in nics for each in port.floating_ips]
        if attribute in result and not origin.scope and attribute != "name":
            return [result[attribute]]
        return [nic.get(attribute) for nic, port in nics]


SERVER_KIND = ServerKind()


def is_changing(server: Server) -> bool:
    """Return whether the server's work alters what a task compares. A snapshot or a live migration does not."""
    return server.is_busy and not (server.task or "").startswith(("image_", "migrating"))


def once_finished(observer: Observer, read: Callable[[], Sequence[Server]]) -> Sequence[Server]:
    """Return the servers once Nova has finished what an interrupted replace or rebuild had asked of it.

    `read` must wait until they are at rest, since another run may have begun more work in the meantime.
    """
    noted = [each for each in read() if (note_on(each).parts or each.record.rebuild_after) and each.state in EDITABLE]
    for server in noted:
        what = f"server {server.name} to finish its last action"
        observer.until(what, partial(_has_finished, observer.catalog, server.id), _FINISH_TIMEOUT)
    if noted:
        observer.source.forget()
    return read()


def _has_finished(catalog: Catalog, server_id: str) -> bool:
    return not catalog.ask(IS_FINISHING, server_id)
