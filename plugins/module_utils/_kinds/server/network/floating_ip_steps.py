"""The steps on floating IPs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ...._core.job import Prediction, despite_lost_replies
from ...._core.overlay import Overlay
from ...._core.plan import Step
from ...._errors import CloudError, LookAgainError, LostReplyError, TaskError
from ...._json import Json, without_unset
from ...floating_ip.model import FLOATING_IP, FloatingIp
from ...port.model import PORT, Port
from ..job import ServerJob
from ..record.format import own_description
from .match import scope_of
from .request import FloatingIpRequest


def leading_to(port_id: str | None, fixed_address: str | None) -> Json:
    return {"port_id": port_id} | without_unset({"fixed_ip_address": fixed_address})


def update_floating_ip(job: ServerJob, floating_ip: FloatingIp, attributes: Json) -> None:
    doing = f"update the floating IP {floating_ip.name}"
    job.cloud.neutron.write("PUT", f"/floatingips/{floating_ip.id}", {"floatingip": attributes}, doing)


def _as_they_are_now(job: ServerJob, planned: Iterable[FloatingIp]) -> list[FloatingIp]:
    """Read the floating IPs again, since an earlier step of the same plan may have moved them."""
    return [now for each in planned if (now := job.now().get(FLOATING_IP, each.id))]


def still_on(job: ServerJob, port: Port, planned: Iterable[FloatingIp]) -> list[FloatingIp]:
    """Return those that still lead to the port, as they are now. Whose they are stays as planned."""
    found = [(each, job.now().get(FLOATING_IP, each.id)) for each in planned]
    return [replace(now, is_foreign=each.is_foreign) for each, now in found if now and now.port_id == port.id]


def relabel_floating_ips(job: ServerJob, floating_ips: Sequence[FloatingIp]) -> None:
    """Set the description of our floating IPs to the one that this task finds them by.

    Clear it on those that were made for another server, so that its task no longer releases them.
    """
    labels = {each.id: job.description if each.is_own else "" for each in floating_ips}
    mislabelled = [each for each in floating_ips if each.is_marked and each.description != labels[each.id]]
    for each in _as_they_are_now(job, mislabelled):
        if each.is_own:  # With its port, since some clouds take an update without one for a disassociation.
            update_floating_ip(
                job, each, {"description": labels[each.id], **leading_to(each.port_id, each.fixed_address)}
            )


def disassociate(job: ServerJob, port: Port, floating_ips: Sequence[FloatingIp]) -> list[FloatingIp]:
    """Disassociate those of the floating IPs that still lead to the port, and return them."""
    held = still_on(job, port, floating_ips)
    _take_off(job, held)
    return held


def _take_off(job: ServerJob, floating_ips: Sequence[FloatingIp]) -> None:
    relabel_floating_ips(job, floating_ips)
    for each in floating_ips:
        update_floating_ip(job, each, {"port_id": None})


@contextlib.contextmanager
def disassociated(job: ServerJob, port: Port, floating_ips: Sequence[FloatingIp]) -> Iterator[None]:
    """Take these floating IPs off the port, and put them back if the cloud rejects a request in the block."""
    held = still_on(job, port, floating_ips)
    try:
        _take_off(job, held)
        yield
    except CloudError as error:
        with contextlib.suppress(TaskError):
            for each in () if isinstance(error, LostReplyError) else _as_they_are_now(job, held):
                if each.port_id is None:
                    update_floating_ip(
                        job, each, leading_to(port.id, next(was.fixed_address for was in held if was.id == each.id))
                    )
        raise


def associate(job: ServerJob, port_id: str, floating: FloatingIpRequest) -> None:
    """Point an existing floating IP at the port, or allocate one for it from the pool."""
    existing, target = floating.existing, leading_to(port_id, floating.fixed_address)
    if existing:
        _move(job, existing, target | ({"description": ""} if existing.is_marked and not floating.stays_own else {}))
        return
    body = {"floatingip": {"floating_network_id": floating.pool_id, "description": job.description, **target}}
    job.cloud.neutron.write("POST", "/floatingips", body, f"allocate a floating IP for {job.name}")


def _move(job: ServerJob, floating_ip: FloatingIp, attributes: Json) -> None:
    """Update the floating IP, unless someone has taken or released it. Neutron itself would take it from any port."""
    now = job.now().get(FLOATING_IP, floating_ip.id)
    if now is None or now.port_id not in (None, floating_ip.port_id, attributes["port_id"]):
        raise LookAgainError(f"The floating IP {floating_ip.name} was taken or released while this task ran.")
    if attributes != {"port_id": now.port_id}:
        update_floating_ip(job, floating_ip, attributes)


def predict_target(
    catalog: Overlay, floating_ip_id: str, port_id: str | None, fixed_address: str | None = None
) -> None:
    """Predict that a floating IP is pointed at a port, or at nothing."""
    port = catalog.get(PORT, port_id) if port_id else None
    catalog.edit(
        FLOATING_IP, floating_ip_id, port_id=port_id, fixed_address=port and (fixed_address or port.address(4))
    )


def predict_association(run: Prediction, port_id: str, floating: FloatingIpRequest) -> None:
    """Predict what `associate` does."""
    catalog, port, existing = run.catalog, run.catalog.get(PORT, port_id), floating.existing
    if existing is None:
        network = scope_of(catalog, port.network_id) if port else ""
        new_id = run.placeholders.new_id(run.origin("floating_ip_id", network))
        address = run.placeholders.new_address(run.origin("floating_ip", network), "0.0.0.0/0")
        description = own_description(catalog.project_id, run.plan.key)
        existing = catalog.put(
            FLOATING_IP,
            FloatingIp(new_id, address, description, network_id=floating.pool_id or "", created=run.placeholders.now()),
        )
    elif existing.is_marked and not floating.stays_own:
        catalog.edit(FLOATING_IP, existing.id, description="")
    predict_target(catalog, existing.id, port_id, floating.fixed_address)


@dataclass(frozen=True)
class SetFloatingIp(Step):
    """Give a port a floating IP or none, and disassociate the others that it had."""

    port: Port
    floating: FloatingIpRequest | None  # None takes every address off the port.

    def apply(self, job: ServerJob) -> None:
        kept = self.floating and self.floating.existing
        with disassociated(job, self.port, [each for each in self.port.floating_ips if each != kept]):
            if self.floating:
                associate(job, self.port.id, self.floating)

    def predict(self, run: Prediction) -> None:
        displaced = {each.id for each in self.port.floating_ips}
        for each in run.catalog.search_any(FLOATING_IP, "port_id", [self.port.id]):
            if each.id in displaced:
                predict_target(run.catalog, each.id, None)
        if self.floating:
            predict_association(run, self.port.id, self.floating)


@dataclass(frozen=True)
class MoveFloatingIp(Step):
    """Point a floating IP at a port, or at nothing, unless it has left the port that it was read on."""

    floating_ip: FloatingIp
    port_id: str | None = None
    fixed_address: str | None = None

    def apply(self, job: ServerJob) -> None:
        _move(job, self.floating_ip, leading_to(self.port_id, self.fixed_address))

    def predict(self, run: Prediction) -> None:
        predict_target(run.catalog, self.floating_ip.id, self.port_id, self.fixed_address)


@dataclass(frozen=True)
class ReleaseFloatingIp(Step):
    """Release a floating IP of ours, unless it has moved to another port."""

    floating_ip: FloatingIp

    def apply(self, job: ServerJob) -> None:
        planned = self.floating_ip

        def attempt() -> None:
            now = job.now().get(FLOATING_IP, planned.id)
            if now and now.is_own and now.port_id in (None, planned.port_id):
                job.cloud.neutron.write("DELETE", f"/floatingips/{now.id}", None, f"release the floating IP {now.name}")

        despite_lost_replies(attempt)

    def predict(self, run: Prediction) -> None:
        now = run.catalog.get(FLOATING_IP, self.floating_ip.id)
        if now and now.port_id in (None, self.floating_ip.port_id):
            run.catalog.remove(FLOATING_IP, now.id)


@dataclass(frozen=True)
class RelabelFloatingIps(Step):
    """Give a server's own floating IPs the mark of this task, and take another server's mark off the rest."""

    floating_ips: tuple[FloatingIp, ...]

    def apply(self, job: ServerJob) -> None:
        relabel_floating_ips(job, self.floating_ips)

    def predict(self, run: Prediction) -> None:
        description = own_description(run.catalog.project_id, run.plan.key)
        for each in self.floating_ips:
            run.catalog.edit(FLOATING_IP, each.id, description=description if each.is_own else "")


def relabel_steps(floating_ips: Iterable[FloatingIp], project_id: str, key: str) -> list[Step]:
    """Return the step that marks a server's floating IPs with this key, unless they have it."""
    description = own_description(project_id, key)
    others = tuple(each for each in floating_ips if each.is_marked and each.description != description)
    return [RelabelFloatingIps(others)] if others else []
