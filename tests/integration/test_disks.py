"""Disks grow and are added in place, and a volume that the task does not list is left alone."""

import pytest

from tests.support.readings import flags, holders, the_server, volume_at
from tests.support.samples import SWAP, blank, existing, root_from


def sizes(cloud, server):
    return {each["device"][5:]: cloud.volume(each["volumeId"])["size"] for each in cloud.attachments(server)}


@pytest.mark.slow
def test_a_root_volume_grows_in_place(web, cloud, faults):
    web = web.using(image_name=None)
    server = web(block_device=[root_from("cirros")])["instance"]
    root = volume_at(cloud, server, "vda")

    faults.max_microversion(cinder="3.41")
    assert "3.42" in web.refused(block_device=[root_from("cirros", 2)])["msg"]
    faults.clear()
    result = web.converge(block_device=[root_from("cirros", 2)])

    assert (result["action"], result.fields) == ("update", ["block_device"])
    assert (cloud.volume(root)["size"], cloud.volume(root)["status"]) == (2, "in-use")

    cloud.cinder.post(f"/volumes/{root['id']}/action", {"os-extend": {"new_size": 4}})
    cloud.wait_for_volume(root, "in-use")
    web.ok(block_device=[root_from("cirros", "2")], allow_replace=True)

    for other in ({"disk_bus": "scsi"}, {"destination_type": "local", "volume_size": 1}):
        assert web.refused(block_device=[root_from("cirros", 2) | other], allow_rebuild=True)["action"] == "replace"

    cloud.act(server, "shelve", until="SHELVED_OFFLOADED")
    web.ok(block_device=[root_from("cirros", 4)], allow_replace=True)
    assert "power_state" in web.refused(block_device=[root_from("cirros", 5)])["msg"]
    web.converge(block_device=[root_from("cirros", 5)], power_state="active")
    assert cloud.volume(root)["size"] == 5


def test_another_type_is_reported_and_replaces_nothing(bare, cloud, name):
    def disks(volume_type):
        entries = (root_from("cirros", delete_on_termination=True), blank(), blank(volume_name=name))
        return [entry | {"volume_type": volume_type} for entry in entries]

    task = bare.using(allow_replace=True)
    server = task(block_device=disks("__DEFAULT__"))["instance"]
    volumes = list(flags(cloud, server))
    for volume in volumes:
        cloud.cinder.post(f"/volumes/{volume}/action", {"os-retype": {"new_type": "ssd"}})
    cloud.wait_until(
        lambda: {(each["volume_type"], each["status"]) for each in map(cloud.volume, volumes)} == {("ssd", "in-use")},
        "the volumes to be retyped",
    )

    result = task.ok(block_device=disks("__DEFAULT__"))

    assert result["unverified"] == ["block_device"]
    for volume in volumes:
        (warning,) = [each for each in result.warnings if volume in each]
        assert "ssd, not __DEFAULT__" in warning
    settled = task.ok(block_device=disks("ssd"))
    assert (settled["unverified"], settled.warnings) == ([], [])


def test_a_data_disk_follows_its_image_to_a_new_name(bare, cloud):
    image, renamed = cloud.create_image(), cloud.unique()
    task = bare.using(allow_replace=True)
    server = task(block_device=[root_from(image["name"], boot_index=-1)])["instance"]
    cloud.update_image(image, name=renamed)

    task.ok(block_device=[root_from(image["name"], boot_index=-1)])
    task.ok(block_device=[root_from(renamed, boot_index=-1)])

    assert cloud.actions(server) == ["create"]


@pytest.mark.slow
def test_delete_on_termination_changes_in_place(web, cloud, faults):
    data = cloud.create_volume()

    def disks(root_flag, data_flag):
        return [root_from("cirros", delete_on_termination=root_flag), existing(data, delete_on_termination=data_flag)]

    server = web(block_device=disks(True, False))["instance"]
    root = volume_at(cloud, server, "vda")
    web.ok(block_device=disks(None, None))

    faults.max_microversion(nova="2.84")
    assert "2.85" in web.refused(block_device=disks(False, True))["msg"]
    faults.clear()
    result = web.converge(block_device=disks(False, True))

    assert result["action"] == "update"
    assert flags(cloud, server) == {root["id"]: False, data["id"]: True}
    for shown in (result, result.preview):
        assert {each["id"]: each["delete_on_termination"] for each in shown["instance"]["volumes"]} == flags(
            cloud, server
        )

    web(state="absent")
    assert cloud.volume(root)["status"] == "available"
    assert cloud.volume(data) is None


@pytest.mark.slow
def test_existing_volumes_are_added_and_never_detached(web, cloud):
    server = web()["instance"]
    plain, bootable, flagged = cloud.create_volume(), cloud.create_volume(image="debian"), cloud.create_volume()
    web = web.using(allow_replace=True)

    result = web.converge(block_device=[existing(plain)])
    assert result["action"] == "update"
    assert holders(cloud, plain) == {server["id"]}

    web.converge(block_device=[existing(bootable)])
    by_name = {"source_type": "volume", "name": flagged["name"], "delete_on_termination": True, "tag": "logs"}
    web.converge(block_device=[existing(plain), by_name | {"volume_size": 2}])

    assert flags(cloud, server) == {plain["id"]: False, bootable["id"]: False, flagged["id"]: True}
    assert (volume_at(cloud, server, "vdd")["size"], cloud.volume(plain)["size"]) == (2, 1)
    assert [each["tag"] for each in cloud.attachments(server) if each["volumeId"] == flagged["id"]] == ["logs"]
    web.ok(block_device=[by_name, existing(bootable), existing(plain)])
    web.ok(block_device=[])

    cloud.nova.delete(f"/servers/{server['id']}/os-volume_attachments/{plain['id']}")
    cloud.wait_for_volume(plain)
    web.converge(block_device=[existing(plain)])
    assert holders(cloud, plain) == {server["id"]}

    holder = cloud.create_server()
    theirs = cloud.create_volume()
    cloud.attach(holder, theirs)
    assert holder["name"] in web.refused(block_device=[existing(theirs)])["msg"]
    assert holder["name"] in web.refused(block_device=[existing(theirs)], config_drive=True)["msg"]

    broken = cloud.create_volume(metadata={"devcloud_fail": "attach"})
    assert broken["id"] in web.fails(block_device=[existing(broken)], timeout=60)["msg"]


def test_a_named_volume_is_made_once_and_outlives_its_server(web, cloud, name):
    first = web()["instance"]
    named = blank(volume_name=f"{name}-data", volume_type="ssd")

    assert web.converge(block_device=[named])["action"] == "update"
    (volume,) = cloud.volumes(named["volume_name"])
    assert (volume["volume_type"], flags(cloud, first)) == ("ssd", {volume["id"]: False})

    web.converge(block_device=[named | {"volume_size": 2}])
    assert cloud.volume(volume)["size"] == 2
    web.ok(block_device=[named])

    another_source = named | {"source_type": "image", "name": "debian"}
    assert "never replaced" in web.refused(block_device=[another_source], allow_replace=True)["msg"]
    assert "delete_on_termination" in web.refused(block_device=[named | {"delete_on_termination": True}])["msg"]

    web(state="absent")
    assert cloud.volume(volume)["status"] == "available"

    namesake = cloud.create_volume(volume["name"])
    message = web.refused(block_device=[named])["msg"]
    assert volume["id"] in message
    assert namesake["id"] in message
    cloud.cinder.delete(f"/volumes/{namesake['id']}")
    cloud.wait_for_volume(namesake, "deleted")

    second = web.converge(block_device=[named | {"volume_size": 3}])["instance"]
    assert flags(cloud, second) == {volume["id"]: False}
    assert [each["size"] for each in cloud.volumes(volume["name"])] == [3]


def test_a_named_volume_that_someone_flagged_is_still_kept(web, cloud, name):
    volume = cloud.create_volume()
    server = web()["instance"]
    cloud.attach(server, volume, delete_on_termination=True)

    web(block_device=[blank(volume_name=volume["name"])])
    web(state="absent")

    assert cloud.volume(volume)


@pytest.mark.slow
def test_unnamed_volumes_are_told_apart(web, cloud):
    server = web(block_device=[blank(1), blank(2)])["instance"]
    lookalike = cloud.create_volume(size=1)
    cloud.attach(server, lookalike)

    web.ok(block_device=[blank(2), blank(1)])
    web.ok(block_device=[blank(2)])
    web.refused(block_device=[blank(3, delete_on_termination=True)])  # It could be either.
    web.converge(block_device=[blank(1), blank(3)])
    assert sizes(cloud, server) == {"vdb": 1, "vdc": 3, "vdd": 1}

    # The entry for vdb is gone, and that for vdc has not changed but for its flag.
    web.converge(block_device=[blank(3, delete_on_termination=True)])
    assert [volume for volume, flag in flags(cloud, server).items() if flag] == [volume_at(cloud, server, "vdc")["id"]]

    assert web.refused(block_device=[blank(1), blank(3), blank(1)], allow_rebuild=True)["action"] == "replace"

    made = volume_at(cloud, server, "vdb")
    cloud.nova.delete(f"/servers/{server['id']}/os-volume_attachments/{made['id']}")
    cloud.wait_for_volume(made)
    web.run(block_device=[blank(2, delete_on_termination=True), blank(3)])
    assert (cloud.volume(lookalike)["size"], flags(cloud, server)[lookalike["id"]]) == (1, False)


@pytest.mark.slow
def test_a_root_from_a_snapshot(web, cloud, name):
    source = cloud.create_volume(image="cirros")
    snapshot, other = cloud.create_snapshot(source), cloud.create_snapshot(source)
    root = {"source_type": "snapshot", "name": snapshot["name"], "delete_on_termination": True}
    web = web.using(image_name=None)
    server = web.converge(block_device=[root])["instance"]
    assert volume_at(cloud, server, "vda")["snapshot_id"] == snapshot["id"]

    assert web.refused(block_device=[root | {"name": other["name"]}])["action"] == "replace"
    assert web.refused(block_device=[existing(source, boot_index=0)])["action"] == "replace"
    assert web.refused(block_device=[root_from("debian")])["action"] == "replace"

    cloud.cinder.put(f"/snapshots/{snapshot['id']}", {"snapshot": {"name": cloud.unique()}})
    web.converge(block_device=[root | {"volume_size": 2}], allow_replace=True)
    assert sizes(cloud, server) == {"vda": 2}
    assert the_server(cloud, name)["id"] == server["id"]


@pytest.mark.slow
def test_other_local_disks_need_a_replace(web, cloud, name):
    scratch = blank(destination_type="local")
    web = web.using(flavor_name="m1.eph")
    old = web(block_device=[SWAP, scratch | {"guest_format": "ext4"}])["instance"]

    web.ok(block_device=[scratch | {"guest_format": "ext4"}, SWAP])
    assert web.refused(block_device=[scratch, SWAP], allow_rebuild=True)["action"] == "replace"
    assert "block_device" in web.refused(config_drive=True, allow_replace=True)["msg"]
    web.converge(block_device=[scratch, SWAP], allow_replace=True)

    assert the_server(cloud, name)["id"] != old["id"]
