"""Hold a server task's preview against what then became of the cloud, in both directions."""

import json
import re

from tests.support.census import TRAITS, differences
from tests.support.readings import addresses, record_of, tags_of
from tests.support.writes import ID

# For each aspect of a server, the fields whose change accounts for a difference in it.
CAUSES = {
    "description": {"description"},
    "metadata": {"metadata"},
    "tags": {"tags"},
    "status": {"power_state"},
    "locked": {"deletion_protection"},
    "flavor": {"flavor"},
    "image": {"image", "block_device"},
    "key_name": {"key_pair"},
    "user_data": {"user_data"},
    "zone": {"availability_zone"},
    "config_drive": {"config_drive"},
    "groups": {"scheduler_hints"},
    "filters": {"security_groups", "network"},
    "nics": {"network"},
    "floating_ips": {"network"},
    "ports": {"network"},
    "disks": {"block_device"},
}
REMADE = ("ports", "disks")  # A new server has others, without any field differing.
# These can change with nothing to show for it but the record.
RECORDED = ("record", "deletion_protection")
MAKERS = {"servers": set(), "ports": {"network"}, "floating_ips": {"network"}, "volumes": {"block_device"}}


def ports_of(found, server):
    return [each for each in found["ports"].values() if each["device_id"] == server["id"]]


def _aspects(found):
    (server,) = found["servers"].values()
    ports = {each["id"]: TRAITS["ports"](each) for each in ports_of(found, server)}
    disks = [(each, found["volumes"][each.volume]) for each in server["disks"]]
    root_images = [volume.get("volume_image_metadata", {}).get("image_id") for _disk, volume in disks]
    return {
        **TRAITS["servers"](server),
        "description": server["description"] or "",
        "tags": tags_of(server),
        "record": record_of(server),
        "user_data": server["user_data"],
        "image": server["image"]["id"] if server["image"] else next(filter(None, root_images), None),
        "filters": sorted(
            (each["network_id"], each["port_security_enabled"], each["groups"]) for each in ports.values()
        ),
        "nics": sorted((each["network_id"], each["pairs"]) for each in ports.values()),
        "floating_ips": sorted(
            (key, each["description"]) for key, each in found["floating_ips"].items() if each["port_id"] in ports
        ),
        "ports": {key: (each["mac_address"], each["addresses"]) for key, each in ports.items()},
        "disks": {disk.volume: (volume["size"], disk.tag, disk.is_flagged) for disk, volume in disks},
    }


def _belongings(found):
    """The ids of the server and of all that is on it."""
    ids = set(found["servers"]) | {disk.volume for each in found["servers"].values() for disk in each["disks"]}
    ids |= {key for key, each in found["ports"].items() if each["device_id"] in ids}
    return ids | {key for key, each in found["floating_ips"].items() if each["port_id"] in ids}


def _disagreements_on_the_server(preview, before, after):
    then, now, fields = _aspects(before), _aspects(after), set(preview.fields)
    is_replaced = before["servers"].keys() != after["servers"].keys()
    if is_replaced != (preview["action"] == "replace"):
        yield f"the action is {preview['action']}, and the server is {'new' if is_replaced else 'the same'}"
    differing = {aspect for aspect in CAUSES if then[aspect] != now[aspect]}
    unseen = {"zone"} if "SHELVED_OFFLOADED" in (then["status"], now["status"]) else set()
    for aspect in differing - unseen - set(REMADE if is_replaced else ()):
        if not CAUSES[aspect] & fields:
            yield f"not in the preview: {aspect} went from {then[aspect]} to {now[aspect]}"
    seen = {field for aspect in differing | unseen for field in CAUSES[aspect]}
    if then["record"] != now["record"]:
        seen.update(RECORDED)
    if is_replaced:
        seen.add("instance")
    for field in fields - seen:
        yield f"only in the preview: {field}"


def _disagreements_on_things(preview, before, after):
    text, fields = json.dumps(preview.changes), set(preview.fields)
    had, has = _belongings(before), _belongings(after)
    is_new_server = preview["action"] in ("create", "replace")
    for each in differences(before, after):
        if each.id in text:
            continue
        if each.trait != "exists":
            is_listed = each.id in has or (each.id in had and (each.kind != "volumes" or not is_new_server))
        elif each.after:
            is_listed = each.id in has and (is_new_server or MAKERS[each.kind] & fields)
        elif each.kind == "ports" and not each.before["description"]:  # Nova made it.
            held = {address for key in has & after["ports"].keys() for address in addresses(after["ports"][key])}
            lost = set(each.before["addresses"]) - held
            is_listed = each.id in had and (not lost or any(re.search(rf"{address}\b", text) for address in lost))
        else:
            is_listed = False
        if not is_listed:
            yield f"not in the preview: {each}"

    remaining = {key for things in after.values() for key in things}
    for change in preview.changes:
        for clause in re.split("[;,.] ", "; ".join([change["effect"], *change["details"]])):
            subject = re.search(rf"({ID}).* is (DELETED|deleted|released)", clause)
            if subject and subject[1] in remaining:
                yield f"only in the preview: {clause}"


def assert_as_previewed(preview, before, after):
    """The censuses hold one server at most, and its `user_data`."""
    wrong = list(_disagreements_on_things(preview, before, after))
    if before["servers"]:
        wrong += _disagreements_on_the_server(preview, before, after)
    else:
        assert preview["action"] == "create"
    assert not wrong, "\n".join(wrong)
