"""The subnet as a kind of the engine."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..._core.builder import PlanBuilder
from ..._core.catalog import Catalog
from ..._core.job import Prediction
from ..._core.named import Wanted, refuse_fixed, refuse_in_use
from ..._core.plan import Step, change
from ..._core.resource import Ref, id_of
from ..._json import Json
from ..network.model import NETWORK
from ..neutron.addresses import (
    as_routes,
    block,
    described_routes,
    is_outside,
    lost_routes,
    overlap,
    shown_routes,
    version_of,
)
from ..neutron.kind import NeutronKind, compare_reference, on_listed_network, required_id
from ..neutron.model import with_attributes
from ..neutron.steps import Update
from ..neutron.users import cutting_off, ports_on, users_of
from .arguments import SUBNET_OPTIONS, setting_problems, spans, subnet_problems
from .model import SUBNET, SUBNET_POOL, Subnet

_FIXED = ("cidr", "ip_version", "ipv6_address_mode", "ipv6_ra_mode")
_PLAIN = ("gateway_ip", "dns_nameservers", "enable_dhcp")


class SubnetKind(NeutronKind[Subnet]):
    name = result_key = "subnet"
    of = SUBNET
    options = SUBNET_OPTIONS
    check = staticmethod(subnet_problems)

    def find(self, catalog: Catalog, goal: Wanted) -> Sequence[Subnet]:
        return on_listed_network(catalog, goal, super().find(catalog, goal))

    def request(self, builder: PlanBuilder, goal: Wanted) -> Json:
        return super().request(builder, goal) | ({"gateway_ip": None} if goal.get("no_gateway") else {})

    def attributes(self, builder: PlanBuilder, goal: Wanted) -> Json:
        network_id, cidr = required_id(builder, goal, "network", NETWORK), goal.get("cidr")
        pool = builder.find(SUBNET_POOL, Ref(goal.get("subnetpool")), "subnetpool") if goal.get("subnetpool") else None
        if not (cidr or goal.get("subnetpool")):
            builder.refuse("cidr or subnetpool is needed to create a subnet")
        elif goal.get("allocation_pools") and not cidr:
            builder.refuse("allocation_pools needs cidr, since the range that a subnet pool gives is not known before")
        for other in builder.catalog.search(SUBNET, network_id=network_id) if cidr else ():
            if overlap(cidr, other.cidr) and other.name != goal.get("name"):
                builder.refuse(f"cidr: {cidr} overlaps {other.cidr} of the subnet {other} on the same network")
        version = version_of(cidr) if cidr else pool.ip_version if pool else goal.get("ip_version")
        if pool and {version, goal.get("ip_version") or version} != {pool.ip_version}:
            builder.refuse(f"subnetpool: {pool} has only IPv{pool.ip_version} ranges")
        gateway = None if goal.get("no_gateway") else _usual_gateway(cidr)
        usual = {"gateway_ip": gateway, "ip_version": version, "enable_dhcp": True}
        builder.problems += setting_problems({**usual, **goal.arguments})
        return {name: goal.get(name) for name in (*_FIXED, *_PLAIN)} | {
            "network_id": network_id,
            "subnetpool_id": id_of(pool),
            "prefixlen": goal.get("prefix_length"),
            "ip_version": version or 4,
            "allocation_pools": goal.get("allocation_pools"),
            "host_routes": as_routes(goal.get("host_routes") or ()),
        }

    def predict_create(self, run: Prediction, new_id: str, request: Json) -> None:
        cidr = request.get("cidr") or run.placeholders.new_cidr(run.origin("cidr"), request["ip_version"])
        gateway = _usual_gateway(cidr) or run.placeholders.new_address(run.origin("gateway_ip"), cidr)
        blank = Subnet(new_id, "", cidr=cidr, gateway_ip=gateway)
        subnet = with_attributes(blank, request)
        run.catalog.put(SUBNET, replace(subnet, allocation_pools=request.get("allocation_pools", _usual_pools(subnet))))
        run.catalog.edit(NETWORK, subnet.network_id, has_subnets=True)

    def compare(self, builder: PlanBuilder, goal: Wanted, resource: Subnet) -> None:
        catalog = builder.catalog
        compare_reference(builder, goal, "network", NETWORK, resource.network_id)
        if not resource.is_planned:
            compare_reference(builder, goal, "subnetpool", SUBNET_POOL, resource.subnetpool_id)
        whole = block(resource.cidr)
        present = {name: getattr(resource, name) for name in _FIXED} | {"prefix_length": whole and whole.prefixlen}
        for name, before in present.items():
            if goal.get(name) not in (None, before) and (whole or name != "prefix_length"):
                refuse_fixed(builder, name, before, goal.get(name))

        gateway = None if goal.get("no_gateway") else goal.get("gateway_ip") or resource.gateway_ip
        if gateway is None and goal.get("no_gateway") is False:
            gateway = _usual_gateway(resource.cidr)
            if gateway is None:
                builder.refuse("no_gateway: the subnet has no gateway, so give it one in gateway_ip")
        if gateway != resource.gateway_ip:
            ports = ports_on(catalog, resource.network_id, resource.id)
            holders = [port for port in ports if {gateway, resource.gateway_ip} & port.addresses.keys()]
            for user in users_of(catalog, holders):
                builder.refuse(f"gateway_ip cannot change while {user} has the old or the new one: take that off first")
            cost = cutting_off(catalog, ports) if resource.gateway_ip else {}
            difference = change("gateway_ip", resource.gateway_ip, gateway, "update", gateway, **cost)
            builder.add(difference, Update(self, resource, {"gateway_ip": gateway}))
        pools = resource.allocation_pools if goal.get("allocation_pools") is None else goal.get("allocation_pools")
        if _covered_by(pools) != _covered_by(resource.allocation_pools):
            listed = "allocation_pools", _shown_pools(resource.allocation_pools), _shown_pools(pools)
            self.edit(builder, goal, resource, listed, {"allocation_pools": pools})
        routes = goal.get("host_routes") or ()
        lost = lost_routes(resource.id, resource.host_routes, routes)
        shown = "host_routes", shown_routes(resource.host_routes), shown_routes(routes)
        self.edit(builder, goal, resource, shown, {"host_routes": as_routes(routes)}, removes=lost)
        servers = goal.get("dns_nameservers") or []  # Their order counts, so the diff shows them as one value.
        shown_servers = "dns_nameservers", ", ".join(resource.dns_nameservers) or None, ", ".join(servers) or None
        self.edit(builder, goal, resource, shown_servers, {"dns_nameservers": servers})
        ends_dhcp = resource.enable_dhcp and goal.get("enable_dhcp") is False
        cost = cutting_off(catalog, ports_on(catalog, resource.network_id, resource.id)) if ends_dhcp else {}
        self.edit_plain(builder, goal, resource, "enable_dhcp", **cost)
        changed = {each.field for each in builder.changes}
        settings = {name: goal.get(name) for name in changed} | {name: getattr(resource, name) for name in _FIXED}
        if changed & {"gateway_ip", "allocation_pools"}:
            stays_outside = gateway == resource.gateway_ip and is_outside(gateway or "", resource.cidr)
            settings |= {"gateway_ip": None if stays_outside else gateway, "allocation_pools": pools}
        builder.problems += setting_problems(settings) if changed else ()

    def free(self, builder: PlanBuilder, goal: Wanted, resource: Subnet) -> Sequence[Step]:
        ports = ports_on(builder.catalog, resource.network_id, resource.id)
        refuse_in_use(builder, users_of(builder.catalog, ports), "take those off the subnet first")
        return ()

    def predict_delete(self, run: Prediction, resource_id: str) -> None:
        subnet = run.catalog.get(SUBNET, resource_id)
        super().predict_delete(run, resource_id)
        if subnet and not run.catalog.search(SUBNET, network_id=subnet.network_id):
            run.catalog.edit(NETWORK, subnet.network_id, has_subnets=False)

    def details(self, catalog: Catalog, goal: Wanted, resource: Subnet) -> Json:
        names = (*_FIXED, *_PLAIN, "network_id", "subnetpool_id", "allocation_pools")
        return {name: getattr(resource, name) for name in names} | {
            "host_routes": described_routes(resource.host_routes)
        }


def _usual_gateway(cidr: str | None) -> str | None:
    """Return the gateway that Neutron picks for an IPv4 range. For IPv6, its releases differ."""
    whole = block(cidr)
    return str(whole[1]) if whole and whole.version == 4 and whole.num_addresses > 2 else None


def _usual_pools(subnet: Subnet) -> list[Json]:
    """Return the pools that Neutron makes: all usable addresses but the gateway."""
    whole, gateway = block(subnet.cidr), block(subnet.gateway_ip)
    if whole is None or whole.num_addresses <= 2:
        return []
    last = whole.num_addresses - (2 if whole.version == 4 else 1)
    taken = int(gateway[0]) - int(whole[0]) if gateway and gateway.overlaps(whole) else 0
    parts = [(1, taken - 1), (taken + 1, last)]
    return [{"start": str(whole[start]), "end": str(whole[end])} for start, end in parts if start <= end]


def _covered_by(pools: Sequence[Json]) -> object:
    """Return what is equal for any two lists of pools that hold the same addresses."""
    ordered = spans(pools)
    edges = {start for start, end in ordered} ^ {end + 1 for start, end in ordered}
    return edges if len(ordered) == len(pools) else pools


def _shown_pools(pools: Iterable[Json]) -> list[str]:
    return [f"{pool['start']} to {pool['end']}" for pool in pools]


SUBNET_KIND = SubnetKind()
