"""The arguments that describe a server."""

from __future__ import annotations

import json
from typing import Any

from ..._arguments import values
from ..._arguments.common import CONSENT, DEVICE_TAG, FLAG, ID, METADATA, NAME, REFERENCE, REFERENCES, SIZE, WRITING
from ..._arguments.option import Option
from ..neutron.arguments import ADDRESS_PAIRS, VNIC_TYPE, name_or_address
from .fields import FIELD_OF_ARGUMENT, FIELDS, PLAIN_FIELDS

_ZONE = Option(convert=values.matching(r"[^:]*(:[^:]*){0,2}", "a zone, zone:host or zone:host:node"))


_NIC = {
    "uuid": ID,
    "name": NAME,
    "port": REFERENCE,
    "subnet": REFERENCE,
    "fixed_ip_v4": Option(convert=values.address(4)),
    "fixed_ip_v6": Option(convert=values.address(6)),
    "mac": Option(convert=values.mac),
    "access_network": FLAG,
    "security_groups": REFERENCES,
    "vnic_type": VNIC_TYPE,
    "port_security_enabled": FLAG,
    "allowed_address_pairs": ADDRESS_PAIRS,
    "floating_ip": Option(convert=values.or_none(name_or_address)),
    "floating_ip_pool": REFERENCE,
    "tag": DEVICE_TAG,
}

_DISK = {
    "source_type": Option(choices=("blank", "image", "volume", "snapshot"), required=True),
    "uuid": REFERENCE,
    "name": NAME,
    "destination_type": Option(choices=("volume", "local")),
    "volume_size": SIZE,
    "boot_index": Option("int", convert=lambda index: max(index, -1)),
    "delete_on_termination": FLAG,
    "guest_format": Option(convert=str.lower),
    "volume_type": REFERENCE,
    "volume_name": NAME,
    "device_type": Option(choices=("disk", "cdrom", "floppy", "fs", "lun")),
    "disk_bus": Option(choices=("virtio", "scsi", "sata", "ide", "usb", "fdc", "xen", "lxc", "uml")),
    "multiattach": FLAG,
    "tag": DEVICE_TAG,
}


def _hints(hints: dict[str, Any]) -> dict[str, Any]:
    query = hints.get("query")
    if query and len(query) == 1:  # Nova's own form is one string of JSON.
        try:
            query = json.loads(query[0]) if isinstance(query[0], str) else query[0]
        except ValueError:
            query = query[0]
        hints["query"] = query
    if query and not (isinstance(query, list) and len(query) >= 2 and isinstance(query[0], str)):
        raise ValueError('has a query that is not one comparison, such as [">=", "$free_ram_mb", 1024]')
    return hints


_HINTS = {
    "group": REFERENCE,
    "different_host": Option("list", "str", aliases=("different_hosts",), convert=values.uuid),
    "same_host": Option("list", "str", aliases=("same_hosts",), convert=values.uuid),
    "query": Option("list", "raw", aliases=("queries",)),
    "target_cell": Option(),
    "different_cell": Option("list", "str", aliases=("different_cells",)),
    "build_near_host_ip": Option(convert=values.address_or_range),
    "additional_properties": Option("dict", convert=values.free_form),
}

_PLURALS = {"networks": "network", "block_devices": "block_device", "personalities": "personality"}


def _ignorable(name: str) -> str:
    name = _PLURALS.get(name, name)
    if name not in FIELDS and name not in FIELD_OF_ARGUMENT:
        raise ValueError(f"names no argument of a server ({name!r}); choose from {', '.join(FIELDS)}")
    return name if name in FIELDS else FIELD_OF_ARGUMENT[name].name


SERVER_OPTIONS = {
    "name": NAME,
    "id": ID,
    **{name: field.option for name, field in PLAIN_FIELDS.items()},
    "image_id": REFERENCE,
    "image_name": NAME,
    "image_family": NAME,
    "flavor_id": REFERENCE,
    "flavor_name": NAME,
    "flavor_min": Option(
        "dict",
        options={
            "vcpus": SIZE,
            "ram": SIZE,
            "disk": SIZE,
            "extra_specs": Option("dict", convert=values.strings),
        },
        convert=lambda minimum: minimum or None,
    ),
    "user_data": Option(verbatim=True, convert=values.user_data),
    "user_data_base64": Option(verbatim=True, convert=values.user_data_base64),
    "personality": Option(
        "list",
        "dict",
        {
            "file": Option(required=True, convert=values.absolute_path),
            "content": Option(required=True, verbatim=True, convert=values.file_content),
        },
        aliases=("personalities",),
    ),
    "admin_pass": Option(verbatim=True, convert=lambda password: password or None),
    "rebuild_trigger": Option(),
    "availability_zone": _ZONE,
    "availability_zone_hints": _ZONE,
    "hypervisor_hostname": NAME,
    "scheduler_hints": Option("dict", options=_HINTS, convert=_hints),
    "network": Option("list", "dict", _NIC, aliases=("networks",)),
    "network_mode": Option(choices=("auto", "none")),
    "security_groups": REFERENCES,
    "block_device": Option("list", "dict", _DISK, aliases=("block_devices",)),
    "metadata": METADATA,
    "tags": Option("list", "str", convert=values.server_tag),
    "power_state": Option(choices=("active", "shutoff", "paused", "shelved_offloaded")),
    "deletion_protection": FLAG,
    "purge_metadata": FLAG,
    "purge_tags": FLAG,
    "purge_security_groups": FLAG,
    "ignore_changes": Option("list", "str", convert=_ignorable),
    "stop_before_destroy": FLAG,
    "force_delete": FLAG,
    "create_before_destroy": FLAG,
    "vendor_options": Option("dict", options={"ignore_resize_confirmation": FLAG, "detach_ports_before_destroy": FLAG}),
}

INSTANCE_OPTIONS = {**WRITING, **CONSENT, **SERVER_OPTIONS}
