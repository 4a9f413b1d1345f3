"""A security group's rules compare by meaning, and an edit never blocks what both sides allow."""

import ipaddress
import itertools
import random

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._core.diff import OPENS, render
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.security_group.model import (
    MADE_MARK,
    WHOLE_GROUP,
    SecurityGroup,
)
from ansible_collections.stackplan.compute.plugins.module_utils._unknown import Origin
from tests.support.model import Model
from tests.support.model_kinds import apply, plan

KIND = "security_group"
TCP = {"protocol": "tcp"}
ANYONE, ANYONE_V6 = {"remote_ip_prefix": "0.0.0.0/0"}, {"remote_ip_prefix": "::/0"}
V6 = {"ethertype": "IPv6"}


def between(first, last):
    return {"port_range_min": first, "port_range_max": last}


def prefix(text):
    return {"remote_ip_prefix": text}


def plan_against(stored, listed):
    """`stored` is one rule as Neutron shows it, and `listed` is one as a task gives it."""
    model = Model()
    rule = {"id": "r1", "direction": "ingress", "ethertype": "IPv4"} | stored
    model.put(WHOLE_GROUP, SecurityGroup("g1", "shop", tags=(MADE_MARK,), security_group_rules=[rule]))
    return plan(model, KIND, name="shop", rules=[listed])


@pytest.mark.parametrize(
    ("stored", "listed"),
    [
        ({"protocol": "6"}, TCP | ANYONE),
        (TCP, {"protocol": 6} | ANYONE),
        (TCP, {"protocol": "TCP", "direction": "Ingress", "ethertype": "ipv4"} | ANYONE),
        ({"protocol": "vrrp"}, {"protocol": "112"} | ANYONE),
        ({"protocol": None}, {"protocol": "any"} | ANYONE),
        ({"protocol": "any"}, ANYONE),
        (V6 | {"protocol": "ipv6-icmp"}, {"protocol": "icmp"} | ANYONE_V6),
        (V6 | {"protocol": "icmpv6"}, {"protocol": 58} | ANYONE_V6),
        (TCP | between(22, 22), TCP | ANYONE | {"ports": [22, "22", "22-22"]}),
        (TCP | between(80, 90), TCP | ANYONE | {"ports": "80 - 90"}),
        (TCP | between(1, 65535), TCP | ANYONE),
        (TCP, TCP | ANYONE | {"ports": "1-65535"}),
        (prefix("198.18.0.5/32"), prefix("198.18.0.5")),
        (prefix("198.18.0.5/32"), prefix(["198.18.0.5", "198.18.0.5/255.255.255.255"])),
        (prefix("198.18.0.5/24"), prefix("198.18.0.0/24")),
        (V6 | prefix("2001:db8::1/128"), prefix("2001:DB8:0:0::1")),
        (V6, ANYONE_V6),
        (ANYONE | {"direction": "egress"}, {"direction": "egress"}),
        ({"remote_group_id": "g1"}, {"remote_group": "shop"}),
        ({"description": "by hand"}, ANYONE),
    ],
)
def test_another_spelling_is_no_change(stored, listed):
    planned = plan_against(stored, listed)

    assert planned.is_settled
    assert planned.unverified == ()


@pytest.mark.parametrize(
    ("stored", "listed"),
    [
        (TCP, {"protocol": "udp"} | ANYONE),
        (TCP, ANYONE),
        (TCP, TCP | ANYONE | {"ports": 22}),
        (TCP | between(80, 90), TCP | ANYONE | {"ports": 80}),
        ({"protocol": "icmp"}, {"protocol": "icmp", "port_range_min": 0} | ANYONE),
        ({"protocol": "icmp", "port_range_min": 8}, {"protocol": "icmp"} | between(8, 0) | ANYONE),
        ({}, ANYONE_V6),
        ({}, prefix("0.0.0.0")),
        ({}, {"remote_group": "shop"}),
        (prefix("198.18.0.0/24"), prefix("198.18.0.0/25")),
        (V6 | {"remote_group_id": "g1"}, {"remote_group": "shop"}),
        ({"remote_address_group_id": "a1"}, ANYONE),
    ],
)
def test_another_meaning_is_added_and_then_removed(stored, listed):
    added, removed = plan_against(stored, listed).changes

    assert (added.before, len(added.after), len(removed.before), removed.after) == ([], 1, 1, [])


@pytest.mark.parametrize("empty", [{"ports": []}, prefix([])])
def test_an_empty_list_makes_no_rule(empty):
    (removed,) = plan_against({}, TCP | ANYONE | empty).changes

    assert (removed.before, removed.after) == (["ingress any from 0.0.0.0/0"], [])


def test_another_description_is_only_unverified():
    planned = plan_against({"description": "old"}, ANYONE | {"description": "new"})

    assert (planned.changes, planned.unverified) == ((), ("rules",))


def test_the_preview_of_a_create_says_that_a_default_rule_keeps_its_description():
    planned = plan(Model(), KIND, name="shop", rules=[{"direction": "egress", "description": "out"}])

    assert planned.unverified == ("rules",)


@pytest.mark.parametrize(
    ("listed", "opens"),
    [
        (ANYONE, True),
        (ANYONE_V6, True),
        (prefix("198.18.0.5/0"), True),
        (prefix("198.18.0.0/15"), False),
        ({"direction": "egress"}, False),
        ({"remote_group": "shop"}, False),
    ],
)
def test_the_diff_flags_what_opens_to_everyone(listed, opens):
    for planned in (plan(Model(), KIND, name="shop", rules=[listed]), plan_against(TCP, listed)):
        assert (OPENS in render(planned), planned.changes[0].opens) == (opens, opens)


@pytest.mark.parametrize(
    ("name", "attribute", "length", "ethertype"),
    [("v6-gate", "fixed_ip_v4", 32, "IPv4"), ("gate", "fixed_ip_v6", 32, "IPv6"), ("gate", "gateway_ip", 128, "IPv6")],
)
def test_the_ip_version_of_a_placeholder(name, attribute, length, ethertype):
    planned = plan_against({}, prefix(f"{Origin('port', name, attribute).placeholder}/{length}"))

    assert [rule["ethertype"] for rule in planned.outcome["rules"]] == [ethertype]


# The meaning of rules is stated here afresh, so that it checks the planner's.
NUMBERS = {"tcp": 6, "6": 6, "udp": 17, "17": 17}
PEERS = [ipaddress.ip_address(each) for each in ("198.18.0.5", "198.18.0.6", "198.19.0.1", "2001:db8::1")]
PACKETS = list(itertools.product(("ingress", "egress"), (6, 17), (22, 80, 85, 443), PEERS))
RANGES = ("0.0.0.0/0", "198.18.0.0/24", "198.18.0.5/24", "198.18.0.5", "198.18.0.5/32", "::/0", "2001:db8::1")


def random_rule(rng):
    rule = {"direction": rng.choice(["ingress", "ingress", "egress"]), **prefix(rng.sample(RANGES, rng.randint(0, 2)))}
    if rng.random() < 0.8:
        rule["protocol"] = rng.choice(list(NUMBERS))
        if rng.random() < 0.8:
            rule["ports"] = rng.sample(["22", "80", "80-80", "80-90", "1-65535"], rng.randint(0, 2))
    return rule


def allowed_by(rules):
    """The packets that a task's rules let through."""
    return {
        (direction, protocol, port, peer)
        for rule in rules
        for remote in [ipaddress.ip_network(each, strict=False) for each in rule["remote_ip_prefix"]]
        for ends in [each.split("-") for each in rule.get("ports", ["1-65535"])]
        for direction, protocol, port, peer in PACKETS
        if direction == rule["direction"]
        and NUMBERS.get(rule.get("protocol"), protocol) == protocol
        and int(ends[0]) <= port <= int(ends[-1])
        and peer in remote
    }


def allowed_in(model):
    return allowed_by(
        rule
        | prefix([rule.get("remote_ip_prefix") or {"IPv4": "0.0.0.0/0", "IPv6": "::/0"}[rule["ethertype"]]])
        | {"ports": [f"{rule.get('port_range_min', 1)}-{rule.get('port_range_max', 65535)}"]}
        for rule in model.only(WHOLE_GROUP, "shop").security_group_rules
    )


@pytest.mark.parametrize("seed", range(20))
def test_an_edit_passes_only_through_what_is_between_the_old_and_the_new_rules(seed):
    rng, model, moments = random.Random(seed), Model(), []
    apply(model, KIND, name="shop")
    for _ in range(8):
        rules = [random_rule(rng) for _ in range(rng.randint(0, 5))]
        drops_defaults, old = rng.random() < 0.3, allowed_in(model)
        has_egress = drops_defaults or any(rule["direction"] == "egress" for rule in rules)
        new = allowed_by(rules) | {packet for packet in old if packet[0] == "egress" and not has_egress}
        moments.clear()

        task = {"name": "shop", "rules": rules, "delete_default_rules": drops_defaults}
        apply(model, KIND, lambda: moments.append(allowed_in(model)), **task)

        assert all(old & new <= now <= old | new for now in moments)
        assert allowed_in(model) == new
        assert plan(model, KIND, **task | {"rules": rules[::-1] * 2}).changes == ()
