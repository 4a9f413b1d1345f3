"""Resolve and check a block_device entry that has no disk yet, and the facts that the record keeps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._fields import KNOWN_AFTER_APPLY
from .._state.catalog import SERVER, VOLUME, VOLUME_ZONE
from .._state.describe import name_of
from .._state.disks import identity
from .._state.resources import Volume
from .._state.server import SHELVED, Server
from .._state.wanted import Disk, Ref, WantedVolume
from .draft import Draft
from .reservations import clear_stale_reservations
from .steps import AwaitVolume, Step
from .volume import check_healthy, check_not_reserved, design_volume, fixed_differences, grow_volume, has_type

_GUEST_OPTIONS = ("tag", "disk_bus", "device_type", "guest_format")


@dataclass(frozen=True)
class Prepared:
    """An existing or named volume, and the steps that get it ready. Its id may be known after apply."""

    volume: Volume
    steps: tuple[Step, ...] = ()


def shown_disk(disk: Disk) -> str:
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
    options = [(name, getattr(disk, name)) for name in _GUEST_OPTIONS if getattr(disk, name)]
    return options + ([("boot_index", disk.boot_index)] if disk.boot_index > 0 else [])


def is_scratch(disk: Disk) -> bool:
    return disk.is_local and not disk.is_root


def local_facts(disks: Sequence[Disk]) -> list[object]:
    counts = Counter((disk.size, *guest_options(disk)) for disk in disks if is_scratch(disk))
    return list(counts.items())


def option_facts(disk: Disk, volume_id: str | None) -> list[tuple[object, ...]]:
    """The first says that the disk was listed, and each of the others gives one of its options."""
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


def check_named_volume(draft: Draft, disk: Disk, volume: Volume) -> None:
    for name, before, after in fixed_differences(draft, as_wanted_volume(replace(disk, volume_type=None)), volume):
        draft.refuse(f"block_device: the volume {volume} has the {name} {before}, not {after}, and is never replaced")
    check_type(draft, disk, volume)


def check_type(draft: Draft, disk: Disk, volume: Volume) -> None:
    """Report a volume of another type than its entry's, which is no reason to erase it."""
    if disk.volume_type and not has_type(draft.catalog, volume, disk.volume_type):
        draft.unverified.append("block_device")
        draft.warn(
            f"its {'root ' * disk.is_root}volume {volume.name or volume.id} "
            f"has the type {volume.volume_type}, not {disk.volume_type}, "
            f"and is left as it is: retype the volume {volume.id} in Cinder, or change volume_type in the task"
        )


def check_available(draft: Draft, volume: Volume, holder_ids: Sequence[str]) -> tuple[Step, ...]:
    """Refuse a volume that another server holds. Returns the steps that free it from a stale reservation."""
    check_healthy(draft, volume)
    clearing = clear_stale_reservations(draft, volume)
    if volume.multiattach:
        _check_shareable(draft, volume, holder_ids)
        return tuple(clearing)
    draft.claims.add(f"the volume {volume}")
    others = other_holders(draft, volume, [*holder_ids, *(step.server_id for step in clearing)])
    if others:
        draft.refuse(f"the volume {volume} is attached to the server {others}, and is never taken away")
    return tuple(clearing)


def _check_shareable(draft: Draft, volume: Volume, holder_ids: Sequence[str]) -> None:
    """A reservation passes in a moment, unless it is a shelved server's."""
    for server_id in draft.catalog.holders(volume.id) if volume.status == "reserved" else ():
        holder = None if server_id in holder_ids else draft.catalog.get(SERVER, server_id)
        if holder and holder.state in SHELVED:
            draft.refuse(f"the volume {volume} is reserved for the shelved server {holder}: unshelve that first")


def other_holders(draft: Draft, volume: Volume, holder_ids: Sequence[str]) -> str:
    if volume.status == "available" or volume.multiattach:
        return ""
    others = [each for each in draft.catalog.holders(volume.id) if each not in holder_ids]
    names = {each: name_of(draft.catalog, SERVER, each) for each in others}
    return ", ".join(
        f"{name} ({each})" if name else f"{each} (gone, or not in this project)" for each, name in names.items()
    )


def volume_zone(draft: Draft, zone: str | None) -> str | None:
    """The zone for a server's new volume. Where volumes attach only within a zone, Cinder's are named after Nova's."""
    return zone if zone and draft.catalog.search(VOLUME_ZONE, name=zone) else None


def prepare_volume(draft: Draft, disk: Disk, ref: Ref, zone: str | None, holders: Sequence[Server]) -> Prepared:
    volume = draft.find_optional(VOLUME, ref) if disk.volume_name else draft.find(VOLUME, ref, "block_device")
    if volume is None and disk.volume_name:
        step, future = design_volume(draft, as_wanted_volume(disk, volume_zone(draft, zone)), "block_device")
        draft.claims.add(f"the new volume {disk.volume_name}")
        return Prepared(future, (step,))
    if volume is None:
        return Prepared(Volume(KNOWN_AFTER_APPLY, ref.value, bootable=True))
    check_named_volume(draft, disk, volume)
    clearing = check_available(draft, volume, [server.id for server in holders])
    if disk.is_root and not volume.bootable:
        draft.refuse(f"block_device: the volume {volume} is not bootable; if it is a data disk, give it boot_index -1")
    if disk.size and disk.size > volume.size:
        if not clearing:
            check_not_reserved(draft, volume, "block_device.volume_size cannot change")
        return Prepared(volume, (*clearing, grow_volume(draft, volume, disk.size, "block_device")))
    return Prepared(volume, (AwaitVolume(volume.id),) if volume.is_busy else clearing)


def check_attachable(draft: Draft, volume: Volume, tag: str | None, is_offloaded: bool, prefix: str = "") -> None:
    if is_offloaded and (tag or volume.multiattach):
        draft.refuse(f"{prefix}a shelved server takes no tagged or multiattach volume: it must be active or shutoff")
