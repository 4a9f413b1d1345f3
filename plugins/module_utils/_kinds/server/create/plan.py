"""Plan a server that does not exist."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...._core.builder import PlanBuilder
from ...._core.catalog import Catalog
from ...._core.plan import Plan, remainder, undoing
from ...volume.model import Volume
from ..model import Server
from ..network.spares import find_spares
from ..read import SERVER
from ..record.format import Record
from ..replace.inherit import inherit
from ..replace.note_format import Note
from ..replace.old_server import OldServer
from ..replace.plan import precreated_volumes
from ..replace.preflight import losses
from ..replace.rollback_plan import Rollback
from ..update.builder import ServerBuilder
from ..update.pair import Pair
from ..update.plan import clearing
from ..wanted import WantedServer, as_just_built
from .available import Available
from .request import design


def plan_create(
    catalog: Catalog,
    wanted: WantedServer,
    notes: Sequence[Note] = (),
    deleted: OldServer | None = None,
    failed: Server | None = None,
) -> Plan:
    """Plan a new server. With `deleted`, it takes that server's place. What a `failed` one holds counts as free."""
    builder = PlanBuilder(catalog, "server", wanted.name or wanted.key, wanted.key)
    if wanted.id:
        builder.report_unknown_id(wanted.id)
        return builder.finish()
    builder.refuse_id_as_name(SERVER, wanted.key)
    whole, marks = wanted, Record(fleet=wanted.fleet, owner=wanted.marks_after(frozenset()))
    old_builder = deleted and ServerBuilder(Pair(deleted.in_catalog(catalog), wanted, deleted.server))
    if deleted and old_builder:
        inheritance = inherit(old_builder, deleted)
        whole, marks = inheritance.whole, inheritance.marks
        builder.details.append(f"it takes the place of the server {deleted.server.id}, which a replace has deleted")
    spares = find_spares(catalog, catalog.project_id, whole)
    marks = replace(marks, unfinished=bool(spares.floating_ips))
    available = Available(spares, [failed] if failed else [], (), deleted is not None, precreated_volumes(notes))
    new_server = design(builder, wanted, whole, marks, available)
    builder.problems += losses(old_builder, new_server) if old_builder else []
    unused = [note for note in notes if isinstance(note.holder, Volume) and not new_server.disks.uses(note.holder.id)]
    for volume in precreated_volumes(unused):
        builder.details.append(
            f"volume {volume}, which a replace made, is {'DELETED' if volume.is_abandoned else 'kept'}"
        )
        builder.removes += [("volume", volume.id)] if volume.is_abandoned else []
    # One of them may hold the note, which is needed until the server runs.
    tidying = [] if deleted else map(clearing, unused)
    builder.add(new_server.creation, *tidying, *new_server.preparations, new_server.boot)
    # After a failed build, the next attempt may make the volumes first, and then flags them once the server runs.
    has_flags = any(new_server.disks.volumes.values())
    builder.follow_ups += [] if new_server.is_plain and not has_flags else [remainder(wanted)]
    builder.follow_ups += [undoing(deleted.server.id)] if deleted else []
    return builder.finish(
        rollback=deleted and Rollback(wanted, deleted),
        outcome=new_server.outcome,
        next_goal=as_just_built(wanted),
        optional_wait="state" if new_server.is_plain else None,
    )
