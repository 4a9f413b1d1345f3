"""A server as the arguments for which os_instance_v2 and os_volume_attach_v2 find nothing to do.

Listing other keys, tags, groups or NICs than the record does would rewrite it. So where it has an entry, only
the recorded items are given, and the argument is left out if some of them are gone.
"""

from __future__ import annotations

import ipaddress
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from ..._arguments.option import Arguments
from ..._arguments.values import is_uuid
from ..._core.catalog import Catalog
from ..._json import without_unset
from ..attachment.arguments import ATTACHMENT_OPTIONS
from ..network.model import NETWORK
from ..port.model import Port
from ..security_group.model import SECURITY_GROUP
from .arguments import SERVER_OPTIONS
from .disks.match import attached_volumes, root_volume, volume_devices
from .generated import expressible, expressible_metadata, expressible_tags, server_identity
from .model import POWER_STATE_OF, Server
from .network.match import is_users_port, listed_ports, pair_entries, was_group_listed

F = TypeVar("F")
Groups = Sequence[str]


class GroupSpellings:
    """Names each security group by its name if a task would find it by that, and otherwise by its id."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    @cached_property
    def _names(self) -> dict[str, str]:
        groups = self._catalog.search(SECURITY_GROUP, project_id=self._catalog.project_id)
        counts = Counter(group.name for group in groups)
        return {
            group.id: group.name
            for group in groups
            if counts[group.name] == 1
            and not is_uuid(group.name)
            and expressible(SERVER_OPTIONS, security_groups=[group.name])
        }

    def argument(self, groups: Groups | None) -> Arguments:
        """Return the security_groups argument for these ids, or no argument for None."""
        return {} if groups is None else {"security_groups": sorted(self._names.get(each, each) for each in groups)}


def server_arguments(catalog: Catalog, server: Server, name_is_unique: bool, spellings: GroupSpellings) -> Arguments:
    """Return the arguments of os_instance_v2 that describe the server as it is."""
    listed = listed_ports(server)
    ports = [port for port in server.ports if port.id in listed or server.record.get("network") is None]
    shared_groups, own_groups = _groups(server, ports)
    metadata = expressible_metadata(server.metadata)
    plain = expressible(
        SERVER_OPTIONS,
        **server.plain,
        image_id=server.image_id,
        flavor_name=server.flavor.name,
        availability_zone=server.zone,
        power_state=POWER_STATE_OF.get(server.state),
        deletion_protection=server.is_protected,
    )
    lists = {
        "metadata": {key: metadata[key] for key in _as_recorded(server, "metadata", metadata) or ()},
        "tags": _as_recorded(server, "tags", expressible_tags(server.tags)),
        "block_device": _root_disk(catalog, server),
        "network_mode": None if server.ports or not server.has_booted else "none",
        "network": [_nic(catalog, server, port) | spellings.argument(own_groups.get(port.id)) for port in ports],
    }
    identity = server_identity(server.id, server.name, name_is_unique)
    return identity | plain | without_unset(lists) | spellings.argument(shared_groups)


def attachment_arguments(catalog: Catalog, server: Server) -> list[Arguments]:
    """Return the arguments of os_volume_attach_v2 for each data volume, in the order of their devices."""
    volumes, root = attached_volumes(catalog, server), root_volume(catalog, server)
    devices = volume_devices(catalog, server, volumes)
    return [
        {"instance_id": server.id, "volume_id": volume.id}
        | expressible(ATTACHMENT_OPTIONS, device=devices[volume.id], delete_on_termination=server.volumes[volume.id])
        for volume in volumes
        if volume != root
    ]


def _as_recorded(server: Server, subject: str, present: Iterable[F]) -> list[F] | None:
    """Return the items that the record lists, all of them if it has no entry, or None if a listed one is gone."""
    entry = server.record.get(subject)
    if entry is None:
        return list(present)
    listed = [each for each in present if server.has_recorded(subject, each)]
    return listed if len(listed) == len(entry.digests) else None


def _root_disk(catalog: Catalog, server: Server) -> list[Arguments]:
    root, local_disks = root_volume(catalog, server), server.record.get("local_disks")
    if root is None or (local_disks and local_disks.digests):  # A list would have to repeat disks that are hidden.
        return []
    flag = without_unset({"delete_on_termination": server.volumes[root.id]})
    return [{"source_type": "volume", "uuid": root.id, "boot_index": 0} | flag]


def _nic(catalog: Catalog, server: Server, port: Port) -> Arguments:
    floating = [
        {"floating_ip_pool": each.network_id} if each.is_own else {"floating_ip": each.name}
        for each in port.floating_ips
    ]
    design = {"port": port.id} if is_users_port(server, port) else _port_design(catalog, port)
    return design | next(iter(floating), {})


def _port_design(catalog: Catalog, port: Port) -> Arguments:
    design = expressible(
        SERVER_OPTIONS["network"].options or {},
        uuid=port.network_id,
        **_addresses_to_pin(catalog, port),
        vnic_type=None if port.vnic_type == "normal" else port.vnic_type,
        allowed_address_pairs=pair_entries(port.listed_pairs),
    )
    return design if port.port_security else design | {"port_security_enabled": False}


def _addresses_to_pin(catalog: Catalog, port: Port) -> Arguments:
    """Return the fixed_ip arguments of a port on the project's own network. By default, only an owner may give them."""
    network, address_v6 = catalog.get(NETWORK, port.network_id), port.address(6)
    if network is None or network.project_id != catalog.project_id:
        return {}
    return {
        "fixed_ip_v4": port.address(4),
        "fixed_ip_v6": None if address_v6 is None or _derives_from(address_v6, port.mac) else address_v6,
    }


def _derives_from(address_v6: str, mac: str) -> bool:
    """Return whether an IPv6 address is made from the MAC.

    Such an address cannot be asked for, so pinning it would make the server impossible to build again.
    """
    return ipaddress.IPv6Address(address_v6).packed.endswith(b"\xff\xfe" + bytes.fromhex(mac.replace(":", ""))[3:])


def _groups(server: Server, listed: Sequence[Port]) -> tuple[Groups | None, Mapping[str, Groups]]:
    """Return the ids of the top-level security groups, and those of each listed port's own."""
    secured = [port for port in server.ports if port.port_security]
    present = sorted({group for port in secured for group in port.groups})
    records_own = server.record.get("nic_groups") is not None
    shared: Groups | None = None
    if server.record.get("security_groups") is not None:
        shared = _as_recorded(server, "security_groups", present)
    elif secured and not records_own and all(sorted(port.groups) == present for port in secured):
        shared = present

    own: dict[str, Groups] = {}
    for port in (port for port in listed if port.port_security):
        recalled = [group for group in port.groups if server.has_recorded("nic_groups", (port.network_id, group))]
        if recalled:
            own[port.id] = recalled
        elif not records_own and (shared is None or not set(shared) <= set(port.groups)):
            own[port.id] = port.groups

    facts = {(port.network_id, group) for port in listed for group in own.get(port.id, ())}
    adds_up = _as_recorded(server, "nic_groups", facts) is not None
    if adds_up and all(_keeps_its_groups(server, port, own.get(port.id, shared)) for port in secured):
        return shared, own
    return None, {}


def _keeps_its_groups(server: Server, port: Port, listed: Groups | None) -> bool:
    if listed is None:
        return True
    return set(listed) <= set(port.groups) and not any(
        was_group_listed(server, port, group) for group in port.groups if group not in listed
    )
