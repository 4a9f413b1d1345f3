"""Delete a server, and see what goes with it go."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from .._cloud.servers import get_server
from .._cloud.watch import await_server
from .._errors import CloudError, LostReplyError
from .._plan import steps
from .._state.disks import as_booted, root_volume_id
from .._state.nics import is_users_port
from .._state.record import own_description
from .._state.server import GONE, Server
from . import attachments, floating_ips, network, volumes
from .job import Job

STOP_PATIENCE = 120  # Seconds. Nova itself cuts the power after 60.
_ABORT_PATIENCE = 60


def delete_server(job: Job, step: steps.Delete) -> None:
    server = step.server
    own = replace(job, current=server)  # In a replace, the job's server is the one that stays.
    if step.leftover_key:
        own = replace(own, description=own_description(server.project_id, step.leftover_key))
    network.relabel(own, server.ports)
    if step.conduct.stop_before_destroy and server.state == "active" and not server.is_busy:
        _stop_if_possible(own)
    if server.state in (steps.Unplug.states or ()):
        for port in step.unplugged:
            network.unplug(own, steps.Unplug(replace(port, description="", floating_ips=())))  # Relabelled above.

    with contextlib.ExitStack() as stack:
        # On a user's idle port, no later run could tell that a floating IP of ours is left over.
        for port in (port for port in server.ports if is_users_port(server, port)):
            stack.enter_context(
                floating_ips.lifted(own, port, [each for each in step.released if each.port_id == port.id])
            )
        request_id = _request(own, step)
    if job.skips_wait:
        return
    waiting = f"server {job.name} to be deleted"
    left = await_server(job.cloud, server.id, waiting, _has_stopped_deleting)
    if left and left.state != "soft-delete" and (server.is_busy or server.state == "resized"):
        # Nova first ends the build or the resize, and that clears the task of the delete for a moment.
        left = await_server(job.cloud, server.id, waiting, lambda now: now.state == "soft-delete", _ABORT_PATIENCE)
    if left and left.state != "soft-delete":
        raise replace(job, current=left).failure(f"delete {job.name}", request_id)
    if left:
        _after_soft_deletion(own, step)
    elif job.cloud.cinder.is_offered:
        _await_volumes(job, step)


def _has_stopped_deleting(server: Server) -> bool:
    return server.task is None and server.state != "deleted"


def _stop_if_possible(job: Job) -> None:
    with contextlib.suppress(CloudError):
        job.act("os-stop", None, f"stop {job.name}")
        job.await_idle("to stop", limit=min(STOP_PATIENCE, job.cloud.clock.remaining / 2))


def _request(job: Job, step: steps.Delete) -> str:
    """A lost reply is settled here, because a new plan would know nothing of a server that is gone."""
    doing = f"delete the server {job.name} ({step.server.id})"

    def send() -> str:
        if step.conduct.force_delete or step.must_vanish:
            try:
                return job.act("forceDelete", None, doing)
            except CloudError as error:
                if step.conduct.force_delete or error.status != 403:
                    raise
        return job.write("DELETE", "", None, doing).request_id

    try:
        return send()
    except LostReplyError:
        job.cloud.clock.sleep(0.5, doing)
        now = get_server(job.cloud, step.server.id)
        return "" if now is None or now.state in GONE or now.task in ("deleting", "soft-deleting") else send()


def _after_soft_deletion(job: Job, step: steps.Delete) -> None:
    server = step.server
    catalog = job.now()
    root_id = root_volume_id(catalog, as_booted(catalog, server)) if step.freed else None
    for volume_id in step.freed:
        if volume_id != root_id:
            attachments.detach(job, steps.Detach(volume_id))
    for port in server.ports:
        floating_ips.set_free(job, port, [each for each in port.floating_ips if not each.is_own])
    ports = [port for port in server.ports if is_users_port(server, port) or port.is_own]
    job.remaining += [
        {"type": "server", "id": server.id, "status": "SOFT_DELETED"},
        *({"type": "volume", "id": each} for each in server.volumes if each in step.doomed or each == root_id),
        *({"type": "port", "id": port.id} for port in ports),
    ]


def _await_volumes(job: Job, step: steps.Delete) -> None:
    """Nova asks Cinder to delete them before the server is gone, and only logs a refusal."""
    for volume_id in (*step.doomed, *step.discarded):
        volume = volumes.settled_volume(job, volume_id, "to be deleted")
        if volume and volume_id in step.discarded:
            volumes.delete(job, steps.DeleteVolume(volume_id))
        elif volume:
            job.remaining.append({"type": "volume", "id": volume_id, "status": volume.status})
    for volume_id in step.freed:
        volumes.settled_volume(job, volume_id, "to be detached")
