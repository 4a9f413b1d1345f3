"""What a project holds by the cloud's own API, and what it should hold, as facts that can be compared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from benchmarks.project import METADATA, Project, Shape
from benchmarks.stacks.stack import CIDR, POLICY, POOL, PUBLIC_KEY, REMOTE, Stack

Fact = tuple[Any, ...]

INTERFACE = "network:router_interface"
RULE = ("direction", "ethertype", "protocol", "port_range_min", "port_range_max", "remote_ip_prefix")


def differences(project: Project, stack: Stack | None) -> list[str]:
    """Without a stack, the project should be empty."""
    wanted = Counter(map(repr, _wanted(stack) if stack else ()))
    found = Counter(map(repr, _found(project)))
    return [f"missing {fact}" for fact in wanted - found] + [f"extra {fact}" for fact in found - wanted]


def clear(project: Project) -> None:
    """Delete any stack or part of one, and OpenTofu's state."""
    project.empty()
    for port in _own(project, "ports"):
        if port["device_owner"] == INTERFACE:
            project.neutron.put(f"/routers/{port['device_id']}/remove_router_interface", {"port_id": port["id"]})
    for kind in ("routers", "ports", "networks", "security-groups"):
        for resource in _own(project, kind):
            project.neutron.delete(f"/{kind}/{resource['id']}")
    for group in project.nova.get("/os-server-groups")["server_groups"]:
        project.nova.delete(f"/os-server-groups/{group['id']}")
    if project.nova.find(f"/os-keypairs/{project.name}"):
        project.nova.delete(f"/os-keypairs/{project.name}")


def _own(project: Project, kind: str) -> list[dict[str, Any]]:
    """Without the group `default`, which Neutron makes by itself."""
    listed = project.neutron.get(f"/{kind}", project_id=project.project_id)[kind.replace("-", "_")]
    return [resource for resource in listed if resource.get("name") != "default"]


def _wanted(stack: Stack) -> Iterator[Fact]:
    name = stack.name
    for group in stack.groups:
        yield "group", group
        yield from (("rule", group, "ingress", "IPv4", "tcp", port, port, REMOTE) for port in stack.open_ports)
    if stack.networked:
        yield "network", name
        yield "subnet", name, name, CIDR
        yield "router", name, POOL
        yield "interface", name, name
        yield "key pair", PUBLIC_KEY
        yield "server group", name, POLICY, stack.servers
    for holder in [name] * stack.has_port + stack.servers:
        yield "port", holder, name, stack.groups
    for target in [None] * stack.has_port + stack.public_servers:
        yield "floating IP", POOL, target
    for server in stack.servers:
        yield "server", server, "ACTIVE", Shape.image, Shape.flavor, name, METADATA
        yield "volume", server, 1, "in-use", [server]


def _found(project: Project) -> Iterator[Fact]:
    groups, networks, routers, ports = (
        _own(project, kind) for kind in ("security-groups", "networks", "routers", "ports")
    )
    servers = project.servers()
    named = [*groups, *networks, *routers, *servers, project.network(POOL), project.image(Shape.image)]
    names = {resource["id"]: resource["name"] for resource in named}
    names |= {port["id"]: names.get(port["device_id"], port["name"]) for port in ports}

    def name(resource_id: str | None) -> Any:
        return names.get(resource_id, resource_id)

    for group in groups:
        yield "group", group["name"]
        yield from (("rule", group["name"], *(rule[key] for key in RULE)) for rule in group["security_group_rules"])
    for network in networks:
        yield "network", network["name"]
    for subnet in _own(project, "subnets"):
        yield "subnet", subnet["name"], name(subnet["network_id"]), subnet["cidr"]
    for router in routers:
        yield "router", router["name"], name((router["external_gateway_info"] or {}).get("network_id"))
    for port in ports:
        if port["device_owner"] == INTERFACE:
            yield "interface", name(port["id"]), name(port["network_id"])
        elif not port["device_owner"].startswith("network:"):
            yield "port", name(port["id"]), name(port["network_id"]), sorted(map(name, port["security_groups"]))
    for address in project.floating_ips():
        yield "floating IP", name(address["floating_network_id"]), name(address["port_id"])
    if key := project.nova.find(f"/os-keypairs/{project.name}"):
        yield "key pair", key["keypair"]["public_key"]
    for group in project.nova.get("/os-server-groups")["server_groups"]:
        yield "server group", group["name"], group["policy"], sorted(map(name, group["members"]))
    for server in servers:
        shape = name(server["image"]["id"]), server["flavor"]["original_name"]
        yield "server", server["name"], server["status"], *shape, server["key_name"], server["metadata"]
    for volume in project.volumes():
        holders = [name(attachment["server_id"]) for attachment in volume["attachments"]]
        yield "volume", volume["name"], volume["size"], volume["status"], holders
