"""What the model holds, in forms that two runs can be compared by."""

from dataclasses import replace

from ansible_collections.stackplan.compute.plugins.module_utils._state.catalog import (
    FLOATING_IP,
    PORT,
    SERVER,
    VOLUME,
)


def bare(ports):
    """As the model keeps them, without their floating IPs."""
    return [replace(port, floating_ips=()) for port in ports]


def readable(server):
    """By the field of a change."""
    return {
        "description": server.description,
        "metadata": server.metadata,
        "tags": server.tags,
        "power_state": server.power_state,
        "flavor": server.flavor.name,
        "key_pair": server.key_pair,
        "availability_zone": server.zone,
        "config_drive": server.config_drive,
        "deletion_protection": server.is_protected,
    }


def everything(model):
    """With ids, MACs, addresses and devices."""
    ports = {key: replace(port, groups=frozenset(port.groups)) for key, port in model.things[PORT].items()}
    tags = {key: tag for key, tag in model.device_tags.items() if tag}
    return [ports, tags, *(dict(model.things[kind]) for kind in (SERVER, VOLUME, FLOATING_IP))]


def outline(model):
    """Without what differs from run to run. A floating IP of somebody else's is known by its address."""
    server = model.server()

    def nic(port):
        floating = sorted("ours" if each.is_own else each.name for each in port.floating_ips)
        return port.network_id, sorted(port.groups), port.port_security, floating, port.tags

    def disk(volume):
        name = "" if volume.name.endswith("-blank-vol") else volume.name
        return name, volume.size, volume.devices.get(server.id, ""), server.volumes.get(volume.id, ""), volume.marks

    return readable(server) | {
        "image": server.image_id,
        "hints": server.hints,
        "locked": server.locked,
        "nics": sorted(map(nic, server.ports), key=repr),
        "volumes": sorted(map(disk, model.search(VOLUME)), key=repr),
        "counts": [len(model.things[kind]) for kind in (PORT, FLOATING_IP)],
    }
