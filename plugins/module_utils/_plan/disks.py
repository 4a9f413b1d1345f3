"""Compare the block_device list with a server's disks."""

from __future__ import annotations

from dataclasses import replace

from .._fields import KNOWN_AFTER_APPLY, is_unknown
from .._state.catalog import IMAGE, Catalog
from .._state.disks import attached_volumes, has_source, identity, origin_facts, root_volume, was_made_at_boot
from .._state.record import Entry
from .._state.resources import Volume, id_of
from .._state.server import Server
from .._state.wanted import Disk, Ref, WantedServer
from .._versions import EDITS_FLAG, SETS_FLAG_ON_ATTACH, SHOWS_DEVICE_TAGS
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
from .server_draft import ServerDraft
from .steps import Attach, FlagVolume
from .volume import grow_volume


def with_root_settled(catalog: Catalog, wanted: WantedServer, server: Server) -> WantedServer:
    """An existing volume without a boot index is only the root of a server that could boot from it."""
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


def compare_block_device(draft: ServerDraft, disks: tuple[Disk, ...]) -> None:
    if not draft.agrees_with_record("local_disks", "block_device", local_facts(disks)):
        before = draft.shown_record("local_disks") and "(other local disks)"
        _replace(draft, before, [shown_disk(disk) for disk in disks if is_scratch(disk)])
    for disk, volume, origin in zip(disks, draft.disk_volumes, origin_facts(disks)):
        ref = identity(disk)
        if is_scratch(disk):
            continue
        if disk.is_root:
            _compare_root(draft, disk, volume, origin)
        elif volume:
            _refuse_guesswork(draft, disk, volume)
            _compare_attached(draft, disk, volume, origin)
        elif ref:
            _attach(draft, disk, ref)
        elif draft.server.recalls("block_device", origin):
            draft.unverified.append("block_device")
            draft.warn(f"the {shown_disk(disk)} that was made with it is no longer attached")
        else:
            _replace(draft, None, shown_disk(disk))

    made = [
        volume.id
        for disk, volume in zip(disks, draft.disk_volumes)
        if volume and disk.is_made_at_boot and not disk.is_root
    ]
    if made and draft.server.record.get("made_volumes") is None:
        draft.entries["made_volumes"] = draft.entry("made_volumes", made)


def _replace(draft: ServerDraft, before: object, after: object) -> None:
    draft.differs("block_device", before, after, action="replace")


def _refuse_guesswork(draft: ServerDraft, disk: Disk, volume: Volume) -> None:
    """Once an entry has been dropped, the others' order no longer tells which volume is whose."""
    server = draft.server
    flag_stays = disk.delete_on_termination in (None, server.volumes[volume.id])
    if not disk.is_made_at_boot or ((disk.size or 0) <= volume.size and flag_stays):
        return
    rivals = [
        each
        for each in attached_volumes(draft.catalog, server)
        if each not in draft.disk_volumes and was_made_at_boot(each, server) and has_source(draft.catalog, disk, each)
        if volume.size != disk.size or each.size == disk.size
    ]
    if rivals:
        ids = " or ".join(each.id for each in (volume, *rivals))
        draft.refuse(f"block_device: the {shown_disk(disk)} could be {ids}; list the one you mean by its uuid")


def _compare_root(draft: ServerDraft, disk: Disk, volume: Volume | None, origin: object) -> None:
    server, ref = draft.server, identity(disk)
    if disk.is_local and _has_root_of_image(draft):
        draft.unverified.append("block_device")
        draft.warn("its root is a volume and not a local disk, because its image is a snapshot of such a server")
    elif disk.is_local != bool(server.image_id):
        _replace(draft, "local root" if server.image_id else "root volume", shown_disk(disk))
    elif disk.is_local:
        _compare_options(draft, disk, None, None)
    elif volume is None:
        draft.unverified.append("block_device")
    elif "image" in draft.wanted.ignored:
        _compare_attached(draft, disk, volume, None)
    elif ref.names(volume.id, volume.name) if ref else _has_origin(draft, disk, volume, origin):
        _compare_attached(draft, disk, volume, origin)
    elif ref and disk.boot_index_is_implied:
        draft.refuse(f"block_device: the volume {ref} could be a new root or a data disk: give it boot_index 0 or -1")
    else:
        _replace(draft, f"root volume {volume}", shown_disk(disk))


def _has_root_of_image(draft: ServerDraft) -> bool:
    """Whether Nova was given an image to boot from, and took the root volume that the image brings."""
    image_id, root = draft.server.nominal_image_id, root_volume(draft.catalog, draft.server)
    if not (image_id and root and root.snapshot_id):
        return False
    image = draft.catalog.get(IMAGE, image_id)
    return image is None or image.brings_volumes


def _has_origin(draft: ServerDraft, disk: Disk, volume: Volume, origin: object) -> bool:
    if draft.server.recalls("block_device", origin):
        return True
    if disk.source_type == "snapshot":
        return has_source(draft.catalog, disk, volume)
    return not draft.server.recalls("block_device", ("listed", "root"))  # The image is compared on its own.


def _compare_attached(draft: ServerDraft, disk: Disk, volume: Volume, origin: object) -> None:
    label = "root volume" if disk.is_root else f"volume {volume.id}"
    if identity(disk):
        label = f"volume {volume.name or volume.id}"
    if disk.volume_name:
        check_named_volume(draft, disk, volume)
    else:
        check_type(draft, disk, volume)
    if disk.is_root and disk.source_type == "image" and volume.snapshot_id and guest_options(disk):
        draft.unverified.append("block_device")
        options = ", ".join(name for name, value in guest_options(disk))
        draft.warn(f"Nova ignores the {options} of a root whose image is a snapshot of a server with a root volume")
    _compare_options(draft, disk, volume, origin)
    if disk.size and disk.size > volume.size:
        step = grow_volume(draft, volume, disk.size, "block_device")
        before, after = f"{label} of {volume.size} GB", f"{label} of {disk.size} GB"
        draft.differs("block_device", before, after, step, wanted=disk, effect="grown in place")
    flag = disk.delete_on_termination
    if flag is not None and flag != draft.server.volumes[volume.id]:
        draft.require("nova", EDITS_FLAG, "block_device: changing delete_on_termination")
        shown = [f"{label}, {'deleted with' if each else 'kept after'} the server" for each in (not flag, flag)]
        draft.differs("block_device", shown[0], shown[1], FlagVolume(draft.server.id, volume.id, flag), wanted=disk)
        draft.becomes(volumes={**draft.future.volumes, volume.id: flag})


def _compare_options(draft: ServerDraft, disk: Disk, volume: Volume | None, origin: object) -> None:
    """What Nova was told at boot is in the record. Of a disk that was not listed then, it is assumed."""
    server = draft.server
    recorded = server.record.get("block_device")
    listed, *options = option_facts(disk, id_of(volume))
    unseen = [fact for fact in options if not server.recalls("block_device", fact)]
    tag = next((fact for fact in unseen if fact[2] == "tag"), None)
    tag_differs = False
    if tag and volume and draft.supports("nova", SHOWS_DEVICE_TAGS):
        attachment = draft.catalog.attachments(server.id).get(volume.id)
        tag_differs = attachment is not None and attachment.tag != disk.tag
        unseen.remove(tag)
    was_listed = server.recalls("block_device", listed) or (
        disk.is_root and recorded is not None and not recorded.assumed
    )
    if tag_differs or (unseen and was_listed):
        _replace(draft, "(other options)", shown_disk(disk))
    elif unseen or (origin and not was_listed):
        facts = [listed, *unseen, *([origin] if origin else [])]
        draft.assume("block_device", "block_device", facts, besides=draft.entries.get("block_device", recorded))
    elif recorded and recorded.assumed and (origin or options):
        draft.unverified.append("block_device")


def _attach(draft: ServerDraft, disk: Disk, ref: Ref) -> None:
    server = draft.server
    prepared = prepare_volume(draft, disk, ref, server.zone, draft.holders)
    volume, flag = prepared.volume, bool(disk.delete_on_termination)
    if flag:
        draft.require("nova", SETS_FLAG_ON_ATTACH, "block_device: delete_on_termination on an added volume")
    check_attachable(draft, volume, disk.tag, draft.route.states == ("shelved_offloaded",), "block_device: ")
    step = Attach(None if is_unknown(volume.id) else volume.id, volume.name, None, disk.tag, flag)
    effect = "made and attached" if disk.volume_name and is_unknown(volume.id) else "attached"
    draft.differs("block_device", None, shown_disk(disk), *prepared.steps, step, wanted=disk, effect=effect)
    draft.becomes(volumes={**draft.future.volumes, future_volume_key(volume.id, len(draft.future.volumes)): flag})

    if guest_options(disk):
        is_applied = guest_options(disk) == [("tag", disk.tag)]  # An attach request takes no other option.
        recorded = draft.entries.get("block_device", server.record.get("block_device")) or Entry()
        entry = recorded | draft.entry("block_device", option_facts(disk, volume.id), assumed=not is_applied)
        draft.entries["block_device"] = entry
        draft.unverified += [] if is_applied else ["block_device"]


def future_volume_key(volume_id: str, position: int) -> str:
    """Volumes that have no id yet must still be told apart."""
    return f"{KNOWN_AFTER_APPLY}#{position}" if is_unknown(volume_id) else volume_id
