"""Plan a volume. A server's named volumes are made, checked and grown by the same functions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..._arguments.values import is_uuid
from ..._core.builder import PlanBuilder, ambiguity, candidates
from ..._core.catalog import Catalog
from ..._core.owner import check_owner, marking
from ..._core.plan import Plan, change, remainder
from ..._core.resource import Ref, ResourceType, id_of
from ..._json import without_unset
from ..._unknown import KNOWN_AFTER_APPLY, is_unknown
from ..._versions import GROWS_ATTACHED
from ..._wording import some
from ..lookups import IMAGE, VOLUME_TYPE, VOLUME_ZONE
from ..server.disks.match import is_from_image
from ..server.image import resolve_image
from ..server.read import SERVER
from .arguments import WantedVolume
from .model import OWNER_KEY, SNAPSHOT, VOLUME, Volume, describe_volume, holder_ids_of, owner_value
from .reservations import clear_stale_reservations
from .steps import DeleteVolume, EditVolume, GrowVolume, MakeVolume, MarkVolume, SetReadOnly

_SOURCE_ARGUMENTS = {"snapshot": "snapshot_id", "volume": "source_vol_id"}


def plan_volume(catalog: Catalog, wanted: WantedVolume, found: Sequence[Volume]) -> Plan:
    name = wanted.name or (found[0].name if found else None)
    builder = PlanBuilder(catalog, "volume", name or wanted.key, wanted.key, found[0].id if found else None)
    if len(found) > 1:
        builder.refuse(ambiguity("volume", wanted.name, found))
        return builder.finish()
    if not (found or wanted.id):
        builder.refuse_id_as_name(VOLUME, wanted.key)
    if found:
        check_owner(builder, wanted.owner, found[0])
    if not wanted.present:
        if found:
            _delete(builder, found[0])
        return builder.finish(is_proved_by_steps=True, optional_wait="state")
    if found:
        return builder.finish(outcome=describe_volume(catalog, _update(builder, wanted, found[0])))
    if wanted.id:
        builder.report_unknown_id(wanted.id)
        return builder.finish()
    step, future = design_volume(builder, wanted)
    outcome = describe_volume(catalog, future)
    shown = {name: value for name, value in outcome.items() if value and name not in ("id", "name", "status", "region")}
    shown = {
        name: value
        for name, value in shown.items()
        if name not in ("volume_type", "availability_zone") or not is_unknown(value)
    }
    marks = wanted.owner.marks if wanted.owner else frozenset()
    covered = {"task": wanted, "image_id": future.image_id, "marks": sorted(marks) or None}
    builder.add(change("volume", None, shown, "create", covered), replace(step, marks=marks))
    if wanted.read_only:
        builder.follow_ups.append(remainder(wanted))
        return builder.finish(outcome=outcome, next_goal=wanted)
    return builder.finish(outcome=outcome, optional_wait="state")


def design_volume(builder: PlanBuilder, wanted: WantedVolume, argument: str | None = None) -> tuple[MakeVolume, Volume]:
    """Return the step that makes a volume, and the volume as it will be. Problems name `argument` if it is given."""
    future = Volume(
        KNOWN_AFTER_APPLY,
        wanted.name or "",
        description=wanted.description or "",
        metadata=wanted.metadata or {},
        zone=wanted.zone,
        read_only=bool(wanted.read_only),
    )
    smallest, snapshot_id = 0, None
    if wanted.source and wanted.source_type == "image":
        image = resolve_image(builder, wanted.source, argument or f"image_{wanted.source.by}")
        future, smallest = (
            replace(future, image_id=image.id, image_name=image.name, bootable=True),
            image.min_disk,
        )
        snapshot_id = image.root_snapshot_id  # Such an image is itself empty.
    elif wanted.source and wanted.source_type == "snapshot":
        snapshot = builder.find(SNAPSHOT, wanted.source, argument or "snapshot_id")
        future = replace(future, snapshot_id=snapshot.id if snapshot else KNOWN_AFTER_APPLY)
        smallest = snapshot.size if snapshot else 0
    elif wanted.source:
        original = builder.find(VOLUME, wanted.source, argument or "source_vol_id")
        future = replace(future, source_volume_id=original.id if original else KNOWN_AFTER_APPLY)
        smallest = original.size if original else 0
        if original:
            check_not_reserved(builder, original, f"{original} cannot be copied")
    if wanted.size is None and wanted.source_type in ("blank", "image"):
        builder.refuse("size is needed to create a volume, unless it is a copy of a snapshot or a volume")
    elif wanted.size and wanted.size < smallest:
        builder.refuse(
            f"{argument or 'size'}: the {wanted.source_type} {wanted.source} needs {smallest} GB, not {wanted.size}"
        )
    volume_type = (
        builder.find(VOLUME_TYPE, wanted.volume_type, argument or "volume_type") if wanted.volume_type else None
    )
    if wanted.zone:
        builder.find(VOLUME_ZONE, Ref(wanted.zone, "name"), argument or "availability_zone")
    future = replace(future, size=wanted.size or smallest, volume_type=volume_type.name if volume_type else None)
    attributes = {
        "name": wanted.name,
        "size": future.size,
        "description": wanted.description,
        "metadata": wanted.metadata,
        "volume_type": id_of(volume_type),
        "availability_zone": wanted.zone,
        "imageRef": None if snapshot_id else future.image_id,
        "snapshot_id": snapshot_id or future.snapshot_id,
        "source_volid": future.source_volume_id,
    }
    return MakeVolume(without_unset(attributes)), future


def has_type(catalog: Catalog, volume: Volume, ref: Ref) -> bool:
    """Return whether the volume has this type. Cinder shows the type's name, or its id to an admin."""
    return ref.value == volume.volume_type or any(
        ref.names(each.id, each.name) and volume.volume_type in (each.id, each.name)
        for each in catalog.search(VOLUME_TYPE)
    )


def fixed_differences(
    builder: PlanBuilder, wanted: WantedVolume, volume: Volume
) -> Iterator[tuple[str, object, object]]:
    """Yield the name, the present value and the wanted value of each difference that needs a new volume."""
    if volume.is_planned:  # What Cinder has yet to choose is not different.
        if wanted.volume_type and not volume.volume_type:
            builder.unverified.append("volume_type")
            wanted = replace(wanted, volume_type=None)
        if wanted.zone and not volume.zone:
            builder.unverified.append("availability_zone")
            wanted = replace(wanted, zone=None)
    if wanted.volume_type and not has_type(builder.catalog, volume, wanted.volume_type):
        yield "volume_type", volume.volume_type, wanted.volume_type.value
    if wanted.zone not in (None, volume.zone):
        yield "availability_zone", volume.zone, wanted.zone
    source = wanted.source
    if source and wanted.source_type == "image":
        may_be_gone = volume.snapshot_id and not candidates(
            builder.catalog, IMAGE, source
        )  # Cinder only knows its snapshot.
        if not (
            is_from_image(builder.catalog, volume, source)
            or source.names(volume.image_id, volume.image_name)
            or may_be_gone
        ):
            yield "image", volume.image_name or volume.image_id, source.value
    elif source:
        origin = volume.source_volume_id if wanted.source_type == "volume" else volume.snapshot_id
        if origin is None or (origin != source.value and not _may_have_been(builder, wanted, source, origin)):
            yield _SOURCE_ARGUMENTS[wanted.source_type], origin, source.value


def _may_have_been(builder: PlanBuilder, wanted: WantedVolume, source: Ref, origin: str) -> bool:
    """Return whether a source given by name may be the volume's own, which may since have been deleted or renamed."""
    kind: ResourceType[Any] = SNAPSHOT if wanted.source_type == "snapshot" else VOLUME
    now = builder.catalog.get(kind, origin)
    if now is None:
        return not is_uuid(source.value)
    if now.name == source.value:
        return True
    was_renamed = not (is_uuid(source.value) or source.is_unknown or candidates(builder.catalog, kind, source))
    if was_renamed:
        builder.unverified.append("block_device" if builder.kind == "server" else _SOURCE_ARGUMENTS[wanted.source_type])
    return was_renamed


def grow_volume(builder: PlanBuilder, volume: Volume, size: int, argument: str) -> GrowVolume:
    """Return the step that grows a volume. Refuse an attached one if Cinder is too old for that."""
    if volume.devices:
        builder.require("cinder", GROWS_ATTACHED, f"{argument}: growing an attached volume")
    return GrowVolume(volume.id, size)


def check_not_reserved(builder: PlanBuilder, volume: Volume, what: str) -> None:
    """Refuse work on a volume that is neither available, in use nor busy, such as a shelved server's."""
    if volume.status not in ("available", "in-use") and not volume.is_busy:
        builder.refuse(f"{what} while the volume is {volume.status}, as that of a shelved server is")


def check_healthy(builder: PlanBuilder, volume: Volume) -> None:
    """Refuse a volume that has an error status."""
    if volume.status.startswith("error"):
        builder.refuse(f"the volume {volume} has the status {volume.status}: repair or delete it")


def _compare_marks(builder: PlanBuilder, wanted: WantedVolume, volume: Volume) -> None:
    owner = wanted.owner
    if owner and volume.owners.get(OWNER_KEY) != owner_value(builder.catalog.project_id, volume.id, owner.marks):
        only_lacks_id = volume.owner_marks == owner.marks
        builder.add(
            replace(marking(owner, volume), is_routine=only_lacks_id), MarkVolume(volume.id, OWNER_KEY, owner.marks)
        )
    for key in volume.owners.keys() & wanted.dropped_marks:
        effect = "only the mark of an attachment is erased"
        builder.add(change("deployment", "(attached)", None, "update", key, effect=effect), MarkVolume(volume.id, key))


def _update(builder: PlanBuilder, wanted: WantedVolume, volume: Volume) -> Volume:
    check_healthy(builder, volume)
    _compare_marks(builder, wanted, volume)
    future = volume
    differences = list(fixed_differences(builder, wanted, volume))
    if wanted.size and wanted.size < volume.size:
        differences.append(("size", volume.size, wanted.size))
    for name, before, after in differences:
        effect = "only a new volume could have that"
        builder.add(change(name, before, after, "replace", after, effect=effect, consent=None))
        builder.refuse(
            f"{name} would change from {before} to {after}, and a volume is never replaced, as its data would be lost"
        )

    for name, before, after in (
        ("name", volume.name, wanted.name),
        ("description", volume.description, wanted.description),
    ):
        if after not in (None, before):
            builder.add(change(name, before, after, "update", after), EditVolume(volume.id, {name: after}, {}))
    edited = {key: value for key, value in (wanted.metadata or {}).items() if volume.metadata.get(key) != value}
    if edited:
        replaced = {key: volume.metadata[key] for key in edited if key in volume.metadata}
        builder.add(change("metadata", replaced, edited, "update", wanted.metadata), EditVolume(volume.id, {}, edited))
    if wanted.size and wanted.size > volume.size:
        check_not_reserved(builder, volume, "size cannot change")
        step = grow_volume(builder, volume, wanted.size, "size")
        builder.add(change("size", volume.size, wanted.size, "update", wanted.size, effect="grown in place"), step)
        future = replace(future, size=wanted.size)
    if wanted.read_only is not None and wanted.read_only != volume.read_only:
        if volume.status != "available":
            builder.note_missing(
                "read_only", f"read_only cannot change while the volume is {volume.status}: detach it first"
            )
        flag = SetReadOnly(volume.id, wanted.read_only)
        part_of = remainder(wanted) if wanted.read_only else None
        builder.add(
            change("read_only", volume.read_only, wanted.read_only, "update", wanted.read_only, part_of=part_of), flag
        )
        future = replace(future, read_only=wanted.read_only)
    description = volume.description if wanted.description is None else wanted.description
    return replace(
        future,
        name=wanted.name or volume.name,
        description=description,
        metadata={**volume.metadata, **edited},
    )


def _delete(builder: PlanBuilder, volume: Volume) -> None:
    clearing = clear_stale_reservations(builder, volume)
    if volume.devices or volume.status in ("in-use", "reserved"):
        holders = set(holder_ids_of(builder.catalog, volume)) - {step.server_id for step in clearing}
        if holders:
            servers = ", ".join(str(builder.catalog.get(SERVER, each) or each) for each in sorted(holders))
            builder.note_missing("state", f"the volume is attached to {servers}: detach it first")
        elif not clearing:
            builder.refuse(
                f"the volume is {volume.status}, though no server has it: delete its attachment in Cinder first"
            )
    snapshots = [each for each in builder.catalog.search(SNAPSHOT, volume_id=volume.id) if each.volume_id == volume.id]
    if snapshots:
        builder.note_missing("state", f"the volume has snapshots ({some(map(str, snapshots))}): delete them first")
    builder.add(change("volume", str(volume), None, "delete", volume.id), *clearing, DeleteVolume(volume.id))
