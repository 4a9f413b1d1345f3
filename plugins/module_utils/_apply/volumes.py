"""The steps on volumes and their attachments."""

from __future__ import annotations

import random
import time
from typing import Callable

from .._cloud.actions import cause, events, failure_in
from .._cloud.api import Written
from .._errors import CloudError, LookAgainError, LostReplyError
from .._plan import steps
from .._plan.new_disk import EDITS_FLAG, SETS_FLAG_ON_ATTACH
from .._plan.volume import GROWS_ATTACHED
from .._state.catalog import VOLUME
from .._state.resources import Attachment, Volume
from .job import Job

_TURN_PATIENCE = 300  # Seconds. Cinder lets one server at a time attach or detach a multiattach volume.


def read_volume(job: Job, volume_id: str) -> Volume | None:
    return job.catalog.renewed(job.cloud).get(VOLUME, volume_id)


def settled_volume(job: Job, volume_id: str, what: str) -> Volume | None:
    def probe() -> list[Volume | None] | None:
        volume = read_volume(job, volume_id)
        return None if volume and volume.is_busy else [volume]

    return (probe() or job.cloud.clock.wait(f"the volume {volume_id} {what}", probe))[0]


def _usable(job: Job, volume_id: str, what: str, doing: str, request_id: str = "") -> Volume:
    volume = settled_volume(job, volume_id, what)
    if volume is None or volume.status.startswith("error"):
        ending = f"ended with the status {volume.status}" if volume else "is gone"
        identified = f" (request id {request_id})" if request_id else ""
        raise CloudError(f"Could not {doing}: the volume {volume_id} {ending}{identified}.")
    return volume


def make(job: Job, step: steps.MakeVolume) -> None:
    name = step.attributes["name"]

    def namesakes() -> list[str]:
        return [each.id for each in job.catalog.renewed(job.cloud).search(VOLUME, name=name)]

    try:
        written = job.cloud.cinder.write("POST", "/volumes", {"volume": step.attributes}, f"create the volume {name}")
    except LostReplyError as lost:
        job.cloud.clock.until(f"a volume named {name} to appear", lambda: namesakes() or None, lost.patience)
        raise
    volume_id = written.body["volume"]["id"]
    if set(namesakes()) - {volume_id}:
        settled_volume(job, volume_id, "to be created")
        job.skips_wait = False
        delete(job, steps.DeleteVolume(volume_id))
        raise LookAgainError(f"Another run keeps creating a volume named {name} at the same time.")
    job.made_volumes[name] = volume_id
    if job.skips_wait:
        job.learned |= {"id": volume_id, "status": written.body["volume"]["status"]}
    else:
        _usable(job, volume_id, "to be created", f"create the volume {name}", written.request_id)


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


def flag(job: Job, step: steps.FlagVolume) -> None:
    body = {"volumeAttachment": {"volumeId": step.volume_id, "delete_on_termination": step.delete_on_termination}}
    path = f"/servers/{step.server_id}/os-volume_attachments/{step.volume_id}"
    job.cloud.nova.write("PUT", path, body, f"set delete_on_termination of the volume {step.volume_id}", EDITS_FLAG)


def _in_turn(job: Job, volume_id: str, write: Callable[[], Written]) -> Written:
    deadline = time.monotonic() + _TURN_PATIENCE
    while True:
        try:
            return write()
        except LookAgainError as error:
            volume = read_volume(job, volume_id) if error.status == 400 and "status" in str(error) else None
            if not (volume and volume.multiattach) or volume.status.startswith("error") or time.monotonic() > deadline:
                raise
            job.cloud.clock.sleep(
                random.uniform(0.1, 0.8), f"wait for other servers to finish with the volume {volume_id}"
            )


def _attachment(job: Job, volume_id: str) -> Attachment | None:
    return job.catalog.renewed(job.cloud).attachments(job.server.id).get(volume_id)


def attach(job: Job, step: steps.Attach) -> None:
    volume_id, server_id = step.volume_id or job.made_volumes[step.volume_name], job.server.id
    doing = f"attach the volume {volume_id} to {job.server.name}"
    given = {"device": step.device, "tag": step.tag, "delete_on_termination": step.delete_on_termination}
    body = {"volumeAttachment": {"volumeId": volume_id} | {name: value for name, value in given.items() if value}}
    version = SETS_FLAG_ON_ATTACH if step.delete_on_termination else None
    written = _in_turn(job, volume_id, lambda: job.write("POST", "/os-volume_attachments", body, doing, version))
    job.learned["device"] = written.body["volumeAttachment"].get("device")
    is_offloaded = job.server.state == "shelved_offloaded"  # No host is involved, so it is done at once.
    started = time.monotonic()

    def is_complete() -> bool:
        if step.asks_cinder:
            volume = read_volume(job, volume_id)
            if volume and volume.status.startswith("error"):
                raise CloudError(
                    f"Could not {doing}: it ended with the status {volume.status} (request id {written.request_id})."
                )
            return bool(volume and server_id in volume.devices)
        found = events(job.cloud, server_id, written.request_id)
        return bool(found) and all(event.get("result") == "Success" for event in found)

    def probe() -> Attachment | None:
        is_done = is_offloaded or is_complete()
        if not is_done and time.monotonic() - started < 1:  # Failure is rare: spare Nova the early looks.
            return None
        attachment = _attachment(job, volume_id)
        if attachment is None:
            job.await_idle("to take the volume", limit=1)  # It says so if the server itself is gone.
            raise CloudError(
                f"Could not {doing}: the attachment vanished. {cause(job.cloud, server_id, written.request_id)}."
            )
        return attachment if is_done else None

    if not job.skips_wait:
        job.learned["device"] = job.cloud.clock.wait(f"the volume {volume_id} to be attached", probe).device


def detach(job: Job, step: steps.Detach) -> None:
    volume_id, server_id = step.volume_id, job.server.id
    doing = f"detach the volume {volume_id} from {job.server.name}"
    written = _in_turn(job, volume_id, lambda: job.write("DELETE", f"/os-volume_attachments/{volume_id}", None, doing))

    def probe() -> bool | None:
        if _attachment(job, volume_id):
            if failure := failure_in(events(job.cloud, server_id, written.request_id)):
                raise CloudError(f"Could not {doing}: {failure} (request id {written.request_id}).")
            return None
        volume = read_volume(job, volume_id) if step.asks_cinder else None
        return True if volume is None or server_id not in volume.devices else None

    if not job.skips_wait:
        job.cloud.clock.wait(f"the volume {volume_id} to be detached", probe)
