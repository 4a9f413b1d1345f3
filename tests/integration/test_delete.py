"""state: absent."""

import pytest

from tests.support.results import missing_from
from tests.support.samples import ABSENT_ID, BARE, TINY, UNKNOWN, blank


@pytest.fixture
def absent(instance, name):
    return instance.using(name=name, state="absent")


def test_nothing_to_delete_is_ok(absent):
    for result in (absent.ok(), absent.ok(id=ABSENT_ID), absent.check(id=UNKNOWN)):
        assert (result["action"], result["instance"]) == ("noop", None)


def test_it_names_the_volumes_that_go_and_returns_once_they_have(instance, absent, name, cloud):
    port, attached = cloud.create_port("backend"), cloud.create_volume()
    disks = [
        {"source_type": "image", "volume_size": 1, "delete_on_termination": True},
        blank(volume_name=f"{name}-data"),
    ]
    network = [{"name": "private", "vnic_type": "normal", "floating_ip_pool": "public"}, {"port": port["id"]}]
    made = instance(name=name, **TINY, block_device=disks, network=network)["instance"]
    cloud.attach(made, attached)
    (root,) = [each["id"] for each in made["volumes"] if each["delete_on_termination"]]
    (named,) = cloud.volumes(f"{name}-data")

    result = absent.converge(image_name="nonesuch", flavor_name="nonesuch", network=[{"name": "nonesuch"}])

    assert cloud.server(made) is None
    assert cloud.volume(root) is None
    assert [cloud.volume(each)["status"] for each in (named, attached)] == ["available", "available"]
    assert cloud.port(made["network"][0]["port"]) is None
    assert cloud.floating_ips(floating_ip_address=made["address"]) == []
    assert cloud.port(port)["device_id"] == ""
    assert (result["action"], result["instance"], result.preview["instance"]) == ("delete", None, None)
    assert [change["before"] for change in result.changes] == [made["id"], root]
    assert not missing_from(result.preview.diff, name, root, "ERASES", named["id"], "kept", made["address"])
    assert result.sent("glance|/flavors") == []
    assert result.warnings == []


def test_a_volume_that_the_cloud_keeps_is_named(instance, absent, name, cloud):
    disks = [blank(delete_on_termination=True)]
    (volume,) = instance(name=name, **BARE, block_device=disks)["instance"]["volumes"]
    cloud.create_snapshot(volume)

    result = absent.converge(timeout=60)
    assert cloud.volume(volume)
    assert [(each["type"], each["id"]) for each in result["remaining"]] == [("volume", volume["id"])]
    assert volume["id"] in result.warnings[0]


@pytest.mark.slow
def test_stop_before_destroy_and_detaching_ports_come_first(absent, name, cloud, admin):
    port = cloud.create_port("backend")
    server = cloud.create_server(name, networks=["private", {"port": port["id"]}])

    absent.converge(stop_before_destroy=True, vendor_options={"detach_ports_before_destroy": True})
    assert cloud.server(server) is None
    assert admin.actions(server) == ["create", "stop", "detach_interface", "detach_interface", "delete"]
    assert cloud.port(port)["device_id"] == ""


@pytest.mark.parametrize(
    "trouble", [{"devcloud_fail": "stop"}, {"devcloud_stop_seconds": "12"}], ids=["fails", "hangs"]
)
@pytest.mark.slow
def test_a_server_that_will_not_stop_is_deleted_anyway(absent, name, cloud, admin, trouble):
    server = cloud.create_server(name, networks="none", metadata=trouble)
    result = absent(stop_before_destroy=True, timeout=20)
    assert cloud.server(server) is None
    assert admin.actions(server) == ["create", "stop", "delete"]
    assert result["changed"]


def test_the_wait_ends_at_a_soft_deletion_and_the_result_says_so(absent, name, cloud, admin, faults):
    server = cloud.create_server(name, networks="none")
    faults.soft_delete()

    result = absent.converge(timeout=60)
    assert cloud.server(server)["status"] == "SOFT_DELETED"
    assert result["remaining"] == [{"type": "server", "id": server["id"], "status": "SOFT_DELETED"}]
    assert "SOFT_DELETED" in result.warnings[0]
    assert absent.check(state="present", **BARE)["action"] == "create"

    cloud.act(server, "restore", until="ACTIVE")
    forced = absent.converge(force_delete=True)
    assert cloud.server(server) is None
    assert ("remaining" in forced, forced.warnings) == (False, [])
    assert "stop" not in admin.actions(server)


def test_a_deletion_that_fails_says_why_and_the_next_run_finishes(absent, name, cloud):
    server = cloud.create_server(name, networks="none", metadata={"devcloud_fail": "delete"})
    failure = absent.fails()
    assert not missing_from(failure["msg"], server["id"], "ERROR"), failure["msg"]
    assert failure["changed"]

    absent.converge()
    assert cloud.server(server) is None


def test_someone_elses_lock_refuses_it_and_wait_false_skips_the_wait(absent, name, cloud):
    server = cloud.create_server(name, networks="none", metadata={"devcloud_delete_seconds": "3"})
    cloud.act(server, "lock", {"locked_reason": "audit"})
    assert not missing_from(absent.refused(force_delete=True)["msg"], "lock", "audit")
    cloud.act(server, "unlock")

    result = absent(wait=False)
    assert cloud.server(server)["OS-EXT-STS:task_state"] == "deleting"
    assert (result["changed"], result["unverified"]) == (True, ["state"])

    absent()
    assert cloud.server(server) is None, "a run that waits does not return while it is still there"


@pytest.mark.slow
def test_a_soft_deleted_server_lets_go_of_its_named_volume_and_floating_ip(web, cloud, faults, name):
    faults.soft_delete()
    nic = {"name": "private", "floating_ip": cloud.create_floating_ip()["floating_ip_address"]}
    web = web.using(block_device=[blank(volume_name=name)], network=[nic])
    web()

    web(state="absent")

    (volume,) = cloud.volumes(name)
    assert volume["status"] == "available"
    again = web()["instance"]
    assert (again["address"], [each["id"] for each in again["volumes"]]) == (nic["floating_ip"], [volume["id"]])
