"""All that a project holds, read through its APIs, in a form that two runs of one task can be compared by."""

import re
from collections import Counter

from tools.devcloud import wait_until

BUSY_VOLUME = ("creating", "downloading", "attaching", "detaching", "extending", "deleting")
# Doing these twice harms nothing, and Nova shows no task while it confirms a resize or unplugs a NIC.
REPEATABLE = ("lock", "unlock", "changePassword", "confirmResize", "detach_interface")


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
        for server in found["servers"].values():
            server["actions"] = Counter(each for each in self._cloud.actions(server) if each not in REPEATABLE)
        return found


def is_made_at_boot(volume):
    """Nova names a blank volume after its server's id."""
    return volume["name"].endswith("-blank-vol")


def outcome(before, after):
    """What became of the project. Ids and addresses differ between runs, so each thing says only whether it is new."""
    servers, ports = after["servers"], after["ports"]

    def holder(server_id):
        return servers[server_id]["name"] if server_id in servers else server_id

    def server(found, earlier):
        return {
            **_pick(found, "name", "status", "description", "metadata", "key_name", "locked", "config_drive"),
            "flavor": found["flavor"]["original_name"],
            "image": found["image"] and found["image"]["id"],
            "tags": sorted(re.sub(r"(?<=\.)([0-9a-f]{8})+$", "DIGESTS", tag) for tag in found["tags"]),
            "actions": sorted((found["actions"] - earlier.get("actions", Counter())).items()),
        }

    def volume(found, earlier):
        flags = [
            (each["name"], attached["delete_on_termination"])
            for each in servers.values()
            for attached in each["os-extended-volumes:volumes_attached"]
            if attached["id"] == found["id"]
        ]
        metadata = {key: value for key, value in found["metadata"].items() if key != "attached_mode"}
        name = "" if is_made_at_boot(found) else found["name"]
        return {
            **_pick(found, "size", "status", "description"),
            "name": name,
            "metadata": metadata,
            "flags": sorted(flags),
        }

    def port(found, earlier):
        return {
            **_pick(found, "name", "network_id", "description"),
            "groups": sorted(found["security_groups"]),
            "server": holder(found["device_id"]),
            "keeps_addresses": found["fixed_ips"] == earlier.get("fixed_ips"),
        }

    def floating_ip(found, earlier):
        leads_to = ports.get(found["port_id"])
        return {"description": found["description"], "server": leads_to and holder(leads_to["device_id"])}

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
