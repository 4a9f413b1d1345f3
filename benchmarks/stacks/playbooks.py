"""A stack as the tasks of this collection, and of openstack.cloud."""

from __future__ import annotations

from typing import Any

from benchmarks.contenders import Ansible, Task
from benchmarks.project import METADATA, Shape
from benchmarks.stacks.stack import CIDR, POLICY, POOL, PUBLIC_KEY, REMOTE, Stack

MODULES = {
    "security_groups": "os_secgroup_v2",
    "networks": "os_network_v2",
    "subnets": "os_subnet_v2",
    "routers": "os_router_v2",
    "key_pairs": "os_keypair_v2",
    "server_groups": "os_servergroup_v2",
    "ports": "os_port_v2",
    "floating_ips": "os_floatingip_v2",
}


def our_tasks(tool: Ansible, stack: Stack) -> list[Task]:
    """One deployment if the stack has servers, or else a task for each resource."""
    if stack.servers:
        return [tool.task("os_deployment", name=stack.name, **_lists(stack))]
    return [tool.task(MODULES[kind], **entry) for kind, entries in _lists(stack).items() for entry in entries]


def our_teardown(tool: Ansible, stack: Stack) -> list[Task]:
    return [tool.task("os_deployment", name=stack.name, state="absent", delete_volumes=True, **_lists(stack))]


def peer_tasks(tool: Ansible, stack: Stack) -> list[Task]:
    """No servers: given one with a floating IP, the SDK's cloud layer would try to connect to it."""
    name = stack.name
    rules = [
        {"protocol": "tcp", "port_range_min": port, "port_range_max": port, "remote_ip_prefix": REMOTE}
        for port in stack.open_ports
    ]
    tasks = [tool.task("security_group", name=group, security_group_rules=rules) for group in stack.groups]
    if stack.networked:
        tasks += [
            tool.task("network", name=name),
            tool.task("subnet", name=name, network=name, cidr=CIDR),
            tool.task("router", name=name, network=POOL, interfaces=[name]),
            tool.task("keypair", name=name, public_key=PUBLIC_KEY),
            tool.task("server_group", name=name, policy=POLICY),
        ]
    if stack.has_port:
        tasks += [
            tool.task("port", name=name, network=name, security_groups=stack.groups),
            tool.task("floating_ip", network=POOL),
        ]
    return tasks


def _lists(stack: Stack) -> dict[str, list[dict[str, Any]]]:
    name = stack.name
    rules = [{"protocol": "tcp", "ports": stack.open_ports, "remote_ip_prefix": REMOTE}]
    lists: dict[str, list[dict[str, Any]]] = {
        "security_groups": [{"name": group, "rules": rules, "delete_default_rules": True} for group in stack.groups]
    }
    if stack.networked:
        lists |= {
            "networks": [{"name": name}],
            "subnets": [{"name": name, "network": name, "cidr": CIDR}],
            "routers": [{"name": name, "external_network": POOL, "subnets": [name]}],
            "key_pairs": [{"name": name, "public_key": PUBLIC_KEY}],
            "server_groups": [{"name": name, "policy": POLICY}],
        }
    if stack.has_port:
        lists |= {
            "ports": [{"name": name, "network": name, "security_groups": stack.groups}],
            "floating_ips": [{"name": name, "pool": POOL}],
        }
    if stack.servers:
        lists |= {
            "floating_ips": [{"name": server, "pool": POOL} for server in stack.public_servers],
            "volumes": [{"name": server, "size": 1} for server in stack.servers],
            "instances": [_instance(stack, server) for server in stack.servers],
            "attachments": [{"instance": server, "volume": server} for server in stack.servers],
        }
    return lists


def _instance(stack: Stack, name: str) -> dict[str, Any]:
    return {
        "name": name,
        "image_name": Shape.image,
        "flavor_name": Shape.flavor,
        "key_pair": stack.name,
        "network": [{"name": stack.name} | ({"floating_ip": name} if name in stack.public_servers else {})],
        "security_groups": stack.groups,
        "scheduler_hints": {"group": stack.name},
        "metadata": METADATA,
    }
