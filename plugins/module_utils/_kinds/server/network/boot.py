"""Plan the NICs of a new server: which Nova can make by itself, and which need a port made first."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...._core.builder import PlanBuilder
from ...._core.resource import Ref
from ...._unknown import is_unknown
from ...network.model import NETWORK
from ...port.model import Port
from ..create.available import Available
from ..describe import Plugged
from ..wanted import Nic, WantedServer
from .match import default_group, usable_networks
from .new_nic import PlannedNic, design_nic, group_ids, port_once_made, refuse_unfiltered


@dataclass(frozen=True)
class BootNics:
    """The NICs or the network mode of a new server, and the security groups for its boot request."""

    mode: str | None = None
    designed: tuple[PlannedNic, ...] = ()
    plugged: tuple[Plugged, ...] = ()
    groups_for_nova: tuple[str, ...] = ()
    unwanted_groups: tuple[str, ...] = ()  # Nova adds these regardless, so they are removed afterwards.


def design_nics(builder: PlanBuilder, wanted: WantedServer, available: Available) -> BootNics:
    """Resolve and check the network entries of a new server, and choose which ports Nova makes."""
    refs = wanted.security_groups
    groups = None if refs is None else group_ids(builder, refs, "security_groups")
    if wanted.network_mode or wanted.network == ():
        nics = BootNics(wanted.network_mode or "none")
        if nics.mode == "auto" and groups == ():
            return replace(nics, unwanted_groups=default_group(builder.catalog))
        return replace(nics, groups_for_nova=(groups or ()) if nics.mode == "auto" else ())

    entries = wanted.network or _only_network(builder)
    moved = available.moved_ports or [None] * len(entries)
    portless = [nic for nic, port in zip(entries, moved) if port is None]
    spare = iter(available.spares.take_ports(builder.catalog, portless, refs))
    designed = [
        design_nic(
            builder,
            nic,
            groups if nic.groups is None else group_ids(builder, nic.groups, "network"),
            wanted.purge.get("security_groups"),
            available.holders,
            available.spares,
            port or next(spare),
        )
        for nic, port in zip(entries, moved)
    ]
    refuse_unfiltered(builder, wanted.arguments.get("security_groups"), [each.port for each in designed])
    held = {address for server in available.holders for port in server.ports for address in port.addresses}
    simple = [
        not available.makes_all_first and _is_simple(each) and held.isdisjoint(nic.addresses)
        for nic, each in zip(entries, designed)
    ]
    shared = (each.port.groups for each, is_simple in zip(designed, simple) if is_simple and each.port.groups)
    groups_for_nova = next(shared, ()) if all(_takes_groups(builder, each) for each in designed) else ()
    designed = [
        _left_to_nova(each, groups_for_nova) if is_simple else each for each, is_simple in zip(designed, simple)
    ]
    return BootNics(
        designed=tuple(designed),
        plugged=tuple((nic, _once_booted(builder, nic, each)) for nic, each in zip(entries, designed)),
        groups_for_nova=groups_for_nova,
    )


def _once_booted(builder: PlanBuilder, nic: Nic, designed: PlannedNic) -> Port:
    port = port_once_made(builder, designed)
    asked_for = (
        () if nic.follows and not designed.step.floating else port.floating_ips
    )  # A port that moves over loses any others.
    return replace(port, floating_ips=nic.inherited_floating_ips or asked_for)


def _only_network(builder: PlanBuilder) -> tuple[Nic, ...]:
    usable = usable_networks(builder.catalog)
    if len(usable) > 1:
        names = ", ".join(sorted(map(str, usable.values())))
        builder.refuse(f"network is needed, because the project has {len(usable)} networks: {names}")
    elif not usable:
        builder.note_missing(
            "network", "network is omitted, and the project has no network: make one, or set network_mode"
        )
    return tuple(Nic(network=Ref(network_id, "id")) for network_id in list(usable)[:1])


def _takes_groups(builder: PlanBuilder, nic: PlannedNic) -> bool:
    """Return whether a boot request with security groups may have this NIC.

    Nova checks the NIC's network, even if it is given a port.
    """
    network = None if is_unknown(nic.port.network_id) else builder.catalog.get(NETWORK, nic.port.network_id)
    return network is None or (network.port_security_enabled and network.has_subnets)


def _is_simple(nic: PlannedNic) -> bool:
    """Return whether a boot request can describe the NIC.

    The request gives a NIC only its network, one address and the groups that all NICs share.
    """
    attributes = nic.step.attributes
    addresses = attributes.get("fixed_ips", [])
    return (
        nic.step.port_id is None
        and attributes.keys() <= {"fixed_ips", "security_groups"}
        and attributes.get("security_groups") != []
        and len(addresses) <= 1
        and all("ip_address" in address for address in addresses)
    )


def _left_to_nova(nic: PlannedNic, groups_for_nova: tuple[str, ...]) -> PlannedNic:
    if set(nic.port.groups) != set(groups_for_nova):
        return nic
    address = next((each["ip_address"] for each in nic.step.attributes.get("fixed_ips", [])), None)
    return replace(nic, step=replace(nic.step, is_made_by_nova=True, address=address))
