"""What the ids of the things around a server cover. A pin that fails needs an upgrade step."""

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._core.approval import Approval, plan_ids
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.network.model import NETWORK, Network
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.security_group.model import (
    WHOLE_GROUP,
    SecurityGroup,
)
from tests.support.model import Model
from tests.support.model_kinds import apply, plan
from tests.support.samples import public_key

SSH, WEB = ({"protocol": "tcp", "ports": port, "remote_ip_prefix": "0.0.0.0/0"} for port in (22, 443))
ROUTES = [{"destination_cidr": f"198.18.{number}.0/24", "next_hop": "198.18.64.9"} for number in (65, 66)]
PAIRS = [{"ip_address": f"198.18.0.{number}"} for number in (8, 9)]
NEW = {
    "network": {"mtu": 1400},
    "subnet": {"network": "backend", "cidr": "198.18.64.0/24"},
    "router": {"external_network": "public"},
    "security_group": {"rules": [SSH]},
    "port": {"network": "private"},
    "floating_ip": {"pool": "public"},
    "key_pair": {"public_key": public_key()},
    "server_group": {"policy": "affinity"},
}
PINS = {
    "network": ["34ca8afd6a9e24c03312b4f84524", "34ca8afde77e93483a2ab68de580"],
    "subnet": ["23319aae535598cd9717e3ff7eba", "23319aae40589389d89a0be467e4"],
    "router": ["cc916f0ab7cf0674b287be1af50a", "cc916f0a9183ec655d1cb86171a4"],
    "security_group": ["1976b9ade7e81f248e7db499c72f", "1976b9ad6ffe21c843d2fbaea9c0"],
    "port": ["175fcfe940f4383f5079646519bc", "175fcfe91c97fd69b98957a90926"],
    "floating_ip": ["1545d7826520c79bb6e6ec5ea1bd", "1545d782a8b0cd0c93e76912d040"],
    "key_pair": ["dafdbada72bceaa81a8d14ff61fb", "dafdbada5d20931bcd85d26676ff"],
    "server_group": ["d300e299d9187988d644224d148f", "d300e29971ff422f83f1fd37f482"],
    "edit": ["1976b9ad60aa86dcde9be41080ca-f504a7902478", "1976b9ad60aa86dcde9be41080ca-40b14a450550"],
    "delete": ["34ca8afd7aa362aa90d14f7e3fcd"],
}


def covers(reviewed, planned):
    assert planned.changes
    assert planned.problems == ()
    return all(Approval(plan_ids(reviewed)).covers(planned, each) for each in planned.changes)


@pytest.mark.parametrize("kind", NEW)
def test_the_ids_of_a_create_are_pinned(kind):
    assert plan_ids(plan(Model(), kind, name="shop", **NEW[kind])) == PINS[kind]


def test_the_ids_of_an_edit_and_a_delete_are_pinned():
    model = Model()
    rule = {"id": "r1", "direction": "ingress", "ethertype": "IPv4"}
    model.put(WHOLE_GROUP, SecurityGroup("g1", "shop", security_group_rules=[rule]))
    model.put(NETWORK, Network("n1", "shop"))

    assert plan_ids(plan(model, "security_group", name="shop", rules=[SSH], purge_rules=True)) == PINS["edit"]
    assert plan_ids(plan(model, "network", name="shop", state="absent")) == PINS["delete"]


@pytest.mark.parametrize(
    ("kind", "task", "meanwhile"),
    [
        ("security_group", {"rules": []}, {"rules": [SSH, WEB]}),
        ("security_group", {"rules": [SSH, WEB]}, {"rules": []}),
        ("network", {"tags": ["a"]}, {"tags": ["b"]}),
        ("network", {"state": "absent"}, {"kind": "subnet", "name": "new", "network": "shop", "cidr": "2001:db8::/64"}),
        ("subnet", {"host_routes": ROUTES[:1]}, {"host_routes": ROUTES[1:]}),
        ("router", {"routes": ROUTES[:1]}, {"routes": ROUTES[1:]}),
        ("port", {"allowed_address_pairs": PAIRS[:1]}, {"allowed_address_pairs": PAIRS[1:]}),
        ("port", {"security_groups": ["web"]}, {"security_groups": ["db"]}),
        ("port", {"port_security_enabled": False}, {"security_groups": ["db"]}),
        ("floating_ip", {"state": "absent"}, {"port": "shop"}),
        ("key_pair", {"state": "absent"}, {"public_key": public_key(1)}),
        ("key_pair", {"public_key": public_key(2)}, {"public_key": public_key(1)}),
    ],
)
def test_an_approval_does_not_cover_what_was_changed_after_the_review(kind, task, meanwhile):
    model = Model()
    for each, arguments in NEW.items():
        apply(model, each, name="shop", **arguments)
    apply(model, "router", name="shop", subnets=["shop"])
    reviewed = plan(model, kind, name="shop", **task)
    assert covers(reviewed, reviewed)

    apply(model, **{"kind": kind, "name": "shop"} | meanwhile)

    assert not covers(reviewed, plan(model, kind, name="shop", **task))
