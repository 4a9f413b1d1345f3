"""The steps on volumes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from ..._cloud.api import segment
from ..._core.job import Job, Prediction, despite_lost_replies, id_origin
from ..._core.overlay import Overlay
from ..._core.plan import Step
from ..._core.rivals import must_give_way
from ..._errors import CloudError, LookAgainError, LostReplyError
from ..._json import Json, without_nulls
from ..._unknown import Origin
from ..._versions import GROWS_ATTACHED
from ..lookups import IMAGE, VOLUME_TYPE
from ..server.model import EDITABLE
from .model import CINDER_ATTACHMENTS, NO_ID_YET, OWNER_KEY, SNAPSHOT, VOLUME, Volume, owner_value, parse_volume


def settled_volume(job: Job, volume_id: str, what: str) -> Volume | None:
    """Wait until the volume is not busy. Return it, or None if it is gone."""
    return job.cloud.clock.once_at_rest(
        f"the volume {volume_id} {what}",
        lambda: job.now().get(VOLUME, volume_id),
        lambda volume: volume and volume.is_busy,
    )


def _usable(job: Job, volume_id: str, what: str, doing: str, request_id: str = "") -> Volume:
    volume = settled_volume(job, volume_id, what)
    if volume is None or volume.status.startswith("error"):
        ending = f"ended with the status {volume.status}" if volume else "is gone"
        identified = f" (request id {request_id})" if request_id else ""
        raise CloudError(f"Could not {doing}: the volume {volume_id} {ending}{identified}.")
    return volume


def volume_key(name: str) -> str:
    """Return the key under which a job keeps the id of a named volume that it has made."""
    return f"volume {name}"


def predict_volume(run: Prediction, request: Json, *origins: Origin) -> str:
    """Add the volume that Cinder would make of this request. Return its id."""
    catalog = run.catalog
    image = catalog.get(IMAGE, request["imageRef"]) if request.get("imageRef") else None
    snapshot = catalog.get(SNAPSHOT, request["snapshot_id"]) if request.get("snapshot_id") else None
    source_id = snapshot.volume_id if snapshot else request.get("source_volid")
    source = (source_id and catalog.get(VOLUME, source_id)) or Volume("", "")
    raw = request | {
        "id": run.placeholders.new_id(*origins),
        "status": "available",
        "created_at": run.placeholders.now(),
    }
    volume_type = catalog.get(VOLUME_TYPE, request["volume_type"]) if request.get("volume_type") else None
    volume = replace(
        parse_volume(raw | {"size": request.get("size") or (snapshot or source).size}),
        volume_type=volume_type.name if volume_type else source.volume_type,
        multiattach=volume_type.may_be_multiattach if volume_type else source.multiattach,
        bootable=image is not None or source.bootable,
        image_id=image.id if image else source.image_id,
        image_name=image.name if image else source.image_name,
        min_ram=(image or source).min_ram,
    )
    return catalog.put(VOLUME, volume).id


def predict_holder(
    catalog: Overlay, volume_id: str, server_id: str, device: str | None, is_reserved: bool = False
) -> None:
    """Show the volume as attached to the server at a device, as reserved for it, or with neither as free of it."""
    volume = catalog.get(VOLUME, volume_id) if catalog.version("cinder") else None
    if volume:
        devices = without_nulls({**volume.devices, server_id: device})
        catalog.edit(
            VOLUME,
            volume_id,
            devices=devices,
            status="reserved" if is_reserved else "in-use" if devices else "available",
        )
        catalog.answer(
            CINDER_ATTACHMENTS, volume_id, [{"id": "", "instance": server_id, "status": "reserved"}] * is_reserved
        )


@dataclass(frozen=True)
class MakeVolume(Step):
    """Create a named volume and wait for it. It deletes its own volume if another run's is to stay."""

    attributes: Json
    marks: frozenset[str] = frozenset()  # Of its deployment and its entry.

    def apply(self, job: Job) -> None:
        name, attributes = self.attributes["name"], dict(self.attributes)
        if self.marks:
            early = owner_value(job.cloud.project_id, NO_ID_YET, self.marks)
            attributes["metadata"] = {**attributes.get("metadata", {}), OWNER_KEY: early}

        def same_name() -> list[Volume]:
            return list(job.now().search(VOLUME, name=name))

        try:
            written = job.cloud.cinder.write("POST", "/volumes", {"volume": attributes}, f"create the volume {name}")
        except LostReplyError as lost:
            job.cloud.clock.until(f"a volume named {name} to appear", lambda: same_name() or None, lost.patience)
            raise
        volume_id = written.body["volume"]["id"]
        if must_give_way(job.cloud.clock, volume_id, same_name):
            settled_volume(job, volume_id, "to be created")
            job.skips_wait = False
            DeleteVolume(volume_id).apply(job)
            raise LookAgainError(f"Another run keeps creating a volume named {name} at the same time.")
        job.made[volume_key(name)] = volume_id
        if self.marks:
            despite_lost_replies(partial(MarkVolume(volume_id, OWNER_KEY, self.marks).apply, job))
        if job.skips_wait:
            job.learned |= {"id": volume_id, "status": written.body["volume"]["status"]}
        else:
            _usable(job, volume_id, "to be created", f"create the volume {name}", written.request_id)

    def predict(self, run: Prediction) -> None:
        name = self.attributes["name"]
        run.made[volume_key(name)] = predict_volume(
            run, self.attributes, _id_origin(run, name), Origin("volume", name, "id")
        )
        if self.marks:
            MarkVolume(run.made[volume_key(name)], OWNER_KEY, self.marks).predict(run)


@dataclass(frozen=True)
class MarkVolume(Step):
    """Write marks to one key of a volume's metadata, or without marks erase that key."""

    volume_id: str
    key: str
    marks: frozenset[str] = frozenset()
    can_skip_wait = False

    def apply(self, job: Job) -> None:
        path, doing = f"/volumes/{self.volume_id}/metadata", f"mark the volume {self.volume_id}"
        if self.marks:
            value = owner_value(job.cloud.project_id, self.volume_id, self.marks)
            job.cloud.cinder.write("POST", path, {"metadata": {self.key: value}}, doing)
        else:
            job.cloud.cinder.write("DELETE", f"{path}/{segment(self.key)}", None, doing)

    def predict(self, run: Prediction) -> None:
        if volume := run.catalog.get(VOLUME, self.volume_id):
            value = owner_value(run.catalog.project_id, volume.id, self.marks) if self.marks else None
            run.catalog.edit(VOLUME, volume.id, owners=without_nulls({**volume.owners, self.key: value}))


@dataclass(frozen=True)
class MakeDisk(Step):
    """Make a volume that Nova would otherwise make at boot."""

    key: str  # Stands for its id in later steps.
    attributes: Json

    def apply(self, job: Job) -> None:
        doing = f"create a volume for {job.name}"
        written = job.cloud.cinder.write("POST", "/volumes", {"volume": self.attributes}, doing)
        job.made[self.key] = written.body["volume"]["id"]
        _usable(job, job.made[self.key], "to be created", doing, written.request_id)

    def predict(self, run: Prediction) -> None:
        run.made[self.key] = predict_volume(run, self.attributes, run.origin("volume"))


@dataclass(frozen=True)
class AwaitVolume(Step):
    """Wait until a volume is not busy. Fail if it is gone or has an error status."""

    volume_id: str

    def apply(self, job: Job) -> None:
        _usable(job, self.volume_id, "to be ready", "use a volume")


@dataclass(frozen=True)
class EditVolume(Step):
    """Set a volume's name, its description or keys of its metadata."""

    volume_id: str
    attributes: Json
    metadata: Mapping[str, str]

    def apply(self, job: Job) -> None:
        path, doing = f"/volumes/{self.volume_id}", f"update the volume {job.name}"
        if self.attributes:
            job.cloud.cinder.write("PUT", path, {"volume": self.attributes}, doing)
        if self.metadata:
            job.cloud.cinder.write("POST", f"{path}/metadata", {"metadata": dict(self.metadata)}, doing)

    def predict(self, run: Prediction) -> None:
        volume = run.catalog.get(VOLUME, self.volume_id)
        if volume and "name" in self.attributes:
            run.placeholders.rename(volume.id, volume.name, _id_origin(run, self.attributes["name"]))
        run.catalog.edit(
            VOLUME, self.volume_id, **self.attributes, metadata={**(volume.metadata if volume else {}), **self.metadata}
        )


@dataclass(frozen=True)
class GrowVolume(Step):
    states = EDITABLE
    volume_id: str
    size: int

    def apply(self, job: Job) -> None:
        doing = f"grow the volume {self.volume_id} to {self.size} GB"
        volume = _usable(job, self.volume_id, "to be ready", doing)
        if volume.size >= self.size:
            return
        version = None if volume.status == "available" else GROWS_ATTACHED
        written = job.cloud.cinder.write(
            "POST", f"/volumes/{volume.id}/action", {"os-extend": {"new_size": self.size}}, doing, version
        )
        if _usable(job, volume.id, "to grow", doing, written.request_id).size < self.size:
            raise CloudError(
                f"Could not {doing}: Cinder accepted that, but the size stayed (request id {written.request_id})."
            )

    def predict(self, run: Prediction) -> None:
        run.catalog.edit(VOLUME, self.volume_id, size=self.size)


@dataclass(frozen=True)
class SetReadOnly(Step):
    volume_id: str
    read_only: bool

    def apply(self, job: Job) -> None:
        body = {"os-update_readonly_flag": {"readonly": self.read_only}}
        job.cloud.cinder.write(
            "POST", f"/volumes/{self.volume_id}/action", body, f"set read_only on the volume {job.name}"
        )

    def predict(self, run: Prediction) -> None:
        run.catalog.edit(VOLUME, self.volume_id, read_only=self.read_only)


@dataclass(frozen=True)
class DeleteVolume(Step):
    volume_id: str

    def apply(self, job: Job) -> None:
        doing = f"delete the volume {self.volume_id}"
        try:
            request_id = job.cloud.cinder.write("DELETE", f"/volumes/{self.volume_id}", None, doing).request_id
        except LostReplyError:
            raise
        except LookAgainError as error:  # Cinder names the status even when the cause is a snapshot.
            found = job.now().get(VOLUME, self.volume_id)
            if found is None or found.status == "deleting":  # Another run was first.
                raise
            raise CloudError(str(error), error.status) from None
        if not job.skips_wait and (volume := settled_volume(job, self.volume_id, "to be deleted")):
            raise CloudError(f"Could not {doing}: it ended with the status {volume.status} (request id {request_id}).")

    def predict(self, run: Prediction) -> None:
        run.catalog.remove(VOLUME, self.volume_id)


def _id_origin(run: Prediction, name: str) -> Origin:
    return id_origin("volume", name, run.catalog.base.search(VOLUME, name=name))
