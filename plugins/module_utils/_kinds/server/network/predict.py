"""Predict what Neutron and Nova would do to a server's ports, for a preview."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ...._core.job import Prediction
from ...._core.overlay import Overlay
from ...._json import Json
from ...._unknown import KNOWN_AFTER_APPLY, Origin
from ...floating_ip.model import FLOATING_IP, FloatingIp
from ...network.model import NETWORK
from ...port.model import PORT, Port, parse_port, port_json
from ...subnet.model import SUBNET, Subnet
from ..job import predict_edit, predicted_server
from ..model import Server
from ..read import NIC_TAGS
from ..record.format import own_description
from .floating_ip_steps import predict_target
from .match import default_group, is_users_port, scope_of
from .request import NewNic


def predict_port(run: Prediction, nic: NewNic) -> str:
    """Predict that the NIC's port is made, or that the one it names is edited. Return its id."""
    if nic.port_id:
        predict_port_edit(run, nic.port_id, nic.attributes)
        return nic.port_id
    new_id = run.placeholders.new_id(_origin(run, "port", nic.network_id))
    description = "" if nic.is_made_by_nova else own_description(run.catalog.project_id, run.plan.key)
    predict_new_port(run, Port(new_id, "", description, network_id=nic.network_id), nic.attributes)
    return new_id


def predict_new_port(run: Prediction, blank: Port, attributes: Json) -> None:
    """Add the port that Neutron would make with these attributes."""
    catalog, network = run.catalog, run.catalog.get(NETWORK, blank.network_id)
    is_secured = attributes.get("port_security_enabled", network is None or network.port_security_enabled)
    port = replace(
        blank,
        mac=run.placeholders.new_mac(_origin(run, "mac", blank.network_id)),
        groups=default_group(catalog) if is_secured and "security_groups" not in attributes else (),
        port_security=is_secured,
        created=run.placeholders.now(),
    )
    subnets = catalog.search(SUBNET, network_id=blank.network_id)
    first = {each.ip_version: each.id for each in reversed(subnets) if not each.automatic}
    usual = [{"subnet_id": each} for version, each in sorted(first.items())] or ([] if subnets else [{}])
    asked = attributes.get("fixed_ips", usual)
    automatic = [{"subnet_id": each.id} for each in subnets if each.automatic and {"subnet_id": each.id} not in asked]
    predict_port_edit(run, catalog.put(PORT, port).id, attributes | {"fixed_ips": [*asked, *automatic]})


def _origin(run: Prediction, attribute: str, network_id: str) -> Origin:
    """Return the origin of a value of a port, which is the plan's resource or a NIC of its server."""
    if run.plan.kind == "port":
        return run.origin({"mac": "mac_address"}.get(attribute, attribute))
    return run.origin(attribute, scope_of(run.catalog, network_id))


def predict_port_edit(run: Prediction, port_id: str, attributes: Json) -> None:
    catalog, port = run.catalog, run.catalog.get(PORT, port_id)
    if port is None or not attributes:
        return

    def address(request: Json) -> tuple[str, str]:
        subnet_id = request.get("subnet_id", KNOWN_AFTER_APPLY)
        subnets = catalog.search(SUBNET, network_id=port.network_id)
        subnet = next((each for each in subnets if each.id == subnet_id), Subnet("", ""))
        origin = _origin(run, f"fixed_ip_v{subnet.ip_version}", port.network_id)
        return request.get("ip_address") or run.placeholders.new_address(origin, subnet.cidr), subnet_id

    raw: Json = (
        port_json(port) | {"admin_state_up": port.admin_state_up} | attributes | {"fixed_ips": [], "tags": port.tags}
    )
    raw["allowed_address_pairs"] = [{"mac_address": port.mac} | pair for pair in raw["allowed_address_pairs"]]
    addresses = dict(map(address, attributes["fixed_ips"])) if "fixed_ips" in attributes else port.addresses
    catalog.put(PORT, replace(parse_port(raw), addresses=addresses))


def predict_plugged(run: Prediction, port_id: str, tag: str | None) -> None:
    catalog, server = run.catalog, predicted_server(run)
    if port := catalog.edit(PORT, port_id, device_id=server.id):
        predict_edit(run, macs=(*server.macs, port.mac))
        catalog.answer(NIC_TAGS, server.id, {**catalog.ask(NIC_TAGS, server.id), port_id: tag})


def predict_unplugged(catalog: Overlay, server: Server, port: Port, disassociated: Iterable[FloatingIp]) -> None:
    """Predict that the port leaves the server, and that the `disassociated` floating IPs leave it if it is the user's.

    Nova deletes a port that it made.
    """
    for each in disassociated if is_users_port(server, port) else ():
        predict_target(catalog, each.id, None)
    if port.is_own or is_users_port(server, port):
        catalog.edit(PORT, port.id, device_id="")
    else:
        predict_port_deletion(catalog, port.id)


def predict_port_deletion(catalog: Overlay, port_id: str) -> None:
    for each in catalog.search_any(FLOATING_IP, "port_id", [port_id]):
        predict_target(catalog, each.id, None)
    catalog.remove(PORT, port_id)
