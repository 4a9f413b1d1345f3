"""The arguments of a replacement: the task, completed from the old server."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..._fields import is_unknown
from ..._state.catalog import NETWORK, SUBNET, VOLUME, ZONE, Catalog
from ..._state.disks import identity
from ..._state.nics import left_to, listed_ports, wanted_floating_ip
from ..._state.old_server import OldServer
from ..._state.record import Entry, Record, server_mark
from ..._state.resources import FloatingIp, Port
from ..._state.server import POWER_STATE_OF
from ..._state.wanted import Disk, Hints, Nic, Ref, WantedServer
from ..groups import groups_after, has_lost_its_firewall, listed_groups
from ..new_nic import default_group, nic_facts
from ..readable import compare_metadata, compare_tags
from ..server_draft import ServerDraft


@dataclass(frozen=True)
class Inheritance:
    whole: WantedServer
    followed: tuple[Port | None, ...]  # For each of its network entries, the old server's port.
    marks: Record  # What the new server's record starts with.


def inherit(old_draft: ServerDraft, old: OldServer) -> Inheritance:
    """Every readable value that the task omits, and what others added. The draft only supplies its matches."""
    task, server = old_draft.wanted, old.server
    scratch = ServerDraft(old_draft.catalog, task, server)
    if task.metadata is not None:
        compare_metadata(scratch, dict(task.metadata))
    if task.tags is not None:
        compare_tags(scratch, task.tags)
    pairs = _successor_nics(old_draft)
    nics = tuple(_completed_nic(old_draft, old, nic, port) for nic, port in pairs)
    needs_groups = task.network_mode == "auto" or any(nic.groups is None and not nic.port for nic in nics)
    groups = tuple(dict.fromkeys(Ref(group) for port in server.ports for group in port.groups))
    inherited = {
        "description": server.description,
        "flavor": Ref(server.flavor.id, "id"),
        "image": Ref(server.image_id, "id") if server.image_id and task.root is None else None,
        "key_pair": server.key_pair,
        "availability_zone": None if task.hypervisor_hostname else server.zone,
        "config_drive": server.config_drive,
        "power_state": POWER_STATE_OF.get(server.state),
        "scheduler_hints": _as_hints(server.hints or {}),
        "security_groups": groups if needs_groups else None,
        "network_mode": "none" if task.network is None and not nics and server.has_booted else None,
    }
    carried = {name: value for name, value in inherited.items() if value and getattr(task, name) is None}
    whole = replace(
        task,
        metadata=scratch.future.metadata,
        tags=scratch.future.tags,
        network=nics or task.network,
        block_device=task.block_device
        and tuple(_completed_disk(scratch.catalog, old, each) for each in task.block_device),
        **carried,  # type: ignore[arg-type]
    )
    marks = Record(fleet=task.fleet or server.record.fleet, replaces=server_mark(server.id))
    return Inheritance(whole, tuple(port for nic, port in pairs), marks.with_entries(_entries(scratch, carried)))


def left_to_inheritance(old_draft: ServerDraft, whole: WantedServer) -> Iterator[str]:
    """The arguments for which the task alone would give another server than `whole`."""
    task = old_draft.wanted
    usual = {
        "power_state": "active",
        "security_groups": tuple(map(Ref, default_group(old_draft))),
        "availability_zone": whole.availability_zone if len(old_draft.catalog.search(ZONE)) == 1 else None,
    }
    plain = (
        "description",
        "metadata",
        "flavor",
        "image",
        "key_pair",
        "config_drive",
        "scheduler_hints",
        "network_mode",
    )
    for name in (*plain, *usual, "block_device"):
        if getattr(whole, name) and getattr(whole, name) not in (getattr(task, name), usual.get(name)):
            yield name
    if set(whole.tags or ()) != set(task.tags or ()):
        yield "tags"
    entries, nics = task.network or (), whole.network or ()
    if len(nics) > len(entries) or not all(_says_it_all(old_draft, *pair) for pair in zip(entries, nics)):
        yield "network"


def _says_it_all(draft: ServerDraft, entry: Nic, nic: Nic) -> bool:
    if entry.port or nic.follows is None:  # A port that lives on keeps its own settings and floating IPs.
        return True
    (port,) = [each for each in draft.server.ports if each.id == nic.follows]
    network = draft.catalog.get(NETWORK, port.network_id)
    listed = listed_groups(draft, entry)
    groups = groups_after(draft, entry, port) if nic.port_security else ()
    found_again = [each for each in nic.inherited_floating_ips if each.name == entry.floating_ip or each.is_own][:1]
    return (
        set(groups) <= set(default_group(draft) if listed is None else listed)
        and (entry.port_security is not None or network is None or nic.port_security == network.port_security)
        and (nic.address_pairs or None, nic.tag) == (entry.address_pairs or None, entry.tag)
        and nic.vnic_type in (entry.vnic_type, "normal")
        and not nic.inherited_subnets
        and list(nic.inherited_floating_ips) == found_again
    )


def _successor_nics(draft: ServerDraft) -> list[tuple[Nic, Port | None]]:
    """The task's entries, then one for each NIC that stays unlisted, each with the old port that it follows."""
    if draft.wanted.network_mode:
        return []
    listed = list(zip(draft.wanted.network or (), draft.nic_ports))
    gone = [*draft.nic_ports, *draft.dropped_ports]
    return listed + [(Nic(network=Ref(port.network_id, "id")), port) for port in draft.server.ports if port not in gone]


def _completed_nic(draft: ServerDraft, old: OldServer, nic: Nic, port: Port | None) -> Nic:
    nic = replace(nic, inherited_floating_ips=_floating_ips(draft, nic, port))
    if port is None:
        return nic
    is_listed = port in draft.nic_ports
    is_secured = port.port_security if nic.port_security is None else nic.port_security
    is_secured = is_secured or (is_listed and has_lost_its_firewall(draft, nic, port))
    listed = (draft.wanted.security_groups if nic.groups is None else nic.groups) or ()
    kept = [Ref(group) for group in groups_after(draft, nic, port) if group not in (listed_groups(draft, nic) or ())]
    nic = replace(
        nic,
        groups=(*listed, *kept) if is_secured else nic.groups,
        tag=nic.tag or old.nic_tags.get(port.id),
        follows=port.id,
    )
    if nic.port:
        return nic
    inherited_pairs = tuple(port.listed_pairs) if is_secured else None
    return replace(
        nic,
        port_security=is_secured,
        vnic_type=nic.vnic_type or port.vnic_type,
        inherited_subnets=_subnets_to_keep(draft.catalog, nic, port),
        address_pairs=inherited_pairs if nic.address_pairs is None else nic.address_pairs,
    )


def _floating_ips(draft: ServerDraft, nic: Nic, port: Port | None) -> tuple[FloatingIp, ...]:
    """All that the port has, unless the entry asks for one that is not among them. An edit in place does the same."""
    held = left_to(nic, draft.wanted.network or (), port) if port and not nic.has_no_floating_ip else []
    if not (nic.floating_ip or nic.floating_ip_pool) or wanted_floating_ip(draft.catalog, nic, held):
        return tuple(held)
    return tuple(each for each in draft.server.floating_ips if each.name == nic.floating_ip)


def _subnets_to_keep(catalog: Catalog, nic: Nic, port: Port) -> tuple[str, ...]:
    """The subnet of each old address that the entry does not stand in for, unless Neutron would pick just those.

    Another subnet may lack the router that a floating IP needs, and naming one family leaves the other out.
    """
    subnets = {each.id: each for each in catalog.search(SUBNET, network_id=port.network_id)}
    held = [subnets[each] for each in port.addresses.values() if each in subnets and not subnets[each].automatic]
    families = {each.ip_version for each in subnets.values()}
    has_choice = len(subnets) > len(families) or len(held) > len({each.id for each in held})
    addresses = [address for address in nic.addresses if not is_unknown(address)]
    named = [
        each
        for each in subnets.values()
        if (nic.subnet and nic.subnet.names(each.id, each.name)) or any(map(each.holds, addresses))
    ]
    if not (named or has_choice) or any(each.is_segment for each in subnets.values()):
        return ()
    for subnet in named:
        same_family = [each for each in held if each.ip_version == subnet.ip_version]
        if same_family:
            held.remove(subnet if subnet in held else same_family[0])
    return tuple(sorted(each.id for each in held))


def _completed_disk(catalog: Catalog, old: OldServer, disk: Disk) -> Disk:
    ref = identity(disk)
    for volume_id, flag in old.server.volumes.items() if ref else ():
        volume = catalog.get(VOLUME, volume_id)
        if ref and volume and ref.names(volume.id, volume.name):
            attachment = old.attachments.get(volume_id)
            is_flagged = (flag or None) if disk.delete_on_termination is None else disk.delete_on_termination
            return replace(
                disk, delete_on_termination=is_flagged, tag=disk.tag or (attachment.tag if attachment else None)
            )
    return disk


def _as_hints(shown: Mapping[str, Sequence[str]]) -> Hints | None:
    hints = {name: values[0] if len(values) == 1 else values for name, values in shown.items()}
    group = hints.pop("group", None)
    return Hints(Ref(str(group), "id") if group else None, hints) or None


def _entries(draft: ServerDraft, carried: Collection[str]) -> dict[str, Entry]:
    """What the old record says of the values that are carried over, so that their task still knows them."""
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
