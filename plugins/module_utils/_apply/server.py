"""The steps that change a server in place."""

from __future__ import annotations

from .._cloud.api import segment
from .._errors import CloudError
from .._plan import steps
from .._state.server import POWER_STATE_OF
from .job import Job
from .lock import lock_server, unlock_server


def edit(job: Job, step: steps.EditServer) -> None:
    job.write("PUT", "", {"server": dict(step.attributes)}, f"set the {' and '.join(step.attributes)} of {job.name}")


def write_metadata(job: Job, step: steps.WriteMetadata) -> None:
    for key in step.remove:  # First, since most clouds would take a new spelling for the same key.
        job.write("DELETE", f"/metadata/{segment(key)}", None, f"remove the metadata key {key} from {job.name}")
    if step.values:
        job.write("POST", "/metadata", {"metadata": dict(step.values)}, f"write the metadata of {job.name}")


def set_password(job: Job, step: steps.SetPassword) -> None:
    job.act("changePassword", {"adminPass": step.password.sent}, f"change the password of {job.name}")


def lock(job: Job, step: steps.Lock) -> None:
    lock_server(job.cloud, job.server)


def unlock(job: Job, step: steps.Unlock) -> None:
    unlock_server(job.cloud, job.server)


def change_power(job: Job, step: steps.ChangePower) -> None:
    verb = step.verb.removeprefix("os-")
    request_id = job.act(step.verb, None, f"{verb} {job.name}")
    if not job.skips_wait and job.await_idle(f"to {verb}").power_state != POWER_STATE_OF.get(
        step.ends_in, step.ends_in
    ):
        raise job.failure(f"{verb} {job.name}", request_id)


def confirm_resize(job: Job, step: steps.Step) -> None:
    doing, request_id = f"confirm the resize of {job.name}", ""
    try:
        request_id = job.act("confirmResize", None, doing)
    except CloudError as error:
        is_confirmed_by_cloud = error.status in (400, 409) and "is locked" not in str(error)
        if not is_confirmed_by_cloud:
            raise
    if job.await_idle("to confirm its resize", lambda server: server.state != "resized").state == "error":
        raise job.failure(doing, request_id)


def resize(job: Job, step: steps.Resize) -> None:
    doing = f"resize {job.name} to {step.flavor.name}"
    request_id = job.act("resize", {"flavorRef": step.flavor.id}, doing)
    if job.await_idle("to be resized").state == "resized":
        confirm_resize(job, step)
    flavor = job.server.flavor
    if job.server.state == "error" or (flavor.name, flavor.sizes) != (step.flavor.name, step.flavor.sizes):
        raise job.failure(doing, request_id)


def rebuild(job: Job, step: steps.Rebuild) -> None:
    doing, was_stopped = f"rebuild {job.name}", job.server.state == "stopped"
    request_id = job.act("rebuild", step.request, doing, step.version)
    server = job.await_idle("to be rebuilt")
    if was_stopped and server.state == "active":  # It runs for a moment before Nova stops it again.
        server = job.await_idle("to stop again", lambda server: server.state == "stopped", limit=120)
    is_as_before = server.state == ("stopped" if was_stopped else "active")
    if not is_as_before or job.logged_failure(request_id):
        raise job.failure(doing, request_id)
