"""Plan a task that finds an unfinished replace, and says nothing of how the server is built.

One example is the task that turns protection off before a replace. It must neither finish the replace nor undo it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...._core.builder import PlanBuilder
from ...._core.catalog import Catalog
from ...._core.plan import Change, Plan
from ..fields import EDITABLE_FIELDS, FIELDS
from ..model import Server
from ..network.spares import Spares
from ..update.compare import compare
from ..update.pair import Pair
from ..update.plan import plan_update
from ..wanted import WantedServer

_LABELS = {*EDITABLE_FIELDS, "metadata", "tags", "power_state"}
_UNFINISHED = "its replace is unfinished, and is left to the task that began it"


def plan_unrelated_task(catalog: Catalog, wanted: WantedServer, servers: Sequence[Server]) -> Plan | None:
    """Return a plan that leaves the replace unfinished, and at most removes the new server's early protection mark.

    Return None if the task says how the server is built, or has anything else to change on a server that has booted.
    """
    given = {name for name in FIELDS if wanted.value(name) is not None} - {"name"}
    if not given <= {*_LABELS, "deletion_protection"}:
        return None
    booted = [server for server in servers if not server.never_booted]
    if not booted:
        builder = PlanBuilder(catalog, "server", wanted.key, wanted.key)
        if given & _LABELS or wanted.deletion_protection is not False:
            builder.refuse("a replace has deleted the server and not yet built the new one: run that task again first")
        builder.warn(_UNFINISHED)
        return builder.finish()
    pairs = [Pair(catalog, wanted, server) for server in booted]
    for pair in pairs:
        pair.spares = Spares([], [], ())  # The replace may still need what is idle.
    builders = list(map(compare, pairs))
    builders[0].warn(_UNFINISHED)
    plans = [plan_update(builder, is_replacing=True) for builder in builders]
    work = [(server, plan, each) for server, plan in zip(booted, plans) for each in plan.changes if not each.is_routine]
    if any(plan.problems for plan in plans) or not all(_is_early_mark(server, each) for server, plan, each in work):
        return None
    if not work:
        return replace(plans[0], changes=(), steps=())
    plan = work[0][1]
    return replace(
        plan, changes=tuple(replace(each, is_routine=True) for each in plan.changes), warnings=plans[0].warnings
    )


def _is_early_mark(server: Server, change: Change) -> bool:
    """Return whether the change only removes the protection mark that a new server has until its replace ends."""
    return (
        change.field == "deletion_protection" and not (change.after or server.locked) and bool(server.record.replaces)
    )
