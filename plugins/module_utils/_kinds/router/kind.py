"""The router as a kind of the engine."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from ..._arguments import values
from ..._arguments.common import FLAG
from ..._arguments.option import Arguments, Option, Options
from ..._arguments.values import NONE
from ..._core.builder import PlanBuilder
from ..._core.catalog import Catalog, name_of
from ..._core.job import Prediction
from ..._core.matching import refers_to
from ..._core.named import Wanted, refuse_in_use
from ..._core.plan import Step, change
from ..._core.resource import Ref
from ..._json import Json, without_nulls
from ..._unknown import KNOWN_AFTER_APPLY, Origin, is_unknown
from ..._wording import some
from ..floating_ip.model import FLOATING_IP
from ..network.model import NETWORK
from ..neutron.addresses import (
    as_routes,
    block,
    described_routes,
    is_outside,
    lost_routes,
    overlap,
    route_problems,
    shown_routes,
)
from ..neutron.arguments import NEUTRON_OPTIONS, ROUTE
from ..neutron.kind import NeutronKind
from ..neutron.model import with_attributes
from ..neutron.steps import Update
from ..neutron.users import cutting_off, may_be_servers, ports_on, users_of
from ..port.model import Port
from ..subnet.model import SUBNET, Subnet
from .model import ROUTER, Router, interfaces
from .steps import AddInterface, RemoveInterface


class RouterKind(NeutronKind[Router]):
    name = result_key = "router"
    of = ROUTER
    options: ClassVar[Options] = {
        **NEUTRON_OPTIONS,
        "external_network": Option(aliases=("external_network_id",), convert=values.or_none(values.reference)),
        "subnets": Option("list", "str", convert=values.reference, selects=True),
        "routes": Option("list", "dict", ROUTE),
        "admin_state_up": FLAG,
    }

    def check(self, arguments: Arguments) -> Iterable[str]:
        return route_problems(arguments, "routes")

    def attributes(self, builder: PlanBuilder, goal: Wanted) -> Json:
        network_id = _external_network_id(builder, goal, None)
        gateway = {"network_id": network_id} if network_id else None
        return {"external_gateway_info": gateway, "admin_state_up": goal.get("admin_state_up")}

    def shown(self, goal: Wanted) -> Json:
        return super().shown(goal) | ({"routes": shown_routes(goal.get("routes"))} if goal.get("routes") else {})

    def predict_create(self, run: Prediction, new_id: str, request: Json) -> None:
        run.catalog.put(ROUTER, with_attributes(Router(new_id, ""), request))

    def compare(self, builder: PlanBuilder, goal: Wanted, resource: Router) -> None:
        catalog, present = builder.catalog, _subnets(builder.catalog, resource)
        listed = present if goal.get("subnets") is None else _listed_subnets(builder, goal, present)
        added = [each for key, each in listed.items() if key not in present]
        dropped = [each for key, each in present.items() if key not in listed]

        old_id, new_id = resource.external_network_id, _external_network_id(builder, goal, resource.external_network_id)
        if new_id != old_id:
            cost = cutting_off(catalog, _ports_behind(catalog, present.values())) if old_id else {}
            _refuse_floating_ips(builder, resource, present.values(), "external_network cannot change")
            shown = (
                "external_network",
                name_of(catalog, NETWORK, old_id) or old_id,
                new_id and goal.get("external_network"),
            )
            difference = change(*shown, "update", goal.get("external_network"), **cost)
            builder.add(
                difference, Update(self, resource, {"external_gateway_info": without_nulls({"network_id": new_id})})
            )
        goes_down = goal.get("admin_state_up") is False and resource.admin_state_up
        cost = cutting_off(catalog, _ports_behind(catalog, present.values())) if goes_down else {}
        self.edit_plain(builder, goal, resource, "admin_state_up", **cost)

        for subnet in added:
            _check_new_subnet(builder, resource, subnet, [*present.values(), *added])
            adding = change("subnets", None, subnet.name or subnet.id, "update", {"with": subnet.id})
            builder.add(adding, AddInterface(resource.id, subnet))
        ports = interfaces(catalog, resource.id)
        routes = as_routes(resource.routes if goal.get("routes") is None else goal.get("routes"))
        if dropped or routes != as_routes(resource.routes):
            own = [each.gateway_ip for each in added] + [
                address for port in ports.values() for address in port.addresses
            ]
            _check_routes(builder, routes, listed.values(), new_id, own)
        lists = "routes", shown_routes(resource.routes), shown_routes(routes)
        lost = lost_routes(resource.id, resource.routes, routes)
        self.edit(builder, goal, resource, lists, {"routes": routes}, removes=lost)
        for subnet in dropped:
            _refuse_floating_ips(builder, resource, [subnet], f"the subnet {subnet} cannot be taken off")
            cost = cutting_off(catalog, _ports_behind(catalog, [subnet]))
            cost["details"] = tuple(_lost_ports([ports[subnet.id]]))
            dropping = change("subnets", subnet.name or subnet.id, None, "update", {"without": subnet.id}, **cost)
            builder.add(dropping, RemoveInterface(resource.id, subnet.id))

    def free(self, builder: PlanBuilder, goal: Wanted, resource: Router) -> Sequence[Step]:
        subnets = _subnets(builder.catalog, resource).values()
        served = [port for port in _ports_behind(builder.catalog, subnets) if may_be_servers(port)]
        refuse_in_use(
            builder, users_of(builder.catalog, served), "delete those first, or take the router off their subnets"
        )
        if not served:
            _refuse_floating_ips(builder, resource, subnets, "it cannot be deleted")
        builder.details += [f"its interface on the subnet {subnet} is deleted" for subnet in subnets]
        ports = interfaces(builder.catalog, resource.id).values()
        builder.details += _lost_ports(ports)
        if goal.owner:  # A deployment deletes no port that someone else has made.
            refuse_in_use(
                builder, (f"the port {port}" for port in ports if port.name), "take that off the router first"
            )
        builder.removes += [("interface", resource.id, subnet.id) for subnet in subnets]
        # Neutron keeps an interface that a route needs.
        clearing = [Update(self, resource, {"routes": []})] if resource.routes else []
        return [*clearing, *(RemoveInterface(resource.id, subnet.id) for subnet in subnets)]

    def details(self, catalog: Catalog, goal: Wanted, resource: Router) -> Json:
        ports = interfaces(catalog, resource.id)
        return {
            "admin_state_up": resource.admin_state_up,
            "external_network_id": resource.external_network_id,
            "subnet_ids": sorted(ports),
            "port_ids": sorted({port.id for port in ports.values()}),
            "routes": described_routes(resource.routes),
        }


def _subnets(catalog: Catalog, router: Router) -> dict[str, Subnet]:
    """Return the subnets that the router is on, by id."""
    return {
        key: catalog.get(SUBNET, key) or Subnet(key, "", network_id=port.network_id, cidr=KNOWN_AFTER_APPLY)
        for key, port in interfaces(catalog, router.id).items()
    }


def _lost_ports(ports: Iterable[Port]) -> list[str]:
    """Name the interfaces that someone made as ports of their own, since Neutron deletes those too."""
    return [f"the port {port} is deleted with its interface" for port in ports if port.name]


def _listed_subnets(builder: PlanBuilder, goal: Wanted, present: Mapping[str, Subnet]) -> dict[str, Subnet]:
    listed = {}
    for ref in map(Ref, goal.get("subnets")):
        connected = [each for each in present.values() if ref.names(each.id, each.name)]
        found = connected[0] if len(connected) == 1 else builder.find(SUBNET, ref, "subnets")
        subnet = found or Subnet(Origin("subnet", ref.value, "id").placeholder, ref.value, cidr=KNOWN_AFTER_APPLY)
        listed[subnet.id] = subnet
    return listed


def _external_network_id(builder: PlanBuilder, goal: Wanted, present_id: str | None) -> str | None:
    """Return the id of the external network that the router is to be on, or None."""
    given = goal.get("external_network")
    if given == NONE:
        return None
    if (
        given is None
        or is_unknown(present_id)
        or (present_id and refers_to(builder.catalog, NETWORK, Ref(given), present_id))
    ):
        return present_id
    network = builder.find(NETWORK, Ref(given), "external_network")
    if network and not network.external:
        builder.refuse(f"external_network: {network} is not an external network")
    return network.id if network else KNOWN_AFTER_APPLY


def _ports_behind(catalog: Catalog, subnets: Iterable[Subnet]) -> list[Port]:
    return [port for subnet in subnets for port in ports_on(catalog, subnet.network_id, subnet.id)]


def _check_new_subnet(builder: PlanBuilder, router: Router, subnet: Subnet, all_subnets: Iterable[Subnet]) -> None:
    if is_unknown(subnet.id):
        return
    builder.claims.add(f"the gateway of the subnet {subnet}")
    if subnet.gateway_ip is None:
        builder.refuse(f"subnets: {subnet} has no gateway_ip for the router to take")
    if subnet.ipv6_address_mode and not subnet.ipv6_ra_mode:
        builder.refuse(f"subnets: {subnet} has no ipv6_ra_mode, so it expects a router outside the cloud")
    holders = [port for port in _ports_behind(builder.catalog, [subnet]) if subnet.gateway_ip in port.addresses]
    for user in users_of(builder.catalog, [port for port in holders if port.device_id != router.id]):
        builder.refuse(f"subnets: {user} has the gateway address of {subnet}: take that off the subnet first")
    for other in all_subnets:
        if other.id != subnet.id and overlap(other.cidr, subnet.cidr):
            builder.refuse(
                f"subnets: {' and '.join(sorted(map(str, (subnet, other))))} overlap, so one router cannot be on both"
            )


def _check_routes(
    builder: PlanBuilder,
    routes: Sequence[Json],
    subnets: Iterable[Subnet],
    external_id: str | None,
    own: Sequence[str | None],
) -> None:
    """Refuse a route whose next hop is the router or on none of its subnets. Many clouds hide the external ones."""
    outside = builder.catalog.search(SUBNET, network_id=external_id) if external_id and routes else []
    cidrs = [each.cidr for each in (*subnets, *outside)]
    for route in routes:
        next_hop = route["nexthop"]
        if next_hop in own:
            builder.refuse(f"routes: the next hop {next_hop} is the router's own address")
        elif block(next_hop) and all(is_outside(next_hop, cidr) for cidr in cidrs) and (outside or not external_id):
            builder.refuse(f"routes: the next hop {next_hop} would be on none of the router's subnets")


def _refuse_floating_ips(builder: PlanBuilder, router: Router, subnets: Iterable[Subnet], what: str) -> None:
    """Refuse the plan if the router carries a floating IP into one of these subnets."""
    port_ids = [port.id for port in _ports_behind(builder.catalog, subnets)]
    found = builder.catalog.search_any(FLOATING_IP, "port_id", port_ids) if router.external_network_id else ()
    if carried := [each.name for each in found if each.router_id in (None, router.id)]:
        builder.refuse(f"{what} while the floating IP {some(carried)} needs it: release that, or take it off its port")


ROUTER_KIND = RouterKind()
