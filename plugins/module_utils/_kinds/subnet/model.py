"""A subnet and a subnet pool as the cloud shows them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ..._cloud.cloud import Cloud
from ..._json import Json
from ..network.model import NETWORK
from ..neutron.addresses import block, is_outside, version_of
from ..neutron.model import BULK_FROM, NetworkResource, NeutronType, parse_plain


@dataclass(frozen=True)
class Subnet(NetworkResource):
    network_id: str = ""
    cidr: str = "0.0.0.0/0"
    subnetpool_id: str | None = None
    segment_id: str | None = None  # If set, only some hosts can reach it.
    gateway_ip: str | None = None
    allocation_pools: Sequence[Json] = ()
    dns_nameservers: Sequence[str] = ()
    host_routes: Sequence[Json] = ()
    enable_dhcp: bool = True
    ipv6_address_mode: str | None = None
    ipv6_ra_mode: str | None = None

    @property
    def automatic(self) -> bool:
        """Return whether its addresses come from the MAC, and cannot be chosen."""
        return (self.ipv6_address_mode or self.ipv6_ra_mode) in ("slaac", "dhcpv6-stateless")

    @property
    def ip_version(self) -> int:
        return version_of(self.cidr)

    def holds(self, address: str) -> bool:
        """Return whether the address is in the subnet's range, or may be if one of them is not known yet."""
        return version_of(address) == self.ip_version and not is_outside(address, self.cidr)

    def reserves(self, address: str) -> bool:
        """Return whether the address is the subnet's network or broadcast address, which no port can have."""
        whole = block(self.cidr)
        if whole is None or whole.num_addresses <= 2:
            return False
        return address in map(str, (whole[0], whole[-1]) if whole.version == 4 else (whole[0],))


class _Subnets(NeutronType[Subnet]):
    def shared_among(self, cloud: Cloud, rows: Sequence[Json]) -> Sequence[Json]:
        networks = NETWORK.read(cloud, {"id": [row["network_id"] for row in rows]})
        own = [each for each in networks if each.get("project_id") == cloud.project_id]
        usable = {each["id"] for each in (*own, *super().shared_among(cloud, networks))}
        return [row for row in rows if row["network_id"] in usable]


@dataclass(frozen=True)
class SubnetPool(NetworkResource):
    ip_version: int = 4


SUBNET = _Subnets(
    "subnet",
    partial(parse_plain, Subnet),
    "neutron",
    "/subnets",
    "subnets",
    is_stable=True,
    bulk_from=BULK_FROM,
    bulk_filters=("name",),
)
SUBNET_POOL = NeutronType(
    "subnet pool", partial(parse_plain, SubnetPool), "neutron", "/subnetpools", "subnetpools", is_stable=True
)
