"""The port as a kind of the engine."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar

from ..._arguments import values
from ..._arguments.common import FLAG
from ..._arguments.option import Arguments, Option, Options
from ..._arguments.values import repeated
from ..._core.builder import PlanBuilder
from ..._core.catalog import Catalog, name_of
from ..._core.diff import OPENS
from ..._core.job import Prediction
from ..._core.matching import refers_to
from ..._core.named import Wanted, refuse_in_use
from ..._core.plan import Removal, Step
from ..._core.resource import Ref
from ..._json import Json
from ..._unknown import is_unknown
from ..floating_ip.model import FLOATING_IP
from ..network.model import NETWORK
from ..neutron.addresses import short_range
from ..neutron.arguments import ADDRESS_PAIRS, NETWORK_OPTION, NEUTRON_OPTIONS, VNIC_TYPE
from ..neutron.kind import NeutronKind, compare_reference, on_listed_network, required_id
from ..neutron.users import cutting_off, users_of
from ..security_group.model import SECURITY_GROUP
from ..server.describe import group_names
from ..server.network.match import pair_entries
from ..server.network.new_nic import shown_pairs
from ..server.network.predict import predict_new_port, predict_port_deletion, predict_port_edit
from ..subnet.model import SUBNET
from .addresses import fixed_ip_requests
from .model import PORT, Port

_Pair = tuple[str, str]  # An address and a MAC.

_FIXED_IP = {
    "subnet": Option(aliases=("subnet_id",), convert=values.reference),
    "ip_address": Option(convert=values.any_address),
}


class PortKind(NeutronKind[Port]):
    name = result_key = "port"
    of = PORT
    options: ClassVar[Options] = {
        **NEUTRON_OPTIONS,
        "network": NETWORK_OPTION,
        "fixed_ips": Option("list", "dict", _FIXED_IP, aliases=("fixed_ip",)),
        "security_groups": Option(
            "list", "str", aliases=("security_group_ids",), convert=values.reference, selects=True
        ),
        "port_security_enabled": FLAG,
        "allowed_address_pairs": ADDRESS_PAIRS,
        "vnic_type": VNIC_TYPE,
        "mac_address": Option(convert=values.mac),
        "admin_state_up": FLAG,
    }

    def check(self, arguments: Arguments) -> Iterator[str]:
        entries = arguments.get("fixed_ips", [])
        yield from (f"fixed_ips[{index}] needs subnet or ip_address" for index, each in enumerate(entries) if not each)
        yield from (
            f"fixed_ips lists {each} more than once" for each in repeated(each.get("ip_address") for each in entries)
        )

    def find(self, catalog: Catalog, goal: Wanted) -> Sequence[Port]:
        return on_listed_network(catalog, goal, super().find(catalog, goal))

    def opens(self, goal: Wanted) -> bool:
        return goal.get("port_security_enabled") is False

    def shown(self, goal: Wanted) -> Json:
        return super().shown(goal) | ({"port_security_enabled": f"false {OPENS}"} if self.opens(goal) else {})

    def attributes(self, builder: PlanBuilder, goal: Wanted) -> Json:
        network_id = required_id(builder, goal, "network", NETWORK)
        network = builder.catalog.get(NETWORK, network_id)
        is_secured = _check_security(builder, goal, network is None or network.port_security_enabled)
        builder.details += [] if is_secured or self.opens(goal) else [f"{OPENS}: its network has no port security"]
        return {
            "network_id": network_id,
            "fixed_ips": None
            if goal.get("fixed_ips") is None
            else fixed_ip_requests(builder, goal, Port("", "", network_id=network_id)),
            "security_groups": None if goal.get("security_groups") is None else list(_groups(builder, goal)),
            "allowed_address_pairs": _pairs(goal, goal.get("mac_address")) or None,
            "binding:vnic_type": goal.get("vnic_type"),
        } | {name: goal.get(name) for name in ("port_security_enabled", "mac_address", "admin_state_up")}

    def predict_create(self, run: Prediction, new_id: str, request: Json) -> None:
        predict_new_port(run, Port(new_id, "", network_id=request["network_id"]), request)

    def predict_update(self, run: Prediction, resource_id: str, attributes: Json) -> None:
        predict_port_edit(run, resource_id, attributes)

    def predict_delete(self, run: Prediction, resource_id: str) -> None:
        predict_port_deletion(run.catalog, resource_id)

    def compare(self, builder: PlanBuilder, goal: Wanted, resource: Port) -> None:
        catalog, port = builder.catalog, resource
        builder.claims.add(f"the settings of the port {port}")
        compare_reference(builder, goal, "network", NETWORK, port.network_id)
        if goal.get("fixed_ips") is not None and not is_unknown(port.network_id):
            self._compare_addresses(builder, goal, port)
        self._compare_security(builder, goal, port)
        self._compare_groups(builder, goal, port)
        self._compare_pairs(builder, goal, port)
        for argument, key, before in (
            ("vnic_type", "binding:vnic_type", port.vnic_type),
            ("mac_address", "mac_address", port.mac),
        ):
            if port.device_id and goal.get(argument) not in (None, before):
                builder.refuse(
                    f"{argument} cannot change while {users_of(catalog, [port])[0]} uses it: unplug it first"
                )
            self.edit(builder, goal, port, (argument, before, goal.get(argument)), {key: goal.get(argument)})
        goes_down = goal.get("admin_state_up") is False and port.admin_state_up
        self.edit_plain(builder, goal, port, "admin_state_up", **(cutting_off(catalog, [port]) if goes_down else {}))

    def _compare_addresses(self, builder: PlanBuilder, goal: Wanted, port: Port) -> None:
        requests = fixed_ip_requests(builder, goal, port)
        after = [
            each.get("ip_address") or f"one from {name_of(builder.catalog, SUBNET, each['subnet_id'])}"
            for each in requests
        ]
        lost = [address for address in port.addresses if address not in after]
        for each in builder.catalog.search_any(FLOATING_IP, "port_id", [port.id]) if lost else ():
            if each.fixed_address in lost:
                builder.refuse(
                    f"fixed_ips: the floating IP {each.name} leads to {each.fixed_address}: take that off first"
                )
        cost = cutting_off(builder.catalog, [port]) if lost else {}
        removes = tuple(("address", port.id, address) for address in lost)
        shown = "fixed_ips", sorted(port.addresses), sorted(after)
        self.edit(builder, goal, port, shown, {"fixed_ips": requests}, removes=removes, **cost)

    def _compare_security(self, builder: PlanBuilder, goal: Wanted, port: Port) -> None:
        is_secured = _check_security(builder, goal, port.port_security)
        if is_secured != port.port_security:
            lost = [f"security group {name}" for name in group_names(builder.catalog, port.groups)]
            lost += [f"allowed address pair {each}" for each in shown_pairs(port.listed_pairs)]
            opening = {
                "effect": f"{OPENS}: nothing filters its traffic",
                "details": tuple(f"it loses the {each}" for each in lost),
                "removes": (*_lost_groups(port, ()), *_lost_pairs(port, ())),
            }
            sent: Json = {} if is_secured else {"security_groups": [], "allowed_address_pairs": []}
            cost = {} if is_secured else {"opens": True, **opening}
            if is_secured and not goal.get("security_groups"):  # With no group, all its traffic is dropped.
                cost = cutting_off(builder.catalog, [port])
            shown = "port_security_enabled", port.port_security, is_secured
            self.edit(builder, goal, port, shown, {"port_security_enabled": is_secured, **sent}, **cost)

    def _compare_groups(self, builder: PlanBuilder, goal: Wanted, port: Port) -> None:
        groups = _groups(builder, goal, port.groups)
        if goal.get("security_groups") is None or set(groups) == set(port.groups) or any(map(is_unknown, port.groups)):
            return
        names = sorted(
            given if is_unknown(key) else name_of(builder.catalog, SECURITY_GROUP, key) or key
            for key, given in groups.items()
        )
        before = group_names(builder.catalog, port.groups)
        if sorted(before) == names:  # Namesakes.
            before, names = sorted(port.groups), sorted(groups)
        sent, removes = {"security_groups": list(groups)}, _lost_groups(port, groups)
        self.edit(builder, goal, port, ("security_groups", before, names), sent, removes=removes)

    def _compare_pairs(self, builder: PlanBuilder, goal: Wanted, port: Port) -> None:
        mac = goal.get("mac_address") or port.mac  # A pair keeps the old one when the port's changes.
        pairs = _pairs(goal, mac)
        after = {_meaning(pair, mac) for pair in pairs}

        def shown(listed: Collection[_Pair]) -> list[str]:
            return sorted(shown_pairs((address, None if each == mac else each) for address, each in listed))

        lists = "allowed_address_pairs", shown(_present_pairs(port)), shown(after)
        self.edit(builder, goal, port, lists, {"allowed_address_pairs": pairs}, removes=_lost_pairs(port, after))

    def free(self, builder: PlanBuilder, goal: Wanted, resource: Port) -> Sequence[Step]:
        if resource.device_id:
            users = [
                each.replace(f"the port {resource}", resource.device_id)
                for each in users_of(builder.catalog, [resource])
            ]
            refuse_in_use(builder, users, "unplug it first")
        for each in builder.catalog.search_any(FLOATING_IP, "port_id", [resource.id]):
            builder.details.append(f"floating IP {each.name} is taken off it, and kept")
            builder.removes.append(("association", each.id))
        return ()

    def details(self, catalog: Catalog, goal: Wanted, resource: Port) -> Json:
        return {
            "network_id": resource.network_id,
            "mac_address": resource.mac,
            "fixed_ip_v4": resource.address(4),
            "fixed_ip_v6": resource.address(6),
            "all_fixed_ips": list(resource.addresses),
            "fixed_ips": [{"ip_address": ip, "subnet_id": subnet_id} for ip, subnet_id in resource.addresses.items()],
            "security_group_ids": sorted(resource.groups),
            "port_security_enabled": resource.port_security,
            "allowed_address_pairs": pair_entries(resource.listed_pairs),
            "vnic_type": resource.vnic_type,
            "admin_state_up": resource.admin_state_up,
            "device_id": resource.device_id or None,
        }


def _check_security(builder: PlanBuilder, goal: Wanted, otherwise: bool) -> bool:
    """Return whether the port is to have port security, and refuse what needs that if it is not."""
    is_secured = otherwise if goal.get("port_security_enabled") is None else bool(goal.get("port_security_enabled"))
    if not is_secured and (goal.get("security_groups") or goal.get("allowed_address_pairs")):
        builder.refuse("security_groups and allowed_address_pairs need port security: set port_security_enabled: true")
    return is_secured


def _groups(builder: PlanBuilder, goal: Wanted, present: Sequence[str] = ()) -> dict[str, str]:
    """Return the listed groups by id. One that the port has wins over others with its name."""

    def group_id(ref: Ref) -> str:
        held = [each for each in present if refers_to(builder.catalog, SECURITY_GROUP, ref, each)]
        return held[0] if len(held) == 1 else builder.find_id(SECURITY_GROUP, ref, "security_groups")

    return {group_id(Ref(each)): each for each in goal.get("security_groups") or ()}


def _lost_groups(port: Port, kept: Collection[str]) -> tuple[Removal, ...]:
    return tuple(("security_group", port.id, each) for each in port.groups if each not in kept)


def _meaning(pair: Json, own_mac: str) -> _Pair:
    return short_range(pair["ip_address"]), pair.get("mac_address") or own_mac


def _pairs(goal: Wanted, own_mac: str) -> list[Json]:
    """Return the task's allowed address pairs, each once, however it is spelled."""
    own = {"mac_address": own_mac} if goal.get("mac_address") else {}
    return list({_meaning(pair, own_mac): own | pair for pair in goal.get("allowed_address_pairs") or ()}.values())


def _present_pairs(port: Port) -> set[_Pair]:
    return {(short_range(address), mac) for address, mac in port.address_pairs}


def _lost_pairs(port: Port, kept: Collection[_Pair]) -> tuple[Removal, ...]:
    return tuple(("address_pair", port.id, *pair) for pair in sorted(_present_pairs(port)) if pair not in kept)


PORT_KIND = PortKind()
