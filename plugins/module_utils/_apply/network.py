"""The steps on ports and floating IPs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from .._cloud.servers import complete
from .._errors import CloudError, LookAgainError, TaskError
from .._plan import steps
from .._state.catalog import FLOATING_IP, PORT
from .._state.nics import leftovers, match_nics
from .._state.resources import FloatingIp, Json, NetworkResource
from .job import Job


def _update_port(job: Job, port_id: str, attributes: Json) -> None:
    job.cloud.neutron.write("PUT", f"/ports/{port_id}", {"port": attributes}, f"update the port {port_id}")


def _update_floating_ip(job: Job, floating_ip: FloatingIp, attributes: Json) -> None:
    doing = f"update the floating IP {floating_ip.name}"
    job.cloud.neutron.write("PUT", f"/floatingips/{floating_ip.id}", {"floatingip": attributes}, doing)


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


def relabel(job: Job, resources: Iterable[NetworkResource]) -> None:
    """Before letting go of what we made, make it findable by what this task calls the server."""
    for each in resources:
        if each.is_own and each.description != job.description:
            if isinstance(each, FloatingIp):
                _update_floating_ip(job, each, {"description": job.description, "port_id": each.port_id})
            else:
                _update_port(job, each.id, {"description": job.description})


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
            _update_port(job, port_id, {"device_id": "", "device_owner": ""})
        discard_ports(job, [] if step.nic.port_id else [port_id])
        if failure:
            raise CloudError(f"{error} {failure}.", error.status) from None
        raise
    if step.nic.floating:
        _associate(job, port_id, step.nic.floating)


def unplug(job: Job, step: steps.Unplug) -> None:
    port, server_id = step.port, job.server.id
    relabel(job, (port, *port.floating_ips))
    doing = f"unplug the port {port.id} from {job.name}"
    request_id = job.write("DELETE", f"/os-interface/{port.id}", None, doing).request_id

    def is_out() -> bool | None:
        now = job.now().get(PORT, port.id)
        if now is None or now.device_id != server_id:
            return True
        job.check_log(doing, request_id)
        return None

    job.cloud.clock.wait(f"the port {port.id} to be unplugged", is_out)
    if port.is_own:
        _delete_port(job, port.id)


def edit_port(job: Job, step: steps.EditPort) -> None:
    """Neutron will not drop an address that a floating IP leads to."""
    moving = step.port.floating_ips if "fixed_ips" in step.attributes else ()
    relabel(job, moving)
    for floating_ip in moving:
        _update_floating_ip(job, floating_ip, {"port_id": None})
    try:
        _update_port(job, step.port.id, step.attributes)
    finally:
        for floating_ip in moving:
            _update_floating_ip(job, floating_ip, {"port_id": step.port.id})


def set_floating_ip(job: Job, step: steps.SetFloatingIp) -> None:
    displaced = [each for each in step.port.floating_ips if each != step.floating.existing]
    relabel(job, displaced)
    for floating_ip in displaced:
        _update_floating_ip(job, floating_ip, {"port_id": None})
    try:
        _associate(job, step.port.id, step.floating)
    except CloudError:
        with contextlib.suppress(TaskError):
            for floating_ip in displaced:
                _update_floating_ip(job, floating_ip, {"port_id": step.port.id})
        raise


def _associate(job: Job, port_id: str, floating: steps.Floating) -> None:
    existing = floating.existing
    if existing:
        _move(job, existing, port_id, {"description": ""} if existing.is_own else {})
        return
    idle = job.now().search(FLOATING_IP, description=job.description)
    spare = next((each for each in idle if each.port_id is None and each.network_id == floating.pool_id), None)
    if spare:
        _update_floating_ip(job, spare, {"port_id": port_id})
        return
    body = {
        "floatingip": {
            "floating_network_id": floating.pool_id,
            "port_id": port_id,
            "description": job.description,
        }
    }
    job.cloud.neutron.write("POST", "/floatingips", body, f"allocate a floating IP for {job.name}")


def _move(job: Job, floating_ip: FloatingIp, port_id: str, attributes: Json) -> None:
    """Neutron would take it from anyone, so look who has it now."""
    now = job.now().get(FLOATING_IP, floating_ip.id)
    if now is None or now.port_id not in (None, floating_ip.port_id, port_id):
        raise LookAgainError(f"The floating IP {floating_ip.name} was taken or released while this task ran.")
    if now.port_id != port_id or attributes:
        _update_floating_ip(job, floating_ip, {"port_id": port_id, **attributes})


def hand_over(job: Job, step: steps.HandOver) -> None:
    heir = complete(job.cloud, [job.server])[0]
    for port, floating_ips in zip(match_nics(job.now(), step.nics, heir), step.floating_ips):
        for floating_ip in floating_ips:
            if port and floating_ip.network_id not in [each.network_id for each in port.floating_ips]:
                _move(job, floating_ip, port.id, {})


def sweep(job: Job, step: steps.Sweep) -> None:
    ports, floating_ips = leftovers(job.now(), job.description)
    for floating_ip in () if step.is_before_plugging else floating_ips:
        job.cloud.neutron.write(
            "DELETE", f"/floatingips/{floating_ip.id}", None, f"release the floating IP {floating_ip.name}"
        )
    for port in ports:
        if port.id not in step.keep:
            _delete_port(job, port.id)
