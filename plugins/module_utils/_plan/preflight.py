"""What Nova would refuse a replacement for, found out while the old server still exists."""

from __future__ import annotations

from .._fields import is_unknown
from .blueprint import Blueprint
from .new_disk import is_scratch
from .server_draft import ServerDraft

_USUAL_LOCAL_DISKS = 3


def check_hidden_limits(draft: ServerDraft, blueprint: Blueprint) -> None:
    """Nova shows these only by refusing the create, which would come after the delete."""
    task, old = draft.wanted, draft.server
    if draft.changed("block_device") or draft.changed("flavor"):
        _check_local_disk_count(draft, blueprint)
    names_a_host = task.hypervisor_hostname or ":" in (task.availability_zone or "")
    is_admin = old.hypervisor is not None or old.state in ("error", "shelved_offloaded")  # Those may have no host.
    if names_a_host and not is_admin:
        draft.refuse(
            "only an admin may choose the new server's host; if you may, delete the old one in an earlier task"
        )


def _check_local_disk_count(draft: ServerDraft, blueprint: Blueprint) -> None:
    root, flavor = draft.wanted.root, blueprint.flavor
    scratch = [disk for disk in draft.wanted.block_device or () if is_scratch(disk)]
    ephemeral = sum(not disk.is_swap for disk in scratch) or bool(flavor.ephemeral)
    count = (root is None or root.is_local) + ephemeral + bool(flavor.swap)
    if count > _USUAL_LOCAL_DISKS:
        draft.refuse(
            f"the new server would have {count} local disks, its root and the flavor's swap included, and most clouds "
            f"allow {_USUAL_LOCAL_DISKS}; if this one allows more, delete the old server in an earlier task"
        )


def check_quota(draft: ServerDraft, blueprint: Blueprint, deletes_first: bool) -> None:
    if is_unknown(blueprint.flavor.id):
        return
    new, old = blueprint.flavor, draft.server.flavor
    needed = {"instances": 1, "cores": new.vcpus, "ram": new.ram}
    if deletes_first:
        needed = {"cores": new.vcpus - old.vcpus, "ram": new.ram - old.ram}
    needed["metadata items"] = len(blueprint.outcome["all_metadata"])
    left = dict(draft.catalog.headroom("nova"))
    if blueprint.new_volume_sizes:
        needed |= {"volumes": len(blueprint.new_volume_sizes), "gigabytes": sum(blueprint.new_volume_sizes)}
        left |= draft.catalog.headroom("cinder")
    for name, amount in needed.items():
        if amount > max(left.get(name, amount), 0):
            hint = "" if deletes_first or name not in ("instances", "cores", "ram") else " (see create_before_destroy)"
            draft.refuse(f"the new server needs {amount} more of the {name} quota, and {left[name]} is left{hint}")
