"""Compare the old server with the one that is to replace it, field by field."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...._core.catalog import Catalog, name_of
from ...._core.plan import Change, Removal, change
from ...._core.resource import Ref
from ...._unknown import is_unknown
from ...._wording import HIDDEN
from ...network.model import NETWORK
from ...port.model import Port
from ..create.request import NewServer
from ..describe import group_names, shown_metadata
from ..fields import FIELDS, PLAIN_FIELDS
from ..image import change_image, current_image
from ..model import Server
from ..network.new_nic import shown_nic
from ..update.builder import ServerBuilder
from ..update.compare import compare_field
from ..update.hidden import NEW_HIDDEN, shown_hints
from ..update.pair import Pair
from ..wanted import Nic
from .inherit import Inheritance

# Nova does not show these, so only their comparators can tell whether the old server has the task's values.
_RECORDED = (
    "admin_pass",
    "block_device",
    "user_data",
    "personality",
    "rebuild_trigger",
    "hypervisor_hostname",
    "scheduler_hints",
    "network_mode",
)


def differences(old_builder: ServerBuilder, inheritance: Inheritance, new_server: NewServer) -> list[Change]:
    """Return the changes for each field that differs. ignore_changes does not apply, as for any new server."""
    catalog, old, new = old_builder.catalog, old_builder.server, new_server.future
    scratch = ServerBuilder(Pair(catalog, replace(old_builder.wanted, ignored=frozenset()), old))
    for name in _RECORDED if old.has_booted else ():
        if scratch.manages(name):
            value = scratch.wanted.value(name)
            scratch.include(compare_field(scratch.pair, name))
            if scratch.argument(name) in scratch.assumptions and name != "block_device":
                shown = shown_hints(value) if name == "scheduler_hints" else value if isinstance(value, str) else HIDDEN
                scratch.differs(name, "(not known)", shown)
    if new_server.image and current_image(scratch)[0] not in (None, new_server.image.id):
        change_image(scratch, new_server.image)

    found = [
        *scratch.changes,
        *(
            change(name, before, after, FIELDS[name].action, None)
            for name, (before, after) in _readable(catalog, old, new, inheritance).items()
            if before != after and not is_unknown(after)
        ),
    ]
    return sorted(found, key=lambda each: list(FIELDS).index(each.field))


def _readable(catalog: Catalog, old: Server, new: Server, inheritance: Inheritance) -> dict[str, tuple[Any, Any]]:
    def changed_metadata(one: Server, other: Server) -> dict[str, str]:
        return {key: value for key, value in one.metadata.items() if other.metadata.get(key) != value}

    entries = {port.id: nic for nic, port in zip(inheritance.whole.network or (), inheritance.followed) if port}
    has_several_nics = max(len(old.ports), len(new.ports)) > 1
    nics = (
        [_shown_port(catalog, port, entries.get(port.id), has_several_nics) for port in old.ports],
        [
            _shown_port(catalog, port, nic, has_several_nics)
            for nic, port in zip(inheritance.whole.network or (), new.ports)
        ],
    )
    groups = [group_names(catalog, (group for port in each.ports for group in port.groups)) for each in (old, new)]
    values: dict[str, tuple[Any, Any]] = {
        **{name: (old.plain[name], new.plain[name]) for name in PLAIN_FIELDS},
        "metadata": (
            shown_metadata(changed_metadata(old, new)),
            shown_metadata(changed_metadata(new, old), NEW_HIDDEN),
        ),
        "tags": (sorted(old.tags), sorted(new.tags)),
        "deletion_protection": (old.is_protected, new.record.protected),
        "flavor": (old.flavor.name, new.flavor.name),
        "availability_zone": (old.zone, new.zone),
    }
    if old.has_booted:
        values["power_state"] = old.power_state, new.power_state
    if old.has_booted and not inheritance.whole.network_mode:
        values |= {"network": (sorted(nics[0]), sorted(nics[1])), "security_groups": (groups[0], groups[1])}
    return values


def _shown_port(catalog: Catalog, port: Port, nic: Nic | None, with_groups: bool) -> str:
    """Describe the port as the network entry that would make it.

    A value that the cloud can choose is shown only if the entry sets it.
    """
    nic, is_new = nic or Nic(), port.id != (nic and nic.follows) and not port.device_id
    name = name_of(catalog, NETWORK, port.network_id) or port.network_id
    floating = sorted(each.name for each in port.floating_ips if not is_unknown(each.name))
    v4, v6 = (each if is_new or each in port.addresses else None for each in (nic.fixed_ip_v4, nic.fixed_ip_v6))
    return shown_nic(
        Nic(
            network=nic.network if is_unknown(name) else Ref(name),
            port=nic.port,
            subnet=nic.subnet if is_new and not nic.follows else None,
            fixed_ip_v4=v4,
            fixed_ip_v6=v6,
            groups=tuple(map(Ref, group_names(catalog, port.groups))) if with_groups and port.port_security else None,
            vnic_type=port.vnic_type,
            port_security=port.port_security,
            address_pairs=tuple(port.listed_pairs),
            floating_ip=", ".join(floating) or None,
            floating_ip_pool=nic.floating_ip_pool if port.floating_ips else None,
        )
    )


def left_out(old_builder: ServerBuilder, inheritance: Inheritance, new: Server) -> list[Removal]:
    """Return the metadata keys, tags and security groups of the old server that the new one does not get."""
    old, key = old_builder.server, old_builder.key
    pairs: Sequence[tuple[Port | None, Port]] = list(zip(inheritance.followed, new.ports))
    return [
        *(("metadata", key, name) for name in old.metadata if name not in new.metadata),
        *(("tag", key, tag) for tag in old.tags if tag not in new.tags),
        *(
            ("security_group", key, group)
            for before, after in pairs
            for group in (before.groups if before else ())
            if group not in after.groups
        ),
    ]
