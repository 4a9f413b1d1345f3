"""A playbook with every kind, from an empty project and back."""

from tests.support.samples import TINY, public_key
from tests.support.sequences import Result, assert_runs_as_previewed, preview_all, with_results


def all_kinds(tasks, instance, project, name):
    rules = [
        {"protocol": "tcp", "ports": [80, 443], "remote_ip_prefix": "0.0.0.0/0"},
        {"remote_group": "web"},
        {"protocol": "udp", "remote_ip_prefix": Result(3, "floating_ip", "address")},
    ]
    route = {"destination_cidr": "198.18.65.0/24", "next_hop": "198.18.64.9"}
    listed = [
        tasks.network.using(name="shop", tags=["blue"]),
        tasks.subnet.using(name="shop", network="shop", cidr="198.18.64.0/24", dns_nameservers=["198.18.64.2"]),
        tasks.router.using(name="shop", external_network="public", subnets=["shop"], routes=[route]),
        tasks.floating_ip.using(name="www", pool="public"),
        tasks.security_group.using(name="web", rules=rules),
        tasks.port.using(name="front", network="shop", fixed_ips=[{"subnet": "shop"}], security_groups=["web"]),
        tasks.key_pair.using(name=name, public_key=public_key()),
        tasks.server_group.using(name="spread", policy="anti-affinity"),
        instance.using(
            name="front",
            network=[{"port": "front", "floating_ip": "www"}],
            key_pair=name,
            scheduler_hints={"group": "spread"},
            metadata={"address": Result(5, "port", "fixed_ip_v4")},
            **TINY,
        ),
    ]
    return [each.using(cloud=project.name) for each in listed]


def test_from_an_empty_project_and_back(tasks, instance, project, name, tmp_path):
    playbook = all_kinds(tasks, instance, project, name)
    previews = preview_all(playbook, tmp_path / "up")
    assert [(each.get("msg"), each["action"], each["unverified"], each.warnings) for each in previews] == [
        (None, "create", [], [])
    ] * len(playbook)

    results = assert_runs_as_previewed(playbook, previews)

    (port,), (floating_ip,) = project.ports(results[-1]["instance"]), project.floating_ips()
    assert (port["name"], port["security_groups"]) == ("front", [project.security_group("web")["id"]])
    assert (floating_ip["port_id"], floating_ip["description"]) == (port["id"], "")
    playbook = [with_results(each, results) for each in playbook]
    for task in playbook:
        assert task.ok()["unverified"] == []

    teardown = [each.using(state="absent") for each in reversed(playbook)]
    previews = preview_all(teardown, tmp_path / "down")
    assert [(each.get("msg"), each["action"]) for each in previews] == [(None, "delete")] * len(playbook)

    assert_runs_as_previewed(teardown, previews)

    for kind in ("networks", "subnets", "routers", "ports", "floatingips"):
        assert project.neutron.get(f"/{kind}", project_id=project.project_id)[kind] == []
    assert [each["name"] for each in project.neutron.get("/security-groups")["security_groups"]] == ["default"]
    assert project.nova.get("/os-server-groups")["server_groups"] == []
    assert project.nova.find(f"/os-keypairs/{name}") is None
