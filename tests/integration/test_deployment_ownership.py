"""What a deployment leaves alone, and how it works beside other tasks."""

import pytest

from ansible_collections.stackplan.compute.plugins.filter.ref import ref
from tests.support.deployments import NETWORK, contents
from tests.support.samples import BARE, TINY

SMALL = {"networks": [{"name": "shop"}], "security_groups": [{"name": "web"}], "volumes": [{"name": "data", "size": 1}]}


@pytest.fixture
def shop(deployment, project):
    return deployment.using(cloud=project.name, name="shop")


def test_only_its_own_goes_though_neutron_ignores_filters(shop, project, without_filters):
    lists = {"networks": [{"name": "shop"}], "ports": [{"name": "vip", "network": "shop"}]}
    network_id = shop(**lists)["resources"]["networks"]["shop"]["id"]
    shop(name="second", networks=[{"name": "second"}])
    theirs = project.neutron.post("/ports", {"port": {"name": "theirs", "network_id": network_id}})["port"]

    for cloud in ("other", "admin"):
        shop.ok(cloud=cloud, state="absent", **lists)
    assert theirs["id"] in shop.refused(state="absent")["msg"]
    project.neutron.delete(f"/ports/{theirs['id']}")
    shop(state="absent")

    assert contents(project) == {"networks": ["second"]}


def test_single_modules_leave_the_marks_in_place(shop, project, tasks, volume):
    made = shop(**SMALL)["resources"]
    tasks.network(cloud=project.name, id=made["networks"]["shop"]["id"], name="renamed", tags=["mine"])
    tasks.security_group(cloud=project.name, name="web", tags=[], description="edited")
    volume(cloud=project.name, id=made["volumes"]["data"]["id"], name="renamed", metadata={"a": "b"})

    assert shop(**SMALL).fields == ["name", "name"]
    shop(state="absent", delete_volumes=True)
    assert contents(project) == {}


def test_later_tasks_of_a_preview_see_what_it_would_make(shop, project, instance, attach, tasks, tmp_path):
    shop, instance, attach, network = (
        each.using(cloud=project.name).previewing(tmp_path) for each in (shop, instance, attach, tasks.network)
    )
    made = shop.check(**NETWORK | SMALL)["resources"]

    server = instance.check(name="later", **TINY, network=[{"uuid": made["networks"]["shop"]["id"]}])
    attached = attach.check(instance="later", volume=made["volumes"]["data"]["id"])

    assert [(each["action"], each.warnings) for each in (server, attached)] == [("create", [])] * 2
    assert shop.check(**NETWORK | SMALL).changes == []
    assert "the server later" in shop.fails(check_mode=True, state="absent")["msg"]
    instance.check(name="later", state="absent")
    assert shop.check(state="absent", delete_volumes=True)["summary"]["delete"] == 5
    assert network.check(name="shop")["action"] == "create"


@pytest.mark.slow
def test_a_volume_and_an_address_are_handed_over_and_a_ref_follows_an_unchanged_server(shop, project):
    def lists(holder):
        nics = {name: {"name": "shop"} | ({"floating_ip": "www"} if name == holder else {}) for name in "ab"}
        servers = [{"name": name, **TINY, "network": [nic]} for name, nic in nics.items()]
        return NETWORK | {
            "instances": [*servers, {"name": "c", **TINY, "network": [{"port": "p"}]}],
            "ports": [{"name": name, "network": "shop"} for name in "pq"],
            "floating_ips": [{"name": "www", "pool": "public"}],
            "volumes": SMALL["volumes"],
            "attachments": [{"instance": holder, "volume": "data"}],
        }

    shop(**lists("a"))
    moved = lists("b")
    moved["floating_ips"] += [{"name": name, "pool": "public", "port": name} for name in "pq"]
    moved["instances"] += [{"name": "d", **BARE, "metadata": {"peer": ref("instances.c.address")}}]

    made = shop.converge(**moved, max_prune=1, allow_stopping_for_update=True)["resources"]

    (b,), (d,), (data,) = project.servers("b"), project.servers("d"), project.volumes()
    (www,) = project.floating_ips(port_id=project.ports(b)[0]["id"])
    assert www["id"] == made["floating_ips"]["www"]["id"]
    assert [each["server_id"] for each in data["attachments"]] == [b["id"]]
    assert d["metadata"] == {"peer": made["floating_ips"]["p"]["address"]}
    shop(state="absent", delete_volumes=True)
    assert contents(project) == {}
