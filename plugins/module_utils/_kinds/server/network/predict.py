"""Predict what Neutron and Nova would do to a server's ports, for a preview."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ...._core.job import Prediction
from ...._core.overlay import Overlay
from ...._json import Json
from ...._unknown import KNOWN_AFTER_APPLY
from ...floating_ip import FLOATING_IP, FloatingIp
from ...lookups import NETWORK, SUBNET, Subnet
from ...port import PORT, Port, parse_port, port_json
from ..job import predict_edit, predicted_server
from ..model import Server
from ..read import NIC_TAGS
from ..record.format import own_description
from .floating_ip_steps import predict_target
from .match import default_group, is_users_port, scope_of
from .request import NewNic


def predict_port(run: Prediction, nic: NewNic) -> str:
    """Predict that the NIC's port is made, or that the one it names is edited. Return its id."""
    catalog, port_id, attributes = run.catalog, nic.port_id, nic.attributes
    if port_id is None:
        network, scope = catalog.get(NETWORK, nic.network_id), scope_of(catalog, nic.network_id)
        is_secured = attributes.get("port_security_enabled", network is None or network.port_security)
        port = Port(
            run.placeholders.new_id(run.origin("port", scope)),
            "",
            "" if nic.is_made_by_nova else own_description(catalog.project_id, run.plan.key),
            nic.network_id,
            run.placeholders.new_mac(run.origin("mac", scope)),
            groups=default_group(catalog) if is_secured and "security_groups" not in attributes else (),
            port_security=is_secured,
            created=run.placeholders.now(),
        )
        subnets = catalog.search(SUBNET, network_id=nic.network_id)
        first = {each.ip_version: each.id for each in reversed(subnets) if not each.automatic}
        asked = attributes.get("fixed_ips") or [{"subnet_id": each} for version, each in sorted(first.items())]
        automatic = [
            {"subnet_id": each.id} for each in subnets if each.automatic and {"subnet_id": each.id} not in asked
        ]
        port_id, attributes = catalog.put(PORT, port).id, attributes | {"fixed_ips": [*asked, *automatic] or [{}]}
    predict_port_edit(run, port_id, attributes)
    return port_id


def predict_port_edit(run: Prediction, port_id: str, attributes: Json) -> None:
    catalog, port = run.catalog, run.catalog.get(PORT, port_id)
    if port is None or not attributes:
        return

    def address(request: Json) -> tuple[str, str]:
        subnet_id = request.get("subnet_id", KNOWN_AFTER_APPLY)
        subnets = catalog.search(SUBNET, network_id=port.network_id)
        subnet = next((each for each in subnets if each.id == subnet_id), Subnet("", ""))
        origin = run.origin(f"fixed_ip_v{subnet.ip_version}", scope_of(catalog, port.network_id))
        return request.get("ip_address") or run.placeholders.new_address(origin, subnet.cidr), subnet_id

    raw: Json = port_json(port) | attributes | {"fixed_ips": [], "tags": port.tags}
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
