"""Turn a server's clean arguments into a `WantedServer`."""

from __future__ import annotations

import base64
import json
import re
from dataclasses import replace
from typing import Any

from ..._arguments.option import Arguments
from ..._arguments.values import GZIP_MAGIC, NONE, decode_base64, to_bytes
from ..._core.resource import Ref, id_or_name, ref_of
from ..._digest import DOCUMENT_ROUNDS, PASSWORD_ROUNDS, Secret
from ..._unknown import is_unknown
from ..lookups import image_ref
from .disks.rules import is_local, root_candidates
from .fields import FIELD_OF_ARGUMENT, FIELDS, PLAIN_FIELDS, is_secret_key
from .wanted import DeleteOptions, Disk, FlavorMinimum, Hints, Nic, WantedServer


def wanted_server(arguments: Arguments, fleet: str | None = None) -> WantedServer:
    get = arguments.get
    common = WantedServer(
        name=get("name"),
        id=get("id"),
        present=get("state") != "absent",
        fleet=fleet,
        delete_options=_delete_options(arguments),
    )
    if not common.present:  # These can still ask for something to be kept.
        return replace(
            common,
            network=_nics(arguments),
            block_device=_disks(arguments),
            deletion_protection=get("deletion_protection"),
        )
    disks = _disks(arguments)
    root = next((disk for disk in disks or () if disk.is_root), None)
    spellings = {
        field.name: next((name for name in field.arguments if get(name)), field.name)
        for field in FIELDS.values()
        if field.spellings
    }
    image, repeated_image = image_ref(arguments), None
    ignored = frozenset(get("ignore_changes", ()))
    if root and root.source and root.source != image:
        image, repeated_image = root.source if root.source_type == "image" else None, image
        spellings |= {"image": "block_device", "repeated_image": spellings["image"]}
        ignored |= {"image"} if "block_device" in ignored else set()
    secrets = {
        "admin_pass": _password(get("admin_pass")),
        "user_data": _user_data(arguments),
        "personality": _personality(get("personality")),
    }
    given = {name: value for name, value in arguments.items() if name in FIELD_OF_ARGUMENT}
    return WantedServer(
        arguments=given | secrets | {"user_data_base64": None, "metadata": _with_secrets(get("metadata"))},
        name=common.name,
        id=common.id,
        fleet=fleet,
        delete_options=common.delete_options,
        plain={name: arguments[name] for name in PLAIN_FIELDS if name in arguments},
        metadata=get("metadata"),
        tags=tuple(arguments["tags"]) if "tags" in arguments else None,
        admin_pass=secrets["admin_pass"],
        power_state=get("power_state"),
        deletion_protection=get("deletion_protection"),
        network=_nics(arguments),
        security_groups=_refs(get("security_groups")),
        block_device=disks,
        flavor=_flavor(arguments),
        image=image,
        repeated_image=repeated_image,
        user_data=secrets["user_data"],
        personality=secrets["personality"],
        rebuild_trigger=get("rebuild_trigger"),
        availability_zone=get("availability_zone") or get("availability_zone_hints"),
        hypervisor_hostname=get("hypervisor_hostname"),
        scheduler_hints=_hints(get("scheduler_hints")),
        network_mode=get("network_mode"),
        purge={name: arguments[f"purge_{name}"] for name in FIELDS if f"purge_{name}" in arguments},
        ignored=ignored,
        spellings=spellings,
    )


def _refs(values: list[str] | None) -> tuple[Ref, ...] | None:
    return None if values is None else tuple(Ref(value) for value in values)


def _flavor(arguments: Arguments) -> Ref | FlavorMinimum | None:
    if "flavor_min" in arguments:
        return FlavorMinimum(**arguments["flavor_min"])
    return id_or_name(arguments.get("flavor_id"), arguments.get("flavor_name"))


def _delete_options(arguments: Arguments) -> DeleteOptions:
    return DeleteOptions(
        arguments.get("stop_before_destroy", False),
        arguments.get("force_delete", False),
        arguments.get("vendor_options", {}).get("detach_ports_before_destroy", False),
        arguments.get("create_before_destroy", True),
    )


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _password(password: str | None) -> Secret | None:
    return Secret("admin_pass", PASSWORD_ROUNDS, to_bytes(password), password) if password else None


def _with_secrets(metadata: Arguments | None) -> Arguments | None:
    return metadata and {key: _password(value) if is_secret_key(key) else value for key, value in metadata.items()}


def _user_data(arguments: Arguments) -> Secret | None:
    encoded = arguments.get("user_data_base64")
    if encoded is None and "user_data" not in arguments:
        return None
    if encoded and not is_unknown(encoded):
        data = decode_base64(encoded)
    else:
        data = to_bytes(encoded or arguments.get("user_data", ""))
    without_timestamp = data[:4] + bytes(4) + data[8:] if data.startswith(GZIP_MAGIC) else data
    return Secret("user_data", DOCUMENT_ROUNDS, without_timestamp, _encoded(data))


def _personality(entries: list[Arguments] | None) -> Secret | None:
    if entries is None:
        return None
    files = sorted((entry["file"], entry["content"]) for entry in entries)
    compared = json.dumps(files, separators=(",", ":")).encode() if files else b""
    sent = [{"path": path, "contents": _encoded(to_bytes(content))} for path, content in files]
    return Secret("personality", DOCUMENT_ROUNDS, compared, sent)


def _hints(hints: Arguments | None) -> Hints | None:
    if hints is None:
        return None
    others: dict[str, Any] = {
        name: sorted(hints[name]) for name in ("different_host", "same_host", "different_cell") if hints.get(name)
    }
    if hints.get("query"):
        others["query"] = query_text(hints["query"])
    if "target_cell" in hints:
        others["target_cell"] = hints["target_cell"]
    if "build_near_host_ip" in hints:
        others["build_near_host_ip"], slash, length = hints["build_near_host_ip"].partition("/")
        if slash:
            others["cidr"] = slash + length
    return Hints(ref_of(hints.get("group")), others | hints.get("additional_properties", {}))


def query_text(query: list[Any]) -> str:
    """Return a scheduler query as JSON, with text that is all digits as a number.

    Terraform can only write text, which Nova's JsonFilter cannot compare with a host's numbers.
    """
    return json.dumps([int(item) if isinstance(item, str) and re.fullmatch("[0-9]+", item) else item for item in query])


def _nics(arguments: Arguments) -> tuple[Nic, ...] | None:
    if "network" not in arguments or "network_mode" in arguments:
        return None
    return tuple(map(_nic, arguments["network"]))


def _nic(entry: Arguments) -> Nic:
    get = entry.get
    pairs = get("allowed_address_pairs")
    has_none = get("floating_ip") == NONE
    return Nic(
        arguments=entry,
        network=None if "port" in entry else id_or_name(get("uuid"), get("name")),
        port=ref_of(get("port")),
        subnet=ref_of(get("subnet")),
        fixed_ip_v4=get("fixed_ip_v4"),
        fixed_ip_v6=get("fixed_ip_v6"),
        mac=get("mac"),
        groups=_refs(get("security_groups")),
        vnic_type=get("vnic_type"),
        port_security=get("port_security_enabled"),
        address_pairs=None
        if pairs is None
        else tuple(dict.fromkeys((pair["ip_address"], pair.get("mac_address")) for pair in pairs)),
        floating_ip=None if has_none else get("floating_ip"),
        has_no_floating_ip=has_none,
        floating_ip_pool=ref_of(get("floating_ip_pool")),
        tag=get("tag"),
        is_access=get("access_network", False),
    )


def _disks(arguments: Arguments) -> tuple[Disk, ...] | None:
    if "block_device" not in arguments:
        return None
    roots = root_candidates(arguments)
    return tuple(
        Disk(
            arguments=entry,
            source_type=entry["source_type"],
            source=id_or_name(entry.get("uuid"), entry.get("name")),
            is_local=is_local(entry),
            size=entry.get("volume_size"),
            boot_index=entry.get("boot_index", 0 if index in roots else -1),
            boot_index_is_implied="boot_index" not in entry,
            delete_on_termination=entry.get("delete_on_termination", False if "volume_name" in entry else None),
            guest_format=entry.get("guest_format"),
            volume_type=ref_of(entry.get("volume_type")),
            volume_name=entry.get("volume_name"),
            device_type=entry.get("device_type"),
            disk_bus=entry.get("disk_bus"),
            tag=entry.get("tag"),
        )
        for index, entry in enumerate(arguments["block_device"])
        if "source_type" in entry
    )
