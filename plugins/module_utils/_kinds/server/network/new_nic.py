"""Resolve and check a network entry that has no port yet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from ...._core.builder import PlanBuilder
from ...._core.catalog import name_of
from ...._core.plan import Step
from ...._core.resource import Ref
from ...._json import Json, without_nulls
from ...._unknown import KNOWN_AFTER_APPLY, is_unknown
from ...._wording import shown
from ...floating_ip.model import FLOATING_IP
from ...network.model import NETWORK, Network
from ...neutron.model import KEPT_DESCRIPTION
from ...port.model import PORT, Port, unknown_addresses
from ...security_group.model import SECURITY_GROUP
from ...subnet.model import SUBNET
from ..describe import group_names
from ..model import Server
from ..record.format import own_description
from ..wanted import Nic
from .addresses import design_floating, fixed_ips, with_floating
from .floating_ip_steps import MoveFloatingIp
from .match import (
    default_group,
    floating_ips_on,
    has_addresses,
    is_users_port,
    pair_entries,
    wanted_floating_ip,
    wanted_pairs,
)
from .request import FloatingIpRequest, NewNic
from .spares import Spares, fate, removal


@dataclass(frozen=True)
class PlannedNic:
    """A planned NIC: the request for it, and its port as it will be."""

    step: NewNic
    port: Port  # As it will be.
    freeing: tuple[Step, ...] = ()  # Take the floating IPs that the entry rules out off the user's port.


def shown_nic(nic: Nic) -> str:
    """Describe the entry in one line, with all that decides what can reach the NIC."""
    where = [f"port {nic.port}" if nic.port else nic.network, nic.subnet and f"subnet {nic.subnet}", *nic.addresses]
    floating = nic.floating_ip or (nic.floating_ip_pool and f"from {nic.floating_ip_pool}")
    parts = [
        " ".join(str(part) for part in where if part),
        floating and f"floating IP {floating}",
        nic.has_no_floating_ip and "no floating IP",
        nic.groups is not None and f"security groups {shown([ref.value for ref in nic.groups])}",
        nic.port_security is False and "port security OFF",
        nic.address_pairs and f"allowed address pairs {shown(shown_pairs(nic.address_pairs))}",
        nic.vnic_type not in (None, "normal") and f"vnic_type {nic.vnic_type}",
        nic.tag and f"tag {nic.tag}",
    ]
    return ", ".join(part for part in parts if part)


def shown_pairs(pairs: Iterable[tuple[str, str | None]]) -> list[str]:
    return [f"{address} {mac}" if mac else address for address, mac in pairs]


def group_ids(builder: PlanBuilder, refs: Sequence[Ref], argument: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(builder.find_id(SECURITY_GROUP, ref, argument) for ref in refs))


def warn_of_kept_groups(builder: PlanBuilder, unlisted: Sequence[str], purge: bool | None) -> None:
    """Warn that these unlisted security groups are kept, unless purge_security_groups is set."""
    if unlisted and purge is None:
        builder.warn(
            f"it keeps the unlisted security group {', '.join(group_names(builder.catalog, unlisted))}; "
            "set purge_security_groups to true to remove it, or to false to keep it quietly"
        )


def nic_facts(nics: Sequence[Nic], ports: Sequence[Port], existing: Collection[str]) -> list[object]:
    """Return the facts by which a later run recognises these NICs, whose ports may have no id yet."""
    facts: list[object] = []
    counts: Counter[str] = Counter()
    for nic, port in zip(nics, ports):
        if nic.port or port.id in existing:
            facts.append(("port", port.id))
        elif nic.addresses:
            facts.append(("address", port.network_id, nic.addresses[0]))
        else:
            facts.append(("nic", port.network_id, counts[port.network_id]))
            counts[port.network_id] += 1
        if nic.network and nic.network.by == "name":
            facts.append(("name", nic.network.value, port.network_id))
    return facts


def design_nic(
    builder: PlanBuilder,
    nic: Nic,
    groups: tuple[str, ...] | None,
    purge: bool | None,
    holders: Sequence[Server],
    spares: Spares,
    reused: Port | None,
) -> PlannedNic:
    """Plan the entry's port: a new one, or the edits to the user's port or to `reused`."""
    held = [port for server in holders for port in server.ports]
    users = _users_port(builder, nic.port, holders, reused) if nic.port else None
    brought = builder.catalog.search_any(FLOATING_IP, "port_id", [users.id]) if users and not reused else ()
    has_pool_address = nic.floating_ip_pool and wanted_floating_ip(builder.catalog, nic, brought)
    floating = None if has_pool_address else design_floating(builder, nic, held, lambda: spares)
    if users:
        port = users
    elif reused is None:
        return _new_port(builder, nic, _network(builder, nic), groups, floating, holders, spares.ports)
    else:  # What the entry omits must be as on a new port.
        port, is_secured = (
            reused,
            _network(builder, nic).port_security_enabled if nic.port_security is None else nic.port_security,
        )
        nic = replace(nic, port_security=is_secured, address_pairs=nic.address_pairs or ())
        groups = default_group(builder.catalog) if groups is None else groups
    edits = port_edits(builder, nic, port, holders)
    future = edited_port(nic, port)
    if groups is not None and nic.port and not reused and not purge:  # The user's port keeps its own groups.
        unlisted = [group for group in future.groups if group not in groups]
        warn_of_kept_groups(builder, unlisted, purge)
        groups = (*groups, *unlisted)
    if groups is not None and future.port_security and set(groups) != set(port.groups):
        edits["security_groups"] = list(groups)
        future = replace(future, groups=groups)
        builder.removes += [
            ("security_group", builder.key, each) for each in port.groups if nic.port and each not in groups
        ]
    if nic.vnic_type not in (None, port.vnic_type):
        edits["binding:vnic_type"] = nic.vnic_type
        future = replace(future, vnic_type=nic.vnic_type or port.vnic_type)
    if (
        nic.port
        and not reused
        and port.is_own
        and port.description != own_description(builder.catalog.project_id, builder.key)
    ):
        edits["description"] = KEPT_DESCRIPTION
        builder.details.append(f"port {port}, which was made for another server, will outlive this one")
    if nic.port and not (reused or floating or nic.has_no_floating_ip):  # It brings the floating IPs that it has.
        future = replace(future, floating_ips=floating_ips_on(builder.catalog, port, ()))
    step = NewNic(port.network_id, port.id, edits, tag=nic.tag, floating=floating, is_users=bool(nic.port))
    freeing = _freeing(builder, nic, port, spares) if nic.port and not reused and not port.device_id else ()
    return PlannedNic(step, with_floating(future, floating), freeing)


def _freeing(builder: PlanBuilder, nic: Nic, port: Port, spares: Spares) -> tuple[Step, ...]:
    says_which = nic.floating_ip or nic.floating_ip_pool or nic.has_no_floating_ip
    held = (
        builder.catalog.search_any(FLOATING_IP, "port_id", [port.id]) if says_which and not is_unknown(port.id) else ()
    )
    unwanted = [] if wanted_floating_ip(builder.catalog, nic, held) else held
    displaced = [replace(each, description="") for each in unwanted if each.id not in spares.inherited]
    builder.details += map(fate, displaced)
    builder.removes += map(removal, displaced)
    return tuple(map(MoveFloatingIp, displaced))


def _new_port(
    builder: PlanBuilder,
    nic: Nic,
    network: Network,
    groups: tuple[str, ...] | None,
    floating: FloatingIpRequest | None,
    holders: Sequence[Server],
    spare: Sequence[Port],
) -> PlannedNic:
    is_secured = network.port_security_enabled if nic.port_security is None else nic.port_security
    _check_security(builder, nic, is_secured)
    if not network.has_subnets:
        builder.note_missing("network", f"network: the network {network} has no subnet")
    to_delete = [port for server in holders for port in server.ports if not is_users_port(server, port)]
    inherited = [{"subnet_id": subnet_id} for subnet_id in nic.inherited_subnets]
    attributes = {
        "fixed_ips": [*fixed_ips(builder, nic, network.id, [*spare, *to_delete]), *inherited] or None,
        "security_groups": list(groups) if groups is not None and is_secured else None,
        "port_security_enabled": None if is_secured == network.port_security_enabled else is_secured,
        "allowed_address_pairs": pair_entries(nic.address_pairs or ()) or None,
        "binding:vnic_type": None if nic.vnic_type == "normal" else nic.vnic_type,
    }
    port = Port(
        KNOWN_AFTER_APPLY,
        "",
        network_id=network.id,
        mac=KNOWN_AFTER_APPLY,
        addresses=unknown_addresses(_ip_versions(builder, network.id)),
        groups=(groups or ()) if is_secured else (),
        port_security=is_secured,
        address_pairs=frozenset((address, mac or KNOWN_AFTER_APPLY) for address, mac in nic.address_pairs or ()),
        vnic_type=nic.vnic_type or "normal",
    )
    given = without_nulls(attributes)
    return PlannedNic(NewNic(network.id, None, given, tag=nic.tag, floating=floating), with_floating(port, floating))


def _ip_versions(builder: PlanBuilder, network_id: str) -> set[int]:
    subnets = () if is_unknown(network_id) else builder.catalog.search(SUBNET, network_id=network_id)
    return {subnet.ip_version for subnet in subnets} or {4, 6}


def _users_port(builder: PlanBuilder, ref: Ref, holders: Sequence[Server], reused: Port | None) -> Port:
    port = builder.find(PORT, ref, "network")
    if port is None:
        unknown = KNOWN_AFTER_APPLY
        return Port(unknown, ref.value, network_id=unknown, mac=unknown, addresses=unknown_addresses((4, 6)))
    builder.claims.add(f"the port {port}")
    if port.device_id and port.device_id not in [server.id for server in holders]:
        builder.refuse(f"network: the port {port} is in use by {port.device_id}")
    return reused or port


def _network(builder: PlanBuilder, nic: Nic) -> Network:
    network = builder.find(NETWORK, nic.network, "network") if nic.network else None
    if nic.subnet and not nic.network:
        subnet = builder.find(SUBNET, nic.subnet, "network")
        network = builder.catalog.get(NETWORK, subnet.network_id) if subnet else None
    return network or Network(KNOWN_AFTER_APPLY, KNOWN_AFTER_APPLY)


def _check_security(builder: PlanBuilder, nic: Nic, is_secured: bool) -> None:
    if not is_secured and (nic.groups or nic.address_pairs):
        builder.refuse(f"network: {shown_nic(nic)} has no port security, so it takes no groups or address pairs")


def port_edits(builder: PlanBuilder, nic: Nic, port: Port, holders: Sequence[Server]) -> Json:
    """Return the attributes that Neutron must change on an existing port.

    Security groups are left to the caller, except that they are cleared when port security is turned off.
    """
    edits: Json = {}
    future = edited_port(nic, port)
    _check_security(builder, nic, future.port_security)
    if future.port_security != port.port_security:
        edits["port_security_enabled"] = future.port_security
        edits |= {} if future.port_security else {"security_groups": []}
    if future.address_pairs != port.address_pairs:
        edits["allowed_address_pairs"] = pair_entries(nic.address_pairs or ())
    if not is_unknown(port.id) and not has_addresses(builder.catalog, nic, port):
        plugged = [each for server in holders for each in server.ports]
        requests = fixed_ips(builder, nic, port.network_id, [port, *plugged], port)
        subnets = {subnet.id: subnet for subnet in builder.catalog.search(SUBNET, network_id=port.network_id)}
        families = {subnets[request["subnet_id"]].ip_version == 6 for request in requests if "subnet_id" in request}
        kept = [(ip, subnet_id) for ip, subnet_id in port.addresses.items() if (":" in ip) not in families]
        edits["fixed_ips"] = [
            *requests,
            *({"ip_address": ip, "subnet_id": subnet_id} for ip, subnet_id in kept),
        ]
    return edits


def edited_port(nic: Nic, port: Port) -> Port:
    """Return the port with the entry's port security and allowed address pairs."""
    if nic.port_security is False:
        return replace(port, port_security=False, groups=(), address_pairs=frozenset())
    return replace(port, port_security=nic.port_security or port.port_security, address_pairs=wanted_pairs(nic, port))


def port_once_made(builder: PlanBuilder, nic: PlannedNic) -> Port:
    """Return the port as it will be, with the default group that Neutron gives a new port if none is asked for."""
    gets_default = nic.step.port_id is None and nic.port.port_security and "security_groups" not in nic.step.attributes
    return replace(nic.port, groups=default_group(builder.catalog)) if gets_default else nic.port


def shown_port(builder: PlanBuilder, port: Port) -> str:
    """Describe the port in one line, by its network, addresses and floating IPs."""
    network = name_of(builder.catalog, NETWORK, port.network_id) or port.network_id
    floating = "".join(f", floating IP {each.name}" for each in port.floating_ips)
    return " ".join([network, *port.addresses]) + floating


def refuse_unfiltered(builder: PlanBuilder, groups: Sequence[object] | None, ports: Sequence[Port]) -> None:
    """Refuse top-level security groups that no NIC could take, which would only look like a firewall."""
    if groups and ports and not any(port.port_security for port in ports):
        builder.refuse(
            "security_groups would filter nothing, because no NIC has port security: "
            "set port_security_enabled: true on a network entry, or leave security_groups out"
        )
