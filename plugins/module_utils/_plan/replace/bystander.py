"""A task that meets an unfinished replace, and says nothing of how the server is built.

The task that turns protection off before a replace is one. It must neither finish the replace nor undo it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._fields import FIELDS
from ..._state.catalog import Catalog
from ..._state.server import Server
from ..._state.wanted import WantedServer
from ..change import Plan
from ..draft import Draft
from ..server_draft import ServerDraft
from ..update import compare, plan_update

_LABELS = {"description", "metadata", "tags", "power_state"}
_UNFINISHED = "its replace is unfinished, and is left to the task that began it"


def leave_alone(catalog: Catalog, wanted: WantedServer, servers: Sequence[Server]) -> Plan | None:
    """A plan without steps, unless the task says more, or has something to change on a server that has booted."""
    given = {name for name in FIELDS if getattr(wanted, name) is not None} - {"name"}
    if not given <= {*_LABELS, "deletion_protection"}:
        return None
    booted = [server for server in servers if not server.never_booted]
    if not booted:
        draft = Draft(catalog, "server", wanted.key, wanted.key)
        if given & _LABELS or wanted.deletion_protection is not False:
            draft.refuse("a replace has deleted the server and not yet built the new one: run that task again first")
        draft.warn(_UNFINISHED)
        return draft.finish()
    drafts = [compare(ServerDraft(catalog, wanted, server)) for server in booted]
    drafts[0].warn(_UNFINISHED)
    plans = [plan_update(draft, is_replacing=True) for draft in drafts]
    has_work = any(plan.problems or not all(each.is_routine for each in plan.changes) for plan in plans)
    return None if has_work else replace(plans[0], changes=(), steps=())
