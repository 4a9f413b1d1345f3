"""What the cloud shows of a server, its disks and its ports, in forms that are short to compare."""

import base64
import sqlite3
from contextlib import closing

from tests.support.cloud import ident

# Servers


def the_server(cloud, name):
    (server,) = cloud.servers(name)
    return server


def record_of(server):
    return sorted(tag for tag in server["tags"] if tag.startswith("sp1."))


def tags_of(server):
    return sorted(set(server["tags"]) - set(record_of(server)))


def user_data_of(admin, server):
    return base64.b64decode(admin.server(server)["OS-EXT-SRV-ATTR:user_data"] or "")


# Disks


def flags(cloud, server):
    """delete_on_termination by volume id."""
    return {each["volumeId"]: each["delete_on_termination"] for each in cloud.attachments(server)}


def volume_at(cloud, server, device):
    (volume_id,) = [each["volumeId"] for each in cloud.attachments(server) if each["device"] == f"/dev/{device}"]
    return cloud.volume(volume_id)


def holders(cloud, volume):
    return {each["server_id"] for each in cloud.volume(volume)["attachments"]}


def disks_of(devcloud, server, *columns):
    """No API shows a server's disk layout, so this reads Nova's own table."""
    database = devcloud.directory / "state" / "nova.db"
    query = f"SELECT {', '.join(columns)} FROM block_device_mapping WHERE instance_uuid = ? AND NOT deleted ORDER BY id"
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        return connection.execute(query, [server["id"]]).fetchall()


# Ports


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


def groups_of(cloud, port):
    return sorted(cloud.security_group(group)["name"] for group in cloud.port(port)["security_groups"])
