"""Find the reasons to refuse a replace, as far as they can be known while the old server still exists."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ...._core.builder import PlanBuilder
from ...._unknown import KNOWN_AFTER_APPLY, is_unknown
from ...._wording import counted
from ...network.model import NETWORK
from ...quota import headroom
from ...server_group.model import SERVER_GROUP
from ...volume.model import VOLUME
from ..create.request import NewServer
from ..disks.new_disk import is_scratch
from ..network.addresses import refuse_dropped_pool
from ..network.match import is_users_port, left_to
from ..protection import refuse_if_locked_by_others, refuse_if_protected
from ..read import SERVER
from ..update.builder import ServerBuilder
from ..update.pair import Pair
from ..update.rebuild import refuse_losses

_USUAL_LOCAL_DISKS = 3
_USUAL_FILES = 5
_DELETE_FIRST = "; set create_before_destroy: false to delete the old server first"


def obstacles(old_builder: ServerBuilder) -> list[str]:
    """Return the reasons why the old server may not be deleted."""
    task, old = old_builder.wanted, old_builder.server
    scratch = ServerBuilder(Pair(old_builder.catalog, task, old))
    if task.id:
        scratch.refuse("a server that is found by id is never replaced: find it by name instead")
    refuse_if_protected(scratch, old, "replace", task)
    refuse_if_locked_by_others(scratch, old)
    return scratch.problems


def losses(old_builder: ServerBuilder, new_server: NewServer) -> list[str]:
    """Return a problem for each thing that the old server has and that the new one could not be given."""
    task, old = old_builder.wanted, old_builder.server
    scratch = ServerBuilder(Pair(old_builder.catalog, task, old))
    refuse_losses(scratch, "replace")
    if task.user_data is None and old.record.get("user_data") is None:
        scratch.refuse(
            "a replace would lose any user data that another tool gave the server, since Nova does not show it: "
            'add user_data to the task, or user_data: "" if there is none'
        )
    users_ports = [
        port for port in old.ports if is_users_port(old, port) and old.has_recorded("network", ("port", port.id))
    ]
    if users_ports and task.network is None and not task.network_mode:
        scratch.refuse(f"a replace would lose the port {users_ports[0]}, which the task omits: add network to the task")
    gets_a_root = task.root is not None or (new_server.image is not None and new_server.image.brings_volumes)
    if not old.image_id and not gets_a_root and old.has_booted:
        scratch.refuse(
            "a replace would lose the server's root volume, which the task omits: add a root to block_device"
        )
    elif task.block_device is None and (scratch.shown_record("local_disks") or scratch.shown_record("block_device")):
        scratch.refuse("a replace would lose the server's block_device, which the task omits: add it to the task")
    nics = task.network or ()
    for nic, port in zip(nics, old_builder.pair.nic_ports) if scratch.manages("network") else ():
        refuse_dropped_pool(scratch, nic, left_to(nic, nics, port) if port else ())
    return scratch.problems


def likely_rejections(old_builder: ServerBuilder, new_server: NewServer, changed: Collection[str]) -> list[str]:
    """Return a problem for each part of the boot request that most clouds forbid.

    A cloud only says so in reply to the boot, which is too late once the old server is gone. What the old server
    already has is taken to be allowed.
    """
    old = old_builder.server
    is_admin = old.hypervisor is not None
    doubts = [
        *_beyond_usual_limits(old_builder, new_server, changed),
        *_across_zones(old_builder, new_server),
        *(() if is_admin else _for_admins(old_builder, new_server)),
    ]
    advice = "if this cloud allows that, delete the old server in an earlier task"
    return [f"{doubt}; {advice}" for doubt in doubts if old.has_booted]


def _beyond_usual_limits(builder: ServerBuilder, new_server: NewServer, changed: Collection[str]) -> Iterator[str]:
    root, flavor = builder.wanted.root, new_server.future.flavor
    scratch = [disk for disk in builder.wanted.block_device or () if is_scratch(disk)]
    ephemeral = sum(not disk.is_swap for disk in scratch) or bool(flavor.ephemeral)
    count = (root is None or root.is_local) + ephemeral + bool(flavor.swap)
    if count > _USUAL_LOCAL_DISKS and ("block_device" in changed or "flavor" in changed):
        yield (
            f"the new server would have {count} local disks, its root and the flavor's swap included, "
            f"and most clouds allow {_USUAL_LOCAL_DISKS}"
        )
    personality = builder.wanted.personality
    if personality and len(personality.sent) > _USUAL_FILES and "personality" in changed:
        yield f"most clouds allow only {_USUAL_FILES} personality files"


def _across_zones(old_builder: ServerBuilder, new_server: NewServer) -> Iterator[str]:
    """Yield a problem for each volume in the old server's zone that goes to a new server in another zone.

    Where Cinder's zones are named after Nova's, a volume can often be attached only within its own.
    """
    old_zone, new_zone = old_builder.server.zone, new_server.future.zone
    for volume_id in new_server.disks.lasting if new_zone != old_zone else ():
        volume = old_builder.catalog.get(VOLUME, volume_id) if volume_id in old_builder.server.volumes else None
        if volume and volume.zone == old_zone:
            yield f"the volume {volume} is in {old_zone}, and many clouds do not attach it to a server in another zone"


def _for_admins(builder: ServerBuilder, new_server: NewServer) -> Iterator[str]:
    task, old = builder.wanted, builder.server
    if task.hypervisor_hostname or ":" in (task.availability_zone or ""):
        yield "only an admin may choose the new server's host"
    boots_locally = new_server.outcome["image_id"] and not (new_server.image and new_server.image.brings_volumes)
    if boots_locally and new_server.future.flavor.disk == 0 and not (old.image_id and old.flavor.disk == 0):
        yield f"{new_server.future.flavor.name} has no disk, so only an admin may boot it without a root volume"
    known = {KNOWN_AFTER_APPLY, *(port.network_id for port in old.ports)}
    for network_id in sorted({nic.network_id for nic in new_server.boot.nics} - known):
        network = builder.catalog.get(NETWORK, network_id)
        if network and network.external and not network.shared:
            yield f"only an admin may plug a server into the external network {network}"


def check_quota(builder: PlanBuilder, old_builder: ServerBuilder, new_server: NewServer, deletes_first: bool) -> None:
    """Refuse a new server that would exceed a quota of Nova or Cinder."""
    new, old = new_server.future.flavor, old_builder.server.flavor
    if is_unknown(new.id):
        return
    needed = {"instances": 1, "cores": new.vcpus, "ram": new.ram}
    if deletes_first:
        needed = {"cores": new.vcpus - old.vcpus, "ram": new.ram - old.ram}
    left = dict(headroom(builder.catalog, "nova"))
    items = len(new_server.future.metadata)
    if items > left.get("metadata items", items):
        builder.refuse(f"the new server would have {items} metadata items, and the quota is {left['metadata items']}")
    if sizes := new_server.disks.new_sizes:
        needed |= {"volumes": len(sizes), "gigabytes": sum(sizes)}
        left |= headroom(builder.catalog, "cinder")
    for name, amount in needed.items():
        if amount > max(left.get(name, amount), 0):
            hint = "" if deletes_first or name not in ("instances", "cores", "ram") else _DELETE_FIRST
            builder.refuse(f"the new server needs {amount} more of the {name} quota, and {left[name]} is left{hint}")
    if "server group members" in left:
        _check_group(builder, old_builder.server.id, new_server, deletes_first, left["server group members"])


def _check_group(builder: PlanBuilder, old_id: str, new_server: NewServer, deletes_first: bool, limit: int) -> None:
    catalog, group_id = builder.catalog, new_server.boot.request.get("os:scheduler_hints", {}).get("group")
    group = catalog.get(SERVER_GROUP, group_id) if group_id and not is_unknown(group_id) else None
    members = [each for each in group.members if not (deletes_first and each == old_id)] if group else []
    if len(members) >= limit:  # The quota counts each user's servers.
        members = [
            each for each in members if (server := catalog.get(SERVER, each)) and server.user_id == catalog.user_id
        ]
    if group and len(members) >= limit:
        hint = _DELETE_FIRST if old_id in members else ""
        builder.refuse(f"the server group {group} has {counted(len(members), 'member')}, which is its quota{hint}")
