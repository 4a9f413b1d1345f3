"""Plan a replacement. All that the new server needs is checked before the old one is touched."""

from __future__ import annotations

from dataclasses import replace

from .._arguments.values import without_unset
from .._fields import ALLOW_REPLACE, COSTS
from .._state.nics import is_users_port, leftovers
from .._state.record import Record, own_description, server_mark
from .._state.server import Server
from .blueprint import Blueprint, design
from .carry_over import inherit
from .change import Change, Plan, change
from .create import as_newborn
from .image import change_image, current_image
from .preflight import check_hidden_limits, check_quota
from .rebuild import refuse_losses
from .retire import Retirement, retire, reused_volumes
from .server_draft import ServerDraft


def plan_replace(draft: ServerDraft, obstacle_to_rebuild: str | None) -> Plan:
    task, old = draft.wanted, draft.server
    draft.unverified, draft.warnings = [], []
    if task.id:
        draft.refuse("a server that is found by id is never replaced: find it by name instead")
    inheritance = inherit(draft)
    reason_to_delete_first = _reason_to_delete_first(draft)
    if reason_to_delete_first and inheritance.essentials:
        draft.refuse(
            f"the old server must be deleted first ({reason_to_delete_first}), and a run that died then would "
            f"forget what the task leaves to carry over: give {', '.join(inheritance.essentials)} in full"
        )
    spare = leftovers(draft.catalog, own_description(old.project_id, task.key))[0]
    spare += [port for port in old.ports if port.is_own and reason_to_delete_first]
    marks = Record(fleet=task.fleet or old.record.fleet, replaces=server_mark(old.id)).with_entries(inheritance.entries)
    blueprint = design(draft, task, inheritance.whole, marks, spare, [old])
    _refuse_losses(draft, blueprint)
    retirement = retire(draft, bool(reason_to_delete_first), blueprint.kept_ports)
    check_quota(draft, blueprint, bool(reason_to_delete_first))
    if reason_to_delete_first:
        check_hidden_limits(draft, blueprint)
    if blueprint.image and not draft.changed("image") and current_image(draft)[0] not in (None, blueprint.image.id):
        change_image(draft, blueprint.image)
    if not draft.changed("flavor") and blueprint.flavor.name != old.flavor.name:  # Ignored, or more than flavor_min.
        draft.differs("flavor", old.flavor.name, blueprint.flavor.name, wanted=blueprint.flavor.id)

    boot = replace(blueprint.boot, predecessor_id=old.id, is_discarded_on_failure=not reason_to_delete_first)
    if reason_to_delete_first:
        order = f"the old server is deleted first, because {reason_to_delete_first}"
        steps = (*blueprint.preparations, *retirement.deletion, *blueprint.clearance, boot, *retirement.hand_over)
    else:
        order = "the new server is built first, and the old one is deleted once it runs"
        steps = (*blueprint.preparations, *blueprint.clearance, boot, *retirement.hand_over, *retirement.deletion)
    return draft.finish(
        changes=_as_replacement(draft, blueprint, retirement, order, obstacle_to_rebuild),
        steps=steps,
        sequels=(blueprint.creation, *blueprint.sequels, removal(old, retirement)),
        outcome=blueprint.outcome,
        server=old,
        next_goal=as_newborn(replace(task, power_state=inheritance.whole.power_state)),
    )


def removal(server: Server, retirement: Retirement) -> Change:
    """The change that ends an unfinished replace."""
    cost = {} if server.has_booted else {"effect": "it never booted", "consent": None, "erases": False}
    return change(
        "instance",
        f"{server.id}, one of two servers that an unfinished replace left",
        None,
        "replace",
        (server.id, retirement.doomed),
        details=retirement.details,
        is_routine=not server.has_booted,
        **cost,
    )


def _as_replacement(
    draft: ServerDraft,
    blueprint: Blueprint,
    retirement: Retirement,
    order: str,
    obstacle_to_rebuild: str | None,
) -> tuple[Change, ...]:
    """The causes of the replace, each covering all that it does, and then the changes that it takes along."""
    old, cost = draft.server, COSTS["replace"]
    covered = old.id, blueprint.creation.wanted, retirement.doomed
    erases = old.has_booted and (old.has_local_disks or bool(retirement.doomed))
    effect = cost.effect
    if not old.image_id:
        lost = without_unset(
            {"its ephemeral disks": old.has_local_disks, "the volumes that its task made": retirement.doomed}
        )
        effect = f"the server is deleted with {' and '.join(lost)}" if lost else "the server is deleted and made again"
    causes, others = [], []
    for each in draft.changes:
        if each.action == "replace" or (each.action == "rebuild" and obstacle_to_rebuild):
            because = f", since {obstacle_to_rebuild}" if each.action == "rebuild" else ""
            cause = replace(each, action="replace", wanted=covered, consent=ALLOW_REPLACE, erases=erases)
            if old.has_booted:
                causes.append(replace(cause, effect=effect + because))
            else:  # Building it again is what the approved create was for.
                causes.append(replace(cause, repeats=None if retirement.doomed else blueprint.creation))
        elif not each.is_routine:
            others.append(replace(each, effect="on the new server", consent=None, erases=False))
    return (replace(causes[0], details=(order, *retirement.details)), *causes[1:], *others)


def _refuse_losses(draft: ServerDraft, blueprint: Blueprint) -> None:
    task, old = draft.wanted, draft.server
    refuse_losses(draft, "replace")
    if task.user_data is None and old.record.get("user_data") is None:
        draft.warn("another tool made it, and any user data that it was given cannot be read and carried over")
    users_ports = [port for port in old.ports if is_users_port(old, port) and old.recalls("network", ("port", port.id))]
    if users_ports and task.network is None and not task.network_mode:
        draft.refuse(f"a replace would lose the port {users_ports[0]}, which the task omits: add network to the task")
    gets_a_root = task.root is not None or (blueprint.image is not None and blueprint.image.brings_volumes)
    if not old.image_id and not gets_a_root and old.has_booted:
        draft.refuse("a replace would lose the server's root volume, which the task omits: add a root to block_device")
    elif task.block_device is None and (draft.shown_record("local_disks") or draft.shown_record("block_device")):
        draft.refuse("a replace would lose the server's block_device, which the task omits: add it to the task")


def _reason_to_delete_first(draft: ServerDraft) -> str | None:
    for nic in draft.wanted.network or ():
        for port in draft.server.ports:
            if nic.port and nic.port.names(port.id, port.name):
                return f"both need the port {nic.port}"
            for address in set(nic.addresses) & port.addresses.keys():
                return f"both need the address {address}"
    for volume in reused_volumes(draft):
        return f"both need the volume {volume.name or volume.id}"
    return None if draft.wanted.conduct.create_before_destroy else "create_before_destroy is false"
