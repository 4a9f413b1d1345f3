"""os_volume_attach_v2 returns once the cloud shows the outcome, and never takes or deletes a volume."""

import pytest

from tests.support.readings import flags, holders, volume_at
from tests.support.samples import UNKNOWN
from tests.support.tasks import together


@pytest.fixture
def data(cloud):
    return cloud.create_volume()


@pytest.fixture
def link(attach, server, data):
    return attach.using(instance_id=server["id"], volume_id=data["id"])


def at_once(task, pairs, **arguments):
    return together([task.using(instance=server["id"], volume=volume["id"], **arguments) for server, volume in pairs])


@pytest.mark.slow
def test_attach_and_detach(attach, link, cloud, server, data):
    result = link.converge(device="/dev/vdz", tag="logs")

    assert result["action"] == "create"
    assert result["attachment"] == {
        "id": f"{server['id']}/{data['id']}",
        "instance_id": server["id"],
        "volume_id": data["id"],
        "device": "/dev/vdb",
        "tag": "logs",
        "multiattach": False,
        "delete_on_termination": False,
        "region": "RegionOne",
    }
    assert [(each["device"], each["tag"]) for each in cloud.attachments(server)] == [("/dev/vdb", "logs")]
    for spelling in ({"id": result["attachment"]["id"].upper()}, {"instance": server["name"], "volume": data["name"]}):
        assert attach.ok(**spelling, device="/dev/vdc")["attachment"] == result["attachment"]
    assert "tag" in link.refused(tag="other")["msg"]

    second = cloud.create_volume()
    added = link.converge(volume_id=second["name"], delete_on_termination=True)
    assert (added["attachment"]["device"], len(added.writes)) == ("/dev/vdc", 1)
    assert flags(cloud, server) == {data["id"]: False, second["id"]: True}
    link.ok(volume_id=second["id"])
    assert link.converge(delete_on_termination=True)["action"] == "update"
    assert flags(cloud, server)[data["id"]] is True

    result = link.converge(state="absent")
    assert (result["action"], result["attachment"]) == ("delete", None)
    assert cloud.volume(data)["status"] == "available"
    assert list(flags(cloud, server)) == [second["id"]]

    link.ok(state="absent", volume_id="no-volume")
    cloud.delete_server(server)
    link.ok(state="absent")
    link.ok(state="absent", instance_id=server["name"])


def test_what_does_not_exist_yet_or_exists_twice(link, cloud, server, data):
    for argument in ("instance_id", "volume_id"):
        for missing in ("nothing", UNKNOWN):
            preview = link.check(**{argument: missing})
            assert preview["changed"]
            assert argument in preview["unverified"]
        result = link.fails(**{argument: "nothing"})
        assert "nothing" in result["msg"]
        assert result.writes == []

    namesake = cloud.create_volume(data["name"])
    for state in ("present", "absent"):
        message = link.refused(volume_id=data["name"], state=state)["msg"]
        assert data["id"] in message
        assert namesake["id"] in message


@pytest.mark.slow
def test_a_volume_that_another_server_holds_is_never_taken(link, cloud, data):
    holder = cloud.create_server(networks="none")
    cloud.attach(holder, data)

    assert holder["name"] in link.refused(multiattach=True)["msg"]
    assert "volume_id" in link.check(instance_id=UNKNOWN)["unverified"]
    link.ok(state="absent")

    cloud.act(holder, "shelve", until="SHELVED_OFFLOADED")  # Cinder now lists no attachment.
    assert holder["name"] in link.refused()["msg"]
    assert list(flags(cloud, holder)) == [data["id"]]


@pytest.mark.slow
def test_the_root_volume_is_refused(attach, cloud):
    root, bootable = cloud.create_volume(image="cirros"), cloud.create_volume(image="debian")
    mapping = {"source_type": "volume", "destination_type": "volume", "uuid": root["id"], "boot_index": 0}
    server = cloud.create_server(image=None, networks="none", block_device_mapping_v2=[mapping])
    link = attach.using(instance=server["id"])

    link.ok(volume=root["id"])
    link.converge(volume=bootable["id"])
    assert "root" in link.refused(volume=root["id"], state="absent")["msg"]

    cloud.act(server, "shelve", until="SHELVED_OFFLOADED")
    assert "root" in link.refused(volume=root["id"], state="absent")["msg"]
    link.converge(volume=bootable["id"], state="absent")
    assert list(flags(cloud, server)) == [root["id"]]


@pytest.mark.slow
def test_slow_and_failing_back_ends(link, cloud, server, data):
    link = link.using(timeout=120)
    cloud.set_metadata(server, devcloud_fail="attach")
    assert "attach_volume" in link.fails()["msg"]
    assert cloud.attachments(server) == []

    cloud.set_metadata(server, devcloud_fail="detach", devcloud_attach_seconds="3")
    broken = cloud.create_volume(metadata={"devcloud_fail": "attach"})
    assert f"Could not attach the volume {broken['id']}" in link.fails(volume_id=broken["id"])["msg"]
    cloud.wait_for_volume(data)
    link()
    assert (cloud.volume(data)["status"], holders(cloud, data)) == ("in-use", {server["id"]})

    assert "detach_volume" in link.fails(state="absent")["msg"]
    cloud.wait_for_volume(data, "in-use")

    cloud.set_metadata(server, devcloud_fail="none", devcloud_detach_seconds="3")
    assert link(state="absent", wait=False)["unverified"]
    link()  # The detach is still under way.
    assert (cloud.volume(data)["status"], holders(cloud, data)) == ("in-use", {server["id"]})
    link(state="absent")
    assert (cloud.volume(data)["status"], cloud.attachments(server)) == ("available", [])

    assert link(wait=False)["unverified"]
    assert not link()["changed"]
    assert holders(cloud, data) == {server["id"]}


@pytest.mark.slow
def test_a_volume_that_is_still_being_made_is_waited_for(attach, cloud, server):
    slow = cloud.create_volume(metadata={"devcloud_build_seconds": "4"}, wait=False)

    attach(instance=server["id"], volume=slow["id"])

    assert holders(cloud, slow) == {server["id"]}


@pytest.mark.slow
def test_parallel_attaches_and_detaches(attach, cloud, server, faults):
    servers = [server, cloud.create_server(networks="none"), cloud.create_server(networks="none")]
    shared = cloud.create_volume(volume_type="multiattach")

    faults.max_microversion(nova="2.59")
    assert "2.60" in attach.refused(instance=server["id"], volume=shared["id"])["msg"]
    faults.clear()

    results = at_once(attach, [(each, shared) for each in servers])
    assert [result["attachment"]["multiattach"] for result in results] == [True] * 3
    assert holders(cloud, shared) == {each["id"] for each in servers}

    attach.converge(instance=server["id"], volume=shared["id"], state="absent")
    assert (cloud.volume(shared)["status"], holders(cloud, shared)) == ("in-use", {each["id"] for each in servers[1:]})
    at_once(attach, [(each, shared) for each in servers[1:]], state="absent")
    assert holders(cloud, shared) == set()

    volumes = [cloud.create_volume() for _ in range(3)]
    results = at_once(attach, [(server, volume) for volume in volumes])
    devices = [result["attachment"]["device"].removeprefix("/dev/") for result in results]
    assert [volume_at(cloud, server, device)["id"] for device in devices] == [volume["id"] for volume in volumes]


@pytest.mark.slow
def test_a_shelved_server(link, cloud, server, data, faults):
    cloud.attach(server, data, delete_on_termination=True)
    later, shared = cloud.create_volume(), cloud.create_volume(volume_type="multiattach")
    cloud.act(server, "suspend", until="SUSPENDED")
    link.ok()
    assert "SUSPENDED" in link.refused(volume_id=later["id"])["msg"]
    assert "SUSPENDED" in link.refused(state="absent")["msg"]

    cloud.act(server, "shelve", until="SHELVED_OFFLOADED")
    link.ok()
    assert "shelved" in link.refused(volume_id=later["id"], tag="logs")["msg"]
    assert "shelved" in link.refused(volume_id=shared["id"])["msg"]
    link.converge(volume_id=later["id"])

    # Nova deletes a flagged volume that is detached now.
    faults.max_microversion(nova="2.84")
    assert "2.85" in link.refused(state="absent")["msg"]
    faults.clear()
    link.converge(state="absent")
    assert cloud.volume(data)["status"] == "available"

    cloud.act(server, "unshelve", until="ACTIVE")
    assert list(flags(cloud, server)) == [later["id"]]
    link.ok(volume_id=later["id"])


def test_a_soft_deleted_server_that_still_holds_the_volume_is_reported(link, cloud, server, data, faults):
    faults.soft_delete()
    cloud.attach(server, data, delete_on_termination=True)
    cloud.delete_server(server, until="SOFT_DELETED")

    result = link.ok(state="absent")

    assert result["unverified"] == ["state"]
    assert server["id"] in " ".join(result.warnings)


def test_without_confirmation_cinder_is_left_alone(link, cloud, server, data):
    link = link.using(vendor_options={"ignore_volume_confirmation": True})

    attached = link.converge()
    assert holders(cloud, data) == {server["id"]}
    detached = link.converge(state="absent")
    assert cloud.attachments(server) == []
    assert attached.sent("^cinder") == detached.sent("^cinder") == []

    cloud.set_metadata(server, devcloud_fail="attach")
    cloud.wait_for_volume(data)
    assert "attach_volume" in link.fails(timeout=120)["msg"]


def test_on_an_old_cloud(link, cloud, server, data, faults):
    faults.max_microversion(nova="2.60", cinder="3.0")

    assert "2.79" in link.refused(delete_on_termination=True)["msg"]
    link.converge(tag="logs")
    assert [each["tag"] for each in cloud.attachments(server)] == ["logs"]
    assert link.ok(tag="logs")["unverified"] == ["tag"]
    link.converge(state="absent")
    assert cloud.volume(data)["status"] == "available"


def test_a_shelved_servers_reservation_is_named_at_once(attach, volume, cloud, server, name):
    shared, sleeper = cloud.create_volume(volume_type="multiattach"), cloud.create_server(networks="none")
    cloud.attach(sleeper, shared)
    cloud.act(sleeper, "shelve", until="SHELVED_OFFLOADED")

    assert sleeper["id"] in attach.refused(instance=server["id"], volume=shared["id"])["msg"]
    assert "cannot be copied" in volume.refused(name=name, source_vol_id=shared["id"])["msg"]
