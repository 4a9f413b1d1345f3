"""Plan a replace: a create from the task completed by the old server, and the old server's removal.

The old server is always taken as it was before the replace began. So a run that takes over from one that died makes
the same changes, with the same ids, and only has fewer steps.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..._fields import ALLOW_REPLACE, COSTS
from ..._state.note import Note
from ..._state.old_server import OldServer
from ..._state.resources import DISK_MARK, Volume
from ..._state.server import EDITABLE, Server
from ..._state.wanted import as_newborn
from ..blueprint import Blueprint, design
from ..change import Plan, remainder, undoing
from ..draft import Draft
from ..new_disk import shown_disk
from ..server_draft import ServerDraft
from ..spares import find_spares, unmarking
from ..steps import DeletePort, Lock, ReleaseFloatingIp, Step
from ..surroundings import Surroundings
from ..update import causes_of_replace, erasing, plan_update
from .differences import differences, left_out
from .finish import compare_successor, is_as_designed
from .inherit import Inheritance, inherit, left_to_inheritance
from .make_way import must_stop, port_steps, set_aside
from .notes import are_part_of, plan_notes, still_to_write
from .preflight import check_quota, likely_rejections, losses, obstacles
from .removal import OldServerFate, deletion_steps, plan_removal
from .sharing import Order, Sharing, find_sharing, one_way_steps
from .way_back import WayBack

_NO_ROOM = (
    "If the cloud has no room for both servers, in a quota or in a server group, "
    "set create_before_destroy: false to delete the old one first."
)


@dataclass(frozen=True)
class Progress:
    """How far an earlier run got."""

    now: Server  # The old server as it is.
    new: Server | None = None
    notes: Sequence[Note] = ()


@dataclass(frozen=True)
class _Replace:
    draft: Draft
    old_draft: ServerDraft
    old: OldServer
    heir: Inheritance
    sharing: Sharing
    blueprint: Blueprint
    fates: OldServerFate


def plan_replace(old_draft: ServerDraft, old: OldServer, progress: Progress) -> tuple[Plan, bool]:
    """The plan, and whether it can go on from `progress`. If not, that must be undone first.

    `old_draft` is the task's comparison with the old server. Only its causes and its matches are used.
    """
    catalog, task, server = old_draft.catalog, old_draft.wanted, old.server
    draft = Draft(catalog, "server", old_draft.name, task.key, server.id)
    heir = inherit(old_draft, old)
    sharing = find_sharing(old_draft, heir)
    deletes_first = sharing.order is Order.DELETE_FIRST
    if deletes_first:  # Nova deletes the ports that it made. It does not say which, and finds them by their device.
        doubtful = [port for port in sharing.ports if not port.is_own and server.predates(port.created)]
        old = replace(old, disowned=frozenset(port.id for port in doubtful))
    draft.details.append(sharing.described)
    fates = plan_removal(draft, old_draft, heir, sharing)

    in_use = [each.id for port in server.ports for each in (port, *port.floating_ips)]
    around = Surroundings(
        find_spares(catalog, server.project_id, heir.whole, in_use),
        holders=[server, progress.new] if progress.new else [server],
        moved_ports=sharing.moved_ports,
        makes_all_first=deletes_first,
        spare_volumes=made_ahead(progress.notes),
    )
    blueprint = design(draft, task, heir.whole, heir.marks, around)
    parts = _Replace(draft, old_draft, old, heir, sharing, blueprint, fates)
    _add_changes(parts)
    draft.problems += [*obstacles(old_draft), *losses(old_draft, blueprint), *one_way_steps(old_draft, old, sharing)]
    draft.follow_ups += [remainder(task), undoing(server.id), *([blueprint.creation] if deletes_first else [])]

    plan = _finishing(parts, progress, progress.new) if progress.new else None
    can_go_on = plan is not None
    if plan is None:
        plan, can_go_on = _building(parts, progress)
    return replace(plan, outcome=blueprint.outcome, way_back=WayBack(task, old)), can_go_on


def made_ahead(notes: Sequence[Note]) -> list[Volume]:
    """The volumes that a replace which deletes first has made for its new server."""
    return [note.holder for note in notes if isinstance(note.holder, Volume) and DISK_MARK in note.holder.marks]


def _add_changes(parts: _Replace) -> None:
    """The causes of the replace, and then the other differences. Each covers all that the replace does."""
    draft, old, task = parts.draft, parts.old.server, parts.old_draft.wanted
    creation, doomed = parts.blueprint.creation, parts.fates.doomed
    covered = {"order": parts.sharing.order.value, "force_delete": task.conduct.force_delete, "new": creation.wanted}
    causes = causes_of_replace(parts.old_draft)
    for cause in causes:
        because = cause.effect if cause.action == "rebuild" else ""
        draft.add(
            replace(
                cause,
                action="replace",
                wanted=covered,
                consent=ALLOW_REPLACE,
                effect=_effect(old, bool(doomed)) + because if old.has_booted else cause.effect,
                erases=old.has_booted and (old.has_local_disks or bool(doomed)),
                part_of=None if old.has_booted else creation,  # Building it again is what that was approved for.
            )
        )
    shown = [(each.field, each.before, each.after) for each in causes]
    named = {each.field for each in causes} - {"block_device"}
    for each in differences(parts.old_draft, parts.heir, parts.blueprint):
        if each.field not in named and (each.field, each.before, each.after) not in shown:
            cost = {"effect": "on the new server", "consent": None, "erases": False}
            draft.add(replace(each, wanted=covered, part_of=None if old.has_booted else creation, **cost))  # type: ignore[arg-type]
    draft.details += [f"a new {shown_disk(disk)} is made" for disk in task.block_device or () if disk.is_made_at_boot]
    draft.removes += left_out(parts.old_draft, parts.heir, parts.blueprint.future)
    if not old.has_booted:  # It has nothing but what the approved create made.
        draft.removes[:] = [each for each in draft.removes if each[0] in ("floating_ip", "attachment")]


def _effect(old: Server, loses_volumes: bool) -> str:
    if old.image_id:
        return COSTS["replace"].effect
    lost = ["its ephemeral disks"] * old.has_local_disks + ["the volumes that its task made"] * loses_volumes
    return f"the server is deleted with {' and '.join(lost)}" if lost else "the server is deleted and made again"


def _building(parts: _Replace, progress: Progress) -> tuple[Plan, bool]:
    """All up to the boot. The plan after that has the rest."""
    draft, old_draft, old, sharing, blueprint = parts.draft, parts.old_draft, parts.old, parts.sharing, parts.blueprint
    task, now, deletes_first = old_draft.wanted, progress.now, sharing.order is Order.DELETE_FIRST
    if progress.new is None:
        check_quota(draft, old_draft, blueprint, deletes_first)
    early, late = port_steps(blueprint.boot.nics, sharing)
    writes = plan_notes(draft, old, sharing, parts.fates, blueprint, [*early, *late], task.conduct)
    steps: list[Step] = [
        *(unmarking(each) for each in now.floating_ips if each.is_anothers),
        *still_to_write(writes.first, progress.notes),
        *blueprint.preparations,
        *early,
        *set_aside(old, now, sharing, blueprint.boot.nics),
        *late,
    ]
    if deletes_first:
        draft.problems += likely_rejections(old_draft, blueprint, [each.field for each in draft.changes])
        omitted = [] if writes.lasting or not now.has_booted else list(left_to_inheritance(old_draft, parts.heir.whole))
        if omitted:
            draft.refuse(
                f"the old server must be deleted first ({sharing.reason}). It has no volume or port on which to note "
                f"what the new one inherits, so a run that died then would forget it: give {', '.join(omitted)} in full"
            )
        steps += still_to_write(writes.lasting, progress.notes) if writes.lasting is not writes.first else []
        stopped = replace(now, state="stopped") if must_stop(old, sharing) else now
        steps += deletion_steps(old_draft, old, stopped, sharing.order, parts.fates)

    request = blueprint.boot.request
    request = request | {"server": request["server"] | {"tags": [*request["server"]["tags"], *writes.birth_tags]}}
    steps.append(
        replace(blueprint.boot, request=request, predecessor_id=now.id, advice="" if deletes_first else _NO_ROOM)
    )
    # While the old server exists, ignore_changes still decides what differs from it.
    next_goal = as_newborn(task) if deletes_first else replace(task, is_newborn=True)
    plan = draft.finish(steps=tuple(steps), server=now, next_goal=next_goal)
    return plan, progress.new is None and are_part_of(progress.notes, writes, blueprint)


def _finishing(parts: _Replace, progress: Progress, new: Server) -> Plan | None:
    """Complete the new server, and only then delete the old one. None if it does not fit the task."""
    if new.state == "error":
        return None
    draft, task = parts.draft, parts.old_draft.wanted
    moves, new_draft = compare_successor(draft.catalog, task, parts.heir.whole, new, parts.old.server)
    has_shared_ports = {port.id for port in parts.sharing.ports} <= {port.id for port in new.ports}
    if not (has_shared_ports and is_as_designed(new_draft, parts.heir.whole, task.is_newborn)):
        return None
    rest = plan_update(new_draft, is_replacing=True)
    draft.problems += rest.problems
    draft.details.append(f"the new server {new.id} has been built already")
    last = [step for step in rest.steps if isinstance(step, (DeletePort, ReleaseFloatingIp, Lock))]
    steps = (
        *moves,
        *(step for step in rest.steps if step not in last),
        *deletion_steps(parts.old_draft, parts.old, progress.now, Order.BUILD_FIRST, parts.fates),
        *last,
        *erasing(_outliving(progress), new, new_draft.route.states[-1] in EDITABLE),
    )
    return draft.finish(steps=steps, server=new)


def _outliving(progress: Progress) -> list[Note]:
    gone = {progress.now.id, *(port.id for port in progress.now.ports)}
    return [note for note in progress.notes if note.holder.id not in gone]
