"""What became of a project, in a form that two runs of one task can be compared by."""

import re
from collections import Counter

from tests.support.census import is_made_at_boot
from tests.support.traits import TRAITS
from tests.support.writes import ID


def with_names(value, names):
    """Each id in it gives way to its name, inside a longer text too."""
    if isinstance(value, dict):
        return {key: with_names(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [with_names(each, names) for each in value]
    return re.sub(ID, lambda found: names.get(found[0], found[0]), value) if isinstance(value, str) else value


def names_in(found):
    return {key: each["name"] for things in found.values() for key, each in things.items() if each.get("name")}


def outcome(before, after):
    """What became of the project. Ids and addresses differ between runs, so each thing says only whether it is new."""
    names = names_in(after)

    def named(ids):
        return sorted(with_names(ids, names))

    def volume_name(volume_id):
        found = after["volumes"][volume_id]
        return "" if is_made_at_boot(found) else found["name"]

    def server(found, earlier):
        traits = TRAITS["servers"](found)
        return {
            **traits,
            "tags": sorted(re.sub(r"(?<=\.)([0-9a-f]{8})+$", "DIGESTS", tag) for tag in found["tags"]),
            "disks": [each._replace(volume=volume_name(each.volume)) for each in traits["disks"]],
            "actions": sorted((found["actions"] - earlier.get("actions", Counter())).items()),
        }

    def volume(found, earlier):
        traits = TRAITS["volumes"](found)
        return {**traits, "name": volume_name(found["id"]), "servers": named(traits["servers"])}

    def port(found, earlier):
        traits, old = TRAITS["ports"](found), [TRAITS["ports"](each) for each in before["ports"].values()]
        return {
            **traits,
            "groups": named(traits["groups"]),
            "mac_address": "kept" if any(each["mac_address"] == found["mac_address"] for each in old) else "new",
            "addresses": len(traits["addresses"]),
            "keeps_addresses": bool(earlier) and traits["addresses"] == TRAITS["ports"](earlier)["addresses"],
        }

    def floating_ip(found, earlier):
        leads_to = after["ports"].get(found["port_id"])
        return {
            "description": found["description"],
            "tags": sorted(found["tags"]),
            "leads_to": leads_to and [leads_to[key] for key in ("name", "device_id", "network_id")],
        }

    def router(found, earlier):
        return {**TRAITS["routers"](found), "subnets": named(found["subnets"])}

    def security_group(found, earlier):
        traits, old = TRAITS["security_groups"](found), {each["id"] for each in earlier.get("security_group_rules", ())}
        rules = [{"is_new": key not in old, **with_names(rule, names)} for key, rule in traits["rules"].items()]
        return {**traits, "rules": sorted(rules, key=repr)}

    def server_group(found, earlier):
        # Nova goes on listing a server that was deleted before it had a host, as a rival run's copy is.
        return {**TRAITS["server_groups"](found), "members": named(sorted(after["servers"].keys() & found["members"]))}

    shapes = {
        "servers": server,
        "volumes": volume,
        "ports": port,
        "floating_ips": floating_ip,
        "routers": router,
        "security_groups": security_group,
        "server_groups": server_group,
    }

    def shaped(kind, key, found):
        traits = shapes[kind](found, before[kind].get(key, {})) if kind in shapes else TRAITS[kind](found)
        return {"is_new": key not in before[kind], **with_names(traits, names)}

    return {kind: sorted((shaped(kind, *each) for each in things.items()), key=repr) for kind, things in after.items()}
