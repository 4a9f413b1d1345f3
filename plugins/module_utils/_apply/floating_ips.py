"""The steps on floating IPs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from .._arguments.values import without_unset
from .._errors import CloudError, LookAgainError, LostReplyError, TaskError
from .._plan import steps
from .._state.catalog import FLOATING_IP
from .._state.resources import FloatingIp, Json, Port
from .job import Job, despite_lost_replies


def _leading_to(port_id: str | None, fixed_address: str | None) -> Json:
    return {"port_id": port_id} | without_unset({"fixed_ip_address": fixed_address})


def update(job: Job, floating_ip: FloatingIp, attributes: Json) -> None:
    doing = f"update the floating IP {floating_ip.name}"
    job.cloud.neutron.write("PUT", f"/floatingips/{floating_ip.id}", {"floatingip": attributes}, doing)


def release(job: Job, step: steps.ReleaseFloatingIp) -> None:
    planned = step.floating_ip

    def attempt() -> None:
        now = job.now().get(FLOATING_IP, planned.id)
        if now and now.is_own and now.port_id in (None, planned.port_id):
            job.cloud.neutron.write("DELETE", f"/floatingips/{now.id}", None, f"release the floating IP {now.name}")

    despite_lost_replies(attempt)


def _as_they_are_now(job: Job, planned: Iterable[FloatingIp]) -> list[FloatingIp]:
    """An earlier step of the same plan may have moved them."""
    return [now for each in planned if (now := job.now().get(FLOATING_IP, each.id))]


def still_on(job: Job, port: Port, planned: Iterable[FloatingIp]) -> list[FloatingIp]:
    return [each for each in _as_they_are_now(job, planned) if each.port_id == port.id]


def relabel(job: Job, floating_ips: Sequence[FloatingIp]) -> None:
    """Make ours findable by what this task calls the server, and another server's no longer that one's to release."""
    labels = {each.id: job.description if each.is_own else "" for each in floating_ips}
    mislabelled = [each for each in floating_ips if each.is_marked and each.description != labels[each.id]]
    for each in _as_they_are_now(job, mislabelled):
        if each.is_own:  # With its port, since some clouds take an update without one for a disassociation.
            update(job, each, {"description": labels[each.id], **_leading_to(each.port_id, each.fixed_address)})


def set_free(job: Job, port: Port, floating_ips: Sequence[FloatingIp]) -> list[FloatingIp]:
    """Returns those that still led to the port."""
    held = still_on(job, port, floating_ips)
    relabel(job, [each for each in floating_ips if each.id in {now.id for now in held}])
    for each in held:
        update(job, each, {"port_id": None})
    return held


@contextlib.contextmanager
def lifted(job: Job, port: Port, floating_ips: Sequence[FloatingIp]) -> Iterator[None]:
    """Take these off the port, and put them back if the cloud rejects what is done meanwhile."""
    held = still_on(job, port, floating_ips)
    try:
        set_free(job, port, [each for each in floating_ips if each.id in {now.id for now in held}])
        yield
    except CloudError as error:
        with contextlib.suppress(TaskError):
            for each in () if isinstance(error, LostReplyError) else _as_they_are_now(job, held):
                if each.port_id is None:
                    update(
                        job, each, _leading_to(port.id, next(was.fixed_address for was in held if was.id == each.id))
                    )
        raise


def set_floating_ip(job: Job, step: steps.SetFloatingIp) -> None:
    kept = step.floating and step.floating.existing
    with lifted(job, step.port, [each for each in step.port.floating_ips if each != kept]):
        if step.floating:
            associate(job, step.port.id, step.floating)


def associate(job: Job, port_id: str, floating: steps.Floating) -> None:
    existing, target = floating.existing, _leading_to(port_id, floating.fixed_address)
    if existing:
        _move(job, existing, target | ({"description": ""} if existing.is_marked and not floating.stays_own else {}))
        return
    body = {"floatingip": {"floating_network_id": floating.pool_id, "description": job.description, **target}}
    job.cloud.neutron.write("POST", "/floatingips", body, f"allocate a floating IP for {job.name}")


def _move(job: Job, floating_ip: FloatingIp, attributes: Json) -> None:
    """Neutron would take it from anyone, so look who has it now."""
    now = job.now().get(FLOATING_IP, floating_ip.id)
    if now is None or now.port_id not in (None, floating_ip.port_id, attributes["port_id"]):
        raise LookAgainError(f"The floating IP {floating_ip.name} was taken or released while this task ran.")
    if attributes != {"port_id": now.port_id}:
        update(job, floating_ip, attributes)


def move(job: Job, step: steps.MoveFloatingIp) -> None:
    _move(job, step.floating_ip, _leading_to(step.port_id, step.fixed_address))
