"""The steps that attach a volume to a server, flag it and detach it."""

from __future__ import annotations

import random
import time
from typing import Callable

from .._arguments.values import without_unset
from .._cloud.actions import cause, events
from .._cloud.api import Written
from .._errors import CloudError, LookAgainError
from .._plan import steps
from .._plan.reservations import stale_reservations
from .._state.catalog import VOLUME
from .._state.resources import Attachment
from .._versions import EDITS_FLAG, LISTS_ATTACHMENTS, SETS_FLAG_ON_ATTACH
from .job import Job

_BOOT_PATIENCE = 2  # Seconds. A server reserves its volumes a moment before Nova shows it.
_TURN_PATIENCE = 300  # Seconds. Cinder lets one server at a time attach or detach a multiattach volume.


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
            volume = job.now().get(VOLUME, volume_id) if error.status == 400 and "status" in str(error) else None
            if not (volume and volume.multiattach) or volume.status.startswith("error") or time.monotonic() > deadline:
                raise
            job.cloud.clock.sleep(
                random.uniform(0.1, 0.8), f"wait for other servers to finish with the volume {volume_id}"
            )


def _attachment(job: Job, volume_id: str) -> Attachment | None:
    return job.now().attachments(job.server.id).get(volume_id)


def attach(job: Job, step: steps.Attach) -> None:
    volume_id, server_id = step.volume_id or job.made[steps.volume_key(step.volume_name)], job.server.id
    doing = f"attach the volume {volume_id} to {job.server.name}"
    given = {"device": step.device, "tag": step.tag, "delete_on_termination": step.delete_on_termination}
    body = {"volumeAttachment": {"volumeId": volume_id} | without_unset(given)}
    version = SETS_FLAG_ON_ATTACH if step.delete_on_termination else None
    written = _in_turn(job, volume_id, lambda: job.write("POST", "/os-volume_attachments", body, doing, version))
    job.learned["device"] = written.body["volumeAttachment"].get("device")
    is_offloaded = job.server.state == "shelved_offloaded"  # No host is involved, so it is done at once.
    started = time.monotonic()

    def is_complete() -> bool:
        if step.asks_cinder:
            volume = job.now().get(VOLUME, volume_id)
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
            job.check_log(doing, written.request_id)
            return None
        volume = job.now().get(VOLUME, volume_id) if step.asks_cinder else None
        return True if volume is None or server_id not in volume.devices else None

    if not job.skips_wait:
        job.cloud.clock.wait(f"the volume {volume_id} to be detached", probe)


def clear_reservation(job: Job, step: steps.ClearReservation) -> None:
    doing = f"clear the reservation {step.attachment_id} of the volume {step.volume_id}"
    job.cloud.clock.sleep(_BOOT_PATIENCE, doing)
    catalog = job.now()
    volume = catalog.get(VOLUME, step.volume_id)
    if not (volume and step in stale_reservations(catalog, volume)):
        raise LookAgainError(f"The reservation {step.attachment_id} of the volume {step.volume_id} has changed.")
    job.cloud.cinder.write("DELETE", f"/attachments/{step.attachment_id}", None, doing, LISTS_ATTACHMENTS)
