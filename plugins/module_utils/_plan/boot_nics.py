"""The NICs of a new server: which Nova can make by itself, and which need a port made first."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._fields import is_unknown
from .._state.catalog import NETWORK
from .._state.describe import Plugged
from .._state.resources import Port
from .._state.wanted import Nic, Ref, WantedServer
from .draft import Draft
from .new_nic import Designed, default_group, design_nic, group_ids, port_once_made, refuse_unfiltered
from .surroundings import Surroundings


@dataclass(frozen=True)
class BootNics:
    mode: str | None = None
    designed: tuple[Designed, ...] = ()
    plugged: tuple[Plugged, ...] = ()
    groups_for_nova: tuple[str, ...] = ()
    unwanted_groups: tuple[str, ...] = ()  # Nova adds these regardless, so they are removed afterwards.


def design_nics(draft: Draft, wanted: WantedServer, around: Surroundings) -> BootNics:
    refs = wanted.security_groups
    groups = None if refs is None else group_ids(draft, refs, "security_groups")
    if wanted.network_mode or wanted.network == ():
        nics = BootNics(wanted.network_mode or "none")
        if nics.mode == "auto" and groups == ():
            return replace(nics, unwanted_groups=default_group(draft))
        return replace(nics, groups_for_nova=(groups or ()) if nics.mode == "auto" else ())

    entries = wanted.network or _only_network(draft)
    moved = around.moved_ports or [None] * len(entries)
    portless = [nic for nic, port in zip(entries, moved) if port is None]
    spare = iter(around.spares.take_ports(draft.catalog, portless, refs))
    designed = [
        design_nic(
            draft,
            nic,
            groups if nic.groups is None else group_ids(draft, nic.groups, "network"),
            wanted.purge.get("security_groups"),
            around.holders,
            around.spares,
            port or next(spare),
        )
        for nic, port in zip(entries, moved)
    ]
    refuse_unfiltered(draft, wanted.arguments.get("security_groups"), [each.port for each in designed])
    held = {address for server in around.holders for port in server.ports for address in port.addresses}
    simple = [
        not around.makes_all_first and _is_simple(each) and held.isdisjoint(nic.addresses)
        for nic, each in zip(entries, designed)
    ]
    shared = (each.port.groups for each, is_simple in zip(designed, simple) if is_simple and each.port.groups)
    groups_for_nova = next(shared, ()) if all(_takes_groups(draft, each) for each in designed) else ()
    designed = [
        _left_to_nova(each, groups_for_nova) if is_simple else each for each, is_simple in zip(designed, simple)
    ]
    return BootNics(
        designed=tuple(designed),
        plugged=tuple((nic, _once_booted(draft, nic, each)) for nic, each in zip(entries, designed)),
        groups_for_nova=groups_for_nova,
    )


def _once_booted(draft: Draft, nic: Nic, designed: Designed) -> Port:
    port = port_once_made(draft, designed)
    return replace(port, floating_ips=nic.inherited_floating_ips) if nic.inherited_floating_ips else port


def _only_network(draft: Draft) -> tuple[Nic, ...]:
    catalog = draft.catalog
    usable = {
        each.id: each
        for each in (
            *catalog.search(NETWORK, project_id=catalog.project_id),
            *catalog.search(NETWORK, shared="true"),
        )
    }
    if len(usable) > 1:
        names = ", ".join(sorted(map(str, usable.values())))
        draft.refuse(f"network is needed, because the project has {len(usable)} networks: {names}")
    elif not usable:
        draft.missing["network is omitted, and the project has no network: make one, or set network_mode"] = "network"
    return tuple(Nic(network=Ref(network_id, "id")) for network_id in list(usable)[:1])


def _takes_groups(draft: Draft, nic: Designed) -> bool:
    """Whether a boot request with groups may have this NIC. Nova checks its network, even if it is given a port."""
    network = None if is_unknown(nic.port.network_id) else draft.catalog.get(NETWORK, nic.port.network_id)
    return network is None or (network.port_security and network.has_subnets)


def _is_simple(nic: Designed) -> bool:
    """A boot request gives a NIC only its network, one address and the groups that all NICs share."""
    attributes = nic.step.attributes
    addresses = attributes.get("fixed_ips", [])
    return (
        nic.step.port_id is None
        and attributes.keys() <= {"fixed_ips", "security_groups"}
        and attributes.get("security_groups") != []
        and len(addresses) <= 1
        and all("ip_address" in address for address in addresses)
    )


def _left_to_nova(nic: Designed, groups_for_nova: tuple[str, ...]) -> Designed:
    if set(nic.port.groups) != set(groups_for_nova):
        return nic
    address = next((each["ip_address"] for each in nic.step.attributes.get("fixed_ips", [])), None)
    return replace(nic, step=replace(nic.step, is_made_by_nova=True, address=address))
