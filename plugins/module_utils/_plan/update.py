"""Compare one server with the task, field by field, and order the steps that keep it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Callable

from .._fields import FIELDS
from .._state.describe import describe_server
from .._state.note import Note, note_on
from .._state.resources import Port, Volume
from .._state.server import EDITABLE, LOCK_REASON, POWER_STATE_OF, SHELVED, Server
from . import disks, flavor, groups, hidden, image, nics, readable
from .bookkeeping import keep_record
from .change import Change, Plan, change, undoing
from .protection import compare_protection, refuse_if_locked_by_others, with_lock_steps
from .rebuild import obstacle_to_rebuild, plan_rebuild
from .route import Route, route_through_confirmation
from .server_draft import ServerDraft, rebuilds_since_mark
from .spares import abandoned_change, leftover_change, removal_step
from .steps import ChangePower, DeleteVolume, EndReplace, EraseNote, ReleaseFloatingIp, SetPassword, Step

# deletion_protection is missing, because its lock is restored even while the task omits it.
COMPARATORS: dict[str, Callable[[ServerDraft, Any], None]] = {
    "name": readable.compare_name,
    "description": readable.compare_description,
    "metadata": readable.compare_metadata,
    "tags": readable.compare_tags,
    "admin_pass": hidden.compare_secret,
    "power_state": readable.compare_power_state,
    "network": nics.compare_network,
    "security_groups": groups.compare_security_groups,
    "block_device": disks.compare_block_device,
    "flavor": flavor.compare_flavor,
    "image": image.compare_image,
    "user_data": hidden.compare_secret,
    "personality": hidden.compare_secret,
    "key_pair": readable.compare_key_pair,
    "rebuild_trigger": hidden.compare_rebuild_trigger,
    "availability_zone": readable.compare_availability_zone,
    "hypervisor_hostname": hidden.compare_hypervisor_hostname,
    "config_drive": readable.compare_config_drive,
    "scheduler_hints": hidden.compare_scheduler_hints,
    "network_mode": readable.compare_network_mode,
}


def compare(draft: ServerDraft) -> ServerDraft:
    """Fill the draft with every difference between the task and its server."""
    wanted, server = draft.wanted, draft.server
    if server.never_booted:
        effect = f"its build failed ({_fault(server)}), so it is deleted and built again"
        draft.add(change("status", "ERROR", "ACTIVE", "replace", None, effect=effect))
        return draft

    retries_rebuild = _own_rebuild_failed(draft)
    _choose_route(draft, retries_rebuild)
    draft.plugged = nics.as_plugged(draft)
    for name in FIELDS:
        if name in COMPARATORS and draft.manages(name):
            COMPARATORS[name](draft, getattr(wanted, name))
    if wanted.repeated_image and "image" not in wanted.ignored:
        image.check_repeated_image(draft, wanted.repeated_image)
    if retries_rebuild:
        effect = f"its last rebuild failed ({_fault(server)}), and another erases the root disk"
        draft.add(replace(_rebuild_retry(draft), effect=effect))
    return draft


def causes_of_replace(draft: ServerDraft) -> list[Change]:
    """The differences that only a new server can mend."""
    obstacle = obstacle_to_rebuild(draft)
    return [
        replace(each, effect=f", since {obstacle}") if each.action == "rebuild" else each
        for each in draft.changes
        if each.action == "replace" or (each.action == "rebuild" and obstacle)
    ]


def plan_update(draft: ServerDraft, notes: Sequence[Note] = (), is_replacing: bool = False) -> Plan:
    """Order the steps of a comparison that needs no replace.

    It also tidies up after a replace, and its `notes`, unless that `is_replacing` a server which still exists.
    """
    wanted, server = draft.wanted, draft.server
    is_protected = compare_protection(draft)
    cause = next((each.field for each in draft.changes if each.action == "rebuild"), None)
    if _own_rebuild_failed(draft):
        draft.route = replace(draft.route, hops=(plan_rebuild(draft), *draft.route.hops[1:]))
    elif server.state == "error":
        draft.refuse(
            f"it is in ERROR ({_fault(server)}); it has run before, so only a change that needs it replaces it"
        )
        return draft.finish()
    elif cause:
        draft.steps.append((cause, plan_rebuild(draft)))
        draft.follow_ups.append(_rebuild_retry(draft))
    elif wanted.admin_pass and draft.changed("admin_pass"):
        draft.steps.append(("admin_pass", SetPassword(wanted.admin_pass)))
        draft.entries["admin_pass"] = draft.entry("admin_pass", [wanted.admin_pass])

    stored = draft.stored_record
    is_marked = draft.leaves_leftovers or stored.unfinished or stored.replaces or notes
    # A replace cannot mark a shelved server before it makes ports for the new one.
    for each in draft.spares.rest if is_marked else draft.spares.ports if server.state in SHELVED else ():
        part_of = undoing(server.id) if isinstance(each, Port) else None
        draft.add(replace(leftover_change(each), part_of=part_of), removal_step(each))
    ending = () if is_replacing else _end_of_replace(draft, notes)
    return _in_place(draft, is_protected, ending)


def clearing(note: Note) -> Step:
    """Erase the note, or delete its holder if that was made for a server that has not come to use it."""
    is_abandoned = isinstance(note.holder, Volume) and note.holder.is_abandoned
    return DeleteVolume(note.holder.id) if is_abandoned else EraseNote(note)


def erasing(notes: Iterable[Note], server: Server, ends_editable: bool, by_id: bool = False) -> tuple[Step, ...]:
    """The steps that erase the notes of a replace and then the mark on its new server, as far as that takes tags."""
    steps: list[Step] = [clearing(note) for note in notes if note.holder.id != server.id]
    # By id, the other server is out of sight, and may still need both.
    if ends_editable and not by_id:
        steps += [EraseNote(note) for note in [note_on(server)] if note.parts]
        steps += [EndReplace(server.record.replaces)] if server.record.replaces else []
    return tuple(steps)


def _end_of_replace(draft: ServerDraft, notes: Sequence[Note]) -> tuple[Step, ...]:
    steps = erasing(notes, draft.server, draft.route.states[-1] in EDITABLE, bool(draft.wanted.id))
    for volume in (note.holder for note in notes if isinstance(note.holder, Volume) and note.holder.is_abandoned):
        draft.add(abandoned_change(volume))
    if steps and not draft.changes:
        effect = "only what a replace has noted for itself is erased"
        draft.add(change("record", "(replacing)", "(current)", "update", None, effect=effect, is_routine=True))
    return steps


def _rebuild_retry(draft: ServerDraft) -> Change:
    return change("status", "ERROR", "ACTIVE", "rebuild", None, resource_id=draft.server.id)


def _fault(server: Server) -> str:
    return server.fault.rstrip(". ") or "Nova gives no reason"


def _own_rebuild_failed(draft: ServerDraft) -> bool:
    if draft.server.state != "error" or draft.server.record.rebuild_after is None:
        return False
    return rebuilds_since_mark(draft.catalog, draft.server)[:1] == [False]


def _choose_route(draft: ServerDraft, retries_rebuild: bool) -> None:
    server, wanted = draft.server, draft.wanted
    power_state = wanted.power_state if draft.manages("power_state") else None
    request = wanted.flavor if draft.manages("flavor") else None
    if retries_rebuild:
        draft.route = Route(("error",)).then(Step(), "active").towards(power_state)  # The rebuild is not known yet.
        draft.becomes(state="active", status="ACTIVE")
    elif server.state == "resized" and request and flavor.has_flavor(draft.catalog, server, request):
        draft.route = route_through_confirmation(server, power_state)


def _in_place(draft: ServerDraft, is_protected: bool, ending: tuple[Step, ...]) -> Plan:
    server, route = draft.server, draft.route
    writes = keep_record(draft, is_protected)
    placed: list[tuple[int, Step]] = []
    if writes.before:
        placed.append((route.places(writes.before)[0], writes.before))
    for field_name, step in draft.steps:
        if _can_take(draft, field_name, step):
            placed.append((route.best_place(step), step))
    # What is removed may be in use until the last of the other steps.
    last = max((place for place, step in placed), default=0)
    placed = [(last if isinstance(step, ReleaseFloatingIp) else place, step) for place, step in placed]
    if writes.after and _can_take(draft, "tags", writes.after):
        # As soon as the work is done, since the next run might not be able to repeat that in a later state.
        places = route.places(writes.after)
        placed.append((next((place for place in places if place >= last), places[-1]), writes.after))
    steps = (*route.interleave(placed), *ending)

    if draft.changes:
        refuse_if_locked_by_others(draft, server)
    draft.becomes(locked=is_protected, lock_reason=LOCK_REASON, record=replace(server.record, protected=is_protected))
    is_gentle = not any(each.consent or each.action != "update" for each in draft.changes)
    ends_with_power = bool(steps) and isinstance(steps[-1], ChangePower)
    return draft.finish(
        steps=with_lock_steps(steps, server, is_protected) if draft.changes else (),
        server=server,
        outcome=describe_server(draft.catalog, draft.future, draft.wanted, draft.plugged),
        optional_wait="power_state" if ends_with_power and is_gentle else None,
    )


def _can_take(draft: ServerDraft, field_name: str, step: Step) -> bool:
    """A server is never started merely to edit it."""
    if draft.route.places(step):
        return True
    states = [state for state in ("active", "stopped", "paused") if state in (step.states or ())]
    needed = " or ".join(POWER_STATE_OF[state] for state in states)
    draft.refuse(f"{field_name} cannot change while the server is {draft.server.status}: it needs power_state {needed}")
    return False
