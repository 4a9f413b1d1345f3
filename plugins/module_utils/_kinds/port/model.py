"""A port as the cloud shows it."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ..._json import Json
from ..._unknown import KNOWN_AFTER_APPLY, Unknown, is_unknown
from ..floating_ip.model import FloatingIp
from ..neutron.model import BULK_FROM, NetworkResource, NeutronType, common_fields


@dataclass(frozen=True)
class Port(NetworkResource):
    network_id: str = ""
    mac: str = ""
    addresses: Mapping[str, str] = field(default_factory=dict)  # The subnet id of each.
    groups: tuple[str, ...] = ()
    port_security: bool = True
    address_pairs: frozenset[tuple[str, str]] = frozenset()
    vnic_type: str = "normal"
    device_id: str = ""
    device_owner: str = ""
    admin_state_up: bool = field(default=True, compare=False)
    floating_ips: tuple[FloatingIp, ...] = ()  # Known only for the ports of an observed server, and leftovers.

    @property
    def listed_pairs(self) -> list[tuple[str, str | None]]:
        """Return its address pairs as a task lists them, with a MAC only where that is not the port's own."""
        return [(address, None if mac == self.mac else mac) for address, mac in sorted(self.address_pairs)]

    def address(self, version: int) -> str | None:
        """Return its first address of this IP version, or None."""
        found = next((address for address in self.addresses if (":" in address) == (version == 6)), None)
        return KNOWN_AFTER_APPLY if is_unknown(found) else found


def unknown_addresses(versions: Iterable[int]) -> dict[str, str]:
    """Return placeholders for the addresses of a port that is yet to be made, one for each IP version."""
    return {Unknown(KNOWN_AFTER_APPLY + (":" if version == 6 else "")): KNOWN_AFTER_APPLY for version in versions}


def parse_port(raw: Json) -> Port:
    pairs = raw.get("allowed_address_pairs") or ()
    return Port(
        raw["id"],
        raw["name"],
        network_id=raw["network_id"],
        mac=raw["mac_address"],
        addresses={str(ipaddress.ip_address(ip["ip_address"])): ip["subnet_id"] for ip in raw["fixed_ips"]},
        groups=tuple(raw.get("security_groups") or ()),
        port_security=raw.get("port_security_enabled", True),
        address_pairs=frozenset((pair["ip_address"], pair["mac_address"]) for pair in pairs),
        vnic_type=raw.get("binding:vnic_type") or "normal",
        device_id=raw["device_id"],
        device_owner=raw.get("device_owner") or "",
        admin_state_up=raw.get("admin_state_up", True),
        **common_fields(raw),
    )


def port_json(port: Port) -> Json:
    """Return a port in the form that `parse_port` reads, without its tags."""
    return {
        "id": port.id,
        "name": port.name,
        "description": port.description,
        "network_id": port.network_id,
        "mac_address": port.mac,
        "fixed_ips": fixed_ips_json(port.addresses),
        "security_groups": sorted(port.groups),
        "port_security_enabled": port.port_security,
        "allowed_address_pairs": [{"ip_address": ip, "mac_address": mac} for ip, mac in sorted(port.address_pairs)],
        "binding:vnic_type": port.vnic_type,
        "device_id": port.device_id,
        "device_owner": port.device_owner,
        "created_at": port.created,
    }


def fixed_ips_json(addresses: Mapping[str, str]) -> list[Json]:
    return [{"ip_address": ip, "subnet_id": subnet_id} for ip, subnet_id in sorted(addresses.items())]


PORT = NeutronType(
    "port",
    parse_port,
    "neutron",
    "/ports",
    "ports",
    stand_in=lambda port_id, name, project_id: Port(
        port_id, name, network_id=KNOWN_AFTER_APPLY, mac=KNOWN_AFTER_APPLY, addresses=unknown_addresses([4])
    ),
    bulk_from=BULK_FROM,
    bulk_filters=("name",),
    filters={
        "fixed_ips": lambda port: [f"ip_address={address}" for address in port.addresses],
        "security_groups": lambda port: port.groups,
    },
)
