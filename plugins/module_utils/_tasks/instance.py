"""os_instance_v2."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from .._arguments.option import Arguments
from .._arguments.server import INSTANCE
from .._arguments.server_rules import instance_problems
from .._cloud import servers
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._fields import is_unknown
from .._plan.change import Plan
from .._plan.server import is_ambiguous, plan_server
from .._state.normalise import wanted_server
from .._state.resources import Json
from .._state.server import Server
from .._state.wanted import WantedServer
from .outcome import conclude, plan_afresh_if_needed
from .runner import Context, Task

RIVAL_PATIENCE = 60  # Seconds for which a namesake may be another run's, which is about to delete it.


def is_changing(server: Server) -> bool:
    """A snapshot or a live migration can take hours, and alters nothing that a task compares."""
    return server.is_busy and not (server.task or "").startswith(("image_", "migrating"))


def observe(cloud: Cloud, wanted: WantedServer, is_second_look: bool = False) -> Sequence[Server]:
    """The servers that answer to the task, once they are at rest. Deleting need not wait for that."""

    def read() -> list[Server]:
        if is_unknown(wanted.key):
            return []
        return servers.living([servers.get_server(cloud, wanted.id)]) if wanted.id else servers.named(cloud, wanted.key)

    def at_rest() -> list[Server] | None:
        found = read()
        is_busy = any(server.is_busy if is_second_look else is_changing(server) for server in found)
        return None if is_busy and wanted.present else found

    def alone() -> list[Server] | None:
        found = at_rest()
        return None if found is None or is_ambiguous(found) else found

    found = at_rest()
    if found is None:
        found = cloud.clock.wait(f"server {wanted.key} to finish what it is doing", at_rest)
    if is_second_look and is_ambiguous(found):
        survivor = cloud.clock.until(f"other runs to settle who creates {wanted.key}", alone, RIVAL_PATIENCE)
        found = found if survivor is None else survivor
    return servers.complete(cloud, found)


def plan_again(cloud: Cloud, catalog: CloudCatalog, wanted: WantedServer, fresh: Server | None) -> Plan:
    found = servers.complete(cloud, [fresh]) if fresh else observe(cloud, wanted, is_second_look=True)
    return plan_server(catalog, wanted, found)


def _perform(cloud: Cloud, arguments: Arguments, context: Context) -> Json:
    wanted = wanted_server(arguments)
    found = observe(cloud, wanted)
    catalog, plan = plan_afresh_if_needed(
        cloud,
        lambda catalog: plan_server(catalog, wanted, found),
        lambda plan: plan.is_settled,
        may_share=bool(found),
    )
    return conclude(cloud, catalog, wanted, plan, partial(plan_again, cloud), arguments, context)


TASK = Task(INSTANCE, instance_problems, _perform)
