"""A story for each kind of thing around a server: it is created, edited and deleted."""

from tests.support.laps import Move
from tests.support.samples import public_key

CIDRS = ("198.18.64.0/24", "198.18.65.0/24")
FIRST = {"description": "first", "tags": ["red"]}
SECOND = {"description": "second", "tags": ["blue"]}


def route(next_hop):
    return {"destination_cidr": "198.18.96.0/24", "next_hop": next_hop}


def life(kit, task, created, edited=None):
    kit.census.widen()
    task = task.using(name=kit.name)
    edits = [Move("edit", task.using(**edited))] if edited else []
    return [Move("create", task.using(**created)), *edits, Move("delete", task.using(state="absent"))]


def network_life(kit):
    return life(kit, kit.network, {**FIRST, "mtu": 1400}, {**SECOND, "mtu": 1300, "admin_state_up": False})


def subnet_life(kit):
    created = {"network": kit.cloud.create_network(cidrs=())["name"], "cidr": CIDRS[0]}
    edited = {
        "gateway_ip": "198.18.64.2",
        "allocation_pools": [{"start": "198.18.64.10", "end": "198.18.64.99"}],
        "dns_nameservers": ["198.18.64.3"],
        "host_routes": [route("198.18.64.9")],
    }
    return life(kit, kit.subnet, {**FIRST, **created}, {**SECOND, **edited})


def router_life(kit):
    """The route has to move between the new interface's coming and the old one's going."""
    old, new = kit.cloud.create_network(cidrs=CIDRS)["subnets"]
    created = {"external_network": "public", "subnets": [old], "routes": [route("198.18.64.9")]}
    edited = {"external_network": "none", "subnets": [new], "routes": [route("198.18.65.9")]}
    return life(kit, kit.router, {**FIRST, **created}, {**SECOND, **edited})


def security_group_life(kit):
    def tcp(*ports):
        return {"protocol": "tcp", "ports": list(ports), "remote_ip_prefix": CIDRS[0]}

    created = {"rules": [tcp(22, 80), {"remote_group": kit.name}], "delete_default_rules": True}
    edited = {"rules": [tcp(80, 443), {"remote_group": "web"}], "stateful": False}
    return life(kit, kit.security_group, {**FIRST, **created}, {**SECOND, **edited})


def port_life(kit):
    network = kit.cloud.create_network(cidrs=CIDRS)
    created = {"network": network["name"], "fixed_ips": [{"ip_address": "198.18.64.9"}], "security_groups": ["web"]}
    edited = {
        "fixed_ips": [{"subnet": network["subnets"][1]}],
        "security_groups": ["db"],
        "allowed_address_pairs": [{"ip_address": "198.18.64.8"}],
    }
    return life(kit, kit.port, {**FIRST, **created}, {**SECOND, **edited})


def floating_ip_life(kit):
    old, new = (kit.cloud.create_port()["name"] for _ in range(2))
    return life(kit, kit.floating_ip, {**FIRST, "pool": "public", "port": old}, {**SECOND, "port": new})


def key_pair_life(kit):
    return life(kit, kit.key_pair, {"public_key": public_key(1)}, {"public_key": public_key(2), "allow_replace": True})


def server_group_life(kit):
    """Nova can edit nothing about one."""
    return life(kit, kit.server_group, {"policy": "anti-affinity", "max_server_per_host": 2})


STORIES = (
    router_life,
    security_group_life,
    floating_ip_life,
    port_life,
    subnet_life,
    network_life,
    key_pair_life,
    server_group_life,
)
