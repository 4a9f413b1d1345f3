"""The steps on volumes."""

from __future__ import annotations

from .._cloud.rivals import must_give_way
from .._errors import CloudError, LookAgainError, LostReplyError
from .._plan import steps
from .._state.catalog import VOLUME
from .._state.resources import Volume
from .._versions import GROWS_ATTACHED
from .job import Job


def settled_volume(job: Job, volume_id: str, what: str) -> Volume | None:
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


def make(job: Job, step: steps.MakeVolume) -> None:
    name = step.attributes["name"]

    def namesakes() -> list[Volume]:
        return list(job.now().search(VOLUME, name=name))

    try:
        written = job.cloud.cinder.write("POST", "/volumes", {"volume": step.attributes}, f"create the volume {name}")
    except LostReplyError as lost:
        job.cloud.clock.until(f"a volume named {name} to appear", lambda: namesakes() or None, lost.patience)
        raise
    volume_id = written.body["volume"]["id"]
    if must_give_way(job.cloud.clock, volume_id, namesakes):
        settled_volume(job, volume_id, "to be created")
        job.skips_wait = False
        delete(job, steps.DeleteVolume(volume_id))
        raise LookAgainError(f"Another run keeps creating a volume named {name} at the same time.")
    job.made[steps.volume_key(name)] = volume_id
    if job.skips_wait:
        job.learned |= {"id": volume_id, "status": written.body["volume"]["status"]}
    else:
        _usable(job, volume_id, "to be created", f"create the volume {name}", written.request_id)


def make_disk(job: Job, step: steps.MakeDisk) -> None:
    doing = f"create a volume for {job.name}"
    written = job.cloud.cinder.write("POST", "/volumes", {"volume": step.attributes}, doing)
    job.made[step.key] = written.body["volume"]["id"]
    _usable(job, job.made[step.key], "to be created", doing, written.request_id)


def await_volume(job: Job, step: steps.AwaitVolume) -> None:
    _usable(job, step.volume_id, "to be ready", "use a volume")


def edit(job: Job, step: steps.EditVolume) -> None:
    path, doing = f"/volumes/{step.volume_id}", f"update the volume {job.name}"
    if step.attributes:
        job.cloud.cinder.write("PUT", path, {"volume": step.attributes}, doing)
    if step.metadata:
        job.cloud.cinder.write("POST", f"{path}/metadata", {"metadata": dict(step.metadata)}, doing)


def grow(job: Job, step: steps.GrowVolume) -> None:
    doing = f"grow the volume {step.volume_id} to {step.size} GB"
    volume = _usable(job, step.volume_id, "to be ready", doing)
    if volume.size >= step.size:
        return
    version = None if volume.status == "available" else GROWS_ATTACHED
    written = job.cloud.cinder.write(
        "POST", f"/volumes/{volume.id}/action", {"os-extend": {"new_size": step.size}}, doing, version
    )
    if _usable(job, volume.id, "to grow", doing, written.request_id).size < step.size:
        raise CloudError(
            f"Could not {doing}: Cinder accepted that, but the size stayed (request id {written.request_id})."
        )


def set_read_only(job: Job, step: steps.SetReadOnly) -> None:
    body = {"os-update_readonly_flag": {"readonly": step.read_only}}
    job.cloud.cinder.write("POST", f"/volumes/{step.volume_id}/action", body, f"set read_only on the volume {job.name}")


def delete(job: Job, step: steps.DeleteVolume) -> None:
    doing = f"delete the volume {step.volume_id}"
    try:
        request_id = job.cloud.cinder.write("DELETE", f"/volumes/{step.volume_id}", None, doing).request_id
    except LostReplyError:
        raise
    except LookAgainError as error:  # Cinder names the status even when the cause is a snapshot.
        raise CloudError(str(error), error.status) from None
    if not job.skips_wait and (volume := settled_volume(job, step.volume_id, "to be deleted")):
        raise CloudError(f"Could not {doing}: it ended with the status {volume.status} (request id {request_id}).")
