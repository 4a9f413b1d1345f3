"""Resolve and check a network entry that has no port yet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from .._arguments.values import without_nulls
from .._fields import KNOWN_AFTER_APPLY, is_unknown
from .._state.catalog import FLOATING_IP, NETWORK, PORT, SECURITY_GROUP, SUBNET
from .._state.describe import group_names, name_of
from .._state.nics import has_addresses, is_users_port, pair_entries, wanted_floating_ip, wanted_pairs
from .._state.resources import Json, Network, Port, unknown_addresses
from .._state.server import Server
from .._state.wanted import Nic, Ref
from .._wording import shown
from .addresses import design_floating, fixed_ips, with_floating
from .draft import Draft
from .spares import Spares, fate, removal
from .steps import Floating, MoveFloatingIp, NewNic, Step


@dataclass(frozen=True)
class Designed:
    step: NewNic
    port: Port  # As it will be.
    baring: tuple[Step, ...] = ()  # Take the floating IPs that the entry rules out off the user's port.


def shown_nic(nic: Nic) -> str:
    """The entry in one line, with all that decides what can reach it."""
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


def group_ids(draft: Draft, refs: Sequence[Ref], argument: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(draft.find_id(SECURITY_GROUP, ref, argument) for ref in refs))


def warn_of_kept_groups(draft: Draft, unlisted: Sequence[str], purge: bool | None) -> None:
    if unlisted and purge is None:
        draft.warn(
            f"it keeps the unlisted security group {', '.join(group_names(draft.catalog, unlisted))}; "
            "set purge_security_groups to true to remove it, or to false to keep it quietly"
        )


def nic_facts(nics: Sequence[Nic], ports: Sequence[Port], existing: Collection[str]) -> list[object]:
    """What lets a later run recognise these NICs, whose ports may have no id yet."""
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
    draft: Draft,
    nic: Nic,
    groups: tuple[str, ...] | None,
    purge: bool | None,
    holders: Sequence[Server],
    spares: Spares,
    reused: Port | None,
) -> Designed:
    """A port for Neutron to make, or to edit if it is the user's or `reused`."""
    held = [port for server in holders for port in server.ports]
    floating = design_floating(draft, nic, held, lambda: spares)
    if nic.port:
        port = _users_port(draft, nic.port, holders, reused)
    elif reused is None:
        return _new_port(draft, nic, _network(draft, nic), groups, floating, holders, spares.ports)
    else:  # What the entry omits must be as on a new port.
        port, is_secured = (
            reused,
            _network(draft, nic).port_security if nic.port_security is None else nic.port_security,
        )
        nic = replace(nic, port_security=is_secured, address_pairs=nic.address_pairs or ())
        groups = default_group(draft) if groups is None else groups
    edits = port_edits(draft, nic, port, holders)
    future = edited_port(nic, port)
    if groups is not None and nic.port and not reused and not purge:  # The user's port keeps its own groups.
        unlisted = [group for group in future.groups if group not in groups]
        warn_of_kept_groups(draft, unlisted, purge)
        groups = (*groups, *unlisted)
    if groups is not None and future.port_security and set(groups) != set(port.groups):
        edits["security_groups"] = list(groups)
        future = replace(future, groups=groups)
        draft.removes += [
            ("security_group", draft.key, each) for each in port.groups if nic.port and each not in groups
        ]
    if nic.vnic_type not in (None, port.vnic_type):
        edits["binding:vnic_type"] = nic.vnic_type
        future = replace(future, vnic_type=nic.vnic_type or port.vnic_type)
    step = NewNic(port.network_id, port.id, edits, tag=nic.tag, floating=floating, is_users=bool(nic.port))
    baring = _baring(draft, nic, port) if nic.port and not reused and not port.device_id else ()
    return Designed(step, with_floating(future, floating), baring)


def _baring(draft: Draft, nic: Nic, port: Port) -> tuple[Step, ...]:
    says_which = nic.floating_ip or nic.floating_ip_pool or nic.has_no_floating_ip
    held = draft.catalog.search(FLOATING_IP, port_id=port.id) if says_which and not is_unknown(port.id) else ()
    displaced = [] if wanted_floating_ip(draft.catalog, nic, held) else [replace(each, description="") for each in held]
    draft.details += map(fate, displaced)
    draft.removes += map(removal, displaced)
    return tuple(map(MoveFloatingIp, displaced))


def _new_port(
    draft: Draft,
    nic: Nic,
    network: Network,
    groups: tuple[str, ...] | None,
    floating: Floating | None,
    holders: Sequence[Server],
    spare: Sequence[Port],
) -> Designed:
    is_secured = network.port_security if nic.port_security is None else nic.port_security
    _check_security(draft, nic, is_secured)
    if not network.has_subnets:
        draft.missing[f"network: the network {network} has no subnet"] = "network"
    doomed = [port for server in holders for port in server.ports if not is_users_port(server, port)]
    inherited = [{"subnet_id": subnet_id} for subnet_id in nic.inherited_subnets]
    attributes = {
        "fixed_ips": [*fixed_ips(draft, nic, network.id, [*spare, *doomed]), *inherited] or None,
        "security_groups": list(groups) if groups is not None and is_secured else None,
        "port_security_enabled": None if is_secured == network.port_security else is_secured,
        "allowed_address_pairs": pair_entries(nic.address_pairs or ()) or None,
        "binding:vnic_type": None if nic.vnic_type == "normal" else nic.vnic_type,
    }
    port = Port(
        KNOWN_AFTER_APPLY,
        "",
        network_id=network.id,
        mac=KNOWN_AFTER_APPLY,
        addresses=unknown_addresses(_ip_versions(draft, network.id)),
        groups=(groups or ()) if is_secured else (),
        port_security=is_secured,
        address_pairs=frozenset((address, mac or KNOWN_AFTER_APPLY) for address, mac in nic.address_pairs or ()),
        vnic_type=nic.vnic_type or "normal",
    )
    given = without_nulls(attributes)
    return Designed(NewNic(network.id, None, given, tag=nic.tag, floating=floating), with_floating(port, floating))


def _ip_versions(draft: Draft, network_id: str) -> set[int]:
    subnets = () if is_unknown(network_id) else draft.catalog.search(SUBNET, network_id=network_id)
    return {subnet.ip_version for subnet in subnets} or {4, 6}


def _users_port(draft: Draft, ref: Ref, holders: Sequence[Server], reused: Port | None) -> Port:
    port = draft.find(PORT, ref, "network")
    if port is None:
        unknown = KNOWN_AFTER_APPLY
        return Port(unknown, ref.value, network_id=unknown, mac=unknown, addresses=unknown_addresses((4, 6)))
    draft.claims.add(f"the port {port}")
    if port.device_id and port.device_id not in [server.id for server in holders]:
        draft.refuse(f"network: the port {port} is in use by {port.device_id}")
    return reused or port


def _network(draft: Draft, nic: Nic) -> Network:
    network = draft.find(NETWORK, nic.network, "network") if nic.network else None
    if nic.subnet and not nic.network:
        subnet = draft.find(SUBNET, nic.subnet, "network")
        network = draft.catalog.get(NETWORK, subnet.network_id) if subnet else None
    return network or Network(KNOWN_AFTER_APPLY, KNOWN_AFTER_APPLY)


def _check_security(draft: Draft, nic: Nic, is_secured: bool) -> None:
    if not is_secured and (nic.groups or nic.address_pairs):
        draft.refuse(f"network: {shown_nic(nic)} has no port security, so it takes no groups or address pairs")


def port_edits(draft: Draft, nic: Nic, port: Port, holders: Sequence[Server]) -> Json:
    """What Neutron must change on an existing port, its security groups aside."""
    edits: Json = {}
    future = edited_port(nic, port)
    _check_security(draft, nic, future.port_security)
    if future.port_security != port.port_security:
        edits["port_security_enabled"] = future.port_security
        edits |= {} if future.port_security else {"security_groups": []}
    if future.address_pairs != port.address_pairs:
        edits["allowed_address_pairs"] = pair_entries(nic.address_pairs or ())
    if not is_unknown(port.id) and not has_addresses(draft.catalog, nic, port):
        plugged = [each for server in holders for each in server.ports]
        requests = fixed_ips(draft, nic, port.network_id, [port, *plugged], port)
        subnets = {subnet.id: subnet for subnet in draft.catalog.search(SUBNET, network_id=port.network_id)}
        families = {subnets[request["subnet_id"]].ip_version == 6 for request in requests if "subnet_id" in request}
        kept = [(ip, subnet_id) for ip, subnet_id in port.addresses.items() if (":" in ip) not in families]
        edits["fixed_ips"] = [
            *requests,
            *({"ip_address": ip, "subnet_id": subnet_id} for ip, subnet_id in kept),
        ]
    return edits


def edited_port(nic: Nic, port: Port) -> Port:
    if nic.port_security is False:
        return replace(port, port_security=False, groups=(), address_pairs=frozenset())
    return replace(port, port_security=nic.port_security or port.port_security, address_pairs=wanted_pairs(nic, port))


def default_group(draft: Draft) -> tuple[str, ...]:
    return tuple(group.id for group in draft.catalog.search(SECURITY_GROUP, name="default"))[:1]


def port_once_made(draft: Draft, nic: Designed) -> Port:
    """Neutron gives a new port the default group, unless it is told otherwise."""
    gets_default = nic.step.port_id is None and nic.port.port_security and "security_groups" not in nic.step.attributes
    return replace(nic.port, groups=default_group(draft)) if gets_default else nic.port


def shown_port(draft: Draft, port: Port) -> str:
    network = name_of(draft.catalog, NETWORK, port.network_id) or port.network_id
    floating = "".join(f", floating IP {each.name}" for each in port.floating_ips)
    return " ".join([network, *port.addresses]) + floating


def refuse_unfiltered(draft: Draft, groups: Sequence[object] | None, ports: Sequence[Port]) -> None:
    """Refuse top-level security groups that no NIC could take, which would only look like a firewall."""
    if groups and ports and not any(port.port_security for port in ports):
        draft.refuse(
            "security_groups would filter nothing, because no NIC has port security: "
            "set port_security_enabled: true on a network entry, or leave security_groups out"
        )
