"""Delete a server, and wait until it and what goes with it are gone."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace

from ...._core.job import Prediction
from ...._core.plan import Step
from ...._errors import CloudError, LostReplyError
from ...attachment.steps import Detach
from ...floating_ip.model import FloatingIp
from ...port.model import PORT, Port
from ...volume.model import VOLUME
from ...volume.steps import DeleteVolume, predict_holder, settled_volume
from ..disks.match import as_booted, root_volume_id
from ..job import ServerJob, predicted_server
from ..model import GONE, Server
from ..network.floating_ip_steps import disassociate, disassociated
from ..network.match import is_users_port
from ..network.port_steps import Unplug, relabel_ports
from ..network.predict import predict_unplugged
from ..read import FULL_SERVER, get_server
from ..record.format import own_description
from ..wanted import DeleteOptions
from ..watch import await_server

STOP_TIMEOUT = 120  # Seconds. Nova itself cuts the power after 60.
_ABORT_TIMEOUT = 60


@dataclass(frozen=True)
class Delete(Step):
    """Delete a server, and wait until it is gone and its volumes are deleted or detached."""

    server: Server
    delete_options: DeleteOptions
    to_delete: tuple[str, ...] = ()  # Volumes that go with it.
    discarded: tuple[str, ...] = ()  # Volumes made for a server that never ran, which must not outlive it.
    freed: tuple[str, ...] = ()  # Volumes that must be free afterwards, even if it is only soft-deleted.
    is_permanent: bool = False  # Its successor needs what it holds.
    released: tuple[FloatingIp, ...] = ()  # Floating IPs that later steps release.
    unplugged: tuple[Port, ...] = ()  # For detach_ports_before_destroy.
    leftover_key: str | None = None  # What later runs find its ports and floating IPs by, if not as the task does.

    def apply(self, job: ServerJob) -> None:
        server = self.server
        own = replace(job, current=server)  # In a replace, the job's server is the one that stays.
        if self.leftover_key:
            own = replace(own, description=own_description(server.project_id, self.leftover_key))
        relabel_ports(own, server.ports)
        if self.delete_options.stop_before_destroy and server.state == "active" and not server.is_busy:
            _stop_if_possible(own)
        if server.state in (Unplug.states or ()):
            for port in self.unplugged:
                Unplug(replace(port, description="", floating_ips=())).apply(own)  # Relabelled above.

        with contextlib.ExitStack() as stack:
            # On a user's idle port, no later run could tell that a floating IP of ours is left over.
            for port in (port for port in server.ports if is_users_port(server, port)):
                stack.enter_context(
                    disassociated(own, port, [each for each in self.released if each.port_id == port.id])
                )
            request_id = _request(own, self)
        if job.skips_wait:
            return
        waiting = f"server {job.name} to be deleted"
        left = await_server(job.cloud, server.id, waiting, _has_stopped_deleting)
        if left and left.state != "soft-delete" and (server.is_busy or server.state == "resized"):
            # Nova first ends the build or the resize, and that clears the task of the delete for a moment.
            left = await_server(job.cloud, server.id, waiting, lambda now: now.state == "soft-delete", _ABORT_TIMEOUT)
        if left and left.state != "soft-delete":
            raise replace(job, current=left).failure(f"delete {job.name}", request_id)
        if left:
            _after_soft_deletion(own, self)
        elif job.cloud.cinder.is_offered:
            _await_volumes(job, self)

    def predict(self, run: Prediction) -> None:
        catalog, server = run.catalog, predicted_server(run, self.server.id)
        for volume_id, is_flagged in server.volumes.items():
            if catalog.version("cinder") and (is_flagged or volume_id in self.discarded):
                catalog.remove(VOLUME, volume_id)
            else:
                predict_holder(catalog, volume_id, server.id, None)
        for port in catalog.search_any(PORT, "device_id", [server.id]):
            predict_unplugged(catalog, server, port, [each for each in self.released if each.port_id == port.id])
        catalog.remove(FULL_SERVER, server.id)


def _has_stopped_deleting(server: Server) -> bool:
    return server.task is None and server.state != "deleted"


def _stop_if_possible(job: ServerJob) -> None:
    with contextlib.suppress(CloudError):
        job.act("os-stop", None, f"stop {job.name}")
        job.await_idle("to stop", limit=min(STOP_TIMEOUT, job.cloud.clock.remaining / 2))


def _request(job: ServerJob, step: Delete) -> str:
    """Send the delete request and return its id, or "" if its reply was lost and it took effect.

    A lost reply is handled here, because a new plan would know nothing of a server that is gone.
    """
    doing = f"delete the server {job.name} ({step.server.id})"

    def send() -> str:
        if step.delete_options.force_delete or step.is_permanent:
            try:
                return job.act("forceDelete", None, doing)
            except CloudError as error:
                if step.delete_options.force_delete or error.status != 403:
                    raise
        return job.write("DELETE", "", None, doing).request_id

    try:
        return send()
    except LostReplyError:
        job.cloud.clock.sleep(0.5, doing)
        now = get_server(job.cloud, step.server.id)
        return "" if now is None or now.state in GONE or now.task in ("deleting", "soft-deleting") else send()


def _after_soft_deletion(job: ServerJob, step: Delete) -> None:
    server = step.server
    catalog = job.now()
    root_id = root_volume_id(catalog, as_booted(catalog, server)) if step.freed else None
    for volume_id in step.freed:
        if volume_id != root_id:
            Detach(volume_id).apply(job)
    for port in server.ports:
        disassociate(job, port, [each for each in port.floating_ips if not each.is_own])
    ports = [port for port in server.ports if is_users_port(server, port) or port.is_own]
    job.remaining += [
        {"type": "server", "id": server.id, "status": "SOFT_DELETED"},
        *({"type": "volume", "id": each} for each in server.volumes if each in step.to_delete or each == root_id),
        *({"type": "port", "id": port.id} for port in ports),
    ]


def _await_volumes(job: ServerJob, step: Delete) -> None:
    """Wait until the volumes are deleted or detached. Delete the discarded ones, and report others that should be gone.

    Nova asks Cinder to delete them before the server is gone, and only logs a refusal.
    """
    for volume_id in (*step.to_delete, *step.discarded):
        volume = settled_volume(job, volume_id, "to be deleted")
        if volume and volume_id in step.discarded:
            DeleteVolume(volume_id).apply(job)
        elif volume:
            job.remaining.append({"type": "volume", "id": volume_id, "status": volume.status})
    for volume_id in step.freed:
        settled_volume(job, volume_id, "to be detached")
