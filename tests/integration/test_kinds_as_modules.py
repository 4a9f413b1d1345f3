"""The things around a server through ansible-playbook, as ordinary modules."""

import pytest

from tests.support.playbook import PATHS, play
from tests.support.samples import public_key


def as_modules(listed):
    tasks = [{"name": module, f"stackplan.compute.os_{module}_v2": each, "register": module} for module, each in listed]
    return [play(tasks, **PATHS["module"])]


@pytest.mark.slow
def test_a_playbook_of_all_kinds(playbook, project, name):
    route = {"destination_cidr": "198.18.99.0/24", "next_hop": "198.18.64.9"}
    rules = [
        {"protocol": "tcp", "ports": [22, "80-90"], "remote_ip_prefix": "{{ floatingip.floating_ip.address }}/32"},
        {"remote_group": name},
        {"direction": "egress"},
    ]
    arguments = {
        "network": {"tags": ["blue"], "description": ""},
        "subnet": {"network": name, "cidr": "198.18.64.0/24", "host_routes": [route]},
        "router": {"external_network": "public", "subnets": [name], "routes": [route]},
        "floatingip": {"pool": "public"},
        "secgroup": {"rules": rules},
        "port": {"network": name, "fixed_ips": [{"subnet": name}], "security_groups": [name]},
        "keypair": {"public_key": public_key()},
        "servergroup": {"policies": ["affinity"]},
    }
    present = as_modules((module, {"name": name} | each) for module, each in arguments.items())
    absent = as_modules((module, {"name": name, "state": "absent"}) for module in reversed(arguments))
    env = {"OS_CLOUD": project.name}

    preview = playbook(present, check=True, diff=True, env=env, verbosity=3)
    assert preview.stdout.count("running as a module") == len(arguments)
    assert (preview.changed, preview.writes) == (list(arguments), [])
    assert [each["unverified"] for each in preview.results] == [[]] * len(arguments)

    assert playbook(present, env=env, extra_vars=preview.stats).changed == list(arguments)
    group, (floating_ip,) = project.security_group(name), project.floating_ips()
    remotes = {rule["remote_ip_prefix"] or rule["remote_group_id"] for rule in group["security_group_rules"]}
    assert remotes == {f"{floating_ip['floating_ip_address']}/32", group["id"], "0.0.0.0/0"}
    assert playbook(present, env=env).writes == []

    assert playbook(absent, env=env).changed == list(reversed(arguments))
    for kind in ("networks", "routers", "ports", "floatingips"):
        assert project.neutron.get(f"/{kind}", project_id=project.project_id)[kind] == []
    assert project.nova.find(f"/os-keypairs/{name}") is None


def test_a_null_in_a_rule_is_not_taken_for_omitted(playbook, name):
    rules = [{"protocol": "tcp", "ports": None, "remote_ip_prefix": "0.0.0.0/0"}]

    run = playbook.fails(as_modules([("secgroup", {"name": name, "rules": rules})]))

    assert "rules[0].ports is blank" in run["secgroup"]["msg"]
    assert run.requests == []
