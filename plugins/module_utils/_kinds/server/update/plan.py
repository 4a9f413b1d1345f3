"""Order the steps that bring a server to its task without a replace."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...._core.plan import Plan, Step, change, undoing
from ...port.model import Port
from ...volume.model import Volume
from ...volume.steps import DeleteVolume
from ..describe import describe_server
from ..model import EDITABLE, LOCK_REASON, POWER_STATE_OF, SHELVED, Server
from ..network.floating_ip_steps import ReleaseFloatingIp
from ..network.groups import as_plugged
from ..network.spares import abandoned_change, leftover_change, removal_step
from ..power import ChangePower
from ..protection import compare_protection, refuse_if_locked_by_others, with_lock_steps
from ..record.writes import plan_record_writes
from ..replace.note_format import Note, note_on
from ..replace.note_steps import EndReplace, EraseNote
from .builder import ServerBuilder
from .compare import fault_of, own_rebuild_failed, rebuild_retry
from .pair import Pair
from .readable import compare_name
from .rebuild import plan_rebuild
from .steps import SetPassword


def plan_update(builder: ServerBuilder, notes: Sequence[Note] = (), is_replacing: bool = False) -> Plan:
    """Order the steps of a comparison that needs no replace.

    It also tidies up after a replace, and its `notes`, unless that `is_replacing` a server which still exists.
    """
    wanted, server = builder.wanted, builder.server
    is_protected = compare_protection(builder)
    cause = next((each.field for each in builder.changes if each.action == "rebuild"), None)
    if own_rebuild_failed(builder.pair):
        builder.power_path = replace(builder.power_path, hops=(plan_rebuild(builder), *builder.power_path.hops[1:]))
    elif server.state == "error":
        builder.refuse(
            f"it is in ERROR ({fault_of(server)}); it has run before, so only a change that needs it replaces it"
        )
        return builder.finish()
    elif cause:
        builder.steps.append((cause, plan_rebuild(builder)))
        builder.follow_ups.append(rebuild_retry(builder))
    elif wanted.admin_pass and builder.changed("admin_pass"):
        builder.steps.append(("admin_pass", SetPassword(wanted.admin_pass)))
        builder.entries["admin_pass"] = builder.entry("admin_pass", [wanted.admin_pass])

    stored = builder.pair.stored_record
    is_marked = builder.leaves_leftovers or stored.unfinished or stored.replaces or notes
    # A replace cannot mark a shelved server before it makes ports for the new one.
    for each in builder.spares.rest if is_marked else builder.spares.ports if server.state in SHELVED else ():
        part_of = undoing(server.id) if isinstance(each, Port) else None
        builder.add(replace(leftover_change(each), part_of=part_of), removal_step(each))
    ending = () if is_replacing else _end_of_replace(builder, notes)
    return _in_place(builder, is_protected, ending)


def plan_rename(pair: Pair) -> Plan:
    """Plan to give a server the name and the marks of its entry, and nothing else."""
    return _in_place(compare_name(pair, pair.wanted.key), pair.server.is_protected, ())


def clearing(note: Note) -> Step:
    """Return the step that erases a note, or deletes its volume if that was made for a server that does not use it."""
    is_abandoned = isinstance(note.holder, Volume) and note.holder.is_abandoned
    return DeleteVolume(note.holder.id) if is_abandoned else EraseNote(note)


def erasing(notes: Iterable[Note], server: Server, ends_editable: bool, by_id: bool = False) -> tuple[Step, ...]:
    """Return the steps that erase the notes of a replace, and then the mark on its new server.

    The server's own tags are only written if it `ends_editable` and was not found `by_id`.
    """
    steps: list[Step] = [clearing(note) for note in notes if note.holder.id != server.id]
    # By id, the other server is out of sight, and may still need both.
    if ends_editable and not by_id:
        steps += [EraseNote(note) for note in [note_on(server)] if note.parts]
        steps += [EndReplace(server.record.replaces)] if server.record.replaces else []
    return tuple(steps)


def _end_of_replace(builder: ServerBuilder, notes: Sequence[Note]) -> tuple[Step, ...]:
    steps = erasing(notes, builder.server, builder.power_path.states[-1] in EDITABLE, bool(builder.wanted.id))
    for volume in (note.holder for note in notes if isinstance(note.holder, Volume) and note.holder.is_abandoned):
        builder.add(abandoned_change(volume))
    if steps and not builder.changes:
        effect = "only what a replace has noted for itself is erased"
        builder.add(change("record", "(replacing)", "(current)", "update", None, effect=effect, is_routine=True))
    return steps


def _in_place(builder: ServerBuilder, is_protected: bool, ending: tuple[Step, ...]) -> Plan:
    """Return the plan, with the steps and the writes of the record placed along the power path."""
    server, path = builder.server, builder.power_path
    writes = plan_record_writes(builder, is_protected)
    placed: list[tuple[int, Step]] = []
    if writes.before:
        placed.append((path.places(writes.before)[0], writes.before))
    for field_name, step in builder.steps:
        if _can_take(builder, field_name, step):
            placed.append((path.best_place(step), step))
    # What is removed may be in use until the last of the other steps.
    last = max((place for place, step in placed), default=0)
    placed = [(last if isinstance(step, ReleaseFloatingIp) else place, step) for place, step in placed]
    if writes.after and _can_take(builder, "tags", writes.after):
        # As soon as the work is done, since the next run might not be able to repeat that in a later state.
        places = path.places(writes.after)
        placed.append((next((place for place in places if place >= last), places[-1]), writes.after))
    steps = (*path.interleave(placed), *ending)

    if builder.changes:
        refuse_if_locked_by_others(builder, server)
    builder.becomes(locked=is_protected, lock_reason=LOCK_REASON, record=replace(server.record, protected=is_protected))
    is_gentle = not any(each.consent or each.action != "update" for each in builder.changes)
    ends_with_power = bool(steps) and isinstance(steps[-1], ChangePower)
    return builder.finish(
        steps=with_lock_steps(steps, server, is_protected) if builder.changes else (),
        before=server,
        outcome=describe_server(
            builder.catalog,
            builder.future,
            builder.wanted,
            as_plugged(builder.pair) if builder.plugged is None else builder.plugged,
        ),
        optional_wait="power_state" if ends_with_power and is_gentle else None,
    )


def _can_take(builder: ServerBuilder, field_name: str, step: Step) -> bool:
    """Return whether a state on the power path allows a step, and refuse if none does.

    A server is never started only to edit it.
    """
    if builder.power_path.places(step):
        return True
    states = [state for state in ("active", "stopped", "paused") if state in (step.states or ())]
    needed = " or ".join(POWER_STATE_OF[state] for state in states)
    builder.refuse(
        f"{field_name} cannot change while the server is {builder.server.status}: it needs power_state {needed}"
    )
    return False
