"""The NICs of a new server: which Nova can make by itself, and which need a port made first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._state.catalog import NETWORK
from .._state.describe import Plugged
from .._state.resources import Port
from .._state.server import Server
from .._state.wanted import Nic, Ref, WantedServer
from .change import Change, change
from .draft import Draft
from .new_nic import Designed, default_group, design_nic, group_ids, port_once_made
from .spare_ports import SparePorts
from .steps import Step


@dataclass(frozen=True)
class BootNics:
    mode: str | None = None
    designed: tuple[Designed, ...] = ()
    plugged: tuple[Plugged, ...] = ()
    groups_for_nova: tuple[str, ...] = ()
    unwanted_groups: tuple[str, ...] = ()  # Nova adds these regardless, so they are removed afterwards.
    clearance: tuple[Step, ...] = ()
    sequels: tuple[Change, ...] = ()


def design_nics(draft: Draft, wanted: WantedServer, holders: Sequence[Server], idle: Sequence[Port]) -> BootNics:
    spare = SparePorts(idle, wanted.network or ())
    refs = wanted.security_groups
    groups = None if refs is None else group_ids(draft, refs, "security_groups")
    if wanted.network_mode or wanted.network == ():
        nics = BootNics(wanted.network_mode or "none", clearance=spare.clearance())
        if nics.mode == "auto" and groups == ():
            removal = change("security_groups", None, None, "update", (refs, wanted.purge.get("security_groups")))
            return replace(nics, unwanted_groups=default_group(draft), sequels=(removal,))
        return replace(nics, groups_for_nova=(groups or ()) if nics.mode == "auto" else ())

    entries = wanted.network or _only_network(draft)
    designed = [
        design_nic(
            draft,
            nic,
            groups if nic.groups is None else group_ids(draft, nic.groups, "network"),
            wanted.purge.get("security_groups"),
            holders,
            spare,
        )
        for nic in entries
    ]
    groups_for_nova = next((each.port.groups for each in designed if _is_simple(each) and each.port.groups), ())
    designed = [_left_to_nova(each, groups_for_nova) for each in designed]
    return BootNics(
        designed=tuple(designed),
        plugged=tuple((nic, port_once_made(draft, each)) for nic, each in zip(entries, designed)),
        groups_for_nova=groups_for_nova,
        clearance=spare.clearance(),
    )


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
    if not (_is_simple(nic) and set(nic.port.groups) == set(groups_for_nova)):
        return nic
    address = next((each["ip_address"] for each in nic.step.attributes.get("fixed_ips", [])), None)
    return replace(nic, step=replace(nic.step, is_made_by_nova=True, address=address))
