"""All that a project holds, read through its APIs, and how two such readings differ."""

import re
from collections import Counter
from typing import NamedTuple

from tests.support.traits import TRAITS
from tests.support.writes import NOTE
from tools.devcloud import wait_until

BUSY_VOLUME = ("creating", "downloading", "attaching", "detaching", "extending", "deleting")
# Doing these twice harms nothing, and Nova shows no task while it confirms a resize or unplugs a NIC.
REPEATABLE = ("lock", "unlock", "changePassword", "confirmResize", "detach_interface")
OWNER_MARKS = ("sp1.deployment.", "sp1.entry.")
UNFINISHED = "Being made by stackplan.compute"

OF_SERVERS = {
    "servers": lambda cloud: cloud.servers(),
    "volumes": lambda cloud: cloud.volumes(),
    "ports": lambda cloud: cloud.ports(),
    "floating_ips": lambda cloud: cloud.floating_ips(),
}
AROUND_SERVERS = {
    "networks": lambda cloud: cloud.neutron.get("/networks")["networks"],
    "subnets": lambda cloud: cloud.neutron.get("/subnets")["subnets"],
    "routers": lambda cloud: cloud.neutron.get("/routers")["routers"],
    "security_groups": lambda cloud: cloud.neutron.get("/security-groups")["security_groups"],
    "key_pairs": lambda cloud: [
        {**each["keypair"], "id": each["keypair"]["name"]} for each in cloud.nova.get("/os-keypairs")["keypairs"]
    ],
    "server_groups": lambda cloud: cloud.nova.get("/os-server-groups")["server_groups"],
}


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
    """Of servers, volumes, ports and floating IPs. Leaves out what was there when it was made."""

    def __init__(self, cloud):
        self._cloud, self._kinds, self._ignored = cloud, {}, set()
        self._watch(OF_SERVERS)

    def widen(self):
        """Count the other kinds too, leaving out what is there now. That costs six more requests each time."""
        self._watch(AROUND_SERVERS)
        return self

    def _watch(self, kinds):
        self._kinds.update(kinds)
        self._ignored |= {thing["id"] for read in kinds.values() for thing in read(self._cloud)}

    def _read(self, kind):
        return {each["id"]: each for each in self._kinds[kind](self._cloud) if each["id"] not in self._ignored}

    def take(self):
        """The services' own JSON by kind and id, once nothing is at work."""

        def at_rest():
            found = {kind: self._read(kind) for kind in self._kinds}
            servers, volumes = found["servers"].values(), found["volumes"].values()
            is_busy = any(each["OS-EXT-STS:task_state"] or each["status"] in ("BUILD", "DELETED") for each in servers)
            return None if is_busy or any(each["status"] in BUSY_VOLUME for each in volumes) else found

        found = wait_until(at_rest, "the project to come to rest")
        for router in found.get("routers", {}).values():
            interfaces = [each for each in found["ports"].values() if each["device_id"] == router["id"]]
            router["subnets"] = [address["subnet_id"] for each in interfaces for address in each["fixed_ips"]]
        groups = found["servers"] and AROUND_SERVERS["server_groups"](self._cloud)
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
    """What is left of the notes of a replace or a create, where that can be erased: a shelved server's tags cannot."""
    awake = [each for each in found["servers"].values() if not each["status"].startswith("SHELVED")]
    tags = [tag for each in awake for tag in each["tags"] if re.match(NOTE, tag)]
    others = [tag for each in found["ports"].values() for tag in each["tags"]]
    others += [key for each in found["volumes"].values() for key in each["metadata"]]
    others = [each for each in others if each.startswith(("sp1", "stackplan")) and not each.startswith(OWNER_MARKS)]
    descriptions = [each.get("description") or "" for things in found.values() for each in things.values()]
    return tags + others + [each for each in descriptions if each.startswith(UNFINISHED)]


def differences(before, after):
    """Between two censuses, thing by thing."""
    found = []
    for kind in after:
        for key in sorted({*before[kind], *after[kind]}):
            then, now = (key in each[kind] and TRAITS[kind](each[kind][key]) for each in (before, after))
            if then and now:
                found += [Difference(kind, key, name, then[name], now[name]) for name in now if then[name] != now[name]]
            else:
                found.append(Difference(kind, key, "exists", then, now))
    return found
