"""Attachments that Cinder still holds, though Nova never finished them or has forgotten them."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.builder import PlanBuilder
from ..._core.catalog import Catalog
from ..._core.job import Job, Prediction
from ..._core.plan import Step
from ..._errors import LookAgainError
from ..._versions import LISTS_ATTACHMENTS
from ..server.read import SERVER
from .model import CINDER_ATTACHMENTS, VOLUME, Volume
from .steps import predict_holder

_BOOT_TIMEOUT = 2  # Seconds. A server reserves its volumes a moment before Nova shows it.


@dataclass(frozen=True)
class ClearReservation(Step):
    """Delete a stale reservation in Cinder, after checking that it is still stale."""

    volume_id: str
    attachment_id: str
    server_id: str

    def apply(self, job: Job) -> None:
        doing = f"clear the reservation {self.attachment_id} of the volume {self.volume_id}"
        job.cloud.clock.sleep(_BOOT_TIMEOUT, doing)
        catalog = job.now()
        volume = catalog.get(VOLUME, self.volume_id)
        if not (volume and self in stale_reservations(catalog, volume)):
            raise LookAgainError(f"The reservation {self.attachment_id} of the volume {self.volume_id} has changed.")
        job.cloud.cinder.write("DELETE", f"/attachments/{self.attachment_id}", None, doing, LISTS_ATTACHMENTS)

    def predict(self, run: Prediction) -> None:
        predict_holder(run.catalog, self.volume_id, self.server_id, None)


def stale_reservations(catalog: Catalog, volume: Volume) -> list[ClearReservation]:
    """Return a step for each reservation of the volume whose server does not exist, or does not list it."""

    def is_stale(server_id: str) -> bool:
        server = catalog.get(SERVER, server_id)
        return server is None or not (server.is_busy or server.status == "UNKNOWN" or volume.id in server.volumes)

    rows = catalog.ask(CINDER_ATTACHMENTS, volume.id) if volume.status == "reserved" else ()
    return [
        ClearReservation(volume.id, row["id"], row["instance"])
        for row in rows
        if row["status"] == "reserved" and is_stale(row["instance"])
    ]


def clear_stale_reservations(builder: PlanBuilder, volume: Volume) -> list[ClearReservation]:
    """Return the steps that clear the volume's stale reservations, and add each to the plan's details."""
    steps = stale_reservations(builder.catalog, volume)
    builder.details += [
        f"the reservation {step.attachment_id} of the volume {volume} is cleared: "
        f"the server {step.server_id} does not have that volume"
        for step in steps
    ]
    return steps
