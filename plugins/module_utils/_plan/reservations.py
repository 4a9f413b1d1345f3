"""Attachments that Cinder still holds, though Nova never finished them or has forgotten them."""

from __future__ import annotations

from .._state.catalog import SERVER, Catalog
from .._state.resources import Volume
from .draft import Draft
from .steps import ClearReservation


def stale_reservations(catalog: Catalog, volume: Volume) -> list[ClearReservation]:
    """The volume's reservations for a server that does not exist, or that does not list it."""

    def is_stale(server_id: str) -> bool:
        server = catalog.get(SERVER, server_id)
        return server is None or not (server.is_busy or server.status == "UNKNOWN" or volume.id in server.volumes)

    found = catalog.reservations(volume.id) if volume.status == "reserved" else {}
    return [ClearReservation(volume.id, each, server_id) for each, server_id in found.items() if is_stale(server_id)]


def clear_stale_reservations(draft: Draft, volume: Volume) -> list[ClearReservation]:
    """The steps that free the volume, each of which the plan then shows."""
    steps = stale_reservations(draft.catalog, volume)
    draft.details += [
        f"the reservation {step.attachment_id} of the volume {volume} is cleared: "
        f"the server {step.server_id} does not have that volume"
        for step in steps
    ]
    return steps
