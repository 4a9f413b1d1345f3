"""Read Nova's action log, which is the only place that shows the failure of some operations."""

from __future__ import annotations

from functools import partial

from ..._cloud.cloud import Cloud
from ..._core.resource import Question
from ..._json import Json
from ..._versions import SHOWS_EVENT_DETAILS

_LIKELY_CAUSES = {
    "conductor_migrate_server": "usually no host has room",
    "schedule_instances": "usually no host has room",
    "conductor_schedule_instances": "usually no host has room",
    "compute_resize_instance": "the host could not move it; most refuse a smaller disk",
    "compute_detach_volume": "the guest may still be using it",
    "compute_detach_interface": "the guest may still be using it",
}


def events(cloud: Cloud, server_id: str, request_id: str) -> list[Json]:
    """Return the events that Nova has logged for one request."""
    version = min(cloud.nova.version, SHOWS_EVENT_DETAILS)
    body = (
        cloud.nova.find(f"/servers/{server_id}/os-instance-actions/{request_id}", version=version)
        if request_id
        else None
    )
    return list(body["instanceAction"].get("events") or ()) if body else []


def logged_failure(cloud: Cloud, server_id: str, request_id: str) -> str | None:
    """Return a phrase on the first event of a request that failed, or None if none did."""
    for event in events(cloud, server_id, request_id):
        if event.get("result") == "Error":
            why = event.get("details") or _LIKELY_CAUSES.get(event["event"])
            return f"Nova's action log shows that {event['event']} failed" + (f": {why}" if why else "")
    return None


def cause(cloud: Cloud, server_id: str, request_id: str, fault: str = "") -> str:
    """Return why a failed operation failed. It may wait a second, since the log is written just after the state."""

    look = partial(logged_failure, cloud, server_id, request_id)

    found = fault.rstrip(". ") or look() or cloud.clock.until("Nova's action log", look, limit=1)
    return f"{found or 'Nova gives no reason'} (request id {request_id})"


def _is_finishing(cloud: Cloud, server_id: str) -> bool:
    """Return whether Nova is still at work that it shows no task for.

    That is attaching or detaching a volume or a NIC, and stopping a server again after its rebuild.
    """
    body = cloud.nova.find(f"/servers/{server_id}/os-instance-actions")
    latest = body["instanceActions"][0] if body and body["instanceActions"] else None
    if latest is None or not latest["action"].startswith(("attach_", "detach_", "rebuild")) or latest.get("message"):
        return False
    found = events(cloud, server_id, latest["request_id"])
    return not (found and all(event.get("finish_time") for event in found))


IS_FINISHING = Question("is finishing", _is_finishing, False)
