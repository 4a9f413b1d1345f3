"""Security groups and their rules, with what users of other tools complain of."""

import pytest

from tests.support.results import sentence
from tests.support.tasks import together

NEARBY = "198.18.0.0/24"
DEFAULT_EGRESS = {("egress", "IPv4", None, None, None), ("egress", "IPv6", None, None, None)}


def tcp(*ports, **rule):
    return {"protocol": "tcp", "ports": list(ports), "remote_ip_prefix": NEARBY, **rule}


def stored(*ports, direction="ingress"):
    return {(direction, "IPv4", "tcp", port, NEARBY) for port in ports}


def rules_of(cloud, name):
    keys = ("direction", "ethertype", "protocol", "port_range_min")
    return {
        (*map(rule.get, keys), rule["remote_ip_prefix"] or rule["remote_group_id"])
        for rule in cloud.security_group(name)["security_group_rules"]
    }


def add_by_hand(cloud, name, port, **fields):
    rule = {"direction": "ingress", "protocol": "tcp", "port_range_min": port, "port_range_max": port}
    rule |= {"security_group_id": cloud.security_group(name)["id"], "remote_ip_prefix": NEARBY, **fields}
    return cloud.neutron.post("/security-group-rules", {"security_group_rule": rule})["security_group_rule"]


@pytest.fixture
def group(tasks, name):
    return tasks.security_group.using(name=name)


@pytest.fixture
def default_egress(admin):
    """New groups let everything out, as on real clouds."""
    path, key = "/default-security-group-rules", "default_security_group_rule"
    template = {"direction": "egress", "used_in_default_sg": False, "used_in_non_default_sg": True}
    made = [admin.neutron.post(path, {key: template | {"ethertype": each}})[key] for each in ("IPv4", "IPv6")]
    yield
    for each in made:
        admin.neutron.delete(f"{path}/{each['id']}")


def test_a_rule_added_by_hand_is_drift_and_new_rules_come_first(group, cloud, name):
    group(rules=[tcp(22, 80)])
    add_by_hand(cloud, name, 3306)
    group.ok(rules=[tcp(22, 80)], purge_rules=False)
    group.ok()

    result = group.converge(rules=[tcp(22, 443, 8443)])

    assert f"- rules: ingress tcp 3306 from {NEARBY}" in result.diff
    assert [each.method for each in result.writes] == ["POST", "DELETE", "DELETE"]
    assert rules_of(cloud, name) == stored(22, 443, 8443)


def test_a_rejected_rule_costs_no_old_one(group, cloud, name, faults):
    group(rules=[tcp(22)])
    faults.rule("neutron", "POST", "/security-group-rules", status=403)

    group.fails(rules=[tcp("20-30")])

    assert rules_of(cloud, name) == stored(22)


def test_unlisted_rules_of_a_foreign_group_need_a_decision(group, cloud, name):
    cloud.create_security_group(name)
    add_by_hand(cloud, name, 22, protocol="6", description="by hand")
    add_by_hand(cloud, name, 3306)

    sentence(group.refused(rules=[tcp(22, 80)]), "tcp 3306", "purge_rules")

    group(rules=[tcp(22, 80)], purge_rules=False)
    assert len(rules_of(cloud, name)) == 3
    assert group.ok(rules=[tcp(22, 80, 3306, description="new")])["unverified"] == ["rules"]
    group(rules=[tcp(80)], purge_rules=True)
    assert rules_of(cloud, name) == stored(80)
    assert cloud.security_group(name)["tags"] == []


@pytest.mark.usefixtures("default_egress")
def test_egress_is_left_alone_until_the_task_speaks_of_it(group, cloud, name):
    group(rules=[tcp(22)])
    assert rules_of(cloud, name) == stored(22) | DEFAULT_EGRESS

    group.ok(rules=[tcp(22), {"direction": "egress", "remote_ip_prefix": ["0.0.0.0/0", "::/0"]}])

    group.converge(rules=[tcp(22), tcp(53, direction="egress")])
    assert rules_of(cloud, name) == stored(22) | stored(53, direction="egress")


@pytest.mark.usefixtures("default_egress")
@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        ({"delete_default_rules": True}, set()),
        ({"rules": [{"direction": "egress", "remote_ip_prefix": "0.0.0.0/0"}]}, {min(DEFAULT_EGRESS)}),
    ],
)
def test_the_default_egress_of_a_new_group(group, cloud, name, arguments, left):
    preview = group.check(**arguments)

    result = group(**arguments, expect_plan=preview.plan)

    assert rules_of(cloud, name) == left
    assert result["security_group"]["rules"] == preview["security_group"]["rules"]


def test_neutron_takes_every_spelling_and_a_repeat_counts_once(group, cloud, name):
    rules = [
        tcp(22, "22-22"),
        tcp(22, protocol=6, remote_ip_prefix="198.18.0.9/24"),
        tcp("1-65535", remote_ip_prefix=["198.18.0.5", "198.18.0.5/32", "2001:DB8::5"]),
        {"protocol": "icmp", "port_range_min": 0, "remote_ip_prefix": ["0.0.0.0/0", "::/0"]},
        {"protocol": "vrrp", "remote_group": name},
        {"protocol": "icmpv6", "remote_group": name},
        {"protocol": "any", "direction": "egress"},
    ]

    result = group.converge(rules=rules)

    assert len(cloud.security_group(name)["security_group_rules"]) == 8
    group.ok(rules=[{k: v for k, v in rule.items() if v is not None} for rule in result["security_group"]["rules"]])


def test_two_groups_that_name_each_other(group, cloud, name):
    peer = group.using(name=f"{name}-peer")
    sentence(group.fails(rules=[{"remote_group": f"{name}-peer"}]), "there is no security group", "nothing was changed")
    group()
    peer_id = peer(rules=[{"remote_group": name}])["security_group"]["id"]

    group(rules=[{"remote_group": f"{name}-peer"}])

    assert rules_of(cloud, name) == {("ingress", "IPv4", None, None, peer_id)}
    sentence(group.refused(state="absent"), f"from group {name} of the group {name}-peer")
    peer(rules=[{"remote_group": peer_id}])
    group(state="absent")
    peer(state="absent")
    assert cloud.neutron.find(f"/security-groups/{peer_id}") is None


@pytest.mark.slow
def test_rival_creates_end_with_one_group(group, cloud, name):
    together([group.using(rules=[tcp(22, 80)])] * 3)

    assert rules_of(cloud, name) == stored(22, 80)


def test_rival_edits_end_with_each_rule_once(group, cloud, name):
    group(rules=[tcp(22, 80)])

    together([group.using(rules=[tcp(22, 443, 8443)])] * 3)

    assert rules_of(cloud, name) == stored(22, 443, 8443)
    assert len(cloud.security_group(name)["security_group_rules"]) == 3


def test_rules_are_not_sent_again_after_a_lost_reply(group, cloud, name, faults):
    group()
    faults.rule("neutron", "POST", "/security-group-rules", status=504, when="after")

    result = group(rules=[tcp(22, 80)])

    assert len(result.writes) == 1
    assert rules_of(cloud, name) == stored(22, 80)


def test_200_rules_take_few_requests(group, cloud, name):
    task = group.using(rules=[tcp(port) for port in range(1000, 1200)])

    assert len(task().requests) <= 15
    assert len(task.ok().requests) <= 8
    assert rules_of(cloud, name) == stored(*range(1000, 1200))


def test_the_group_default_is_edited_but_never_purged_unasked_renamed_or_deleted(tasks, project):
    default = tasks.security_group.using(cloud=project.name, name="default")
    add_by_hand(project, "default", 3306)
    before = rules_of(project, "default")

    sentence(default.refused(rules=[tcp(22)]), "purge_rules")
    sentence(default.refused(state="absent"), "never deleted")
    sentence(default.refused(id=project.security_group("default")["id"], name="other"), "cannot be renamed")
    default(rules=[tcp(22)], purge_rules=False, description="ours")

    assert rules_of(project, "default") == before | stored(22)
