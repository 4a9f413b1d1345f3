"""A floating IP as the cloud shows it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..._cloud.cloud import Cloud
from ..._core.catalog import Catalog
from ..._core.owner import tag_label
from ..._core.resource import Filters
from ..._json import Json
from ..neutron.addresses import looks_like_address
from ..neutron.model import BULK_FROM, NetworkResource, NeutronType, common_fields

NAME_MARK = "sp1.name."


@dataclass(frozen=True)
class FloatingIp(NetworkResource):
    """A floating IP, whose name is its address."""

    network_id: str = ""
    port_id: str | None = None
    fixed_address: str | None = None  # The one of the port's that it leads to.
    router_id: str | None = field(default=None, compare=False)
    is_foreign: bool = False  # It was made for another server than the one that someone has moved it to.

    @property
    def is_own(self) -> bool:
        """Return whether this collection made it, and not for another server than the one that has it."""
        return super().is_own and not self.is_foreign

    @property
    def is_marked(self) -> bool:
        """Return whether this collection made it, for whichever server."""
        return super().is_own


def name_mark(name: str) -> str:
    """Return the tag in which a floating IP keeps a name, since Neutron gives it none."""
    return NAME_MARK + tag_label("floating IP", name, 50)


def parse_floating_ip(raw: Json) -> FloatingIp:
    return FloatingIp(
        raw["id"],
        raw["floating_ip_address"],
        network_id=raw["floating_network_id"],
        port_id=raw["port_id"],
        fixed_address=raw.get("fixed_ip_address"),
        router_id=raw.get("router_id"),
        **common_fields(raw),
    )


class _FloatingIps(NeutronType[FloatingIp]):
    def read(self, cloud: Cloud, filters: Filters) -> Sequence[Json]:
        if "mark" in filters:  # No filter of Neutron's finds one that is still in the description.
            rows = super().read(cloud, {"project_id": cloud.project_id})
            return [row for row in rows if filters["mark"] in self.parse(row).marks]
        return super().read(cloud, filters) if looks_like_address(str(filters.get("name", "0.0"))) else []


FLOATING_IP = _FloatingIps(
    "floating IP",
    parse_floating_ip,
    "neutron",
    "/floatingips",
    "floatingips",
    bulk_from=BULK_FROM,
    bulk_filters=("name", "mark"),
    filters={"mark": lambda floating_ip: floating_ip.marks},
    name_filter="floating_ip_address",
    is_optional=True,
)


def named_floating_ips(catalog: Catalog, name: str) -> Sequence[FloatingIp]:
    """Return the floating IPs that have this address, or that keep this name."""
    if looks_like_address(name):
        return catalog.search(FLOATING_IP, name=name)
    return catalog.search(FLOATING_IP, mark=name_mark(name))
