"""Random tasks on the things around a server, and random changes to them by someone else."""

from typing import NamedTuple

from tests.support.samples import public_key
from tests.support.stories_around import CIDRS, route
from tools.devcloud import ApiError

FLAG = (True, False)
RULES = (
    {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22, "remote_ip_prefix": CIDRS[0]},
    {"protocol": "tcp", "port_range_min": 80, "port_range_max": 90, "remote_ip_prefix": "0.0.0.0/0"},
    {"protocol": "udp", "remote_ip_prefix": "2001:db8::/64"},
    {"direction": "egress", "protocol": "udp", "remote_ip_prefix": CIDRS[1]},
)
ROUTES = (route("198.18.64.9"), route("198.18.65.9"))


class Thing(NamedTuple):
    """A create needs the arguments in `needed`. `choices` has some values for each argument that can be edited."""

    kind: str
    name: str
    needed: dict
    choices: dict


def subsets(*items):
    return [[each for bit, each in enumerate(items) if number >> bit & 1] for number in range(2 ** len(items))]


def things_around(prefix):
    """In an order in which they can be created."""
    network, router, front, back, address, key, spread = (
        f"{prefix}-{each}" for each in ("net", "router", "front", "back", "address", "key", "spread")
    )
    subnets, groups = [f"{prefix}-left", f"{prefix}-right"], [f"{prefix}-inner", f"{prefix}-outer"]
    labels = {"description": ("", "first", "second"), "tags": subsets("blue", "green", "red")}
    switched = {**labels, "admin_state_up": FLAG}

    def subnet(name, cidr):
        start = cidr.removesuffix("0/24")
        choices = {
            "gateway_ip": (f"{start}1", f"{start}2"),
            "allocation_pools": [[{"start": f"{start}10", "end": f"{start}{end}"}] for end in (39, 49)],
            "dns_nameservers": [*subsets(f"{start}3", f"{start}4"), [f"{start}4", f"{start}3"]],
            "host_routes": subsets(*ROUTES),
            "enable_dhcp": FLAG,
        }
        needed = {"network": network, "cidr": cidr, "allocation_pools": choices["allocation_pools"][0]}
        return Thing("subnet", name, needed, labels | choices)

    def group(name):
        rules = subsets(*RULES, {"remote_group": groups[0]})
        flags = dict.fromkeys(("purge_rules", "delete_default_rules", "stateful"), (True, True, False))
        return Thing("security_group", name, {}, {**labels, "rules": rules, **flags})

    port = {
        **switched,
        "security_groups": [[], *([each] for each in groups)],  # Neutron takes no stateful and stateless one together.
        "port_security_enabled": (True, True, False),
        "allowed_address_pairs": subsets({"ip_address": "198.18.64.7"}, {"ip_address": "198.18.64.8"}),
    }
    addresses = [[{"ip_address": each}] for each in ("198.18.64.50", "198.18.64.51", "198.18.65.50")]
    routing = {
        "external_network": ("public", "public", "none"),
        "subnets": subsets(*subnets),
        "routes": subsets(*ROUTES),
    }
    return [
        Thing("network", network, {}, {**switched, "mtu": (1300, 1400), "port_security_enabled": FLAG}),
        *map(subnet, subnets, CIDRS),
        Thing("router", router, {"external_network": "public", "subnets": subnets}, switched | routing),
        *map(group, groups),
        Thing("port", front, {"network": network, "fixed_ips": addresses[0]}, {**port, "fixed_ips": addresses}),
        Thing("port", back, {"network": "private"}, port),
        Thing("floating_ip", address, {"pool": "public"}, {**labels, "port": (front, back, "none")}),
        Thing("key_pair", key, {"public_key": public_key(0)}, {"public_key": [*map(public_key, range(3))]}),
        Thing("server_group", spread, {"policy": "anti-affinity"}, {"max_server_per_host": (1, 2)}),
    ]


def random_edit(random, thing):
    """New values for up to three arguments. Lists are edited most, since they take the most requests."""
    weights = [3 if isinstance(values[0], list) else 1 for values in thing.choices.values()]
    chosen = random.choices(list(thing.choices), weights, k=random.randint(1, 3))
    return {argument: random.choice(thing.choices[argument]) for argument in chosen}


def meddle(random, cloud, kind, raw):
    """Change or delete a thing through the cloud's API, unless the cloud refuses that. Returns what was tried."""
    api, key = cloud.neutron, kind.replace("floating_ip", "floatingip")
    path = f"/{key.replace('_', '-')}s/{raw['id']}"

    def update(**attributes):
        return "PUT", path, {key: attributes}

    if kind in ("key_pair", "server_group"):
        api, path = cloud.nova, f"/os-{'keypairs' if kind == 'key_pair' else 'server-groups'}/{raw['id']}"
        options = [("DELETE", path, None)]
    else:
        rule = {"security_group_id": raw["id"], "direction": random.choice(["ingress", "egress"]), "protocol": "icmp"}
        own = {
            "network": [update(mtu=1350), update(admin_state_up=False)],
            "subnet": [update(dns_nameservers=["198.18.64.5"]), update(host_routes=[]), update(gateway_ip=None)],
            "router": [
                update(routes=[]),
                update(external_gateway_info={}),
                *(
                    ("PUT", f"{path}/remove_router_interface", {"subnet_id": each})
                    for each in raw.get("subnets", [])[:1]
                ),
            ],
            "security_group": [
                ("POST", "/security-group-rules", {"security_group_rule": rule}),
                *(
                    ("DELETE", f"/security-group-rules/{each['id']}", None)
                    for each in raw.get("security_group_rules", [])[:1]
                ),
            ],
            "port": [update(security_groups=[]), update(allowed_address_pairs=[{"ip_address": "198.18.64.6"}])],
            "floating_ip": [update(port_id=None)],
        }[kind]
        options = [
            *own,
            *own,
            update(description="meddled"),
            ("PUT", f"{path}/tags/theirs", None),
            ("DELETE", path, None),
        ]
    method, path, body = random.choice(options)
    try:
        api.request(method, path, json=body)
    except ApiError as error:
        if error.status not in (400, 409):
            raise
        return f"in vain, {error}"
    return f"{method} {path} {body}"
