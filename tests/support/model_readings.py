"""What the model holds, in forms that two runs can be compared by."""

from dataclasses import replace

from ansible_collections.stackplan.compute.plugins.module_utils._json import without_nulls
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.floating_ip.model import FLOATING_IP
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.port.model import PORT
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import ATTACHMENTS, NIC_TAGS, SERVER
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.volume.model import VOLUME


def bare(ports):
    """As the model keeps them, without their floating IPs."""
    return [replace(port, floating_ips=()) for port in ports]


def readable(server):
    """By the field of a change."""
    return {
        **server.plain,
        "metadata": server.metadata,
        "tags": server.tags,
        "power_state": server.power_state,
        "flavor": server.flavor.name,
        "availability_zone": server.zone,
        "deletion_protection": server.is_protected,
    }


def everything(model):
    """With ids, MACs, addresses and devices. Cinder's view of a shelved server's volumes is left out."""
    ports = {key: replace(port, groups=frozenset(port.groups)) for key, port in model.all(PORT).items()}
    servers = {key: replace(server, macs=frozenset(server.macs)) for key, server in model.all(SERVER).items()}
    shelved = {key for server in servers.values() if server.state == "shelved_offloaded" for key in server.volumes}
    volumes = {
        key: replace(each, status="", devices={}) if key in shelved else each for key, each in model.all(VOLUME).items()
    }
    attachments = [model.ask(ATTACHMENTS, key) for key in servers]
    tags = [without_nulls(model.ask(NIC_TAGS, key)) for key in servers]
    return [ports, servers, volumes, attachments, tags, model.all(FLOATING_IP)]


def outline(model):
    """Without what differs from run to run. A floating IP of somebody else's is known by its address."""
    server = model.server()

    devices = {key: each.device for key, each in model.ask(ATTACHMENTS, server.id).items()}

    def nic(port):
        floating = sorted("ours" if each.is_own else each.name for each in port.floating_ips)
        return port.network_id, sorted(port.groups), port.port_security, floating, port.tags

    def disk(volume):
        name = "" if volume.name.endswith("-blank-vol") else volume.name
        return name, volume.size, devices.get(volume.id, ""), server.volumes.get(volume.id, ""), volume.marks

    return readable(server) | {
        "image": server.image_id,
        "hints": server.hints,
        "locked": server.locked,
        "nics": sorted(map(nic, server.ports), key=repr),
        "volumes": sorted(map(disk, model.search(VOLUME)), key=repr),
        "counts": [len(model.all(kind)) for kind in (PORT, FLOATING_IP)],
    }
