"""All that a project holds, read through its APIs, in a form that two runs of one task can be compared by."""

import re
from collections import Counter
from typing import NamedTuple

from tests.support.writes import NOTE
from tools.devcloud import wait_until

BUSY_VOLUME = ("creating", "downloading", "attaching", "detaching", "extending", "deleting")
# Doing these twice harms nothing, and Nova shows no task while it confirms a resize or unplugs a NIC.
REPEATABLE = ("lock", "unlock", "changePassword", "confirmResize", "detach_interface")


class Disk(NamedTuple):
    volume: str
    device: str
    tag: str
    is_flagged: bool


class Difference(NamedTuple):
    """`trait` is "exists" for a thing that came or went."""

    kind: str
    id: str
    trait: str
    before: object
    after: object


class Census:
    """Leaves out what was there when it was made."""

    def __init__(self, cloud):
        self._cloud = cloud
        self._ignored = {thing["id"] for things in self._everything().values() for thing in things}

    def _everything(self):
        cloud = self._cloud
        return {
            "servers": cloud.servers(),
            "volumes": cloud.volumes(),
            "ports": cloud.ports(),
            "floating_ips": cloud.floating_ips(),
        }

    def take(self):
        """The services' own JSON by kind and id, once nothing is at work."""

        def at_rest():
            found = {
                kind: {thing["id"]: thing for thing in things if thing["id"] not in self._ignored}
                for kind, things in self._everything().items()
            }
            servers, volumes = found["servers"].values(), found["volumes"].values()
            is_busy = any(each["OS-EXT-STS:task_state"] or each["status"] in ("BUILD", "DELETED") for each in servers)
            return None if is_busy or any(each["status"] in BUSY_VOLUME for each in volumes) else found

        found = wait_until(at_rest, "the project to come to rest")
        groups = self._cloud.nova.get("/os-server-groups")["server_groups"]
        for server in found["servers"].values():
            server["groups"] = [each["name"] for each in groups if server["id"] in each["members"]]
            attachments = server["os-extended-volumes:volumes_attached"] and self._cloud.attachments(server)
            server["disks"] = [
                Disk(each["volumeId"], each.get("device"), each["tag"], each["delete_on_termination"])
                for each in sorted(attachments, key=lambda each: each.get("device") or "unnamed")
            ]
            if server["status"] == "SHELVED_OFFLOADED":  # Cinder shows a volume that is attached by now as in use.
                for disk in (disk for disk in server["disks"] if disk.volume in found["volumes"]):
                    found["volumes"][disk.volume].update(status="reserved", attachments=[])
            server["actions"] = Counter(each for each in self._cloud.actions(server) if each not in REPEATABLE)
        return found


def is_made_at_boot(volume):
    """Nova names a blank volume after its server's id. One that a replace makes ahead has no name."""
    return volume["name"].endswith("-blank-vol") if volume["name"] else volume.get("bootable") != "true"


def notes(found):
    """What is left of the notes that a replace writes, where that can be erased: a shelved server's tags cannot."""
    awake = [each for each in found["servers"].values() if not each["status"].startswith("SHELVED")]
    tags = [tag for each in awake for tag in each["tags"] if re.match(NOTE, tag)]
    others = [tag for each in found["ports"].values() for tag in each["tags"]]
    others += [key for each in found["volumes"].values() for key in each["metadata"]]
    return tags + [each for each in others if each.startswith(("sp1", "stackplan"))]


def _server_traits(found):
    # Nova gives no device to a volume that is attached to a shelved server.
    is_shelved = found["status"] == "SHELVED_OFFLOADED"
    return {
        **_pick(found, "name", "status", "description", "metadata", "key_name", "locked", "config_drive", "groups"),
        "flavor": found["flavor"]["original_name"],
        "image": found["image"] and found["image"]["id"],
        "zone": found["OS-EXT-AZ:availability_zone"],
        "tags": sorted(found["tags"]),
        "disks": sorted(each._replace(device="") for each in found["disks"]) if is_shelved else found["disks"],
    }


def _volume_traits(found):
    return {
        **_pick(found, "name", "size", "status", "description"),
        "metadata": {key: value for key, value in found["metadata"].items() if key != "attached_mode"},
        "servers": sorted(each["server_id"] for each in found["attachments"]),
    }


def _port_traits(found):
    return {
        **_pick(found, "name", "network_id", "description", "device_id", "mac_address", "admin_state_up"),
        **_pick(found, "port_security_enabled", "binding:vnic_type"),
        "pairs": sorted(each["ip_address"] for each in found["allowed_address_pairs"]),
        "addresses": sorted(each["ip_address"] for each in found["fixed_ips"]),
        "groups": sorted(found["security_groups"]),
        "tags": sorted(found["tags"]),
    }


def _floating_ip_traits(found):
    return _pick(found, "description", "port_id", "fixed_ip_address")


TRAITS = {
    "servers": _server_traits,
    "volumes": _volume_traits,
    "ports": _port_traits,
    "floating_ips": _floating_ip_traits,
}


def differences(before, after):
    """Between two censuses, thing by thing."""
    found = []
    for kind, traits in TRAITS.items():
        for key in sorted({*before[kind], *after[kind]}):
            then, now = (key in each[kind] and traits(each[kind][key]) for each in (before, after))
            if then and now:
                found += [Difference(kind, key, name, then[name], now[name]) for name in now if then[name] != now[name]]
            else:
                found.append(Difference(kind, key, "exists", then, now))
    return found


def outcome(before, after):
    """What became of the project. Ids and addresses differ between runs, so each thing says only whether it is new."""
    servers, ports = after["servers"], after["ports"]

    def holder(server_id):
        return servers[server_id]["name"] if server_id in servers else server_id

    def volume_name(volume_id):
        found = after["volumes"][volume_id]
        return "" if is_made_at_boot(found) else found["name"]

    def server(found, earlier):
        traits = _server_traits(found)
        return {
            **traits,
            "tags": sorted(re.sub(r"(?<=\.)([0-9a-f]{8})+$", "DIGESTS", tag) for tag in found["tags"]),
            "disks": [each._replace(volume=volume_name(each.volume)) for each in traits["disks"]],
            "actions": sorted((found["actions"] - earlier.get("actions", Counter())).items()),
        }

    def volume(found, earlier):
        traits = _volume_traits(found)
        return {**traits, "name": volume_name(found["id"]), "servers": sorted(map(holder, traits["servers"]))}

    def port(found, earlier):
        traits, old = _port_traits(found), [_port_traits(each) for each in before["ports"].values()]
        return {
            **traits,
            "device_id": holder(found["device_id"]),
            "mac_address": "kept" if any(each["mac_address"] == found["mac_address"] for each in old) else "new",
            "addresses": len(traits["addresses"]),
            "keeps_addresses": bool(earlier) and traits["addresses"] == _port_traits(earlier)["addresses"],
        }

    def floating_ip(found, earlier):
        leads_to = ports.get(found["port_id"])
        return {
            "description": found["description"],
            "leads_to": leads_to and (holder(leads_to["device_id"]), leads_to["network_id"]),
        }

    return {
        kind: sorted(
            ({"is_new": key not in before[kind], **shape(thing, before[kind].get(key, {}))} for key, thing in things),
            key=repr,
        )
        for kind, shape in {"servers": server, "volumes": volume, "ports": port, "floating_ips": floating_ip}.items()
        for things in [after[kind].items()]
    }


def _pick(thing, *keys):
    return {key: thing[key] for key in keys}
