"""What rules a replace out, as far as that can be known while the old server still exists."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..._fields import KNOWN_AFTER_APPLY, is_unknown
from ..._state.catalog import NETWORK, SERVER, SERVER_GROUP, VOLUME
from ..._state.nics import is_users_port, left_to
from ..._wording import counted
from ..addresses import refuse_dropped_pool
from ..blueprint import Blueprint
from ..draft import Draft
from ..new_disk import is_scratch
from ..protection import refuse_if_locked_by_others, refuse_if_protected
from ..rebuild import refuse_losses
from ..server_draft import ServerDraft

_USUAL_LOCAL_DISKS = 3
_USUAL_FILES = 5
_DELETE_FIRST = "; set create_before_destroy: false to delete the old server first"


def obstacles(old_draft: ServerDraft) -> list[str]:
    """Why the old server may not go."""
    task, old = old_draft.wanted, old_draft.server
    scratch = ServerDraft(old_draft.catalog, task, old)
    if task.id:
        scratch.refuse("a server that is found by id is never replaced: find it by name instead")
    refuse_if_protected(scratch, old, "replace", task)
    refuse_if_locked_by_others(scratch, old)
    return scratch.problems


def losses(old_draft: ServerDraft, blueprint: Blueprint) -> list[str]:
    """What the old server has that the new one could not be given."""
    task, old = old_draft.wanted, old_draft.server
    scratch = ServerDraft(old_draft.catalog, task, old)
    refuse_losses(scratch, "replace")
    if task.user_data is None and old.record.get("user_data") is None:
        scratch.refuse(
            "a replace would lose any user data that another tool gave the server, since Nova does not show it: "
            'add user_data to the task, or user_data: "" if there is none'
        )
    users_ports = [port for port in old.ports if is_users_port(old, port) and old.recalls("network", ("port", port.id))]
    if users_ports and task.network is None and not task.network_mode:
        scratch.refuse(f"a replace would lose the port {users_ports[0]}, which the task omits: add network to the task")
    gets_a_root = task.root is not None or (blueprint.image is not None and blueprint.image.brings_volumes)
    if not old.image_id and not gets_a_root and old.has_booted:
        scratch.refuse(
            "a replace would lose the server's root volume, which the task omits: add a root to block_device"
        )
    elif task.block_device is None and (scratch.shown_record("local_disks") or scratch.shown_record("block_device")):
        scratch.refuse("a replace would lose the server's block_device, which the task omits: add it to the task")
    nics = task.network or ()
    for nic, port in zip(nics, old_draft.nic_ports) if scratch.manages("network") else ():
        refuse_dropped_pool(scratch, nic, left_to(nic, nics, port) if port else ())
    return scratch.problems


def likely_rejections(old_draft: ServerDraft, blueprint: Blueprint, changed: Collection[str]) -> list[str]:
    """What most clouds forbid, but only say so in reply to a boot, which is too late once the old server is gone.

    What the old server already has is evidently allowed.
    """
    old = old_draft.server
    is_admin = old.hypervisor is not None
    doubts = [
        *_beyond_usual_limits(old_draft, blueprint, changed),
        *_across_zones(old_draft, blueprint),
        *(() if is_admin else _for_admins(old_draft, blueprint)),
    ]
    advice = "if this cloud allows that, delete the old server in an earlier task"
    return [f"{doubt}; {advice}" for doubt in doubts if old.has_booted]


def _beyond_usual_limits(draft: ServerDraft, blueprint: Blueprint, changed: Collection[str]) -> Iterator[str]:
    root, flavor = draft.wanted.root, blueprint.future.flavor
    scratch = [disk for disk in draft.wanted.block_device or () if is_scratch(disk)]
    ephemeral = sum(not disk.is_swap for disk in scratch) or bool(flavor.ephemeral)
    count = (root is None or root.is_local) + ephemeral + bool(flavor.swap)
    if count > _USUAL_LOCAL_DISKS and ("block_device" in changed or "flavor" in changed):
        yield (
            f"the new server would have {count} local disks, its root and the flavor's swap included, "
            f"and most clouds allow {_USUAL_LOCAL_DISKS}"
        )
    personality = draft.wanted.personality
    if personality and len(personality.sent) > _USUAL_FILES and "personality" in changed:
        yield f"most clouds allow only {_USUAL_FILES} personality files"


def _across_zones(old_draft: ServerDraft, blueprint: Blueprint) -> Iterator[str]:
    """Where Cinder's zones are named after Nova's, a volume can often be attached only within its own."""
    old_zone, new_zone = old_draft.server.zone, blueprint.future.zone
    for volume_id in blueprint.disks.lasting if new_zone != old_zone else ():
        volume = old_draft.catalog.get(VOLUME, volume_id) if volume_id in old_draft.server.volumes else None
        if volume and volume.zone == old_zone:
            yield f"the volume {volume} is in {old_zone}, and many clouds do not attach it to a server in another zone"


def _for_admins(draft: ServerDraft, blueprint: Blueprint) -> Iterator[str]:
    task, old = draft.wanted, draft.server
    if task.hypervisor_hostname or ":" in (task.availability_zone or ""):
        yield "only an admin may choose the new server's host"
    boots_locally = blueprint.outcome["image_id"] and not (blueprint.image and blueprint.image.brings_volumes)
    if boots_locally and blueprint.future.flavor.disk == 0 and not (old.image_id and old.flavor.disk == 0):
        yield f"{blueprint.future.flavor.name} has no disk, so only an admin may boot it without a root volume"
    known = {KNOWN_AFTER_APPLY, *(port.network_id for port in old.ports)}
    for network_id in sorted({nic.network_id for nic in blueprint.boot.nics} - known):
        network = draft.catalog.get(NETWORK, network_id)
        if network and network.external and not network.shared:
            yield f"only an admin may plug a server into the external network {network}"


def check_quota(draft: Draft, old_draft: ServerDraft, blueprint: Blueprint, deletes_first: bool) -> None:
    new, old = blueprint.future.flavor, old_draft.server.flavor
    if is_unknown(new.id):
        return
    needed = {"instances": 1, "cores": new.vcpus, "ram": new.ram}
    if deletes_first:
        needed = {"cores": new.vcpus - old.vcpus, "ram": new.ram - old.ram}
    left = dict(draft.catalog.headroom("nova"))
    items = len(blueprint.future.metadata)
    if items > left.get("metadata items", items):
        draft.refuse(f"the new server would have {items} metadata items, and the quota is {left['metadata items']}")
    if sizes := blueprint.disks.new_sizes:
        needed |= {"volumes": len(sizes), "gigabytes": sum(sizes)}
        left |= draft.catalog.headroom("cinder")
    for name, amount in needed.items():
        if amount > max(left.get(name, amount), 0):
            hint = "" if deletes_first or name not in ("instances", "cores", "ram") else _DELETE_FIRST
            draft.refuse(f"the new server needs {amount} more of the {name} quota, and {left[name]} is left{hint}")
    if "server group members" in left:
        _check_group(draft, old_draft.server.id, blueprint, deletes_first, left["server group members"])


def _check_group(draft: Draft, old_id: str, blueprint: Blueprint, deletes_first: bool, limit: int) -> None:
    catalog, group_id = draft.catalog, blueprint.boot.request.get("os:scheduler_hints", {}).get("group")
    group = catalog.get(SERVER_GROUP, group_id) if group_id and not is_unknown(group_id) else None
    members = [each for each in group.members if not (deletes_first and each == old_id)] if group else []
    if len(members) >= limit:  # The quota counts each user's servers.
        members = [
            each for each in members if (server := catalog.get(SERVER, each)) and server.user_id == catalog.user_id
        ]
    if group and len(members) >= limit:
        hint = _DELETE_FIRST if old_id in members else ""
        draft.refuse(f"the server group {group} has {counted(len(members), 'member')}, which is its quota{hint}")
