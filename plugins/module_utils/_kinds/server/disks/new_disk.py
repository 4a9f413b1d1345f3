"""Resolve and check a block_device entry that has no disk yet, and list the facts that the record keeps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...._core.builder import PlanBuilder
from ...._core.catalog import name_of
from ...._core.plan import Step
from ...._core.resource import Ref
from ...._unknown import KNOWN_AFTER_APPLY
from ...lookups import VOLUME_ZONE
from ...volume.arguments import WantedVolume
from ...volume.model import VOLUME, Volume, holder_ids_of
from ...volume.plan import check_healthy, check_not_reserved, design_volume, fixed_differences, grow_volume, has_type
from ...volume.reservations import clear_stale_reservations
from ...volume.steps import AwaitVolume
from ..model import SHELVED, Server
from ..read import SERVER
from ..wanted import Disk
from .match import identity

_GUEST_OPTIONS = ("tag", "disk_bus", "device_type", "guest_format")


@dataclass(frozen=True)
class PreparedVolume:
    """An existing or named volume, and the steps that get it ready. Its id may be known after apply."""

    volume: Volume
    steps: tuple[Step, ...] = ()


def shown_disk(disk: Disk) -> str:
    """Describe the entry in one line."""
    if disk.is_local:
        kind = "local root" if disk.is_root else "swap" if disk.is_swap else "ephemeral disk"
    else:
        kind = ("root " if disk.is_root else "") + "volume" + (f" {identity(disk)}" if identity(disk) else "")
    parts = [
        kind,
        disk.size and f"of {disk.size} GB",
        disk.source and disk.source_type != "volume" and f"from {disk.source_type} {disk.source}",
        disk.volume_type and f"of type {disk.volume_type}",
        *(f"{name}={value}" for name, value in guest_options(disk) if value != "swap"),
        disk.delete_on_termination and not disk.is_local and "(deleted with the server)",
    ]
    return " ".join(part for part in parts if part)


def guest_options(disk: Disk) -> list[tuple[str, object]]:
    """Return the name and value of each option that says how the guest sees the disk, a boot index above 0 included."""
    options = [(name, getattr(disk, name)) for name in _GUEST_OPTIONS if getattr(disk, name)]
    return options + ([("boot_index", disk.boot_index)] if disk.boot_index > 0 else [])


def is_scratch(disk: Disk) -> bool:
    """Return whether the entry is an ephemeral or swap disk."""
    return disk.is_local and not disk.is_root


def local_facts(disks: Sequence[Disk]) -> list[object]:
    """Return what the record keeps of the ephemeral and swap disks: how many there are of each size and options."""
    counts = Counter((disk.size, *guest_options(disk)) for disk in disks if is_scratch(disk))
    return list(counts.items())


def option_facts(disk: Disk, volume_id: str | None) -> list[tuple[object, ...]]:
    """Return the disk's facts for the record: first that it was listed, then one for each guest option."""
    if disk.is_root or disk.is_made_at_boot:
        holder = "root" if disk.is_root else disk.source_type
    else:
        holder = f"named {disk.volume_name}" if disk.volume_name else f"volume {volume_id}"
    return [("listed", holder), *(("option", holder, *option) for option in guest_options(disk))]


def as_wanted_volume(disk: Disk, zone: str | None = None) -> WantedVolume:
    source_type, source = ("blank", None) if disk.source_type == "volume" else (disk.source_type, disk.source)
    return WantedVolume(
        disk.volume_name,
        size=disk.size,
        volume_type=disk.volume_type,
        zone=zone,
        source_type=source_type,
        source=source,
    )


def check_named_volume(builder: PlanBuilder, disk: Disk, volume: Volume) -> None:
    """Refuse an existing volume that differs from its entry in what cannot change. Only warn of another type."""
    for name, before, after in fixed_differences(builder, as_wanted_volume(replace(disk, volume_type=None)), volume):
        builder.refuse(f"block_device: the volume {volume} has the {name} {before}, not {after}, and is never replaced")
    check_type(builder, disk, volume)


def check_type(builder: PlanBuilder, disk: Disk, volume: Volume) -> None:
    """Warn of a volume of another type than its entry's, which is no reason to erase it."""
    if disk.volume_type and not has_type(builder.catalog, volume, disk.volume_type):
        builder.unverified.append("block_device")
        builder.warn(
            f"its {'root ' * disk.is_root}volume {volume.name or volume.id} "
            f"has the type {volume.volume_type}, not {disk.volume_type}, "
            f"and is left as it is: retype the volume {volume.id} in Cinder, or change volume_type in the task"
        )


def check_available(builder: PlanBuilder, volume: Volume, holder_ids: Sequence[str]) -> tuple[Step, ...]:
    """Refuse a volume that is unhealthy or held by another server. Return the steps that clear stale reservations."""
    check_healthy(builder, volume)
    clearing = clear_stale_reservations(builder, volume)
    if volume.multiattach:
        _check_shareable(builder, volume, holder_ids)
        return tuple(clearing)
    builder.claims.add(f"the volume {volume}")
    others = other_holders(builder, volume, [*holder_ids, *(step.server_id for step in clearing)])
    if others:
        builder.refuse(f"the volume {volume} is attached to the server {others}, and is never taken away")
    return tuple(clearing)


def _check_shareable(builder: PlanBuilder, volume: Volume, holder_ids: Sequence[str]) -> None:
    """Refuse a multiattach volume that is reserved for another, shelved server. Other reservations end in a moment."""
    for server_id in holder_ids_of(builder.catalog, volume) if volume.status == "reserved" else ():
        holder = None if server_id in holder_ids else builder.catalog.get(SERVER, server_id)
        if holder and holder.state in SHELVED:
            builder.refuse(f"the volume {volume} is reserved for the shelved server {holder}: unshelve that first")


def other_holders(builder: PlanBuilder, volume: Volume, holder_ids: Sequence[str]) -> str:
    """Name the servers outside `holder_ids` that hold the volume, for a message. Empty for a multiattach volume."""
    if volume.status == "available" or volume.multiattach:
        return ""
    others = [each for each in holder_ids_of(builder.catalog, volume) if each not in holder_ids]
    names = {each: name_of(builder.catalog, SERVER, each) for each in others}
    return ", ".join(
        f"{name} ({each})" if name else f"{each} (gone, or not in this project)" for each, name in names.items()
    )


def volume_zone(builder: PlanBuilder, zone: str | None) -> str | None:
    """Return the server's zone for its new volume if Cinder has a zone of that name, or else None.

    Where volumes attach only within a zone, Cinder's zones are named after Nova's.
    """
    return zone if zone and builder.catalog.search(VOLUME_ZONE, name=zone) else None


def prepare_volume(
    builder: PlanBuilder, disk: Disk, ref: Ref, zone: str | None, holders: Sequence[Server]
) -> PreparedVolume:
    """Find and check the entry's existing or named volume, and plan to make, free or grow it as needed."""
    volume = builder.find_optional(VOLUME, ref) if disk.volume_name else builder.find(VOLUME, ref, "block_device")
    if volume is None and disk.volume_name:
        step, future = design_volume(builder, as_wanted_volume(disk, volume_zone(builder, zone)), "block_device")
        builder.claims.add(f"the new volume {disk.volume_name}")
        return PreparedVolume(future, (step,))
    if volume is None:
        return PreparedVolume(Volume(KNOWN_AFTER_APPLY, ref.value, bootable=True))
    check_named_volume(builder, disk, volume)
    clearing = check_available(builder, volume, [server.id for server in holders])
    if disk.is_root and not volume.bootable:
        builder.refuse(
            f"block_device: the volume {volume} is not bootable; if it is a data disk, give it boot_index -1"
        )
    if disk.size and disk.size > volume.size:
        if not clearing:
            check_not_reserved(builder, volume, "block_device.volume_size cannot change")
        return PreparedVolume(volume, (*clearing, grow_volume(builder, volume, disk.size, "block_device")))
    return PreparedVolume(volume, (AwaitVolume(volume.id),) if volume.is_busy else clearing)


def check_attachable(
    builder: PlanBuilder, volume: Volume, tag: str | None, is_offloaded: bool, prefix: str = ""
) -> None:
    """Refuse to attach a tagged or multiattach volume to a server that is shelved and offloaded."""
    if is_offloaded and (tag or volume.multiattach):
        builder.refuse(f"{prefix}a shelved server takes no tagged or multiattach volume: it must be active or shutoff")
