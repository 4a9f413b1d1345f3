"""Turn the variables of a role that makes servers, without their prefix, into its module's arguments."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._arguments.common import CONSENTS, FLAG, SIZE, WRITING
from ..module_utils._arguments.nested import misread
from ..module_utils._arguments.option import Arguments, Option, Options, spellings
from ..module_utils._arguments.validate import clean, plain
from ..module_utils._arguments.values import is_uuid
from ..module_utils._json import Json
from ..module_utils._kinds.deployment.arguments import DEPLOYMENT_OPTIONS, LISTS
from ..module_utils._kinds.fleet.arguments import FLEET_OPTIONS, overrides
from ..module_utils._kinds.server.arguments import INSTANCE_OPTIONS, SERVER_OPTIONS


def _mapping(value: Any) -> Arguments:
    """Accept only a dictionary. Ansible would read text as key=value, and a message would then quote its secrets."""
    if not isinstance(value, dict):
        raise ValueError("must be a dictionary")
    return value


def _nics(networks: Any) -> list[Arguments]:
    if isinstance(networks, str):
        networks = [name for name in networks.split(",") if name.strip()]
    listed = networks if isinstance(networks, list) else [networks]
    return [nic if isinstance(nic, dict) else _id_or_name(nic) for nic in listed]


_AS_IS = Option("raw")  # The module checks these. A blank is left out like a null, so that module_defaults apply.
_MAPPING = Option("raw", convert=_mapping)
_ENTRIES = Option("list", "dict")
_NEVER_BLANK = Option("raw", selects=True)  # Leaving one of these out can delete more. They have no role default.

_EVERY_ROLE = dict.fromkeys(("name", "state", "cloud", "region", *CONSENTS), _AS_IS)
_COMMON = {
    **_EVERY_ROLE,
    "data_volumes": _ENTRIES,
    "delete_data_volumes": FLAG,
    "options": _MAPPING,
}
_BOOT = {
    **_COMMON,
    **dict.fromkeys(("image_name", "flavor_name", "key_pair", "security_groups", "metadata"), _AS_IS),
    "user_data": SERVER_OPTIONS["user_data"],
    "admin_pass": SERVER_OPTIONS["admin_pass"],
    "networks": Option("raw", convert=_nics),
    "floating_ip": _AS_IS,
    "floating_ip_pool": _AS_IS,
}
VARIABLES: dict[str, Options] = {
    "boot_from_image": {**_BOOT, "ephemeral_disks": _ENTRIES, "swap_size": SIZE},
    "boot_from_volume": {
        **_BOOT,
        **dict.fromkeys(("snapshot", "volume", "size", "volume_type", "delete_on_termination"), _AS_IS),
    },
    "cluster": {
        **_COMMON,
        **dict.fromkeys(("instances", "count", "name_format", "availability_zones"), _AS_IS),
        **dict.fromkeys(("max_unavailable", "max_prune"), _AS_IS),
        "defaults": _MAPPING,
    },
    "deployment": {
        **_EVERY_ROLE,
        **dict.fromkeys((*LISTS, "fleets", "limit"), _NEVER_BLANK),
        **dict.fromkeys(("max_prune", "delete_volumes", "adopt", "replace"), _AS_IS),
        "options": Option("raw", convert=_mapping, selects=True),  # It may hold a limit.
    },
}


def translate(role: str, variables: Arguments, result: Json) -> Json:
    """Return the module's arguments, the variables' problems, and the volumes to delete with their connection."""
    problems = [f"{role}_{problem}" for problem in misread(variables)]
    given = clean(VARIABLES[role], plain(variables), problems, f"{role}_")
    volumes = given.get("data_volumes", [])
    deletes_volumes = given.get("state") == "absent" and given.get("delete_data_volumes")
    to_delete = [str(volume.get("name")) for volume in volumes] if deletes_volumes else []
    if role == "cluster":
        arguments = _fleet_arguments(given, problems)
        members = _former_members(arguments, result) if to_delete else []
        to_delete = [name.replace("{name}", member) for member in members for name in to_delete]
    elif role == "deployment":
        arguments = _with_options(role, given, _among(given, DEPLOYMENT_OPTIONS), problems)
    else:
        arguments = _server_arguments(role, given, problems)
    return {
        "arguments": arguments | ({"wait": True} if deletes_volumes else {}),  # Their server must have let go.
        "problems": [f"{problem}." for problem in problems],
        "volumes_to_delete": list(dict.fromkeys(to_delete)),
        "connection": _among(arguments, spellings(WRITING) - {"state", "wait"}),
    }


def _among(arguments: Arguments, names: Container[str]) -> Arguments:
    return {name: value for name, value in arguments.items() if name in names}


def _with_options(role: str, given: Arguments, own: Arguments, problems: list[str]) -> Arguments:
    options: Arguments = given.get("options", {})
    for name in sorted(options.keys() & own.keys()):
        variable = "networks" if name == "network" else name
        problems.append(f"{role}_options cannot hold {name}, which {role}_{variable} sets")
    return options | own


def _id_or_name(value: object) -> Arguments:
    return {"uuid" if is_uuid(str(value).strip()) else "name": value}


def _server_arguments(role: str, given: Arguments, problems: list[str]) -> Arguments:
    nics, floating = given.get("networks", []), _among(given, ("floating_ip", "floating_ip_pool"))
    if nics:
        next((nic for nic in nics if boolean(nic.get("access_network"), strict=False)), nics[0]).update(floating)
    elif floating:
        problems.append(f"A floating IP needs a network in {role}_networks")
    own = _among(given, INSTANCE_OPTIONS) | ({"network": nics} if "networks" in given else {})
    arguments = _with_options(role, given, own, problems)
    first = _local_disks(given) if role == "boot_from_image" else [_root_volume(given, problems)]
    lists_disks = first or given.get("data_volumes") or "ephemeral_disks" in given  # An empty list says "none".
    return _with_disks(arguments, first, given) if lists_disks else arguments


def _fleet_arguments(given: Arguments, problems: list[str]) -> Arguments:
    arguments = _with_options("cluster", given, _among(given, FLEET_OPTIONS), problems)
    # The steps of a rollout have limits of their own, so the module may never see this one.
    clean({"limit": FLEET_OPTIONS["limit"]}, _among(arguments, ("limit",)), problems, "cluster_options.")
    if given.get("data_volumes"):
        arguments["defaults"] = _with_disks(arguments.get("defaults", {}), [], given)
    return arguments


def _former_members(arguments: Arguments, result: Json) -> list[str]:
    """Return the names of the members whose data volumes are to be deleted.

    Listed ones count too, since an earlier run may have deleted their servers.
    """
    fleet = clean(FLEET_OPTIONS, arguments, [])
    listed = [member for member in overrides(fleet) if "name" in member]
    spared = {*result.get("pending", ()), *(member["name"] for member in listed if "block_device" in member)}
    names = [member["name"] for member in (*result.get("members", ()), *listed)]
    to_delete = set(fleet.get("limit", names)) - spared
    return [name for name in names if name in to_delete]


def _with_disks(server: Arguments, first: list[Arguments], given: Arguments) -> Arguments:
    """Return the server's arguments with these disks in order: `first`, the user's own, and the data volumes."""
    spelling = next((name for name in SERVER_OPTIONS["block_device"].aliases if name in server), "block_device")
    own = server.get(spelling) or []
    last = map(_named_disk, given.get("data_volumes", ()))
    return server | {spelling: [*first, *(own if isinstance(own, list) else [own]), *last]}


def _named_disk(volume: Arguments) -> Arguments:
    disk = {"source_type": "blank", "volume_name": volume.get("name"), "volume_size": volume.get("size")}
    return disk | _among(volume, ("volume_type", "tag"))


def _local_disks(given: Arguments) -> list[Arguments]:
    swap = [{"size": given["swap_size"], "guest_format": "swap"}] if "swap_size" in given else []
    local = {"source_type": "blank", "destination_type": "local"}
    return [
        local | {"volume_size": disk.get("size"), "guest_format": disk.get("guest_format")}
        for disk in (*given.get("ephemeral_disks", ()), *swap)
    ]


def _root_volume(given: Arguments, problems: list[str]) -> Arguments:
    """Return the root's block_device entry. One from an image names no source, so it gets the server's image."""
    if len(_among(given, ("image_name", "snapshot", "volume"))) > 1:
        problems.append(
            "Give only one of boot_from_volume_image_name, boot_from_volume_snapshot and boot_from_volume_volume"
        )
    source_type = next((name for name in ("volume", "snapshot") if name in given), "image")
    return {
        "source_type": source_type,
        **_id_or_name(given.get(source_type)),
        "boot_index": 0,
        "volume_size": given.get("size"),
        **_among(given, ("volume_type", "delete_on_termination")),
    }
