"""Check the block_device argument, and find which of its entries is the root."""

from __future__ import annotations

from collections.abc import Iterator

from ...._arguments.option import Arguments
from ...._arguments.values import repeated
from ..fields import FIELDS


def is_local(disk: Arguments) -> bool:
    return disk.get("destination_type") == "local"


def has_top_level_image(arguments: Arguments) -> bool:
    return any(name in arguments for name in FIELDS["image"].arguments)


def root_candidates(arguments: Arguments) -> list[int]:
    """Return the positions of the entries that could be the root. Valid arguments have at most one."""
    disks = list(enumerate(arguments.get("block_device", [])))
    explicit = [index for index, disk in disks if disk.get("boot_index") == 0]
    bootable = [
        (index, disk)
        for index, disk in disks
        if "boot_index" not in disk and disk.get("source_type") != "blank" and "volume_name" not in disk
    ]
    local = [index for index, disk in bootable if is_local(disk)]
    if explicit or local:
        return explicit or local
    if has_top_level_image(arguments):
        return [index for index, disk in bootable if _repeats_top_level_image(disk, arguments)]
    return [index for index, disk in bootable]


def _repeats_top_level_image(disk: Arguments, arguments: Arguments) -> bool:
    """Return whether an image entry repeats the top-level image, or names none and so uses that one."""
    if disk.get("source_type") != "image":
        return False
    if "uuid" in disk:
        return bool(disk["uuid"] == arguments.get("image_id"))
    return "name" not in disk or bool(disk["name"] == arguments.get("image_name"))


def _names_another_image(disk: Arguments, arguments: Arguments) -> bool | None:
    """Return whether the entry names another image than the top-level one.

    Return None if only the cloud can tell, because one is an id and the other a name.
    """
    if _repeats_top_level_image(disk, arguments):
        return False
    comparable = "image_id" in arguments if "uuid" in disk else "image_name" in arguments
    return True if comparable else None


def disk_problems(arguments: Arguments) -> Iterator[str]:
    """Yield a message for each rule that the block_device argument breaks."""
    disks = arguments.get("block_device", [])
    roots = root_candidates(arguments)
    if len(roots) > 1:
        yield f"block_device entries {roots} could each be the root: give boot_index 0 to just one"
    for index, disk in enumerate(disks):
        if "source_type" in disk:
            for problem in _entry_problems(disk, index in roots, bool(roots), arguments):
                yield f"block_device[{index}] {problem}"
    later = sorted(disk["boot_index"] for disk in disks if disk.get("boot_index", 0) > 0)
    if later != list(range(1, len(later) + 1)):
        yield "block_device's boot indexes must count 0, 1, 2 without a gap or a repeat; data disks take -1"
    if sum(disk.get("guest_format") == "swap" for disk in disks) > 1:
        yield "block_device can have only one swap disk"
    volumes = [
        disk.get("volume_name") or disk.get("uuid") or disk.get("name")
        for disk in disks
        if "volume_name" in disk or disk.get("source_type") == "volume"
    ]
    for volume in repeated(volumes):
        yield f"block_device lists the volume {volume} more than once"
    if arguments.get("personality") and any("volume_type" in d and "volume_name" not in d for d in disks):
        yield "personality excludes block_device.volume_type, since no version of Nova takes both"


def _entry_problems(disk: Arguments, is_root: bool, has_root: bool, arguments: Arguments) -> Iterator[str]:
    source, local = disk["source_type"], is_local(disk)
    has_source = "uuid" in disk or "name" in disk
    swap = disk.get("guest_format") == "swap"
    if source == "blank" and has_source:
        yield "is blank, so it takes no uuid or name (volume_name names a new volume)"
    if source != "blank" and not has_source and not (is_root and has_top_level_image(arguments) and source == "image"):
        yield f"needs the uuid or name of its {source}"
    if source == "image" and has_source and has_top_level_image(arguments):
        another = _names_another_image(disk, arguments)
        if is_root and another:
            yield "is the root, and names another image than the top-level one"
        elif not has_root and another is None and "boot_index" not in disk and "volume_name" not in disk:
            yield "may be the root or a data disk: give it boot_index 0 or -1"
    if local and source in ("volume", "snapshot"):
        yield f"comes from a {source}, so its destination_type must be volume"
    if local and source == "image" and not is_root:
        yield "is a local image, which only the root can be"
    if is_root and source == "blank":
        yield "is blank, so it cannot have boot_index 0"
    if swap and not (local and source == "blank"):
        yield "is swap, which needs source_type blank and destination_type local"
    if "volume_size" not in disk and not swap and (source == "blank" or (source == "image" and not local)):
        yield "needs volume_size"
    if "volume_type" in disk and (local or source == "volume"):
        yield "makes no volume, so it takes no volume_type"
    if "volume_name" in disk:
        if local or source == "volume" or is_root:
            yield "cannot have volume_name, which is for a new data volume"
        if disk.get("delete_on_termination"):
            yield "is a named volume, which outlives the server, so it cannot have delete_on_termination"
