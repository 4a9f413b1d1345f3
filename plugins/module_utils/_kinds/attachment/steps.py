"""The steps that attach a volume to a server, flag it and detach it."""

from __future__ import annotations

import random
import string
import time
from dataclasses import dataclass
from itertools import product
from typing import Callable

from ..._cloud.api import Written
from ..._core.job import Job, Prediction
from ..._core.plan import Step
from ..._errors import CloudError, LookAgainError
from ..._json import without_unset
from ..._versions import EDITS_FLAG, SETS_FLAG_ON_ATTACH
from ..server.action_log import cause, events
from ..server.job import LockedStep, ServerJob, predict_edit, predicted_server
from ..server.model import PLUGGABLE, SHELVED, Attachment
from ..server.read import ATTACHMENTS, FULL_SERVER
from ..volume.model import VOLUME
from ..volume.steps import predict_holder, volume_key

_ATTACHABLE = PLUGGABLE | SHELVED | {"resized"}
_TURN_TIMEOUT = 300  # Seconds. Cinder lets one server at a time attach or detach a multiattach volume.


def _in_turn(job: ServerJob, volume_id: str, write: Callable[[], Written]) -> Written:
    """Send a write, and repeat it while another server is attaching or detaching the same multiattach volume."""
    deadline = time.monotonic() + _TURN_TIMEOUT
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


def _attachment(job: ServerJob, volume_id: str) -> Attachment | None:
    return job.now().ask(ATTACHMENTS, job.server.id).get(volume_id)


def predict_attachment(run: Prediction, volume_id: str, flag: bool, tag: str | None, asks_cinder: bool = True) -> None:
    """Show the volume as attached to the plan's server, at the first free device."""
    server = predicted_server(run)
    attachments = run.catalog.ask(ATTACHMENTS, server.id)
    letters = ("".join(each) for length in (1, 2) for each in product(string.ascii_lowercase, repeat=length))
    used = {each.device for each in attachments.values()} | {"/dev/vda" if server.image_id else None}
    device = next(name for name in map("/dev/vd{}".format, letters) if name not in used)
    run.catalog.answer(ATTACHMENTS, server.id, {**attachments, volume_id: Attachment(volume_id, device, tag, True)})
    predict_edit(run, volumes={**server.volumes, volume_id: flag})
    if asks_cinder:
        predict_holder(run.catalog, volume_id, server.id, device)


@dataclass(frozen=True)
class Attach(LockedStep):
    """Attach a volume to the server, and wait until that is complete."""

    states = _ATTACHABLE
    volume_id: str | None  # None for a volume that an earlier step makes.
    volume_name: str = ""
    device: str | None = None
    tag: str | None = None
    delete_on_termination: bool = False
    asks_cinder: bool = True

    def apply(self, job: ServerJob) -> None:
        volume_id, server_id = self.volume_id or job.made[volume_key(self.volume_name)], job.server.id
        doing = f"attach the volume {volume_id} to {job.server.name}"
        given = {"device": self.device, "tag": self.tag, "delete_on_termination": self.delete_on_termination}
        body = {"volumeAttachment": {"volumeId": volume_id} | without_unset(given)}
        version = SETS_FLAG_ON_ATTACH if self.delete_on_termination else None
        written = _in_turn(job, volume_id, lambda: job.write("POST", "/os-volume_attachments", body, doing, version))
        job.learned["device"] = written.body["volumeAttachment"].get("device")
        is_offloaded = job.server.state == "shelved_offloaded"  # No host is involved, so it is done at once.
        started = time.monotonic()

        def is_complete() -> bool:
            if self.asks_cinder:
                volume = job.now().get(VOLUME, volume_id)
                if volume and volume.status.startswith("error"):
                    raise CloudError(
                        f"Could not {doing}: its status is {volume.status} (request id {written.request_id})."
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

    def predict(self, run: Prediction) -> None:
        volume_id = self.volume_id or run.made.get(volume_key(self.volume_name))
        if volume_id and run.resource_id:  # Otherwise the preview warns that one of them is missing.
            predict_attachment(run, volume_id, self.delete_on_termination, self.tag, self.asks_cinder)


@dataclass(frozen=True)
class Detach(LockedStep):
    """Detach a volume from the server, and wait until that is complete."""

    states = _ATTACHABLE
    volume_id: str
    asks_cinder: bool = True

    def apply(self, job: ServerJob) -> None:
        volume_id, server_id = self.volume_id, job.server.id
        doing = f"detach the volume {volume_id} from {job.server.name}"
        written = _in_turn(
            job, volume_id, lambda: job.write("DELETE", f"/os-volume_attachments/{volume_id}", None, doing)
        )

        def probe() -> bool | None:
            if _attachment(job, volume_id):
                job.check_log(doing, written.request_id)
                return None
            volume = job.now().get(VOLUME, volume_id) if self.asks_cinder else None
            return True if volume is None or server_id not in volume.devices else None

        if not job.skips_wait:
            job.cloud.clock.wait(f"the volume {volume_id} to be detached", probe)

    def predict(self, run: Prediction) -> None:
        server = predicted_server(run)
        attachments = run.catalog.ask(ATTACHMENTS, server.id)
        run.catalog.answer(
            ATTACHMENTS, server.id, {key: each for key, each in attachments.items() if key != self.volume_id}
        )
        predict_edit(run, volumes={key: flag for key, flag in server.volumes.items() if key != self.volume_id})
        if self.asks_cinder:
            predict_holder(run.catalog, self.volume_id, server.id, None)


@dataclass(frozen=True)
class FlagVolume(Step):
    """Set delete_on_termination of an attached volume."""

    server_id: str
    volume_id: str
    delete_on_termination: bool

    def apply(self, job: Job) -> None:
        body = {"volumeAttachment": {"volumeId": self.volume_id, "delete_on_termination": self.delete_on_termination}}
        path = f"/servers/{self.server_id}/os-volume_attachments/{self.volume_id}"
        job.cloud.nova.write("PUT", path, body, f"set delete_on_termination of the volume {self.volume_id}", EDITS_FLAG)

    def predict(self, run: Prediction) -> None:
        volumes = predicted_server(run, self.server_id).volumes
        run.catalog.edit(FULL_SERVER, self.server_id, volumes={**volumes, self.volume_id: self.delete_on_termination})
