"""The network as a kind of the engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from ..._arguments import values
from ..._arguments.common import FLAG
from ..._arguments.option import Option, Options
from ..._core.builder import PlanBuilder
from ..._core.catalog import Catalog
from ..._core.job import Prediction
from ..._core.named import Wanted, refuse_in_use
from ..._core.plan import Step
from ..._json import Json
from ..neutron.arguments import NEUTRON_OPTIONS
from ..neutron.kind import NeutronKind
from ..neutron.model import with_attributes
from ..neutron.users import cutting_off, ports_on, users_of
from ..subnet.model import SUBNET
from .model import NETWORK, Network

_PLAIN = ("mtu", "port_security_enabled", "admin_state_up")


class NetworkKind(NeutronKind[Network]):
    name = result_key = "network"
    of = replace(NETWORK, is_stable=False)
    options: ClassVar[Options] = {
        **NEUTRON_OPTIONS,
        "mtu": Option("int", convert=values.between(68, 65535)),
        "port_security_enabled": FLAG,
        "admin_state_up": FLAG,
    }

    def attributes(self, builder: PlanBuilder, goal: Wanted) -> Json:
        return {name: goal.get(name) for name in _PLAIN}

    def predict_create(self, run: Prediction, new_id: str, request: Json) -> None:
        blank = Network(new_id, "", has_subnets=False, project_id=run.catalog.project_id)
        run.catalog.put(NETWORK, with_attributes(blank, request))

    def compare(self, builder: PlanBuilder, goal: Wanted, resource: Network) -> None:
        self.edit_plain(builder, goal, resource, "mtu")
        self.edit_plain(builder, goal, resource, "port_security_enabled", effect="only for the ports made from now on")
        goes_down = goal.get("admin_state_up") is False and resource.admin_state_up
        cost = cutting_off(builder.catalog, ports_on(builder.catalog, resource.id)) if goes_down else {}
        self.edit_plain(builder, goal, resource, "admin_state_up", **cost)

    def free(self, builder: PlanBuilder, goal: Wanted, resource: Network) -> Sequence[Step]:
        catalog = builder.catalog
        refuse_in_use(builder, users_of(catalog, ports_on(catalog, resource.id)), "take those off the network first")
        for subnet in catalog.search(SUBNET, network_id=resource.id):
            if goal.owner:  # A deployment has deleted its own by now, and deletes no other.
                refuse_in_use(builder, [f"the subnet {subnet}"], "delete that first")
            builder.details.append(f"subnet {subnet} is deleted with it")
            builder.removes.append(("subnet", subnet.id))
        return ()

    def predict_delete(self, run: Prediction, resource_id: str) -> None:
        for subnet in run.catalog.search(SUBNET, network_id=resource_id):
            run.catalog.remove(SUBNET, subnet.id)
        super().predict_delete(run, resource_id)

    def details(self, catalog: Catalog, goal: Wanted, resource: Network) -> Json:
        return {name: getattr(resource, name) for name in (*_PLAIN, "external", "shared")}


NETWORK_KIND = NetworkKind()
