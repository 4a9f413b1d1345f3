"""What Nova would refuse a replacement for, found out while the old server still exists."""

from __future__ import annotations

from collections.abc import Iterator

from .._fields import KNOWN_AFTER_APPLY, is_unknown
from .._state.catalog import NETWORK
from .blueprint import Blueprint
from .new_disk import is_scratch
from .server_draft import ServerDraft

_USUAL_LOCAL_DISKS = 3
_USUAL_ADDRESS_PAIRS = 10
_USUAL_FILES = 5


def check_hidden_limits(draft: ServerDraft, blueprint: Blueprint) -> None:
    """The cloud shows these only by refusing the create, which would come after the delete.

    What the old server already has is evidently allowed.
    """
    if not draft.server.has_booted:
        return
    is_admin = draft.server.hypervisor is not None
    for doubt in (*_beyond_usual_limits(draft, blueprint), *(() if is_admin else _for_admins(draft, blueprint))):
        draft.refuse(f"{doubt}; if this cloud allows that, delete the old server in an earlier task")


def _beyond_usual_limits(draft: ServerDraft, blueprint: Blueprint) -> Iterator[str]:
    root, flavor = draft.wanted.root, blueprint.flavor
    scratch = [disk for disk in draft.wanted.block_device or () if is_scratch(disk)]
    ephemeral = sum(not disk.is_swap for disk in scratch) or bool(flavor.ephemeral)
    count = (root is None or root.is_local) + ephemeral + bool(flavor.swap)
    if count > _USUAL_LOCAL_DISKS and (draft.changed("block_device") or draft.changed("flavor")):
        yield (
            f"the new server would have {count} local disks, its root and the flavor's swap included, "
            f"and most clouds allow {_USUAL_LOCAL_DISKS}"
        )
    personality = draft.wanted.personality
    if personality and len(personality.sent) > _USUAL_FILES and draft.changed("personality"):
        yield f"most clouds allow only {_USUAL_FILES} personality files"
    allowed = max([_USUAL_ADDRESS_PAIRS, *(len(port.address_pairs) for port in draft.server.ports)])
    if any(len(nic.address_pairs or ()) > allowed for nic in draft.wanted.network or ()):
        yield f"most clouds allow a NIC only {_USUAL_ADDRESS_PAIRS} allowed_address_pairs"


def _for_admins(draft: ServerDraft, blueprint: Blueprint) -> Iterator[str]:
    task, old = draft.wanted, draft.server
    if task.hypervisor_hostname or ":" in (task.availability_zone or ""):
        yield "only an admin may choose the new server's host"
    boots_locally = blueprint.outcome["image_id"] and not (blueprint.image and blueprint.image.brings_volumes)
    if boots_locally and blueprint.flavor.disk == 0 and not (old.image_id and old.flavor.disk == 0):
        yield f"{blueprint.flavor.name} has no disk, so only an admin may boot it without a root volume"
    known = {KNOWN_AFTER_APPLY, *(port.network_id for port in old.ports)}
    for network_id in sorted({nic.network_id for nic in blueprint.boot.nics} - known):
        network = draft.catalog.get(NETWORK, network_id)
        if network and network.external and not network.shared:
            yield f"only an admin may plug a server into the external network {network}"


def check_quota(draft: ServerDraft, blueprint: Blueprint, deletes_first: bool) -> None:
    if is_unknown(blueprint.flavor.id):
        return
    new, old = blueprint.flavor, draft.server.flavor
    needed = {"instances": 1, "cores": new.vcpus, "ram": new.ram}
    if deletes_first:
        needed = {"cores": new.vcpus - old.vcpus, "ram": new.ram - old.ram}
    left = dict(draft.catalog.headroom("nova"))
    items = len(blueprint.outcome["all_metadata"])
    if items > left.get("metadata items", items):
        draft.refuse(f"the new server would have {items} metadata items, and the quota is {left['metadata items']}")
    if blueprint.new_volume_sizes:
        needed |= {"volumes": len(blueprint.new_volume_sizes), "gigabytes": sum(blueprint.new_volume_sizes)}
        left |= draft.catalog.headroom("cinder")
    for name, amount in needed.items():
        if amount > max(left.get(name, amount), 0):
            hint = "" if deletes_first or name not in ("instances", "cores", "ram") else " (see create_before_destroy)"
            draft.refuse(f"the new server needs {amount} more of the {name} quota, and {left[name]} is left{hint}")
