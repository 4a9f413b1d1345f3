"""Plan a volume. A server's named volumes are made, checked and grown by the same functions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from .._arguments.values import is_uuid, without_unset
from .._fields import KNOWN_AFTER_APPLY
from .._state.catalog import IMAGE, SNAPSHOT, VOLUME, VOLUME_TYPE, VOLUME_ZONE, Catalog, Kind
from .._state.describe import describe_volume
from .._state.disks import is_from_image
from .._state.origin import with_origins
from .._state.resources import Volume, id_of
from .._state.wanted import Ref, WantedVolume
from .._versions import GROWS_ATTACHED
from .._wording import some
from .change import Plan, change, remainder
from .draft import Draft, ambiguity
from .image import resolve_image
from .reservations import clear_stale_reservations
from .steps import DeleteVolume, EditVolume, GrowVolume, MakeVolume, SetReadOnly

_SOURCE_ARGUMENTS = {"snapshot": "snapshot_id", "volume": "source_vol_id"}


def find_volumes(catalog: Catalog, wanted: WantedVolume) -> Sequence[Volume]:
    return Draft(catalog, "volume", wanted.key, wanted.key).candidates(
        VOLUME, Ref(wanted.key, "id" if wanted.id else "name")
    )


def plan_volume(catalog: Catalog, wanted: WantedVolume, found: Sequence[Volume]) -> Plan:
    draft = Draft(catalog, "volume", wanted.name or wanted.key, wanted.key, found[0].id if found else None)
    if len(found) > 1:
        draft.refuse(ambiguity("volume", wanted.name, found))
        return draft.finish()
    if not (found or wanted.id):
        draft.refuse_id_as_name(VOLUME, wanted.key)
    if not wanted.present:
        if found:
            _delete(draft, found[0])
        return draft.finish(is_proved_by_steps=True, optional_wait="state")
    if found:
        return draft.finish(outcome=describe_volume(catalog, _update(draft, wanted, found[0])))
    if wanted.id:
        draft.report_unknown_id(wanted.id)
        return draft.finish()
    step, future = design_volume(draft, wanted)
    outcome = describe_volume(catalog, future)
    shown = {name: value for name, value in outcome.items() if value and name not in ("id", "name", "status", "region")}
    outcome |= {name: KNOWN_AFTER_APPLY for name in ("volume_type", "availability_zone") if not outcome[name]}
    outcome["multiattach"] = None  # It comes from the type, which many clouds do not explain to users.
    outcome = with_origins(outcome, "volume", wanted.key)
    draft.add(change("volume", None, shown, "create", {"task": wanted, "image_id": future.image_id}), step)
    if wanted.read_only:
        draft.follow_ups.append(remainder(wanted))
        return draft.finish(outcome=outcome, next_goal=wanted)
    return draft.finish(outcome=outcome, optional_wait="state")


def design_volume(draft: Draft, wanted: WantedVolume, argument: str | None = None) -> tuple[MakeVolume, Volume]:
    """The step that makes a volume, and the volume as it will be. Problems are blamed on `argument` if given."""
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
        image = resolve_image(draft, wanted.source, argument or f"image_{wanted.source.by}")
        future, smallest = (
            replace(future, image_id=image.id, image_name=image.name, bootable=True),
            image.min_disk,
        )
        snapshot_id = image.root_snapshot_id  # Such an image is itself empty.
    elif wanted.source and wanted.source_type == "snapshot":
        snapshot = draft.find(SNAPSHOT, wanted.source, argument or "snapshot_id")
        future = replace(future, snapshot_id=snapshot.id if snapshot else KNOWN_AFTER_APPLY)
        smallest = snapshot.size if snapshot else 0
    elif wanted.source:
        original = draft.find(VOLUME, wanted.source, argument or "source_vol_id")
        future = replace(future, source_volume_id=original.id if original else KNOWN_AFTER_APPLY)
        smallest = original.size if original else 0
        if original:
            check_not_reserved(draft, original, f"{original} cannot be copied")
    if wanted.size is None and wanted.source_type in ("blank", "image"):
        draft.refuse("size is needed to create a volume, unless it is a copy of a snapshot or a volume")
    elif wanted.size and wanted.size < smallest:
        draft.refuse(
            f"{argument or 'size'}: the {wanted.source_type} {wanted.source} needs {smallest} GB, not {wanted.size}"
        )
    volume_type = draft.find(VOLUME_TYPE, wanted.volume_type, argument or "volume_type") if wanted.volume_type else None
    if wanted.zone:
        draft.find(VOLUME_ZONE, Ref(wanted.zone, "name"), argument or "availability_zone")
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
    """Cinder shows the type's name, or its id to an admin."""
    return ref.value == volume.volume_type or any(
        ref.names(each.id, each.name) and volume.volume_type in (each.id, each.name)
        for each in catalog.search(VOLUME_TYPE)
    )


def fixed_differences(draft: Draft, wanted: WantedVolume, volume: Volume) -> Iterator[tuple[str, object, object]]:
    """What differs that only a new volume could have."""
    if wanted.volume_type and not has_type(draft.catalog, volume, wanted.volume_type):
        yield "volume_type", volume.volume_type, wanted.volume_type.value
    if wanted.zone not in (None, volume.zone):
        yield "availability_zone", volume.zone, wanted.zone
    source = wanted.source
    if source and wanted.source_type == "image":
        may_be_gone = volume.snapshot_id and not draft.candidates(IMAGE, source)  # Cinder only knows its snapshot.
        if not (
            is_from_image(draft.catalog, volume, source)
            or source.names(volume.image_id, volume.image_name)
            or may_be_gone
        ):
            yield "image", volume.image_name or volume.image_id, source.value
    elif source:
        origin = volume.source_volume_id if wanted.source_type == "volume" else volume.snapshot_id
        if origin is None or (origin != source.value and not _may_have_been(draft, wanted, source, origin)):
            yield _SOURCE_ARGUMENTS[wanted.source_type], origin, source.value


def _may_have_been(draft: Draft, wanted: WantedVolume, source: Ref, origin: str) -> bool:
    """A source given by name may have been deleted or renamed since, and that is no difference."""
    kind: Kind[Any] = SNAPSHOT if wanted.source_type == "snapshot" else VOLUME
    now = draft.catalog.get(kind, origin)
    if now is None:
        return not is_uuid(source.value)
    if now.name == source.value:
        return True
    was_renamed = not (is_uuid(source.value) or source.is_unknown or draft.candidates(kind, source))
    if was_renamed:
        draft.unverified.append("block_device" if draft.kind == "server" else _SOURCE_ARGUMENTS[wanted.source_type])
    return was_renamed


def grow_volume(draft: Draft, volume: Volume, size: int, argument: str) -> GrowVolume:
    if volume.devices:
        draft.require("cinder", GROWS_ATTACHED, f"{argument}: growing an attached volume")
    return GrowVolume(volume.id, size)


def check_not_reserved(draft: Draft, volume: Volume, what: str) -> None:
    if volume.status not in ("available", "in-use") and not volume.is_busy:
        draft.refuse(f"{what} while the volume is {volume.status}, as that of a shelved server is")


def check_healthy(draft: Draft, volume: Volume) -> None:
    if volume.status.startswith("error"):
        draft.refuse(f"the volume {volume} has the status {volume.status}: repair or delete it")


def _update(draft: Draft, wanted: WantedVolume, volume: Volume) -> Volume:
    check_healthy(draft, volume)
    future = volume
    differences = list(fixed_differences(draft, wanted, volume))
    if wanted.size and wanted.size < volume.size:
        differences.append(("size", volume.size, wanted.size))
    for name, before, after in differences:
        effect = "only a new volume could have that"
        draft.add(change(name, before, after, "replace", after, effect=effect, consent=None))
        draft.refuse(
            f"{name} would change from {before} to {after}, and a volume is never replaced, as its data would be lost"
        )

    for name, before, after in (
        ("name", volume.name, wanted.name),
        ("description", volume.description, wanted.description),
    ):
        if after not in (None, before):
            draft.add(change(name, before, after, "update", after), EditVolume(volume.id, {name: after}, {}))
    edited = {key: value for key, value in (wanted.metadata or {}).items() if volume.metadata.get(key) != value}
    if edited:
        replaced = {key: volume.metadata[key] for key in edited if key in volume.metadata}
        draft.add(change("metadata", replaced, edited, "update", wanted.metadata), EditVolume(volume.id, {}, edited))
    if wanted.size and wanted.size > volume.size:
        check_not_reserved(draft, volume, "size cannot change")
        step = grow_volume(draft, volume, wanted.size, "size")
        draft.add(change("size", volume.size, wanted.size, "update", wanted.size, effect="grown in place"), step)
        future = replace(future, size=wanted.size)
    if wanted.read_only is not None and wanted.read_only != volume.read_only:
        if volume.status != "available":
            draft.missing[f"read_only cannot change while the volume is {volume.status}: detach it first"] = "read_only"
        flag = SetReadOnly(volume.id, wanted.read_only)
        part_of = remainder(wanted) if wanted.read_only else None
        draft.add(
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


def _delete(draft: Draft, volume: Volume) -> None:
    clearing = clear_stale_reservations(draft, volume)
    if volume.devices or volume.status in ("in-use", "reserved"):
        holders = set(draft.catalog.holders(volume.id)) - {step.server_id for step in clearing}
        if holders:
            draft.missing[f"the volume is attached to {', '.join(sorted(holders))}: detach it first"] = "state"
        elif not clearing:
            draft.refuse(
                f"the volume is {volume.status}, though no server has it: delete its attachment in Cinder first"
            )
    snapshots = [each for each in draft.catalog.search(SNAPSHOT, volume_id=volume.id) if each.volume_id == volume.id]
    if snapshots:
        draft.missing[f"the volume has snapshots ({some(map(str, snapshots))}): delete them first"] = "state"
    draft.add(change("volume", str(volume), None, "delete", volume.id), *clearing, DeleteVolume(volume.id))
