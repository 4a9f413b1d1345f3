"""Compare the block_device list with a server's disks."""

from __future__ import annotations

from dataclasses import replace

from ...._core.catalog import Catalog
from ...._core.resource import Ref, id_of
from ...._unknown import KNOWN_AFTER_APPLY, Unknown, is_unknown
from ...._versions import EDITS_FLAG, SETS_FLAG_ON_ATTACH, SHOWS_DEVICE_TAGS
from ...attachment.steps import Attach, FlagVolume
from ...lookups import IMAGE
from ...volume.model import Volume
from ...volume.plan import grow_volume
from ..model import Server
from ..read import ATTACHMENTS
from ..record.format import Entry
from ..update.builder import ServerBuilder
from ..update.pair import Pair
from ..wanted import Disk, WantedServer
from .match import attached_volumes, has_source, identity, origin_facts, root_volume, was_made_at_boot
from .new_disk import (
    check_attachable,
    check_named_volume,
    check_type,
    guest_options,
    is_scratch,
    local_facts,
    option_facts,
    prepare_volume,
    shown_disk,
)


def with_root_settled(catalog: Catalog, wanted: WantedServer, server: Server) -> WantedServer:
    """Return the task with its implied root turned into a data disk, if the server cannot be booted from that volume.

    That is so if the server has no root volume, or has this volume as a data disk.
    """
    root = wanted.root
    ref = root and root.boot_index_is_implied and identity(root)
    if not (root and ref and server.has_booted):
        return wanted
    actual = root_volume(catalog, server)
    data = [volume for volume in attached_volumes(catalog, server) if volume != actual]
    if actual and not any(ref.names(volume.id, volume.name) for volume in data):
        return wanted
    disks = tuple(replace(disk, boot_index=-1) if disk is root else disk for disk in wanted.block_device or ())
    return replace(wanted, block_device=disks)


def compare_block_device(pair: Pair, disks: tuple[Disk, ...]) -> ServerBuilder:
    """Compare the entries with the server's disks, and plan to attach or edit volumes, or to replace the server."""
    builder = ServerBuilder(pair)
    if not builder.agrees_with_record("local_disks", "block_device", local_facts(disks)):
        before = builder.shown_record("local_disks") and "(other local disks)"
        _replace(builder, before, [shown_disk(disk) for disk in disks if is_scratch(disk)])
    for disk, volume, origin in zip(disks, pair.disk_volumes, origin_facts(disks)):
        ref = identity(disk)
        if is_scratch(disk):
            continue
        if disk.is_root:
            _compare_root(builder, disk, volume, origin)
        elif volume:
            _refuse_guesswork(builder, disk, volume)
            _compare_attached(builder, disk, volume, origin)
        elif ref:
            _attach(builder, disk, ref)
        elif builder.server.has_recorded("block_device", origin):
            builder.unverified.append("block_device")
            builder.warn(f"the {shown_disk(disk)} that was made with it is no longer attached")
        else:
            _replace(builder, None, shown_disk(disk))

    made = [
        volume.id
        for disk, volume in zip(disks, pair.disk_volumes)
        if volume and disk.is_made_at_boot and not disk.is_root
    ]
    if made and builder.server.record.get("made_volumes") is None:
        builder.entries["made_volumes"] = builder.entry("made_volumes", made)
    return builder


def _replace(builder: ServerBuilder, before: object, after: object) -> None:
    builder.differs("block_device", before, after, action="replace")


def _refuse_guesswork(builder: ServerBuilder, disk: Disk, volume: Volume) -> None:
    """Refuse to grow a volume or change its delete_on_termination if the entry could mean another volume.

    Once an entry has been dropped, the order of the others no longer tells which volume is whose.
    """
    server = builder.server
    flag_stays = disk.delete_on_termination in (None, server.volumes[volume.id])
    if not disk.is_made_at_boot or ((disk.size or 0) <= volume.size and flag_stays):
        return
    rivals = [
        each
        for each in attached_volumes(builder.catalog, server)
        if each not in builder.pair.disk_volumes
        and was_made_at_boot(each, server)
        and has_source(builder.catalog, disk, each)
        if volume.size != disk.size or each.size == disk.size
    ]
    if rivals:
        ids = " or ".join(each.id for each in (volume, *rivals))
        builder.refuse(f"block_device: the {shown_disk(disk)} could be {ids}; list the one you mean by its uuid")


def _compare_root(builder: ServerBuilder, disk: Disk, volume: Volume | None, origin: object) -> None:
    server, ref = builder.server, identity(disk)
    if disk.is_local and _has_root_of_image(builder):
        builder.unverified.append("block_device")
        builder.warn("its root is a volume and not a local disk, because its image is a snapshot of such a server")
    elif disk.is_local != bool(server.image_id):
        _replace(builder, "local root" if server.image_id else "root volume", shown_disk(disk))
    elif disk.is_local:
        _compare_options(builder, disk, None, None)
    elif volume is None:
        builder.unverified.append("block_device")
    elif "image" in builder.wanted.ignored:
        _compare_attached(builder, disk, volume, None)
    elif ref.names(volume.id, volume.name) if ref else _has_origin(builder, disk, volume, origin):
        _compare_attached(builder, disk, volume, origin)
    elif ref and disk.boot_index_is_implied:
        builder.refuse(f"block_device: the volume {ref} could be a new root or a data disk: give it boot_index 0 or -1")
    else:
        _replace(builder, f"root volume {volume}", shown_disk(disk))


def _has_root_of_image(builder: ServerBuilder) -> bool:
    """Return whether Nova was given an image to boot from, and took the root volume that the image brings."""
    image_id, root = builder.server.nominal_image_id, root_volume(builder.catalog, builder.server)
    if not (image_id and root and root.snapshot_id):
        return False
    image = builder.catalog.get(IMAGE, image_id)
    return image is None or image.brings_volumes


def _has_origin(builder: ServerBuilder, disk: Disk, volume: Volume, origin: object) -> bool:
    if builder.server.has_recorded("block_device", origin):
        return True
    if disk.source_type == "snapshot":
        return has_source(builder.catalog, disk, volume)
    return not builder.server.has_recorded("block_device", ("listed", "root"))  # The image is compared on its own.


def _compare_attached(builder: ServerBuilder, disk: Disk, volume: Volume, origin: object) -> None:
    label = "root volume" if disk.is_root else f"volume {volume.id}"
    if identity(disk):
        label = f"volume {volume.name or volume.id}"
    if disk.volume_name:
        check_named_volume(builder, disk, volume)
    else:
        check_type(builder, disk, volume)
    if disk.is_root and disk.source_type == "image" and volume.snapshot_id and guest_options(disk):
        builder.unverified.append("block_device")
        options = ", ".join(name for name, value in guest_options(disk))
        builder.warn(f"Nova ignores the {options} of a root whose image is a snapshot of a server with a root volume")
    _compare_options(builder, disk, volume, origin)
    if disk.size and disk.size > volume.size:
        step = grow_volume(builder, volume, disk.size, "block_device")
        before, after = f"{label} of {volume.size} GB", f"{label} of {disk.size} GB"
        builder.differs("block_device", before, after, step, wanted=disk, effect="grown in place")
    flag = disk.delete_on_termination
    if flag is not None and flag != builder.server.volumes[volume.id]:
        builder.require("nova", EDITS_FLAG, "block_device: changing delete_on_termination")
        shown = [f"{label}, {'deleted with' if each else 'kept after'} the server" for each in (not flag, flag)]
        builder.differs("block_device", shown[0], shown[1], FlagVolume(builder.server.id, volume.id, flag), wanted=disk)
        builder.becomes(volumes={**builder.future.volumes, volume.id: flag})


def _compare_options(builder: ServerBuilder, disk: Disk, volume: Volume | None, origin: object) -> None:
    """Compare the disk's guest options with the record, which has what Nova was told at boot.

    A disk that was not listed then is assumed to have the task's options.
    """
    server = builder.server
    recorded = server.record.get("block_device")
    listed, *options = option_facts(disk, id_of(volume))
    unseen = [fact for fact in options if not server.has_recorded("block_device", fact)]
    tag = next((fact for fact in unseen if fact[2] == "tag"), None)
    tag_differs = False
    if tag and volume and builder.supports("nova", SHOWS_DEVICE_TAGS):
        attachment = builder.catalog.ask(ATTACHMENTS, server.id).get(volume.id)
        tag_differs = attachment is not None and attachment.tag != disk.tag
        unseen.remove(tag)
    was_listed = server.has_recorded("block_device", listed) or (
        disk.is_root and recorded is not None and not recorded.assumed
    )
    if tag_differs or (unseen and was_listed):
        _replace(builder, "(other options)", shown_disk(disk))
    elif unseen or (origin and not was_listed):
        facts = [listed, *unseen, *([origin] if origin else [])]
        builder.assume("block_device", "block_device", facts, besides=builder.entries.get("block_device", recorded))
    elif recorded and recorded.assumed and (origin or options):
        builder.unverified.append("block_device")


def _attach(builder: ServerBuilder, disk: Disk, ref: Ref) -> None:
    server = builder.server
    prepared = prepare_volume(builder, disk, ref, server.zone, builder.holders)
    volume, flag = prepared.volume, bool(disk.delete_on_termination)
    if flag:
        builder.require("nova", SETS_FLAG_ON_ATTACH, "block_device: delete_on_termination on an added volume")
    check_attachable(builder, volume, disk.tag, builder.power_path.states == ("shelved_offloaded",), "block_device: ")
    step = Attach(None if is_unknown(volume.id) else volume.id, volume.name, None, disk.tag, flag)
    effect = "made and attached" if disk.volume_name and is_unknown(volume.id) else "attached"
    builder.differs("block_device", None, shown_disk(disk), *prepared.steps, step, wanted=disk, effect=effect)
    builder.becomes(volumes={**builder.future.volumes, future_volume_key(volume.id, len(builder.future.volumes)): flag})

    if guest_options(disk):
        is_applied = guest_options(disk) == [("tag", disk.tag)]  # An attach request takes no other option.
        recorded = builder.entries.get("block_device", server.record.get("block_device")) or Entry()
        entry = recorded | builder.entry("block_device", option_facts(disk, volume.id), assumed=not is_applied)
        builder.entries["block_device"] = entry
        builder.unverified += [] if is_applied else ["block_device"]


def future_volume_key(volume_id: str, position: int) -> str:
    """Return the volume's id or, if it has none yet, an unknown value that differs for each position."""
    return Unknown(f"{KNOWN_AFTER_APPLY}#{position}") if is_unknown(volume_id) else volume_id
