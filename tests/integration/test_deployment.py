"""A deployment's life, from an empty project and back."""

from tests.support.deployments import contents, shop
from tests.support.readings import user_data_of


def approved(task, **arguments):
    """Preview, apply under that approval, and find nothing more to do."""
    task = task.using(**arguments)
    preview = task.check()
    print(preview.diff)
    result = task(expect_plan=preview.plan)
    assert (result["summary"], result.changes) == (preview["summary"], preview.changes)
    assert result["resources"] == task.ok()["resources"]
    result.preview = preview
    return result


def test_create_edit_replace_prune_and_teardown(deployment, project, admin, name):
    bare = deployment.using(cloud=project.name, name=name)
    lists = shop(name)
    task = bare.using(**lists)

    made = approved(task)

    assert (made["summary"]["create"], made.preview["unverified"], made.preview.warnings) == (14, [], [])
    (front,), (www,), (data,) = project.servers("front"), project.floating_ips(), project.volumes()
    (vip,) = project.ports(name="vip")
    assert front["metadata"] == {"url": f"https://{www['floating_ip_address']}/"}
    assert user_data_of(admin, front).decode() == f"#!/bin/sh\nVIP={vip['fixed_ips'][0]['ip_address']}\n"
    assert [each["server_id"] for each in data["attachments"]] == [front["id"]]
    assert made["resources"]["instances"]["front"]["address"] == www["floating_ip_address"]
    assert made["resources"]["floating_ips"]["www"]["port_id"] == project.ports(front)[0]["id"]
    web, app = map(project.security_group, ("web", "app"))
    assert [each["remote_group_id"] for each in app["security_group_rules"] if each["direction"] == "ingress"] == [
        web["id"]
    ]
    idle = task.ok().requests
    assert len(idle) <= 25, idle

    project.nova.put(f"/servers/{front['id']}", {"server": {"name": "by hand"}})
    project.neutron.put(f"/security-groups/{web['id']}", {"security_group": {"name": "by hand"}})
    project.cinder.put(f"/volumes/{data['id']}", {"volume": {"name": "by hand"}})
    assert approved(task).fields == ["name"] * 3
    assert [each["id"] for each in project.servers("front")] == [front["id"]]

    assert "allow_replace" in task.refused(replace=[front["id"]])["msg"]
    approved(task, replace=[front["id"]], allow_replace=True)
    (new,) = project.servers("front")
    assert new["id"] != front["id"]
    assert [each["server_id"] for each in project.volume(data)["attachments"]] == [new["id"]]
    assert [each["port_id"] for each in project.floating_ips()] == [project.ports(new)[0]["id"]]

    smaller = task.using(fleets=[lists["fleets"][0] | {"count": 1}], attachments=[], volumes=[])
    refusal = smaller.refused()["msg"]
    assert "max_prune: 2" in refusal
    assert "allow_stopping_for_update" in refusal
    pruned = approved(smaller, max_prune=2, allow_stopping_for_update=True)
    assert [each["name"] for each in pruned["remaining"]] == ["data"]
    assert (contents(project)["servers"], project.volume(data)["status"]) == (["app-01", "front"], "available")

    approved(task, state="absent", delete_volumes=True)

    assert contents(project) == {}
    assert project.nova.find(f"/os-keypairs/{name}") is None
