"""A small deployment of every kind, and what the cloud has of it."""

from ansible_collections.stackplan.compute.plugins.filter.ref import ref
from tests.support.samples import TINY, public_key

ON_SHOP = {**TINY, "network": [{"name": "shop"}]}
NETWORK = {
    "networks": [{"name": "shop"}],
    "subnets": [{"name": "shop", "network": "shop", "cidr": "198.18.64.0/24"}],
    "routers": [{"name": "shop", "external_network": "public", "subnets": ["shop"]}],
}


def shop(name):
    """The lists of the deployment `name`, after which its key pair and server group are named."""
    front = {
        **TINY,
        "name": "front",
        "key_pair": name,
        "security_groups": ["web"],
        "network": [{"name": "shop", "floating_ip": "www"}],
        "metadata": {"url": f"https://{ref('floating_ips.www.address')}/"},
        "user_data": f"#!/bin/sh\nVIP={ref('ports.vip.fixed_ip_v4')}\n",
    }
    return {
        **NETWORK,
        "security_groups": [
            {
                "name": "web",
                "rules": [
                    {"protocol": "tcp", "ports": [80, 443], "remote_ip_prefix": "0.0.0.0/0"},
                    {"remote_group": "app"},
                ],
            },
            {"name": "app", "rules": [{"remote_group": "web"}]},
        ],
        "ports": [{"name": "vip", "network": "shop"}],
        "floating_ips": [{"name": "www", "pool": "public"}],
        "key_pairs": [{"name": name, "public_key": public_key()}],
        "server_groups": [{"name": f"{name}-app", "policy": "soft-anti-affinity"}],
        "volumes": [{"name": "data", "size": 1}],
        "instances": [front],
        "attachments": [{"instance": "front", "volume": "data"}],
        "fleets": [
            {
                "name": "app",
                "count": 2,
                "defaults": {**ON_SHOP, "security_groups": ["app"], "scheduler_hints": {"group": f"{name}-app"}},
            }
        ],
    }


def contents(project):
    """The sorted names of what the project has, by kind, without the kinds that it has none of."""
    found = {
        kind: project.neutron.get(f"/{kind.replace('_', '-')}", project_id=project.project_id)[kind]
        for kind in ("networks", "subnets", "routers", "security_groups", "ports", "floatingips")
    }
    found["security_groups"] = [each for each in found["security_groups"] if each["name"] != "default"]
    found |= {"servers": project.servers(), "volumes": project.volumes(), **project.nova.get("/os-server-groups")}
    return {kind: sorted(each.get("name", "") for each in things) for kind, things in found.items() if things}
