"""Match a port's fixed_ips with the addresses that it has, and check the new ones."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.builder import PlanBuilder
from ..._core.named import Wanted
from ..._core.resource import Ref, id_of
from ..._json import Json, without_nulls
from ..._unknown import KNOWN_AFTER_APPLY
from ..neutron.addresses import block
from ..neutron.users import users_of
from ..subnet.model import SUBNET, Subnet
from .model import PORT, Port, fixed_ips_json


def fixed_ip_requests(builder: PlanBuilder, goal: Wanted, port: Port) -> list[Json]:
    """Return Neutron's fixed_ips for the task. An entry without an address keeps one from its subnet."""
    subnets = builder.catalog.search(SUBNET, network_id=port.network_id)
    entries = goal.get("fixed_ips")
    spare = {
        ip: subnet for ip, subnet in port.addresses.items() if ip not in [each.get("ip_address") for each in entries]
    }
    requests = []
    for entry in entries:
        address, subnet = entry.get("ip_address"), _subnet(builder, entry, subnets)
        if subnet and address is None:
            address = next((ip for ip, subnet_id in spare.items() if subnet_id == subnet.id), None)
            spare.pop(address or "", None)
        elif subnet and port.addresses.get(address) != subnet.id:
            _check_address(builder, address, subnet, port)
        requests.append(without_nulls({"ip_address": address, "subnet_id": id_of(subnet) or KNOWN_AFTER_APPLY}))
    automatic = {each.id for each in subnets if each.automatic}  # Neutron gives every port one of these.
    return [*requests, *fixed_ips_json({ip: subnet for ip, subnet in spare.items() if subnet in automatic})]


def _subnet(builder: PlanBuilder, entry: Json, subnets: Sequence[Subnet]) -> Subnet | None:
    if "subnet" in entry:
        return chosen_subnet(builder, Ref(entry["subnet"]), subnets, "fixed_ips")
    found = next((each for each in subnets if each.holds(entry["ip_address"])), None)
    if found is None:
        builder.note_missing("fixed_ips", f"fixed_ips: {entry['ip_address']} is in no subnet of the port's network")
    return found


def chosen_subnet(builder: PlanBuilder, ref: Ref, subnets: Sequence[Subnet], argument: str) -> Subnet | None:
    """Return the one of a network's subnets that a reference means, or note a problem."""
    found = [subnet for subnet in subnets if ref.names(subnet.id, subnet.name)]
    if len(found) == 1:
        return found[0]
    elsewhere = builder.find(SUBNET, ref, argument)
    if elsewhere and not found:
        builder.refuse(f"{argument}: the subnet {elsewhere} is on another network")
    return None


def _check_address(builder: PlanBuilder, address: str, subnet: Subnet, port: Port) -> None:
    if not block(address):
        return
    builder.claims.add(f"the address {address} on network {port.network_id}")
    holders = builder.catalog.search(PORT, network_id=port.network_id, fixed_ips=f"ip_address={address}")
    if not subnet.holds(address) or subnet.reserves(address):
        builder.refuse(f"fixed_ips: {address} is not a usable address of the subnet {subnet} ({subnet.cidr})")
    elif subnet.automatic:
        builder.refuse(f"fixed_ips: {address} cannot be chosen, because its subnet derives addresses from the MAC")
    # Another run may just have made this very port.
    for user in users_of(builder.catalog, [each for each in holders if each.name != builder.name]):
        builder.refuse(f"fixed_ips: {address} is in use by {user}")
