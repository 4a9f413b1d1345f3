"""The steps on ports."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass

from ...._core.job import Prediction, despite_lost_replies
from ...._core.plan import Step
from ...._errors import CloudError, TaskError
from ...._json import Json
from ...floating_ip.model import FLOATING_IP, FloatingIp
from ...port.model import PORT, Port
from ..job import LockedStep, ServerJob, predict_edit, predicted_server
from ..model import PLUGGABLE
from ..watch import await_server
from .floating_ip_steps import (
    associate,
    disassociate,
    disassociated,
    leading_to,
    predict_association,
    predict_target,
    relabel_floating_ips,
    update_floating_ip,
)
from .match import is_users_port
from .predict import predict_plugged, predict_port, predict_port_deletion, predict_port_edit, predict_unplugged
from .request import NewNic

FORGET_TIMEOUT = 10  # Seconds.

NO_DEVICE: Json = {"device_id": "", "device_owner": ""}  # Takes a port from its server, as far as Neutron knows.


def _update_port(job: ServerJob, port_id: str, attributes: Json) -> None:
    job.cloud.neutron.write("PUT", f"/ports/{port_id}", {"port": attributes}, f"update the port {port_id}")


def _delete_port(job: ServerJob, port_id: str) -> None:
    job.cloud.neutron.write("DELETE", f"/ports/{port_id}", None, f"delete the port {port_id}")


def prepare_port(job: ServerJob, nic: NewNic) -> str:
    """Make the NIC's port, or edit the one that it names. Return its id."""
    if nic.port_id:
        if nic.attributes:
            _update_port(job, nic.port_id, nic.attributes)
        return nic.port_id
    port = {"network_id": nic.network_id, "description": job.description, **nic.attributes}
    return str(
        job.cloud.neutron.write("POST", "/ports", {"port": port}, f"make a port for {job.name}").body["port"]["id"]
    )


def discard_ports(job: ServerJob, port_ids: Iterable[str]) -> None:
    """Delete those of the ports that are unused after a failure. A later run finds the rest by their description."""
    with contextlib.suppress(TaskError):
        for port_id in port_ids:
            port = job.now().get(PORT, port_id)
            if port and not port.device_id:
                _delete_port(job, port_id)


def relabel_ports(job: ServerJob, ports: Iterable[Port]) -> None:
    """Set the description of our ports and floating IPs to the one by which this task finds them when unused."""
    for port in ports:
        if port.is_own and port.description != job.description:
            _update_port(job, port.id, {"description": job.description})
        relabel_floating_ips(job, port.floating_ips)


@dataclass(frozen=True)
class Plug(LockedStep):
    """Make or edit a port, plug it into the server, and give it its floating IP."""

    states = PLUGGABLE
    nic: NewNic

    def apply(self, job: ServerJob) -> None:
        port_id = prepare_port(job, self.nic)
        attachment = {"port_id": port_id} | ({"tag": self.nic.tag} if self.nic.tag else {})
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
                _update_port(job, port_id, NO_DEVICE)
            discard_ports(job, [] if self.nic.port_id else [port_id])
            if failure:
                raise CloudError(f"{error} {failure}.", error.status) from None
            raise
        if self.nic.floating:
            associate(job, port_id, self.nic.floating)

    def predict(self, run: Prediction) -> None:
        port_id = predict_port(run, self.nic)
        predict_plugged(run, port_id, self.nic.tag)
        if self.nic.floating:
            predict_association(run, port_id, self.nic.floating)


@dataclass(frozen=True)
class Unplug(LockedStep):
    """Unplug a port from the server, and wait until Neutron and Nova show that."""

    states = PLUGGABLE
    port: Port

    def apply(self, job: ServerJob) -> None:
        port, server_id = self.port, job.server.id
        relabel_ports(job, [port])
        doing = f"unplug the port {port.id} from {job.name}"

        def is_out() -> bool | None:
            now = job.now().get(PORT, port.id)
            if now is None or now.device_id != server_id:
                return True
            job.check_log(doing, request_id)
            return None

        # On a user's idle port, no later run could tell that a floating IP of ours is left over.
        own = [each for each in port.floating_ips if each.is_own and is_users_port(job.server, port)]
        with disassociated(job, port, own):
            request_id = job.write("DELETE", f"/os-interface/{port.id}", None, doing).request_id
            job.cloud.clock.wait(f"the port {port.id} to be unplugged", is_out)
        # Nova updates its own list last, and a resize that meets the port there fails.
        waiting = f"server {job.name} to forget the port {port.id}"
        await_server(job.cloud, server_id, waiting, lambda server: port.mac not in server.macs, FORGET_TIMEOUT)

    def predict(self, run: Prediction) -> None:
        server = predicted_server(run)
        predict_unplugged(run.catalog, server, self.port, [each for each in self.port.floating_ips if each.is_own])
        predict_edit(run, macs=tuple(mac for mac in server.macs if mac != self.port.mac))


@dataclass(frozen=True)
class EditPort(Step):
    """Update a port. If its fixed addresses are set, take its floating IPs off first and put them back afterwards."""

    port: Port
    attributes: Json

    def apply(self, job: ServerJob) -> None:
        # Neutron will not drop an address that a floating IP leads to.
        moving = disassociate(job, self.port, self.port.floating_ips if "fixed_ips" in self.attributes else ())
        try:
            _update_port(job, self.port.id, self.attributes)
        finally:
            for each in moving:
                update_floating_ip(job, each, leading_to(self.port.id, self._address_for(each)))

    def predict(self, run: Prediction) -> None:
        moving = (
            run.catalog.search_any(FLOATING_IP, "port_id", [self.port.id]) if "fixed_ips" in self.attributes else ()
        )
        predict_port_edit(run, self.port.id, self.attributes)
        for each in (each for each in moving if each.id in [held.id for held in self.port.floating_ips]):
            predict_target(run.catalog, each.id, self.port.id, self._address_for(each))

    def _address_for(self, floating_ip: FloatingIp) -> str | None:
        """Return where a floating IP goes back to. Neutron must be told only if the port has several IPv4 addresses."""
        addresses = [each["ip_address"] for each in self.attributes["fixed_ips"] if "." in each.get("ip_address", "")]
        if len(addresses) < 2:
            return None
        return floating_ip.fixed_address if floating_ip.fixed_address in addresses else str(addresses[0])


@dataclass(frozen=True)
class PreparePort(Step):
    """Make or edit a port ahead of the boot."""

    key: str  # Stands for its id in later steps.
    nic: NewNic

    def apply(self, job: ServerJob) -> None:
        job.made[self.key] = prepare_port(job, self.nic)

    def predict(self, run: Prediction) -> None:
        run.made[self.key] = predict_port(run, self.nic)


@dataclass(frozen=True)
class DeletePort(Step):
    """Delete a port of ours, unless something holds it."""

    port: Port

    def apply(self, job: ServerJob) -> None:
        def attempt() -> None:
            now = job.now().get(PORT, self.port.id)
            if now and now.is_own and not now.device_id:
                _delete_port(job, now.id)

        despite_lost_replies(attempt)

    def predict(self, run: Prediction) -> None:
        now = run.catalog.get(PORT, self.port.id)
        if now and not now.device_id:
            predict_port_deletion(run.catalog, now.id)
