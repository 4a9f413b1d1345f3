"""Plan a server that does not exist."""

from __future__ import annotations

from dataclasses import replace

from .._state.catalog import Catalog
from .._state.nics import leftovers
from .._state.record import Record, own_description
from .._state.wanted import WantedServer
from .blueprint import design
from .change import Plan
from .draft import Draft


def as_newborn(wanted: WantedServer) -> WantedServer:
    """Ignored arguments do apply to a new server, also those that are only set once it runs."""
    return replace(wanted, ignored=frozenset(), is_newborn=True)


def plan_create(catalog: Catalog, wanted: WantedServer) -> Plan:
    draft = Draft(catalog, "server", wanted.name or wanted.key, wanted.key)
    if wanted.id:
        draft.report_unknown_id(wanted.id)
        return draft.finish()
    ports, floating_ips = leftovers(catalog, own_description(catalog.project_id, wanted.key))
    blueprint = design(draft, wanted, wanted, Record(fleet=wanted.fleet, unfinished=bool(floating_ips)), ports)
    draft.add(blueprint.creation, *blueprint.preparations, *blueprint.clearance, blueprint.boot)
    return draft.finish(
        sequels=blueprint.sequels,
        outcome=blueprint.outcome,
        next_goal=as_newborn(wanted),
        optional_wait="state" if blueprint.is_plain else None,
    )
