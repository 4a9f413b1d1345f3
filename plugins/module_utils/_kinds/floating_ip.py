"""A floating IP as the cloud shows it."""

from __future__ import annotations

from dataclasses import dataclass

from .._core.resource import timestamp
from .._json import Json
from .neutron import BULK_FROM, NetworkResource, NeutronType


@dataclass(frozen=True)
class FloatingIp(NetworkResource):
    """A floating IP, whose name is its address."""

    network_id: str = ""
    port_id: str | None = None
    fixed_address: str | None = None  # The one of the port's that it leads to.
    created: str = ""
    is_foreign: bool = False  # It was made for another server than the one that someone has moved it to.

    @property
    def is_own(self) -> bool:
        """Return whether this collection made it, and not for another server than the one that has it."""
        return super().is_own and not self.is_foreign

    @property
    def is_marked(self) -> bool:
        """Return whether this collection made it, for whichever server."""
        return super().is_own


def parse_floating_ip(raw: Json) -> FloatingIp:
    return FloatingIp(
        raw["id"],
        raw["floating_ip_address"],
        raw.get("description") or "",
        raw["floating_network_id"],
        raw["port_id"],
        raw.get("fixed_ip_address"),
        timestamp(raw.get("created_at")),
    )


FLOATING_IP = NeutronType(
    "floating IP",
    parse_floating_ip,
    "neutron",
    "/floatingips",
    "floatingips",
    bulk_from=BULK_FROM,
    bulk_filters=("name",),
    name_filter="floating_ip_address",
    is_optional=True,
)
