"""An openstack_compute_instance_v2 of a state, as arguments of os_instance_v2.

A state mixes what was configured, computed and guessed. Whatever might not be true of the server is left out,
and so unmanaged, because giving it could change the server.
"""

from __future__ import annotations

from collections.abc import Container

from ..module_utils._arguments.option import Arguments
from ..module_utils._arguments.values import is_uuid
from ..module_utils._json import Json, without_unset
from ..module_utils._kinds.server.arguments import SERVER_OPTIONS
from ..module_utils._kinds.server.fields import is_secret_key
from ..module_utils._kinds.server.generated import expressible, expressible_metadata, expressible_tags
from ..module_utils._kinds.server.model import POWER_STATE_OF
from ._tfstate_reader import Resource

_POWER_STATES = POWER_STATE_OF | {"shutoff": "shutoff"}
_NOT_COPIED = {
    "user_data": "A state keeps only a digest of user_data. Add the text from your configuration.",
    "admin_pass": "admin_pass is a secret, and was not copied.",
    "personality": "personality may hold secrets, and was not copied.",
    "hypervisor_hostname": "hypervisor_hostname was left out: the state does not say whether you chose that host.",
    "availability_zone_hints": "availability_zone_hints was left out for the zone that the server is in.",
}


def server_arguments(resource: Resource, has_more_nics: bool, own_networks: Container[str]) -> Arguments:
    """Return a server's arguments, without name and id. With `has_more_nics`, other resources plug NICs into it."""
    get = resource.attributes.get
    resource.notes += [note for name, note in _NOT_COPIED.items() if get(name)]
    image_id = get("image_id") if is_uuid(get("image_id") or "") else None  # A volume's server has a sentence there.
    mode = None if has_more_nics else get("network_mode")
    return without_unset(
        {
            "image_id": image_id,
            **_flavor(resource),
            **expressible(SERVER_OPTIONS, key_pair=get("key_pair"), availability_zone=get("availability_zone")),
            "config_drive": get("config_drive"),
            "power_state": _power_state(resource),
            "metadata": current_metadata(resource, get("all_metadata")),
            "tags": _tags(resource),
            "block_device": _disks(resource, image_id),
            "network_mode": mode,
            "network": None if mode else _nics(resource, own_networks),
            "security_groups": _groups(resource, has_more_nics),
            "scheduler_hints": first_block(resource, "scheduler_hints"),
            "stop_before_destroy": get("stop_before_destroy"),
            "force_delete": get("force_delete"),
            "vendor_options": first_block(resource, "vendor_options"),
        }
    )


def first_block(resource: Resource, name: str) -> Arguments:
    """Return the attributes that are set in the first nested block of this name."""
    blocks = resource.attributes.get(name) or [None]
    return without_unset(blocks[0] or {})


def current_metadata(resource: Resource, actual: Json | None = None) -> dict[str, str]:
    """Return the configured metadata keys that a task can give, with their `actual` values if those are known.

    The provider never notices that a server's configured key has drifted, but it does read them all.
    """
    configured = resource.attributes.get("metadata") or {}
    actual = configured if actual is None else actual
    metadata = expressible_metadata({key: actual[key] for key in configured if actual.get(key) is not None})
    secrets = [key for key in configured if is_secret_key(key)]
    resource.notes += [f"The metadata key {key} is a secret, and was not copied." for key in secrets]
    if metadata != {key: value for key, value in configured.items() if key not in secrets}:
        resource.notes.append("metadata holds only the keys that the cloud has and a task can give, as they are there.")
    return metadata


def _tags(resource: Resource) -> list[str]:
    actual = resource.attributes.get("all_tags")
    return expressible_tags(tag for tag in resource.attributes.get("tags") or () if actual is None or tag in actual)


def _flavor(resource: Resource) -> Arguments:
    get = resource.attributes.get
    flavor = expressible(SERVER_OPTIONS, flavor_name=get("flavor_name")) or expressible(
        SERVER_OPTIONS, flavor_id=get("flavor_id")
    )
    if not flavor:
        resource.notes.append("The state names no flavor, as happens when that was deleted.")
    return flavor


def _power_state(resource: Resource) -> str | None:
    state = resource.attributes.get("power_state")
    if state and state not in _POWER_STATES:
        resource.notes.append("The server was busy or in error when the state was written, so it has no power_state.")
    return _POWER_STATES.get(state or "")


def _groups(resource: Resource, has_more_nics: bool) -> list[str]:
    """Return the security groups, or none if it is unclear which NIC has which.

    A task gives them to every NIC, but a state has those of all the NICs in one list.
    """
    groups = sorted(set(resource.attributes.get("security_groups") or ()))
    nics = resource.attributes.get("network") or []
    if groups and (has_more_nics or len(nics) != 1 or nics[0].get("port")):
        resource.notes.append("security_groups was left out: the state does not say which NIC has which group.")
        return []
    return groups


def _nics(resource: Resource, own_networks: Container[str]) -> list[Arguments]:
    entries = resource.attributes.get("network") or []

    def nic(entry: Json) -> Arguments:
        if entry.get("port"):
            return {"port": entry["port"]}
        # The provider deals out the addresses of a network's name by position, so they may be another NIC's.
        same_name = [each for each in entries if each.get("name") == entry.get("name")]
        is_certain = all(each.get("uuid") == entry.get("uuid") and not each.get("port") for each in same_name)
        network = {"uuid": entry["uuid"]} if entry.get("uuid") else {"name": entry["name"]}
        address = without_unset({"fixed_ip_v4": is_certain and entry.get("fixed_ip_v4")})
        if address and entry.get("uuid") not in own_networks:
            resource.notes.append(
                "fixed_ip_v4 was left out where the state does not show that the network is your project's, since only "
                "a network's owner may ask for an address. If it is yours, add the address to keep it in a replace."
            )
            return network
        return network | address

    nics = list(map(nic, entries))
    for index in [index for index, entry in enumerate(entries) if entry.get("access_network")][-1:]:
        nics[index]["access_network"] = True
    return nics


def _disks(resource: Resource, image_id: str | None) -> list[Arguments]:
    get = resource.attributes.get
    entries = get("block_device") or []
    # An import sets no defaults, and takes any bootable volume for the root, even beside the image's name.
    if entries and (get("force_delete") is None or (image_id is None and get("image_name"))):
        resource.notes.append("block_device was left out, because `terraform import` only guesses it.")
        return []
    return [
        _disk(resource, entry, image_id) | {"boot_index": boot_index}
        for entry, boot_index in zip(entries, _boot_indexes(entries, image_id))
    ]


def _boot_indexes(entries: list[Json], image_id: str | None) -> list[int]:
    """Return each disk's boot index.

    The state's order is kept but not its numbers: an omitted one reads 0, and an import makes them up.
    """
    given = {index: entry.get("boot_index") or 0 for index, entry in enumerate(entries)}
    order = sorted((index for index in given if given[index] >= 0), key=given.__getitem__)
    sourced = [index for index in order if entries[index]["source_type"] != "blank"]
    local = [index for index in sourced if entries[index].get("destination_type") == "local"]
    root = next(iter(local if local or image_id else sourced), None)
    later = [index for index in order if index != root and given[index] > 0]
    return [0 if index == root else later.index(index) + 1 if index in later else -1 for index in given]


def _disk(resource: Resource, entry: Json, image_id: str | None) -> Arguments:
    names = ["source_type", "destination_type", "uuid", "guest_format", "device_type", "disk_bus"]
    source, is_local = entry["source_type"], entry.get("destination_type") == "local"
    if source != "volume":  # Nova ignores these on an existing volume, which a task would grow.
        names += ["volume_size"] if is_local else ["volume_size", "volume_type"]
    disk = without_unset({name: entry.get(name) for name in names})
    if source == "blank":
        disk.pop("uuid", None)
    elif is_local and image_id:
        disk["uuid"] = image_id  # A rebuild leaves the first image in the entry.
    if disk.get("guest_format") == "swap" and "volume_size" in disk:
        gigabytes, rest = divmod(disk.pop("volume_size"), 1024)
        if rest:
            resource.notes.append("Its swap is no whole number of GB, so a new server would get the flavor's size.")
        else:
            disk["volume_size"] = gigabytes
    if entry.get("delete_on_termination") and not is_local:
        if source == "image":
            resource.notes.append(
                "delete_on_termination was left out for a volume made from an image, because `terraform import` "
                "writes true whatever the cloud has. Add it if your configuration says so."
            )
        else:
            disk["delete_on_termination"] = True
    return disk
