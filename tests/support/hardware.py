"""Short forms of a server's arguments, and readings of its disks and addresses from the cloud."""

from tests.support.cloud import ident

PRIVATE = {"name": "private"}
BACKEND = {"name": "backend"}
TINY = {"image_name": "cirros", "flavor_name": "m1.tiny", "network": [PRIVATE]}


def root_from(image, size=1, **options):
    return {"source_type": "image", "name": image, "volume_size": size, "boot_index": 0, **options}


def blank(size=1, **options):
    return {"source_type": "blank", "volume_size": size, **options}


def existing(volume, **options):
    return {"source_type": "volume", "uuid": ident(volume), **options}


def the_server(cloud, name):
    (server,) = cloud.servers(name)
    return server


def flags(cloud, server):
    """delete_on_termination by volume id."""
    return {each["volumeId"]: each["delete_on_termination"] for each in cloud.attachments(server)}


def volume_at(cloud, server, device):
    (volume_id,) = [each["volumeId"] for each in cloud.attachments(server) if each["device"] == f"/dev/{device}"]
    return cloud.volume(volume_id)


def holders(cloud, volume):
    return {each["server_id"] for each in cloud.volume(volume)["attachments"]}


def port_on(cloud, server, network):
    (port,) = cloud.ports(server, network_id=cloud.network(ident(network))["id"])
    return port


def addresses(port):
    return [each["ip_address"] for each in port["fixed_ips"]]


def ipv4(port):
    (address,) = [address for address in addresses(port) if ":" not in address]
    return address


def wiring(cloud, server):
    """The addresses by port id."""
    return {port["id"]: sorted(addresses(port)) for port in cloud.ports(server)}


def floating(cloud, **query):
    """The port id by floating address."""
    return {each["floating_ip_address"]: each["port_id"] for each in cloud.floating_ips(**query)}


def groups(cloud, port):
    return {cloud.security_group(group)["name"] for group in cloud.port(port)["security_groups"]}


def set_metadata(cloud, server, **values):
    cloud.nova.post(f"/servers/{ident(server)}/metadata", {"metadata": values})


def told(result):
    """All that the changes say of their consequences."""
    return "\n".join(line for change in result.changes for line in (change["effect"], *change.get("details", ())))
