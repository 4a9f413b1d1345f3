"""Build the block device mapping of a new server."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...._core.builder import PlanBuilder
from ...._core.plan import Step
from ...._core.resource import Ref
from ...._digest import digest
from ...._json import Json, without_unset
from ...._unknown import KNOWN_AFTER_APPLY, is_unknown
from ...._versions import BOOTS_MULTIATTACH, EDITS_FLAG, TAKES_VOLUME_TYPE, Version
from ...lookups import VOLUME_TYPE, Flavor, Image
from ...volume.model import DISK_MARK, OWN_KEYS, SERVER_MARK, SNAPSHOT, TO_DELETE, VOLUME, Volume
from ...volume.steps import AwaitVolume, MakeDisk, MakeVolume, volume_key
from ..create.available import Available
from ..image import check_image_fits, resolve_image
from ..model import Server
from ..replace.note_format import volume_mark
from ..wanted import Disk, WantedServer
from .compare import future_volume_key
from .match import identity
from .new_disk import check_available, guest_options, is_scratch, prepare_volume, volume_zone


@dataclass
class BootDisks:
    """The block device mapping of a new server, and the steps that prepare its volumes."""

    mappings: list[Json] = field(default_factory=list)
    volume_ids: list[str | None] = field(default_factory=list)  # One for each entry.
    volumes: dict[str, bool] = field(default_factory=dict)
    preparations: tuple[Step, ...] = ()
    lasting: list[str] = field(default_factory=list)  # The ids or keys of the volumes that outlive a failed build.
    needs: dict[str, Version] = field(default_factory=dict)
    new_sizes: tuple[int, ...] = ()
    is_plain: bool = True  # Nothing is left to flag, or to note in the record, once the server runs.

    def uses(self, volume_id: str) -> bool:
        return any(mapping.get("uuid") == volume_id for mapping in self.mappings)


def design_disks(
    builder: PlanBuilder,
    wanted: WantedServer,
    flavor: Flavor,
    image: Image | None,
    zone: str | None,
    available: Available,
) -> BootDisks:
    """Resolve and check the block_device entries of a new server, and build its block device mapping."""
    disks = wanted.block_device or ()
    result = BootDisks()
    if disks and wanted.root is None and image:
        result.mappings.append({"source_type": "image", "destination_type": "local", "uuid": image.id, "boot_index": 0})
    for position, disk in enumerate(disks):
        mapping: Json = {
            "source_type": disk.source_type,
            "destination_type": "local" if disk.is_local else "volume",
            "boot_index": disk.boot_index,
            "delete_on_termination": disk.is_local or bool(disk.delete_on_termination),
            **dict(guest_options(disk)),
        }
        ref = identity(disk)
        if ref:
            mapping |= _existing(builder, result, disk, ref, flavor, zone, available.holders)
        else:
            mapping |= _made_by_nova(builder, result, disk, flavor, image)
        is_left_to_image = disk.is_root and image is not None and image.brings_volumes
        if disk.is_made_at_boot and available.makes_all_first and not is_left_to_image:
            mapping = _made_first(builder, result, position, mapping, zone, available)
        if mapping["source_type"] == "volume":
            _guard_against_failed_build(builder, result, disk, mapping, bool(available.holders))
        volume_id = mapping.get("uuid") if disk.source_type == "volume" else None
        result.mappings.append(mapping)
        result.volume_ids.append(volume_id)
        if not disk.is_local:
            known_id = mapping.get("uuid", KNOWN_AFTER_APPLY) if ref else KNOWN_AFTER_APPLY
            result.volumes[future_volume_key(known_id, position)] = bool(disk.delete_on_termination)
    if not is_unknown(flavor.id):
        _check_local_disks(builder, disks, flavor)
    return result


def _existing(
    builder: PlanBuilder,
    result: BootDisks,
    disk: Disk,
    ref: Ref,
    flavor: Flavor,
    zone: str | None,
    holders: Sequence[Server],
) -> Json:
    prepared = prepare_volume(builder, disk, ref, zone, holders)
    result.preparations += prepared.steps
    if prepared.volume.id in result.volumes:
        builder.refuse(f"block_device lists the volume {prepared.volume} more than once")
    if disk.is_root:
        _check_root(builder, prepared.volume, flavor)
    if prepared.volume.multiattach:
        result.needs["a multiattach volume"] = BOOTS_MULTIATTACH
    if any(isinstance(step, MakeVolume) for step in prepared.steps):
        result.new_sizes += (prepared.volume.size,)
        return {"source_type": "volume", "volume_key": volume_key(prepared.volume.name)}
    return {"source_type": "volume", "uuid": prepared.volume.id}


def _guard_against_failed_build(
    builder: PlanBuilder, result: BootDisks, disk: Disk, mapping: Json, is_replace: bool
) -> None:
    """Boot without delete_on_termination where it can be set later, since Nova obeys it when a build fails too."""
    if mapping["delete_on_termination"] and is_replace and not disk.is_made_at_boot:
        builder.require("nova", EDITS_FLAG, f"keeping the volume {identity(disk)}, which has delete_on_termination,")
    if mapping["delete_on_termination"] and builder.supports("nova", EDITS_FLAG):
        mapping["delete_on_termination"] = result.is_plain = False
    if not mapping["delete_on_termination"]:
        result.lasting.append(mapping.get("uuid") or mapping["volume_key"])


def _made_first(
    builder: PlanBuilder, result: BootDisks, position: int, mapping: Json, zone: str | None, available: Available
) -> Json:
    """Plan to make the volume in Cinder before the boot, or reuse a spare one, and return the mapping for it."""
    source = {"image": "imageRef", "snapshot": "snapshot_id"}.get(mapping["source_type"], "")
    attributes = {
        "size": result.new_sizes[-1],
        source: mapping.get("uuid"),
        "volume_type": mapping.get("volume_type"),
        "availability_zone": volume_zone(builder, zone),
    }
    mark = digest(16, position, without_unset(attributes)) + TO_DELETE * mapping["delete_on_termination"]
    result.needs.pop("block_device.volume_type", None)
    rest = {name: value for name, value in mapping.items() if name not in ("uuid", "volume_size", "volume_type")}
    made = next((volume for volume in available.spare_volumes if volume.marks.get(DISK_MARK) == mark), None)
    if made:
        result.new_sizes = result.new_sizes[:-1]
        result.preparations += (
            AwaitVolume(made.id),
            *check_available(builder, made, [each.id for each in available.holders]),
        )
        return rest | {"source_type": "volume", "uuid": made.id}
    marks = {SERVER_MARK: volume_mark(builder.catalog.project_id, builder.key), DISK_MARK: mark}
    metadata = {OWN_KEYS + name: value for name, value in marks.items()}
    result.preparations += (MakeDisk(f"disk {position}", without_unset(attributes) | {"metadata": metadata}),)
    return rest | {"source_type": "volume", "volume_key": f"disk {position}"}


def _made_by_nova(
    builder: PlanBuilder, result: BootDisks, disk: Disk, flavor: Flavor, root_image: Image | None
) -> Json:
    mapping: Json = {}
    size, smallest = disk.size, 0
    if disk.source_type == "image":
        image = resolve_image(builder, disk.source, "block_device") if disk.source and not disk.is_root else root_image
        mapping["uuid"], smallest = (
            (image.id, 0 if disk.is_root else image.min_disk) if image else (KNOWN_AFTER_APPLY, 0)
        )
        if image and image.root_snapshot_id and not disk.is_root:  # Such an image is itself empty.
            mapping |= {"source_type": "snapshot", "uuid": image.root_snapshot_id}
    elif disk.source:
        snapshot = builder.find(SNAPSHOT, disk.source, "block_device")
        mapping["uuid"], smallest = (snapshot.id, snapshot.size) if snapshot else (KNOWN_AFTER_APPLY, 0)
        if snapshot and snapshot.status != "available":
            builder.refuse(f"block_device: the snapshot {snapshot} is {snapshot.status}, not available")
        if snapshot and disk.is_root and (original := builder.catalog.get(VOLUME, snapshot.volume_id)):
            if not (original.bootable or original.image_id):
                builder.refuse(f"block_device: the snapshot {snapshot} is of a volume that is not bootable")
            _check_root(builder, original, flavor)
    if size and size < smallest:
        builder.refuse(f"block_device: the {disk.source_type} {disk.source} needs {smallest} GB, not {size}")
    if disk.is_swap:
        size = size * 1024 if size else flavor.swap  # Nova counts swap alone in MB.
    if size and not (disk.is_local and disk.is_root):
        mapping["volume_size"] = size
    if disk.volume_type:
        mapping["volume_type"] = builder.find_id(VOLUME_TYPE, disk.volume_type, "block_device")
        result.needs["block_device.volume_type"] = TAKES_VOLUME_TYPE
    if not disk.is_local:
        result.new_sizes += (size or smallest,)
        # Nova takes the size and the flag of a snapshot's root from the image, so they are set afterwards.
        result.is_plain &= disk.is_root and not (root_image and root_image.brings_volumes)
    return mapping


def _check_root(builder: PlanBuilder, volume: Volume, flavor: Flavor) -> None:
    check_image_fits(builder, Image("", volume.image_name or str(volume), min_ram=volume.min_ram), flavor, None)


def _check_local_disks(builder: PlanBuilder, disks: Sequence[Disk], flavor: Flavor) -> None:
    ephemeral = sum(disk.size or 0 for disk in disks if is_scratch(disk) and not disk.is_swap)
    if ephemeral > flavor.ephemeral:
        builder.refuse(
            f"block_device asks for {ephemeral} GB of ephemeral disks, and {flavor.name} has {flavor.ephemeral}"
        )
    for disk in disks:
        if disk.is_swap and not 0 < (disk.size * 1024 if disk.size else flavor.swap) <= flavor.swap:
            asked = f"{disk.size} GB of swap (volume_size is in GB)" if disk.size else "swap"
            builder.refuse(f"block_device asks for {asked}, and {flavor.name} has {flavor.swap} MB")
        if disk.is_local and disk.is_root and disk.size and 0 < flavor.disk < disk.size:
            builder.refuse(f"block_device asks for a local root of {disk.size} GB, and {flavor.name} has {flavor.disk}")
