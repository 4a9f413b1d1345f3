"""A stack as OpenTofu's configuration."""

from __future__ import annotations

from typing import Any

from benchmarks.project import METADATA, NAME_FORMAT, Shape
from benchmarks.stacks.stack import CIDR, POLICY, POOL, PUBLIC_KEY, REMOTE, Stack

Resources = dict[str, dict[str, Any]]

EACH = "[count.index]"
INTERFACE = ["openstack_networking_router_interface_v2.this"]


def configuration(stack: Stack) -> dict[str, Any]:
    resources, sources = _groups(stack), {}
    if stack.networked:
        resources |= _network(stack)
        sources = {"data": {"openstack_networking_network_v2": {"pool": {"name": POOL}}}}
    if stack.servers:
        resources |= _servers(stack)
    return {
        "locals": {"groups": stack.groups, "ports": stack.open_ports},
        "resource": {f"openstack_{kind}": {"this": body} for kind, body in resources.items()},
        **sources,
    }


def _of(kind: str, index: str = "", attribute: str = "id") -> str:
    return f"${{openstack_{kind}.this{index}.{attribute}}}"


def _groups(stack: Stack) -> Resources:
    port = f"${{local.ports[count.index % {stack.rule_count}]}}"
    return {
        "networking_secgroup_v2": {
            "count": stack.group_count,
            "name": f"${{local.groups{EACH}}}",
            "delete_default_rules": True,
        },
        "networking_secgroup_rule_v2": {
            "count": stack.group_count * stack.rule_count,
            "security_group_id": _of("networking_secgroup_v2", f"[floor(count.index / {stack.rule_count})]"),
            "direction": "ingress",
            "ethertype": "IPv4",
            "protocol": "tcp",
            "port_range_min": port,
            "port_range_max": port,
            "remote_ip_prefix": REMOTE,
        },
    }


def _network(stack: Stack) -> Resources:
    name = stack.name
    return {
        "networking_network_v2": {"name": name},
        "networking_subnet_v2": {"name": name, "network_id": _of("networking_network_v2"), "cidr": CIDR},
        "networking_router_v2": {
            "name": name,
            "external_network_id": "${data.openstack_networking_network_v2.pool.id}",
        },
        "networking_router_interface_v2": {
            "router_id": _of("networking_router_v2"),
            "subnet_id": _of("networking_subnet_v2"),
        },
        "compute_keypair_v2": {"name": name, "public_key": PUBLIC_KEY},
        "compute_servergroup_v2": {"name": name, "policies": [POLICY]},
    }


def _servers(stack: Stack) -> Resources:
    named = {"count": stack.server_count, "name": f'${{format("{NAME_FORMAT}", count.index + 1)}}'}
    server = _of("compute_instance_v2", EACH)
    return {
        "compute_instance_v2": {
            **named,
            "image_name": Shape.image,
            "flavor_name": Shape.flavor,
            "key_pair": _of("compute_keypair_v2", attribute="name"),
            "network": [{"uuid": _of("networking_subnet_v2", attribute="network_id")}],  # So it waits for the subnet.
            "security_groups": _of("networking_secgroup_v2", "[*]", "name"),
            "scheduler_hints": [{"group": _of("compute_servergroup_v2")}],
            "metadata": METADATA,
        },
        "blockstorage_volume_v3": {**named, "size": 1},
        "compute_volume_attach_v2": {
            "count": stack.server_count,
            "instance_id": server,
            "volume_id": _of("blockstorage_volume_v3", EACH),
        },
        "networking_floatingip_v2": {"count": len(stack.public_servers), "pool": POOL},
        "compute_floatingip_associate_v2": {
            "count": len(stack.public_servers),
            "instance_id": server,
            "floating_ip": _of("networking_floatingip_v2", EACH, "address"),
            "depends_on": INTERFACE,
        },
    }
