"""The steps on a router's interfaces."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.job import Job, Prediction
from ..._core.plan import Step
from ..port.model import PORT, Port
from ..subnet.model import Subnet
from .model import INTERFACE_OWNERS


@dataclass(frozen=True)
class AddInterface(Step):
    router_id: str
    subnet: Subnet

    def apply(self, job: Job) -> None:
        path, doing = (
            f"/routers/{self.router_id}/add_router_interface",
            f"connect {job.name} to the subnet {self.subnet}",
        )
        job.cloud.neutron.write("PUT", path, {"subnet_id": self.subnet.id}, doing)

    def predict(self, run: Prediction) -> None:
        port = Port(
            run.placeholders.new_id(run.origin("port_ids")),
            "",
            network_id=self.subnet.network_id,
            addresses={self.subnet.gateway_ip or "": self.subnet.id},
            device_id=self.router_id,
            device_owner=INTERFACE_OWNERS[0],
        )
        run.catalog.put(PORT, port)


@dataclass(frozen=True)
class RemoveInterface(Step):
    router_id: str
    subnet_id: str

    def apply(self, job: Job) -> None:
        path, doing = (
            f"/routers/{self.router_id}/remove_router_interface",
            f"take {job.name} off the subnet {self.subnet_id}",
        )
        job.cloud.neutron.write("PUT", path, {"subnet_id": self.subnet_id}, doing)

    def predict(self, run: Prediction) -> None:
        for port in run.catalog.search_any(PORT, "device_id", [self.router_id]):
            kept = {address: each for address, each in port.addresses.items() if each != self.subnet_id}
            if kept:
                run.catalog.edit(PORT, port.id, addresses=kept)
            else:
                run.catalog.remove(PORT, port.id)
