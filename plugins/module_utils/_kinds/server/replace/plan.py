"""Plan a replace: a create from the task completed by the old server, and the old server's removal.

The old server is always taken as it was before the replace began. So a run that continues an interrupted one makes the
same changes, with the same ids, and only has fewer steps.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...._arguments.common import ALLOW_REPLACE
from ...._core.builder import PlanBuilder
from ...._core.plan import Plan, Step, remainder, undoing
from ...volume.model import DISK_MARK, Volume
from ..create.available import Available
from ..create.request import NewServer, design
from ..disks.new_disk import shown_disk
from ..fields import EFFECTS
from ..model import EDITABLE, Server
from ..network.floating_ip_steps import ReleaseFloatingIp, SetFloatingIp, relabel_steps
from ..network.port_steps import DeletePort
from ..network.spares import find_spares
from ..protection import Lock
from ..update.builder import ServerBuilder
from ..update.compare import causes_of_replace
from ..update.plan import erasing, plan_update
from ..wanted import as_just_built
from .differences import differences, left_out
from .finish import compare_successor, is_as_designed
from .inherit import Inheritance, inherit, left_to_inheritance
from .note_format import Note
from .notes import are_part_of, plan_notes, still_to_write
from .old_server import OldServer
from .preflight import check_quota, likely_rejections, losses, obstacles
from .prepare import must_stop, port_steps, set_aside
from .removal import OldServerFate, deletion_steps, plan_removal, unmark_lost
from .rollback_plan import Rollback
from .sharing import Order, Sharing, find_sharing, irreversible_steps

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
    builder: PlanBuilder
    old_builder: ServerBuilder
    old: OldServer
    inheritance: Inheritance
    sharing: Sharing
    new_server: NewServer
    fates: OldServerFate


def plan_replace(old_builder: ServerBuilder, old: OldServer, progress: Progress) -> tuple[Plan, bool]:
    """Return the plan of the replace, and whether it can go on from `progress`. If not, that must be undone first.

    `old_builder` is the task's comparison with the old server. Only its causes and its matches are used.
    """
    catalog, task, server = old_builder.catalog, old_builder.wanted, old.server
    builder = PlanBuilder(catalog, "server", old_builder.name, task.key, server.id)
    inheritance = inherit(old_builder, old)
    sharing = find_sharing(old_builder, inheritance)
    deletes_first = sharing.order is Order.DELETE_FIRST
    if deletes_first:  # Nova deletes the ports that it made. It does not say which, and finds them by their device.
        doubtful = [port for port in sharing.ports if not port.is_own and server.predates(port.created)]
        old = replace(old, disowned=frozenset(port.id for port in doubtful))
    builder.details.append(sharing.described)
    fates = plan_removal(builder, old_builder, inheritance, sharing)

    in_use = [each.id for port in server.ports for each in (port, *port.floating_ips)]
    spares = find_spares(catalog, server.project_id, inheritance.whole, in_use)
    there_before = {each.id for each in spares.rest}
    available = Available(
        spares,
        holders=[server, progress.new] if progress.new else [server],
        moved_ports=sharing.moved_ports,
        makes_all_first=deletes_first,
        spare_volumes=[each for each in precreated_volumes(progress.notes) if each.id not in server.volumes],
    )
    new_server = design(builder, task, inheritance.whole, inheritance.marks, available)
    there_before |= {each.id for port in new_server.future.ports for each in (port, *port.floating_ips)}
    # The way back removes only what this run makes, since no plan lists that.
    rollback = Rollback(replace(task, not_leftovers=task.not_leftovers | there_before), old)
    parts = _Replace(builder, old_builder, old, inheritance, sharing, new_server, fates)
    _add_changes(parts)
    builder.problems += [
        *obstacles(old_builder),
        *losses(old_builder, new_server),
        *irreversible_steps(old_builder, old, sharing),
    ]
    builder.follow_ups += [remainder(task), undoing(server.id), *([new_server.creation] if deletes_first else [])]

    plan = _finishing(parts, progress, progress.new) if progress.new else None
    can_go_on = plan is not None
    if plan is None:
        plan, can_go_on = _building(parts, progress)
    return replace(plan, outcome=new_server.outcome, rollback=rollback), can_go_on


def precreated_volumes(notes: Sequence[Note]) -> list[Volume]:
    """Return the volumes that a replace which deletes first has made for its new server."""
    return [note.holder for note in notes if isinstance(note.holder, Volume) and DISK_MARK in note.holder.marks]


def _add_changes(parts: _Replace) -> None:
    """Add the causes of the replace, then the other differences. Each change covers all that the replace does."""
    builder, old, task = parts.builder, parts.old.server, parts.old_builder.wanted
    creation, to_delete = parts.new_server.creation, parts.fates.to_delete
    covered = {
        "order": parts.sharing.order.value,
        "force_delete": task.delete_options.force_delete,
        "new": creation.wanted,
    }
    causes = causes_of_replace(parts.old_builder)
    for cause in causes:
        because = cause.effect if cause.action == "rebuild" else ""
        builder.add(
            replace(
                cause,
                action="replace",
                wanted=covered,
                consent=ALLOW_REPLACE,
                effect=_effect(old, bool(to_delete)) + because if old.has_booted else cause.effect,
                erases=old.has_booted and (old.has_local_disks or bool(to_delete)),
                part_of=None if old.has_booted else creation,  # Building it again is what that was approved for.
            )
        )
    shown = [(each.field, each.before, each.after) for each in causes]
    named = {each.field for each in causes} - {"block_device"}
    for each in differences(parts.old_builder, parts.inheritance, parts.new_server):
        if each.field not in named and (each.field, each.before, each.after) not in shown:
            cost = {"effect": "on the new server", "consent": None, "erases": False}
            builder.add(replace(each, wanted=covered, part_of=None if old.has_booted else creation, **cost))  # type: ignore[arg-type]
    builder.details += [f"a new {shown_disk(disk)} is made" for disk in task.block_device or () if disk.is_made_at_boot]
    builder.removes += left_out(parts.old_builder, parts.inheritance, parts.new_server.future)
    if not old.has_booted:  # It has nothing but what the approved create made.
        builder.removes[:] = [each for each in builder.removes if each[0] in ("floating_ip", "attachment")]


def _effect(old: Server, loses_volumes: bool) -> str:
    if old.image_id:
        return EFFECTS["replace"]
    lost = ["its ephemeral disks"] * old.has_local_disks + ["the volumes that its task made"] * loses_volumes
    return f"the server is deleted with {' and '.join(lost)}" if lost else "the server is deleted and made again"


def _building(parts: _Replace, progress: Progress) -> tuple[Plan, bool]:
    """Plan the steps up to the boot, and return also whether they can go on from `progress`.

    The next plan has the remaining steps.
    """
    builder, old_builder, old, sharing, new_server = (
        parts.builder,
        parts.old_builder,
        parts.old,
        parts.sharing,
        parts.new_server,
    )
    task, now, deletes_first = old_builder.wanted, progress.now, sharing.order is Order.DELETE_FIRST
    if progress.new is None:
        check_quota(builder, old_builder, new_server, deletes_first)
    early, late = port_steps(new_server.boot.nics, sharing)
    writes = plan_notes(builder, old, sharing, parts.fates, new_server, [*early, *late], task.delete_options)
    steps: list[Step] = [
        *relabel_steps(now.floating_ips, now.project_id, task.key),
        *still_to_write(writes.first, progress.notes),
        *new_server.preparations,
        *early,
        *set_aside(old, now, sharing, new_server.boot.nics),
        *late,
    ]
    if deletes_first:
        builder.problems += likely_rejections(old_builder, new_server, [each.field for each in builder.changes])
        omitted = (
            []
            if writes.lasting or not now.has_booted
            else list(left_to_inheritance(old_builder, parts.inheritance.whole))
        )
        if omitted:
            builder.refuse(
                f"the old server must be deleted first ({sharing.reason}). It has no volume or port on which to note "
                f"what the new one inherits, so a run that died then would forget it: give {', '.join(omitted)} in full"
            )
        steps += still_to_write(writes.lasting, progress.notes) if writes.lasting is not writes.first else []
        stopped = replace(now, state="stopped") if must_stop(old, sharing) else now
        steps += deletion_steps(old_builder, old, stopped, sharing.order, parts.fates)

    request = new_server.boot.request
    request = request | {"server": request["server"] | {"tags": [*request["server"]["tags"], *writes.initial_tags]}}
    steps.append(
        replace(new_server.boot, request=request, predecessor_id=now.id, advice="" if deletes_first else _NO_ROOM)
    )
    # While the old server exists, ignore_changes still decides what differs from it.
    next_goal = as_just_built(task) if deletes_first else replace(task, is_just_built=True)
    plan = builder.finish(steps=tuple(steps), before=now, next_goal=next_goal)
    return plan, progress.new is None and are_part_of(progress.notes, writes, new_server)


def _finishing(parts: _Replace, progress: Progress, new: Server) -> Plan | None:
    """Plan to complete the new server and then delete the old one. Return None if the new one does not fit the task."""
    if new.state == "error":
        return None
    builder, task = parts.builder, parts.old_builder.wanted
    moves, new_builder = compare_successor(builder.catalog, task, parts.inheritance.whole, new, parts.old.server)
    has_shared_ports = {port.id for port in parts.sharing.ports} <= {port.id for port in new.ports}
    if not (has_shared_ports and is_as_designed(new_builder, parts.inheritance.whole, task.is_just_built)):
        return None
    rest = plan_update(new_builder, is_replacing=True)
    builder.problems += rest.problems
    for each in rest.changes:  # What someone has put on the new server since is not in the first plan.
        unlisted = [
            removal for removal in each.removes if removal[0] == "floating_ip" and removal not in builder.removes
        ]
        builder.removes += unlisted
        builder.details += [each.effect] if unlisted else []
    builder.details.append(f"the new server {new.id} has been built already")
    builder.details += [f"floating IP {move.floating_ip.name} is set free" for move in moves if move.port_id is None]
    last = [step for step in rest.steps if _cannot_be_undone(step)]
    steps = (
        *relabel_steps(progress.now.floating_ips, progress.now.project_id, task.key),
        *unmark_lost(builder, parts.old),
        *moves,
        *(step for step in rest.steps if step not in last),
        *deletion_steps(parts.old_builder, parts.old, progress.now, Order.BUILD_FIRST, parts.fates),
        *last,
        *erasing(_outliving(progress), new, new_builder.power_path.states[-1] in EDITABLE),
    )
    return builder.finish(steps=steps, before=new)


def _cannot_be_undone(step: Step) -> bool:
    """Return whether the step must wait until the old server is gone. Naming a floating IP erases its mark."""
    named = (
        step.floating.existing
        if isinstance(step, SetFloatingIp) and step.floating and not step.floating.stays_own
        else None
    )
    is_only_unmarked = isinstance(step, SetFloatingIp) and named in step.port.floating_ips
    return is_only_unmarked or isinstance(step, (DeletePort, ReleaseFloatingIp, Lock))


def _outliving(progress: Progress) -> list[Note]:
    gone = {progress.now.id, *(port.id for port in progress.now.ports)}
    return [note for note in progress.notes if note.holder.id not in gone]
