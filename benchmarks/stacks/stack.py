"""What every tool is asked to build."""

from __future__ import annotations

from dataclasses import dataclass

from benchmarks.project import names
from tests.support.samples import public_key

CIDR, REMOTE = "198.18.64.0/24", "198.18.128.0/24"
POOL = "public"
POLICY = "soft-anti-affinity"  # There are more servers than hosts.
PUBLIC_KEY: str = public_key()
FIRST_PORT = 10000


@dataclass(frozen=True)
class Stack:
    """Each server is in all the groups, and has a volume of its own name. The first two have a floating IP."""

    name: str  # Also that of each resource of which there is one.
    group_count: int
    rule_count: int  # In each group. It keeps no default rule, since openstack.cloud deletes those.
    networked: bool = False  # With a network, subnet, router, key pair and server group.
    has_port: bool = False  # With a port, and a free floating IP: openstack.cloud 2.6 fails to join them.
    server_count: int = 0

    @property
    def groups(self) -> list[str]:
        return [f"group-{index}" for index in range(self.group_count)]

    @property
    def open_ports(self) -> list[int]:
        """One rule each. They are not adjacent, so that no range could stand for them."""
        return [FIRST_PORT + 2 * index for index in range(self.rule_count)]

    @property
    def servers(self) -> list[str]:
        return names(self.server_count)

    @property
    def public_servers(self) -> list[str]:
        return self.servers[:2]


def firewall(name: str, rules: int) -> Stack:
    return Stack(name, group_count=1, rule_count=rules)


def kinds(name: str, _count: int) -> Stack:
    return Stack(name, group_count=1, rule_count=3, networked=True, has_port=True)


def deployment(name: str, servers: int) -> Stack:
    return Stack(name, group_count=5, rule_count=4 * servers, networked=True, server_count=servers)
