"""What a replacement inherits: every readable value that the task omits, and what others added."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from .._fields import is_unknown
from .._state.catalog import SERVER_GROUP, SUBNET
from .._state.describe import group_names, likely_flavor_id
from .._state.nics import listed_ports
from .._state.record import Entry
from .._state.resources import Port
from .._state.server import POWER_STATE_OF
from .._state.wanted import Hints, Nic, Ref, WantedServer
from .._versions import SHOWS_DEVICE_TAGS
from .groups import groups_after, listed_groups
from .new_nic import nic_facts
from .nics import dropped_ports
from .readable import compare_metadata, compare_tags
from .server_draft import ServerDraft


@dataclass(frozen=True)
class Inheritance:
    whole: WantedServer
    entries: Mapping[str, Entry]  # What the record says of the values that are carried over, by subject.
    essentials: tuple[str, ...]  # What a run that died between delete and create could not do without.


def successor_nics(draft: ServerDraft) -> list[tuple[Nic, Port | None]]:
    """The task's entries, then one for each NIC that stays unlisted, each with the old port that it follows."""
    if draft.wanted.network_mode:
        return []
    listed = list(zip(draft.wanted.network or (), draft.nic_ports))
    gone = [*draft.nic_ports, *dropped_ports(draft)]
    return listed + [(Nic(network=Ref(port.network_id, "id")), port) for port in draft.server.ports if port not in gone]


def inherit(draft: ServerDraft) -> Inheritance:
    task, old = draft.wanted, draft.server
    scratch = ServerDraft(draft.catalog, task, old)
    if task.metadata is not None:
        compare_metadata(scratch, dict(task.metadata))
    if task.tags is not None:
        compare_tags(scratch, task.tags)

    pairs = successor_nics(draft)
    old_groups = tuple(dict.fromkeys(group for port in old.ports for group in port.groups))
    nics = tuple(_with_traits(draft, nic, port) for nic, port in pairs)
    has_no_nics = task.network is None and not task.network_mode and not nics and old.has_booted
    needs_groups = task.network_mode == "auto" or any(nic.groups is None and not nic.port for nic in nics)
    inherited = {
        "description": old.description,
        "flavor": Ref(likely_flavor_id(draft.catalog, old), "id") if task.flavor is None else None,
        "image": Ref(old.image_id, "id") if old.image_id and task.root is None else None,
        "key_pair": old.key_pair,
        "availability_zone": None if task.hypervisor_hostname else old.zone,
        "config_drive": old.config_drive,
        "power_state": POWER_STATE_OF.get(old.state),
        "scheduler_hints": _readable_hints(draft),
        "security_groups": _as_refs(old_groups) if needs_groups else None,
        "network_mode": "none" if has_no_nics else None,
    }
    carried = {name: value for name, value in inherited.items() if value and getattr(task, name) is None}
    whole = replace(
        task,
        metadata=scratch.future.metadata,
        tags=scratch.future.tags,
        network=nics or task.network,
        **carried,  # type: ignore[arg-type]
    )

    essentials: list[str] = [name for name in ("image", "flavor", "key_pair") if name in carried]
    if len(nics) > len(task.network or ()) or has_no_nics:
        essentials.append("network")
    unlisted = {
        group
        for nic, port in pairs
        if port and not nic.port
        for group in groups_after(draft, nic, port)
        if group not in (listed_groups(draft, nic) or ())
    }
    relied_on = unlisted | set(old_groups if "security_groups" in carried else ())
    if set(group_names(draft.catalog, relied_on)) - {"default"}:
        essentials.append("security_groups")
    return Inheritance(whole, _inherited_entries(draft, carried), tuple(essentials))


def _inherited_entries(draft: ServerDraft, carried: Collection[str]) -> dict[str, Entry]:
    """So that the task that gave these values still recognises them."""
    task, old = draft.wanted, draft.server
    kept = ("rebuild_trigger", "metadata", "tags", "security_groups", "availability_zone")
    subjects = [name for name in kept if getattr(task, name) is None]
    subjects += [name for name in ("image", "config_drive") if name in carried]
    subjects += ["network", "nic_groups"] if task.network is None and not task.network_mode else []
    entries = {subject: entry for subject in subjects if (entry := old.record.get(subject))}
    if "network" in entries:  # The new ports have other ids and addresses, so they are known by their networks.
        listed_ids = listed_ports(old)
        listed = [port for port in old.ports if port.id in listed_ids]
        entries["network"] |= draft.entry("network", nic_facts([Nic()] * len(listed), listed, ()))
    return entries


def _as_refs(group_ids: tuple[str, ...]) -> tuple[Ref, ...]:
    return tuple(Ref(group_id) for group_id in group_ids)


def _with_traits(draft: ServerDraft, nic: Nic, port: Port | None) -> Nic:
    if port is None:
        return nic
    is_secured = port.port_security if nic.port_security is None else nic.port_security
    groups = _as_refs(groups_after(draft, nic, port)) if is_secured else nic.groups
    if nic.port:
        return replace(nic, groups=groups)
    shows_tags = draft.supports("nova", SHOWS_DEVICE_TAGS)
    inherited_pairs = tuple(port.listed_pairs) if is_secured else None
    return replace(
        nic,
        groups=groups,
        port_security=is_secured,
        vnic_type=nic.vnic_type or port.vnic_type,
        tag=nic.tag or (draft.catalog.nic_tags(draft.server.id).get(port.id) if shows_tags else None),
        follows=port.id,
        inherited_subnets=_subnets_to_keep(draft, nic, port),
        address_pairs=inherited_pairs if nic.address_pairs is None else nic.address_pairs,
    )


def _subnets_to_keep(draft: ServerDraft, nic: Nic, port: Port) -> tuple[str, ...]:
    """Another subnet may lack the router that a floating IP needs, and naming one family leaves the other out."""
    subnets = draft.catalog.search(SUBNET, network_id=port.network_id)
    named = {
        subnet.ip_version
        for subnet in subnets
        if (nic.subnet and nic.subnet.names(subnet.id, subnet.name))
        or any(subnet.holds(address) for address in nic.addresses if not is_unknown(address))
    }
    has_choice = len(subnets) > len({subnet.ip_version for subnet in subnets})
    if not (named or has_choice) or any(subnet.is_segment for subnet in subnets):
        return ()
    # One of each family, or Neutron would not know which address a floating IP is to lead to.
    addresses = next((each.fixed_address for each in port.floating_ips), port.address(4)), port.address(6)
    held = {port.addresses.get(address or "") for address in addresses}
    return tuple(each.id for each in subnets if each.id in held and each.ip_version not in named and not each.automatic)


def _readable_hints(draft: ServerDraft) -> Hints | None:
    server = draft.server
    if server.hints is None and server.record.get("scheduler_hints") is None:  # Older clouds show only the group.
        groups = [group for group in draft.catalog.search(SERVER_GROUP) if server.id in group.members]
        return Hints(Ref(groups[0].id, "id")) if groups else None
    shown = {name: values[0] if len(values) == 1 else values for name, values in (server.hints or {}).items()}
    group = shown.pop("group", None)
    return Hints(Ref(str(group), "id") if group else None, shown) or None
