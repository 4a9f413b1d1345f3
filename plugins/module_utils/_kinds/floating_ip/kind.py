"""The floating IP as a kind of the engine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar

from ..._arguments import values
from ..._arguments.common import REFERENCE
from ..._arguments.option import Arguments, Option, Options
from ..._arguments.values import NONE
from ..._core.builder import PlanBuilder
from ..._core.catalog import Catalog
from ..._core.job import Job, Prediction
from ..._core.matching import refers_to
from ..._core.named import Wanted, refuse_fixed
from ..._core.owner import with_renamed
from ..._core.plan import Step, change
from ..._core.resource import Ref, id_of
from ..._errors import CloudError, LookAgainError
from ..._json import Json
from ..._unknown import KNOWN_AFTER_APPLY, is_unknown
from ..network.model import NETWORK
from ..neutron.addresses import block, looks_like_address, version_of
from ..neutron.arguments import NEUTRON_OPTIONS
from ..neutron.kind import NeutronKind, compare_reference, required_id
from ..neutron.steps import Update
from ..neutron.users import cutting_off, ports_on, users_of
from ..port.model import PORT, Port
from ..router.model import INTERFACE_OWNERS, ROUTER
from ..server.network.floating_ip_steps import leading_to, predict_target
from .model import FLOATING_IP, NAME_MARK, FloatingIp, name_mark, named_floating_ips


def _name(text: str) -> str:
    if looks_like_address(text) or text.lower() == NONE:
        raise ValueError("would be taken for an address or for none: give an address as address")
    return values.label(text)


class FloatingIpKind(NeutronKind[FloatingIp]):
    name = result_key = "floating_ip"
    of = FLOATING_IP
    found_by = ("name", "id", "address")
    options: ClassVar[Options] = {
        **NEUTRON_OPTIONS,
        "name": Option(convert=_name),
        "pool": REFERENCE,
        "address": Option(convert=values.address(4)),
        "port": Option(aliases=("port_id",), convert=values.or_none(values.reference)),
        "fixed_ip": Option(convert=values.address(4)),
    }

    def check(self, arguments: Arguments) -> Iterator[str]:
        if "fixed_ip" in arguments and arguments.get("port", NONE) == NONE:
            yield "fixed_ip needs port"

    def find(self, catalog: Catalog, goal: Wanted) -> Sequence[FloatingIp]:
        if goal.get("id"):
            return super().find(catalog, goal)
        named = with_renamed(catalog, self.of, goal.owner, named_floating_ips(catalog, goal.key))
        return named or (named_floating_ips(catalog, goal.get("address")) if goal.get("address") else ())

    def marks(self, goal: Wanted, resource: FloatingIp | None) -> frozenset[str]:
        marks = super().marks(goal, resource)
        if goal.get("name") is None:
            return marks
        return frozenset({name_mark(goal.get("name")), *(mark for mark in marks if not mark.startswith(NAME_MARK))})

    def attributes(self, builder: PlanBuilder, goal: Wanted) -> Json:
        pool_id = required_id(builder, goal, "pool", NETWORK)
        pool = builder.catalog.get(NETWORK, pool_id)
        if pool and not pool.external:
            builder.refuse(f"pool: {pool} is not an external network")
        address = {"name": None, "floating_network_id": pool_id, "floating_ip_address": goal.get("address")}
        return address | (_target(builder, goal, None, pool_id) if goal.get("port") else {})

    def predict_create(self, run: Prediction, new_id: str, request: Json) -> None:
        address = request.get("floating_ip_address") or run.placeholders.new_address(run.origin("address"), "0.0.0.0/0")
        run.catalog.put(self.of, FloatingIp(new_id, address, network_id=request["floating_network_id"]))
        self.predict_update(run, new_id, request)

    def send_update(self, job: Job, resource: FloatingIp, attributes: Json) -> None:
        now = job.now().get(self.of, resource.id)
        if now is None or now.port_id not in (resource.port_id, attributes.get("port_id", resource.port_id)):
            raise LookAgainError(f"The floating IP {resource.name} was taken or released while this task ran.")
        try:  # With its port, since some clouds take an update without one for a disassociation.
            super().send_update(
                job,
                resource,
                attributes if "port_id" in attributes else attributes | leading_to(now.port_id, now.fixed_address),
            )
        except LookAgainError as error:  # Neutron's 404 for a port that no router reaches.
            raise CloudError(str(error), error.status) if error.status == 404 else error from None

    def predict_update(self, run: Prediction, resource_id: str, attributes: Json) -> None:
        super().predict_update(run, resource_id, attributes)
        if "port_id" in attributes:
            predict_target(run.catalog, resource_id, attributes["port_id"], attributes.get("fixed_ip_address"))

    def compare_name(self, builder: PlanBuilder, goal: Wanted, resource: FloatingIp) -> None:
        name = goal.get("name")
        if name and {mark for mark in resource.marks if mark.startswith(NAME_MARK)} != {name_mark(name)}:
            builder.add(change("name", _kept_name(resource), name, "update", name, effect="kept in a tag"))
            for other in named_floating_ips(builder.catalog, name):
                builder.problems += [f"name: {other.name} has that name already"] if other.id != resource.id else []

    def compare(self, builder: PlanBuilder, goal: Wanted, resource: FloatingIp) -> None:
        catalog = builder.catalog
        compare_reference(builder, goal, "pool", NETWORK, resource.network_id)
        if goal.get("address") not in (None, resource.name):
            refuse_fixed(builder, "address", resource.name, goal.get("address"))
        if goal.get("port") is None or is_unknown(resource.port_id):
            return
        builder.claims.add(f"the floating IP {resource.name}")
        target = _target(builder, goal, resource, resource.network_id)
        fixed_address = target.get("fixed_ip_address", resource.fixed_address)
        if (target["port_id"], fixed_address) != (resource.port_id, resource.fixed_address):
            old = catalog.get(PORT, resource.port_id) if resource.port_id else None
            before = resource.port_id and f"{old or resource.port_id} at {resource.fixed_address}"
            after = target["port_id"] and " at ".join(filter(None, [goal.get("port"), goal.get("fixed_ip")]))
            cost = cutting_off(catalog, [old]) if old and old.id != target["port_id"] else {}
            removes = (("association", resource.id, resource.port_id),) if resource.port_id else ()
            moving = change(
                "port", before, after, "update", [goal.get("port"), goal.get("fixed_ip")], removes=removes, **cost
            )
            builder.add(moving, Update(self, resource, target))

    def free(self, builder: PlanBuilder, goal: Wanted, resource: FloatingIp) -> Sequence[Step]:
        if goal.get("address") not in (None, resource.name):
            builder.refuse(f"address: the floating IP with that name has the address {resource.name}")
        name, is_owned = goal.get("name"), goal.owner and goal.owner.owns(resource)
        if name and _kept_name(resource) and name_mark(name) not in resource.marks and not is_owned:
            builder.refuse(f"name: the floating IP {resource.name} has another name, {_kept_name(resource)}")
        port = builder.catalog.get(PORT, resource.port_id) if resource.port_id else None
        builder.removes += [("association", resource.id, resource.port_id)] if resource.port_id else []
        builder.details.append(f"the address {resource.name} is released")
        builder.details += [f"{user} loses it" for user in users_of(builder.catalog, [port] if port else [])]
        return ()

    def details(self, catalog: Catalog, goal: Wanted, resource: FloatingIp) -> Json:
        return {
            "name": goal.get("name") or _kept_name(resource),
            "address": resource.name,
            "pool_id": resource.network_id,
            "port_id": resource.port_id,
            "fixed_ip": resource.fixed_address,
        }


def _kept_name(floating_ip: FloatingIp) -> str | None:
    """Return the name in its tag, or the digest that stands for a name which does not fit there."""
    return min((mark.removeprefix(NAME_MARK) for mark in floating_ip.marks if mark.startswith(NAME_MARK)), default=None)


def _target(builder: PlanBuilder, goal: Wanted, present: FloatingIp | None, pool_id: str) -> Json:
    """Return the attributes that point a floating IP where the task wants it."""
    if goal.get("port") == NONE:
        return {"port_id": None}
    ref, fixed_ip, catalog = Ref(goal.get("port")), goal.get("fixed_ip"), builder.catalog
    if (
        present
        and present.port_id
        and refers_to(catalog, PORT, ref, present.port_id)
        and fixed_ip in (None, present.fixed_address)
    ):
        return {"port_id": present.port_id}
    port = builder.find(PORT, ref, "port")
    if port is None or catalog.is_stand_in(port.id):
        return leading_to(KNOWN_AFTER_APPLY, fixed_ip)
    choices = [address for address in port.addresses if version_of(address) == 4]
    if not choices or (fixed_ip and fixed_ip not in choices and all(map(block, [fixed_ip, *choices]))):
        builder.refuse(f"port: {port} has no IPv4 address {fixed_ip or ''}".strip())
    elif fixed_ip is None and len(choices) > 1:
        builder.refuse(f"port: {port} has several addresses ({', '.join(choices)}): choose one with fixed_ip")
    for other in catalog.search_any(FLOATING_IP, "port_id", [port.id]):
        is_same = other.id == id_of(present) or (goal.get("name") and name_mark(goal.get("name")) in other.marks)
        if not is_same and fixed_ip in (None, other.fixed_address):
            builder.refuse(f"port: the floating IP {other.name} leads to {port} already: take that off first")
    if not _may_be_routed(catalog, port, pool_id):  # Some network drivers need no router.
        builder.warn(f"no router connects the network of {port} to the pool, so Neutron will probably reject this")
    return leading_to(port.id, fixed_ip)


def _may_be_routed(catalog: Catalog, port: Port, pool_id: str) -> bool:
    """Return whether a router connects the port's network to the pool, or may do so unseen."""
    network = catalog.get(NETWORK, port.network_id)
    if network is None or network.shared or is_unknown(pool_id):
        return True
    ids = {each.device_id for each in ports_on(catalog, network.id) if each.device_owner in INTERFACE_OWNERS}
    return any(
        each is None or each.external_network_id == pool_id for each in (catalog.get(ROUTER, key) for key in ids)
    )


FLOATING_IP_KIND = FloatingIpKind()
