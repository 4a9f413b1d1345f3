"""The steps on ports."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from .._cloud.watch import await_server
from .._errors import CloudError, TaskError
from .._plan import steps
from .._state.catalog import PORT
from .._state.nics import is_users_port
from .._state.resources import Json, Port
from . import floating_ips
from .job import Job, despite_lost_replies

FORGET_PATIENCE = 10  # Seconds.


def _update_port(job: Job, port_id: str, attributes: Json) -> None:
    job.cloud.neutron.write("PUT", f"/ports/{port_id}", {"port": attributes}, f"update the port {port_id}")


def _delete_port(job: Job, port_id: str) -> None:
    job.cloud.neutron.write("DELETE", f"/ports/{port_id}", None, f"delete the port {port_id}")


def prepare_port(job: Job, nic: steps.NewNic) -> str:
    if nic.port_id:
        if nic.attributes:
            _update_port(job, nic.port_id, nic.attributes)
        return nic.port_id
    port = {"network_id": nic.network_id, "description": job.description, **nic.attributes}
    return str(
        job.cloud.neutron.write("POST", "/ports", {"port": port}, f"make a port for {job.name}").body["port"]["id"]
    )


def discard_ports(job: Job, port_ids: Iterable[str]) -> None:
    """After a failure. What cannot be deleted now is found by its description later."""
    with contextlib.suppress(TaskError):
        for port_id in port_ids:
            port = job.now().get(PORT, port_id)
            if port and not port.device_id:
                _delete_port(job, port_id)


def relabel(job: Job, ports: Iterable[Port]) -> None:
    """Before letting go of what we made, make it findable by what this task calls the server."""
    for port in ports:
        if port.is_own and port.description != job.description:
            _update_port(job, port.id, {"description": job.description})
        floating_ips.relabel(job, port.floating_ips)


def plug(job: Job, step: steps.Plug) -> None:
    port_id = prepare_port(job, step.nic)
    attachment = {"port_id": port_id} | ({"tag": step.nic.tag} if step.nic.tag else {})
    try:
        job.write(
            "POST",
            "/os-interface",
            {"interfaceAttachment": attachment},
            f"plug the port {port_id} into {job.name}",
        )
    except CloudError as error:
        failure = job.logged_failure(error.request_id)
        port = job.now().get(PORT, port_id) if failure else None
        if port and port.device_id == job.server.id:  # Nova does not always let go, and it would pass for plugged.
            _update_port(job, port_id, steps.NO_DEVICE)
        discard_ports(job, [] if step.nic.port_id else [port_id])
        if failure:
            raise CloudError(f"{error} {failure}.", error.status) from None
        raise
    if step.nic.floating:
        floating_ips.associate(job, port_id, step.nic.floating)


def unplug(job: Job, step: steps.Unplug) -> None:
    port, server_id = step.port, job.server.id
    relabel(job, [port])
    doing = f"unplug the port {port.id} from {job.name}"

    def is_out() -> bool | None:
        now = job.now().get(PORT, port.id)
        if now is None or now.device_id != server_id:
            return True
        job.check_log(doing, request_id)
        return None

    # On a user's idle port, no later run could tell that a floating IP of ours is left over.
    own = [each for each in port.floating_ips if each.is_own and is_users_port(job.server, port)]
    with floating_ips.lifted(job, port, own):
        request_id = job.write("DELETE", f"/os-interface/{port.id}", None, doing).request_id
        job.cloud.clock.wait(f"the port {port.id} to be unplugged", is_out)
    # Nova updates its own list last, and a resize that meets the port there fails.
    waiting = f"server {job.name} to forget the port {port.id}"
    await_server(job.cloud, server_id, waiting, lambda server: port.mac not in server.macs, FORGET_PATIENCE)


def edit_port(job: Job, step: steps.EditPort) -> None:
    """Neutron will not drop an address that a floating IP leads to."""
    moving = floating_ips.set_free(job, step.port, step.port.floating_ips if "fixed_ips" in step.attributes else ())
    try:
        _update_port(job, step.port.id, step.attributes)
    finally:
        for floating_ip in moving:
            floating_ips.update(job, floating_ip, {"port_id": step.port.id})


def delete_port(job: Job, step: steps.DeletePort) -> None:
    def attempt() -> None:
        now = job.now().get(PORT, step.port.id)
        if now and now.is_own and not now.device_id:
            _delete_port(job, now.id)

    despite_lost_replies(attempt)


def prepare(job: Job, step: steps.PreparePort) -> None:
    job.made[step.key] = prepare_port(job, step.nic)
