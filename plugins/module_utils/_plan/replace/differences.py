"""Compare the old server with the one that is to replace it, field by field."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..._fields import FIELDS, HIDDEN, is_unknown
from ..._state.catalog import NETWORK, Catalog
from ..._state.describe import group_names, name_of, shown_metadata
from ..._state.resources import Port
from ..._state.server import Server
from ..._state.wanted import Nic, Ref
from ..blueprint import Blueprint
from ..change import Change, Removal, change
from ..hidden import NEW_HIDDEN, shown_hints
from ..image import change_image, current_image
from ..new_nic import shown_nic
from ..server_draft import ServerDraft
from ..update import COMPARATORS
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


def differences(old_draft: ServerDraft, heir: Inheritance, blueprint: Blueprint) -> list[Change]:
    """One or more changes for each field that differs. ignore_changes plays no part, as for any new server."""
    catalog, old, new = old_draft.catalog, old_draft.server, blueprint.future
    scratch = ServerDraft(catalog, replace(old_draft.wanted, ignored=frozenset()), old)
    for name in _RECORDED if old.has_booted else ():
        if scratch.manages(name):
            value = getattr(scratch.wanted, name)
            COMPARATORS[name](scratch, value)
            if scratch.argument(name) in scratch.assumptions and name != "block_device":
                shown = shown_hints(value) if name == "scheduler_hints" else value if isinstance(value, str) else HIDDEN
                scratch.differs(name, "(not known)", shown)
    if blueprint.image and current_image(scratch)[0] not in (None, blueprint.image.id):
        change_image(scratch, blueprint.image)

    found = [
        *scratch.changes,
        *(
            change(name, before, after, FIELDS[name].action, None)
            for name, (before, after) in _readable(catalog, old, new, heir).items()
            if before != after and not is_unknown(after)
        ),
    ]
    return sorted(found, key=lambda each: list(FIELDS).index(each.field))


def _readable(catalog: Catalog, old: Server, new: Server, heir: Inheritance) -> dict[str, tuple[Any, Any]]:
    def changed_metadata(one: Server, other: Server) -> dict[str, str]:
        return {key: value for key, value in one.metadata.items() if other.metadata.get(key) != value}

    entries = {port.id: nic for nic, port in zip(heir.whole.network or (), heir.followed) if port}
    has_several_nics = max(len(old.ports), len(new.ports)) > 1
    nics = (
        [_shown_port(catalog, port, entries.get(port.id), has_several_nics) for port in old.ports],
        [_shown_port(catalog, port, nic, has_several_nics) for nic, port in zip(heir.whole.network or (), new.ports)],
    )
    groups = [group_names(catalog, (group for port in each.ports for group in port.groups)) for each in (old, new)]
    values: dict[str, tuple[Any, Any]] = {
        "description": (old.description, new.description),
        "metadata": (
            shown_metadata(changed_metadata(old, new)),
            shown_metadata(changed_metadata(new, old), NEW_HIDDEN),
        ),
        "tags": (sorted(old.tags), sorted(new.tags)),
        "deletion_protection": (old.is_protected, new.record.protected),
        "flavor": (old.flavor.name, new.flavor.name),
        "key_pair": (old.key_pair, new.key_pair),
        "availability_zone": (old.zone, new.zone),
        "config_drive": (old.config_drive, new.config_drive),
    }
    if old.has_booted:
        values["power_state"] = old.power_state, new.power_state
    if old.has_booted and not heir.whole.network_mode:
        values |= {"network": (sorted(nics[0]), sorted(nics[1])), "security_groups": (groups[0], groups[1])}
    return values


def _shown_port(catalog: Catalog, port: Port, nic: Nic | None, with_groups: bool) -> str:
    """The port as the entry that would make it. Of what the cloud chooses, only what the entry pins is shown."""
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


def left_out(old_draft: ServerDraft, heir: Inheritance, new: Server) -> list[Removal]:
    """The metadata keys, tags and security groups of the old server that the new one does not get."""
    old, key = old_draft.server, old_draft.key
    pairs: Sequence[tuple[Port | None, Port]] = list(zip(heir.followed, new.ports))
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
