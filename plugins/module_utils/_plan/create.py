"""Plan a server that does not exist."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._state.catalog import SERVER, Catalog
from .._state.note import Note
from .._state.old_server import OldServer
from .._state.record import Record
from .._state.resources import Volume
from .._state.server import Server
from .._state.wanted import WantedServer, as_newborn
from .blueprint import design
from .change import Plan, remainder, undoing
from .draft import Draft
from .replace.inherit import inherit
from .replace.plan import made_ahead
from .replace.preflight import losses
from .replace.way_back import WayBack
from .server_draft import ServerDraft
from .spares import find_spares
from .surroundings import Surroundings
from .update import clearing


def plan_create(
    catalog: Catalog,
    wanted: WantedServer,
    notes: Sequence[Note] = (),
    deleted: OldServer | None = None,
    failed: Server | None = None,
) -> Plan:
    """With `deleted`, it takes the place of that server. What a `failed` attempt holds counts as free."""
    draft = Draft(catalog, "server", wanted.name or wanted.key, wanted.key)
    if wanted.id:
        draft.report_unknown_id(wanted.id)
        return draft.finish()
    draft.refuse_id_as_name(SERVER, wanted.key)
    whole, marks = wanted, Record(fleet=wanted.fleet)
    old_draft = deleted and ServerDraft(deleted.in_catalog(catalog), wanted, deleted.server)
    if deleted and old_draft:
        heir = inherit(old_draft, deleted)
        whole, marks = heir.whole, heir.marks
        draft.details.append(f"it takes the place of the server {deleted.server.id}, which a replace has deleted")
    spares = find_spares(catalog, catalog.project_id, whole)
    marks = replace(marks, unfinished=bool(spares.floating_ips))
    around = Surroundings(spares, [failed] if failed else [], (), deleted is not None, made_ahead(notes))
    blueprint = design(draft, wanted, whole, marks, around)
    draft.problems += losses(old_draft, blueprint) if old_draft else []
    unused = [note for note in notes if isinstance(note.holder, Volume) and not blueprint.disks.uses(note.holder.id)]
    for volume in made_ahead(unused):
        draft.details.append(
            f"volume {volume}, which a replace made, is {'DELETED' if volume.is_abandoned else 'kept'}"
        )
        draft.removes += [("volume", volume.id)] if volume.is_abandoned else []
    # One of them may hold the note, which is needed until the server runs.
    tidying = [] if deleted else map(clearing, unused)
    draft.add(blueprint.creation, *tidying, *blueprint.preparations, blueprint.boot)
    draft.follow_ups += [] if blueprint.is_plain else [remainder(wanted)]
    draft.follow_ups += [undoing(deleted.server.id)] if deleted else []
    return draft.finish(
        way_back=deleted and WayBack(wanted, deleted),
        outcome=blueprint.outcome,
        next_goal=as_newborn(wanted),
        optional_wait="state" if blueprint.is_plain else None,
    )
