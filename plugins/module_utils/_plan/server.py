"""The planner's entry: from a task and the servers that answer to it, to a plan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._fields import ACTIONS
from .._state.catalog import Catalog
from .._state.disks import as_booted
from .._state.record import server_mark
from .._state.server import Server
from .._state.wanted import WantedServer
from .change import Plan
from .create import plan_create
from .delete import plan_delete
from .draft import Draft, ambiguity
from .replace import removal
from .retire import retire
from .server_draft import ServerDraft
from .update import plan_existing


def plan_server(catalog: Catalog, wanted: WantedServer, servers: Sequence[Server]) -> Plan:
    servers = [as_booted(catalog, server) if wanted.present else server for server in servers]
    pair = _unfinished_replace(servers)
    draft = Draft(catalog, "server", wanted.name or wanted.key, wanted.key)
    if len(servers) > 1 and pair is None:
        draft.refuse(ambiguity("server", wanted.name, servers))
    for server in servers:
        if server.status == "UNKNOWN":
            draft.refuse(f"the cloud cannot reach the server {server.id}, so nothing is known about it")
        if wanted.fleet and server.record.fleet not in (None, wanted.fleet):
            draft.refuse(f"it is a member of another fleet ({server.record.fleet})")
    if draft.problems:
        return draft.finish()
    if not wanted.present:
        return plan_delete(catalog, wanted, servers)
    if pair:
        return _settle(catalog, wanted, *pair)
    return plan_existing(catalog, wanted, servers[0]) if servers else plan_create(catalog, wanted)


def is_ambiguous(servers: Sequence[Server]) -> bool:
    return len(servers) > 1 and _unfinished_replace(servers) is None


def _unfinished_replace(servers: Sequence[Server]) -> tuple[Server, Server] | None:
    """The old server and the new, if these two are all there is."""
    if len(servers) == 2:
        for old, new in (servers, servers[::-1]):
            if new.record.replaces == server_mark(old.id):
                return old, new
    return None


def _settle(catalog: Catalog, wanted: WantedServer, old: Server, new: Server) -> Plan:
    """Keep the old one, which has the data, unless the task would erase that and the new one is closer to it."""
    for_old, for_new = plan_existing(catalog, wanted, old, new), plan_existing(catalog, wanted, new, old)

    def distance(plan: Plan) -> int:
        return max(ACTIONS.index(plan.action), ACTIONS.index("resize"))

    keeps_new = new.state != "error" and distance(for_new) < distance(for_old) and for_new.action != "replace"
    rest, kept, other = (for_new, new, old) if keeps_new else (for_old, old, new)
    draft = ServerDraft(catalog, wanted, other)
    retirement = retire(draft)
    return replace(
        rest,
        changes=(removal(other, retirement), *(each for each in rest.changes if each.field != "record")),
        steps=(*retirement.hand_over, *retirement.deletion),
        problems=(*draft.problems, *rest.problems),
        server=kept,
        ends_locked=kept.has_own_lock,
        optional_wait=None,
        next_goal=wanted,
    )
