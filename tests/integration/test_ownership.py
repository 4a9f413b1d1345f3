"""Nothing is deleted that is not ours, not idle, or not in the plan by id."""

import pytest

from tests.support.kills import kill_after
from tests.support.readings import floating, groups_of, the_server
from tests.support.results import missing_from
from tests.support.samples import BACKEND, ON_PRIVATE, POOLED, PRIVATE, blank, existing
from tests.support.writes import Write

OWN_PORT = {**POOLED, "allowed_address_pairs": [{"ip_address": "198.18.9.9"}]}  # Nova cannot make such a port.


@pytest.mark.slow
def test_an_address_that_has_moved_to_another_port_is_never_released(web, cloud):
    address = web(network=[POOLED])["instance"]["address"]
    vip = cloud.create_port()
    (held,) = cloud.floating_ips(floating_ip_address=address)
    cloud.neutron.put(f"/floatingips/{held['id']}", {"floatingip": {"port_id": vip["id"]}})

    web.converge(network=[PRIVATE, BACKEND])
    web.converge(network=[PRIVATE, BACKEND], config_drive=True, allow_replace=True)
    web.converge(state="absent")

    assert floating(cloud)[address] == vip["id"]


def test_a_neutron_that_ignores_filters_costs_nobody_a_port_or_an_address(web, instance, cloud, without_filters):
    neighbour = instance(name=cloud.unique(), **ON_PRIVATE | {"network": [OWN_PORT]})["instance"]
    cloud.delete_server(neighbour)
    port, address = cloud.create_port(), cloud.create_floating_ip()["floating_ip_address"]

    made = web.converge(network=[OWN_PORT], security_groups=["web"])
    web.converge(state="absent")

    assert made.sent(r"neutron GET /v2.0/ports 200")
    assert made["instance"]["address"] not in (*floating(cloud), neighbour["address"])
    assert {address, neighbour["address"]} <= floating(cloud).keys()
    assert cloud.port(port)
    assert cloud.port(neighbour["network"][0]["port"])


@pytest.mark.slow
def test_leftovers_are_in_the_plan_and_the_approval_by_id(web, cloud):
    approval = web.check().plan
    old = web(network=[OWN_PORT])["instance"]
    (held,), port_id = cloud.floating_ips(floating_ip_address=old["address"]), old["network"][0]["port"]
    cloud.delete_server(old)

    assert "expect_plan" in web.fails(expect_plan=approval)["msg"]
    result = web.converge()

    assert not missing_from(result.preview.diff, held["id"], port_id), result.preview.diff
    assert (cloud.port(port_id), old["address"] in floating(cloud)) == (None, False)


@pytest.mark.parametrize("groups", [["db"], None])
@pytest.mark.slow
def test_an_address_returns_to_its_own_nic_after_the_server_was_deleted_by_hand(web, cloud, name, groups):
    web = web.using(network=[{**PRIVATE, "security_groups": groups}, {**POOLED, "security_groups": ["web"]}])
    old = web()["instance"]
    cloud.delete_server(old)

    first, second = web.converge()["instance"]["network"]

    assert floating(cloud)[old["network"][1]["floating_ip"]] == second["port"]
    assert (groups_of(cloud, first["port"]), groups_of(cloud, second["port"])) == (groups or ["default"], ["web"])
    assert cloud.port(second["port"])["device_id"] == the_server(cloud, name)["id"]


@pytest.mark.slow
def test_a_member_that_cannot_be_deleted_keeps_its_address_and_a_killed_delete_leaves_none(fleet, cloud, faults, name):
    port = cloud.create_port()
    instances = [
        {"name": f"{name}-a", "network": [OWN_PORT]},
        {"name": f"{name}-b", "network": [{"port": port["id"], "floating_ip_pool": "public"}]},
    ]
    fleet = fleet.using(name=name, defaults=ON_PRIVATE, max_prune=2, parallelism=1)
    nics = [member["instance"]["network"][0] for member in fleet(instances=instances)["members"]]
    emptied = fleet.using(instances=[])

    faults.rule("nova", "DELETE", "/servers/", status=403, count=-1)
    emptied.fails()
    faults.clear()
    assert [floating(cloud)[nic["floating_ip"]] for nic in nics] == [nic["port"] for nic in nics]

    approval = emptied.check().plan
    for _member in nics:
        assert kill_after(Write("DELETE", "/servers/"), emptied)
        cloud.wait_until(lambda: not any(each["OS-EXT-STS:task_state"] for each in cloud.servers()), "the delete")
    emptied(expect_plan=approval)
    emptied.ok()
    assert not floating(cloud).keys() & {nic["floating_ip"] for nic in nics}
    assert [bool(cloud.port(nic["port"])) for nic in nics] == [False, True]


@pytest.mark.slow
def test_absent_keeps_a_volume_that_the_task_says_to_keep(web, cloud):
    data = cloud.create_volume()
    disks = [blank(delete_on_termination=True), existing(data, delete_on_termination=True, boot_index=-1)]
    volumes = [each["id"] for each in web(block_device=disks)["instance"]["volumes"]]

    result = web.converge(state="absent", block_device=[disk | {"delete_on_termination": False} for disk in disks])

    assert result.fields == ["instance"]
    assert [cloud.volume(each)["status"] for each in volumes] == ["available", "available"]


@pytest.mark.slow
def test_an_absent_fleet_does_not_delete_more_than_it_lists(fleet, cloud, name):
    fleet = fleet.using(name=name, defaults={**ON_PRIVATE, "network": []})
    fleet(count=3)
    absent, second = fleet.using(state="absent"), f"{name}-02"

    for listed in ({"instances": [{"name": second}], "max_prune": 1}, {"instances": []}, {"count": 0}):
        assert not missing_from(absent.refused(**listed)["msg"], "does not list", "max_prune", "limit")
    assert absent(limit=[second])["summary"]["delete"] == 1
    assert absent(count=3)["summary"]["delete"] == 2
    assert [server for server in cloud.servers() if server["name"].startswith(name)] == []


@pytest.mark.slow
def test_pruning_waits_for_the_new_members_even_without_wait(fleet, cloud, name):
    fleet = fleet.using(name=name, defaults={**ON_PRIVATE, "network": []}, max_prune=1, wait=False)
    fleet(instances=[{"name": name}], wait=True)

    fleet.fails(instances=[{"name": f"{name}-new", "metadata": {"devcloud_fail": "build"}}])

    assert the_server(cloud, name)["status"] == "ACTIVE"


@pytest.mark.parametrize("state", ["present", "absent"])
def test_an_id_given_as_a_name_is_refused(web, volume, server, cloud, state):
    assert "give it as id" in web.refused(name=server["id"], state=state)["msg"]
    assert "give it as id" in volume.refused(name=cloud.create_volume()["id"], size=1, state=state)["msg"]


@pytest.mark.slow
def test_a_reservation_that_nova_does_not_know_is_cleared(web, attach, volume, server, cloud):
    def reserved(server_id):
        disk = cloud.create_volume()
        body = {"attachment": {"volume_uuid": disk["id"], "instance_uuid": server_id}}
        cloud.cinder.at("3.44").post("/attachments", body)
        return cloud.wait_for_volume(disk, "reserved")

    gone = "00000000-0000-4000-8000-000000000000"
    detached, deleted, booted = reserved(server["id"]), reserved(server["id"]), reserved(gone)

    attach.converge(instance=server["id"], volume=detached["id"], state="absent")
    volume.converge(id=deleted["id"], state="absent")
    made = web.converge(block_device=[existing(booted, boot_index=-1)])

    assert (cloud.volume(detached)["status"], cloud.volume(deleted)) == ("available", None)
    assert gone in made.preview.diff
    assert [each["server_id"] for each in cloud.volume(booted)["attachments"]] == [made["instance"]["id"]]


def fail_over(web, instance, cloud):
    """Move a pool's address to a second server. Returns the address and that server's task."""
    address = web(network=[POOLED])["instance"]["address"]
    other = instance.using(name=cloud.unique(), **ON_PRIVATE)
    (held,) = cloud.floating_ips(floating_ip_address=address)
    port_id = other()["instance"]["network"][0]["port"]
    cloud.neutron.put(f"/floatingips/{held['id']}", {"floatingip": {"port_id": port_id}})
    return address, other


@pytest.mark.parametrize("first", ["the other", "its own"])
@pytest.mark.slow
def test_an_address_that_has_moved_to_another_server_outlives_both(web, instance, cloud, first):
    address, other = fail_over(web, instance, cloud)

    if first == "its own":
        web.converge(state="absent")
    other.ok()
    other.converge(state="absent")
    web(state="absent")

    assert floating(cloud)[address] is None


@pytest.mark.parametrize("edit", ["replace", "name"])
@pytest.mark.slow
def test_an_address_that_has_moved_to_another_server_becomes_the_users(web, instance, cloud, edit):
    address, other = fail_over(web, instance, cloud)

    edits = {
        "replace": {"config_drive": True, "allow_replace": True},
        "name": {"network": [{**PRIVATE, "floating_ip": address}]},
    }
    port_id = other.converge(**edits[edit])["instance"]["network"][0]["port"]

    (held,) = cloud.floating_ips(floating_ip_address=address)
    assert (held["port_id"], held["description"]) == (port_id, "")


@pytest.mark.slow
def test_absent_keeps_an_address_that_the_task_names(web, cloud):
    address = web(network=[POOLED])["instance"]["address"]

    web.converge(state="absent", network=[{**PRIVATE, "floating_ip": address}])
    web.ok(state="absent")

    assert floating(cloud)[address] is None


@pytest.mark.slow
def test_absent_releases_what_a_pool_gave_to_the_users_port_of_a_server_that_is_gone(web, cloud):
    web = web.using(network=[{"port": cloud.create_port()["id"], "floating_ip_pool": "public"}])
    old = web()["instance"]
    cloud.delete_server(old)

    web.converge(state="absent")

    assert old["address"] not in floating(cloud)


@pytest.mark.parametrize("is_new", [True, False], ids=["boot", "plug"])
@pytest.mark.slow
def test_a_users_port_loses_an_address_that_the_task_rules_out_before_it_is_used(web, cloud, is_new):
    port = cloud.create_port("private")
    address = cloud.create_floating_ip(port)["floating_ip_address"]
    if not is_new:
        web(network=[BACKEND])

    result = web.converge(network=[BACKEND, {"port": port["id"], "floating_ip": "none"}])

    assert f"floating IP {address} is set free" in str(result.preview.changes)
    assert floating(cloud)[address] is None
    paths = [each.path for each in result.writes if "/tags" not in each.path]
    assert "/floatingips/" in paths[0]
