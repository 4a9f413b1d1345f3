"""Match block_device entries to a server's volumes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...._arguments.values import is_uuid
from ...._core.catalog import Catalog
from ...._core.matching import match, refers_to
from ...._core.resource import Ref
from ...lookups import IMAGE, Image
from ...volume.model import DISK_MARK, SNAPSHOT, VOLUME, Volume
from ..model import Server
from ..read import ATTACHMENTS
from ..wanted import Disk

_FIRST_ON_BUS = {"scsi": "sda", "sata": "sda", "usb": "sda", "ide": "hda"}


def _first_device(server: Server, devices: Mapping[str, str | None]) -> str | None:
    """Return the id of the volume that is the first disk. Nova does not mark the root, and each bus has a first."""
    asked = tuple(
        name
        for bus, name in _FIRST_ON_BUS.items()
        if server.has_recorded("block_device", ("option", "root", "disk_bus", bus))
    )
    first = {volume_id: device for volume_id, device in devices.items() if device and device.endswith("da")}
    # Unless the root was put on another bus, vda beats sda and hda.
    return max(first, key=lambda volume_id: (first[volume_id].endswith(asked), first[volume_id]), default=None)


def as_booted(catalog: Catalog, server: Server) -> Server:
    """Return the server with its image moved to nominal_image_id, if its root is in fact a volume.

    Nova shows an image also for a server whose root is a volume that was given beside the image, or came with it.
    """
    if not (server.image_id and server.volumes):
        return server
    local_disks, image = server.record.get("local_disks"), catalog.get(IMAGE, server.image_id)
    was_made_here = local_disks is not None and not local_disks.assumed  # So it was never given both.
    if (was_made_here and image and not image.brings_volumes) or not catalog.version("cinder"):
        return server
    bootable = [volume for volume in attached_volumes(catalog, server) if volume.bootable]
    devices = volume_devices(catalog, server, bootable)
    for volume in (each for each in bootable if each.snapshot_id or not was_made_here):
        # A data disk on another bus than the root's can be sda or hda.
        is_of_image = volume.image_id == server.image_id or (image is not None and image.brings_volumes)
        if devices[volume.id].endswith(("vda", "sda") if is_of_image else "vda"):
            return replace(server, image_id=None, nominal_image_id=server.image_id)
    return server


def root_volume_id(catalog: Catalog, server: Server) -> str | None:
    """Return the id of the root volume, which Nova will not detach. Unlike `root_volume`, this does not ask Cinder."""
    if server.image_id:
        return None
    devices = {volume_id: each.device for volume_id, each in catalog.ask(ATTACHMENTS, server.id).items()}
    return _first_device(server, devices) or next(iter(devices), None)


def attached_volumes(catalog: Catalog, server: Server) -> list[Volume]:
    """Return the server's volumes in the order of their devices."""
    volumes = [volume for volume_id in server.volumes if (volume := catalog.get(VOLUME, volume_id))]
    devices = volume_devices(catalog, server, volumes)
    return sorted(volumes, key=lambda volume: (len(devices[volume.id]), devices[volume.id], volume.id))


def volume_devices(catalog: Catalog, server: Server, volumes: Sequence[Volume]) -> dict[str, str]:
    """Return each volume's device on the server, by volume id.

    Cinder comes first because it is read in bulk. It forgets the devices of a shelved server, so then Nova is asked.
    """
    if all(server.id in volume.devices for volume in volumes):
        return {volume.id: volume.devices[server.id] for volume in volumes}
    attachments = catalog.ask(ATTACHMENTS, server.id)
    return {volume.id: (attachments[volume.id].device or "") if volume.id in attachments else "" for volume in volumes}


def root_volume(catalog: Catalog, server: Server) -> Volume | None:
    if server.image_id:
        return None
    bootable = [volume for volume in attached_volumes(catalog, server) if volume.bootable]
    if len(bootable) <= 1:
        return next(iter(bootable), None)
    root_id = _first_device(server, volume_devices(catalog, server, bootable))
    return next((volume for volume in bootable if volume.id == root_id), bootable[0])


def identity(disk: Disk) -> Ref | None:
    """Return the reference to the entry's existing or named volume, or None if it has no such volume."""
    if disk.volume_name:
        return Ref(disk.volume_name, "name")
    return disk.source if disk.source_type == "volume" else None


def origin_facts(disks: Sequence[Disk]) -> list[tuple[object, ...] | None]:
    """Return for each entry what the record keeps of its source, or None unless Nova makes a volume for it."""
    counts: Counter[tuple[object, ...]] = Counter()
    facts: list[tuple[object, ...] | None] = []
    for disk in disks:
        # The root's image has an entry of its own.
        source = None if disk.source is None or (disk.is_root and disk.source_type == "image") else disk.source.value
        origin = ("root" if disk.is_root else "data", disk.source_type, source)
        facts.append((*origin, counts[origin]) if disk.is_made_at_boot else None)
        counts[origin] += disk.is_made_at_boot
    return facts


def was_made_at_boot(volume: Volume, server: Server) -> bool:
    """Return whether the volume was made for the server's boot, going by the record, its marks, name and age."""
    if (
        server.has_recorded("made_volumes", volume.id)
        or volume.name == f"{server.id}-blank-vol"
        or DISK_MARK in volume.marks
    ):
        return True
    return not volume.name and _source_type(volume) != "blank" and server.predates(volume.created)


def snapshot_images(catalog: Catalog, volume: Volume, asked: Ref | None) -> list[Image]:
    """Return the images that stand for the snapshot which the volume was made from. Cinder shows only the snapshot."""
    if not volume.snapshot_id:
        return []
    unlisted = catalog.get(IMAGE, asked.value) if asked and is_uuid(asked.value) else None
    images = [unlisted] if unlisted and unlisted.root_snapshot_id == volume.snapshot_id else catalog.search(IMAGE)
    return [image for image in images if image.root_snapshot_id == volume.snapshot_id]


def is_from_image(catalog: Catalog, volume: Volume, image: Ref) -> bool:
    """Return whether the volume was made from the image, given by its id, its name then or its name now."""
    if volume.snapshot_id:
        return any(image.names(each.id, each.name) for each in snapshot_images(catalog, volume, image))
    if volume.image_id is None:
        return False
    return image.names(volume.image_id, volume.image_name) or refers_to(catalog, IMAGE, image, volume.image_id)


def has_source(catalog: Catalog, disk: Disk, volume: Volume) -> bool:
    """Return whether the volume was made from the entry's image or snapshot, or is blank if the entry is."""
    if disk.source and disk.source_type == "image":
        return is_from_image(catalog, volume, disk.source)
    if disk.source_type != _source_type(volume) or disk.source is None:
        return disk.source_type == _source_type(volume)
    return refers_to(catalog, SNAPSHOT, disk.source, volume.snapshot_id or "")


def match_disks(catalog: Catalog, disks: Sequence[Disk], server: Server) -> list[Volume | None]:
    """Return each entry's attached volume or None. A root volume's entry gets the root volume, whatever it asks for."""
    if all(disk.is_local for disk in disks):
        return [None for disk in disks]
    volumes = attached_volumes(catalog, server)
    root = root_volume(catalog, server)
    found: dict[int, Volume | None] = {}
    for index, disk in enumerate(disks):
        ref = identity(disk)
        if disk.is_root and not disk.is_local:
            found[index] = root
        elif ref:
            found[index] = next((volume for volume in volumes if ref.names(volume.id, volume.name)), None)
    spare = [volume for volume in volumes if volume != root and volume not in found.values()]
    unnamed = [index for index, disk in enumerate(disks) if disk.is_made_at_boot and index not in found]
    found.update(zip(unnamed, _match_unnamed(catalog, [disks[index] for index in unnamed], spare, server)))
    return [found.get(index) for index in range(len(disks))]


def _match_unnamed(catalog: Catalog, disks: list[Disk], volumes: list[Volume], server: Server) -> list[Volume | None]:
    """Match the entries that Nova makes a volume for, preferring the volumes that were made at boot.

    Volumes that were attached later look similar, and must not be grown or get another delete_on_termination.
    """
    origins = dict(zip(map(id, disks), origin_facts(disks)))
    is_pinned = server.record.get("made_volumes") is not None

    def made(disk: Disk, volume: Volume) -> bool:
        ours = server.has_recorded("made_volumes", volume.id) if is_pinned else was_made_at_boot(volume, server)
        return ours and has_source(catalog, disk, volume)

    def exact(disk: Disk, volume: Volume) -> bool:
        return made(disk, volume) and disk.size in (None, volume.size)

    def plausible(disk: Disk, volume: Volume) -> bool:
        if server.has_recorded("made_volumes", volume.id):  # Its snapshot may have been renamed or deleted.
            was_listed = server.has_recorded("block_device", origins[id(disk)])
            return made(disk, volume) or (was_listed and disk.source_type == _source_type(volume))
        needs_no_change = (disk.size or 0) <= volume.size and disk.delete_on_termination in (
            None,
            server.volumes[volume.id],
        )
        is_adopted = server.record.get("block_device") is None
        return made(disk, volume) or (is_adopted and needs_no_change and has_source(catalog, disk, volume))

    by_size = match(disks, volumes, [exact])
    if all(by_size):
        return by_size
    in_order = match(disks, volumes, [made, plausible])
    is_one_to_one = all(in_order) and len(disks) == sum(any(made(disk, each) for disk in disks) for each in volumes)
    return in_order if is_one_to_one else match(disks, volumes, [exact, made, plausible])


def _source_type(volume: Volume) -> str:
    if volume.snapshot_id:
        return "snapshot"
    return "image" if volume.image_id else "blank"
