"""Work out the arguments of the new server: the task, completed from the old server."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...._core.catalog import Catalog
from ...._core.matching import refers_to
from ...._core.resource import Ref
from ...._unknown import is_unknown
from ...floating_ip.model import FloatingIp
from ...lookups import ZONE
from ...network.model import NETWORK
from ...port.model import Port
from ...subnet.model import SUBNET
from ...volume.model import VOLUME
from ..disks.match import identity
from ..fields import PLAIN_FIELDS
from ..model import POWER_STATE_OF
from ..network.groups import groups_after, has_lost_its_firewall, listed_groups
from ..network.match import default_group, left_to, listed_ports, wanted_floating_ip
from ..network.new_nic import nic_facts
from ..record.format import Entry, Record, server_mark
from ..update.builder import ServerBuilder
from ..update.pair import Pair
from ..update.readable import compare_metadata, compare_tags
from ..wanted import Disk, Hints, Nic, WantedServer
from .old_server import OldServer


@dataclass(frozen=True)
class Inheritance:
    """The task as completed from the old server, with the old ports and the record that belong to it."""

    whole: WantedServer
    followed: tuple[Port | None, ...]  # For each of its network entries, the old server's port.
    marks: Record  # What the new server's record starts with.


def inherit(old_builder: ServerBuilder, old: OldServer) -> Inheritance:
    """Complete the task with every readable value that it omits, and with what others added to the old server.

    The changes in `old_builder` are not used, only its matches.
    """
    task, server = old_builder.wanted, old.server
    pair = Pair(old_builder.catalog, task, server)
    pairs = _successor_nics(old_builder)
    nics = tuple(_completed_nic(old_builder, old, nic, port) for nic, port in pairs)
    needs_groups = task.network_mode == "auto" or any(nic.groups is None and not nic.port for nic in nics)
    groups = tuple(dict.fromkeys(Ref(group) for port in server.ports for group in port.groups))
    inherited = {
        "flavor": Ref(server.flavor.id, "id"),
        "image": Ref(server.image_id, "id") if server.image_id and task.root is None else None,
        "availability_zone": None if task.hypervisor_hostname else server.zone,
        "power_state": POWER_STATE_OF.get(server.state),
        "scheduler_hints": _as_hints(server.hints or {}),
        "security_groups": groups if needs_groups else None,
        "network_mode": "none" if task.network is None and not nics and server.has_booted else None,
    }
    carried = {name: value for name, value in inherited.items() if value and task.value(name) is None}
    plain = {name: value for name, value in server.plain.items() if value and name not in task.plain}
    held = [disk for disk in task.attached if _is_attached(pair.catalog, old, disk)]
    disks = (*(task.block_device or ()), *held)
    whole = replace(
        task,
        plain={**task.plain, **plain},
        not_leftovers=task.not_leftovers | old.lost_floating_ips,
        metadata=(server if task.metadata is None else compare_metadata(pair, task.metadata).future).metadata,
        tags=(server if task.tags is None else compare_tags(pair, task.tags).future).tags,
        network=nics or task.network,
        block_device=tuple(_completed_disk(pair.catalog, old, each) for each in disks) or task.block_device,
        **carried,  # type: ignore[arg-type]
    )
    marks = Record(
        fleet=task.fleet or server.record.fleet,
        replaces=server_mark(server.id),
        owner=task.marks_after(server.owner_marks),
    )
    return Inheritance(
        whole, tuple(port for nic, port in pairs), marks.with_entries(_entries(ServerBuilder(pair), [*carried, *plain]))
    )


def left_to_inheritance(old_builder: ServerBuilder, whole: WantedServer) -> Iterator[str]:
    """Yield the arguments for which the task alone would give another server than `whole`."""
    task = old_builder.wanted
    usual = {
        "power_state": "active",
        "security_groups": tuple(map(Ref, default_group(old_builder.catalog))),
        "availability_zone": whole.availability_zone if len(old_builder.catalog.search(ZONE)) == 1 else None,
    }
    for name in (
        *PLAIN_FIELDS,
        "metadata",
        "flavor",
        "image",
        "scheduler_hints",
        "network_mode",
        *usual,
        "block_device",
    ):
        if whole.value(name) and whole.value(name) not in (task.value(name), usual.get(name)):
            yield name
    if set(whole.tags or ()) != set(task.tags or ()):
        yield "tags"
    entries, nics = task.network or (), whole.network or ()
    if len(nics) > len(entries) or not all(_says_it_all(old_builder, *pair) for pair in zip(entries, nics)):
        yield "network"


def _says_it_all(builder: ServerBuilder, entry: Nic, nic: Nic) -> bool:
    if entry.port or nic.follows is None:  # A port that lives on keeps its own settings and floating IPs.
        return True
    (port,) = [each for each in builder.server.ports if each.id == nic.follows]
    network = builder.catalog.get(NETWORK, port.network_id)
    listed = listed_groups(builder, entry)
    groups = groups_after(builder, entry, port) if nic.port_security else ()
    found_again = [each for each in nic.inherited_floating_ips if each.name == entry.floating_ip or each.is_own][:1]
    return (
        set(groups) <= set(default_group(builder.catalog) if listed is None else listed)
        and (entry.port_security is not None or network is None or nic.port_security == network.port_security_enabled)
        and (nic.address_pairs or None, nic.tag) == (entry.address_pairs or None, entry.tag)
        and nic.vnic_type in (entry.vnic_type, "normal")
        and not nic.inherited_subnets
        and list(nic.inherited_floating_ips) == found_again
    )


def _successor_nics(builder: ServerBuilder) -> list[tuple[Nic, Port | None]]:
    """Return the task's network entries, then one for each unlisted NIC that stays, each with its old port."""
    if builder.wanted.network_mode:
        return []
    listed = list(zip(builder.wanted.network or (), builder.pair.nic_ports))
    gone = [*builder.pair.nic_ports, *builder.pair.dropped_ports]
    return listed + [
        (Nic(network=Ref(port.network_id, "id")), port) for port in builder.server.ports if port not in gone
    ]


def _completed_nic(builder: ServerBuilder, old: OldServer, nic: Nic, port: Port | None) -> Nic:
    nic = replace(nic, inherited_floating_ips=_floating_ips(builder, nic, port))
    if port is None:
        return nic
    is_listed = port in builder.pair.nic_ports
    is_secured = port.port_security if nic.port_security is None else nic.port_security
    is_secured = is_secured or (is_listed and has_lost_its_firewall(builder, nic, port))
    listed = (builder.wanted.security_groups if nic.groups is None else nic.groups) or ()
    kept = [
        Ref(group) for group in groups_after(builder, nic, port) if group not in (listed_groups(builder, nic) or ())
    ]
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
        inherited_subnets=_subnets_to_keep(builder.catalog, nic, port),
        address_pairs=inherited_pairs if nic.address_pairs is None else nic.address_pairs,
    )


def _floating_ips(builder: ServerBuilder, nic: Nic, port: Port | None) -> tuple[FloatingIp, ...]:
    """Return the floating IPs that the entry inherits.

    These are all of its port's, unless it asks for one that is not among them. An edit in place does the same.
    """
    held = left_to(nic, builder.wanted.network or (), port) if port and not nic.has_no_floating_ip else []
    if not (nic.floating_ip or nic.floating_ip_pool) or wanted_floating_ip(builder.catalog, nic, held):
        return tuple(held)
    return tuple(each for each in builder.server.floating_ips if each.name == nic.floating_ip)


def _subnets_to_keep(catalog: Catalog, nic: Nic, port: Port) -> tuple[str, ...]:
    """Return the subnet of each old address that the entry does not replace, unless Neutron would pick just those.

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
    if not (named or has_choice) or any(each.segment_id for each in subnets.values()):
        return ()
    for subnet in named:
        same_family = [each for each in held if each.ip_version == subnet.ip_version]
        if same_family:
            held.remove(subnet if subnet in held else same_family[0])
    return tuple(sorted(each.id for each in held))


def _is_attached(catalog: Catalog, old: OldServer, disk: Disk) -> bool:
    return any(disk.source and refers_to(catalog, VOLUME, disk.source, each) for each in old.server.volumes)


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


def _entries(builder: ServerBuilder, carried: Collection[str]) -> dict[str, Entry]:
    """Return the old record's entries for the inherited values, so that the task that set them still knows them."""
    task, old = builder.wanted, builder.server
    kept = ("rebuild_trigger", "metadata", "tags", "security_groups", "availability_zone")
    subjects = [name for name in kept if task.value(name) is None]
    subjects += [name for name in ("image", "config_drive") if name in carried]
    subjects += ["network", "nic_groups"] if task.network is None and not task.network_mode else []
    entries = {subject: entry for subject in subjects if (entry := old.record.get(subject))}
    if "network" in entries:  # The new ports have other ids and addresses, so they are known by their networks.
        listed_ids = listed_ports(old)
        listed = [port for port in old.ports if port.id in listed_ids]
        entries["network"] |= builder.entry("network", nic_facts([Nic()] * len(listed), listed, ()))
    return entries
