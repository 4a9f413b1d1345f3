"""os_volume_v3 edits and grows a volume in place, and never replaces one."""

import pytest

from tests.support.samples import UNKNOWN
from tests.support.tasks import together


@pytest.fixture
def disk(volume, name):
    return volume.using(name=name, size=1)


def test_create_edit_and_delete(disk, volume, cloud, name):
    given = {"description": "logs", "metadata": {"keep": 7}, "volume_type": "ssd", "availability_zone": "nova"}
    result = disk.converge(**given)

    (made,) = cloud.volumes(name)
    expected = given | {"name": name, "size": 1, "metadata": {"keep": "7"}}
    for shown in (made, result["volume"], result.preview["volume"]):
        assert {key: shown[key] for key in expected} == expected
    assert (result["action"], result["volume"]["id"], result["volume"]["status"]) == ("create", made["id"], "available")
    assert result.preview["volume"]["id"] == f"{UNKNOWN} [volume {result['volume']['name']}: id]"
    volume.ok(name=name)
    disk.ok(size=0, volume_type="", description=None)

    cloud.cinder.post(f"/volumes/{made['id']}/metadata", {"metadata": {"owner": "ops"}})
    result = disk.converge(size="2", description="", metadata={"keep": "8"}, read_only=True)
    now = cloud.volume(made)
    assert (result["action"], now["size"], now["description"] or "") == ("update", 2, "")
    assert now["metadata"] == {"keep": "8", "owner": "ops", "readonly": "True"}
    volume.converge(id=made["id"].upper(), name=f"{name}-new", read_only=False)
    now = cloud.volume(made)
    assert (now["name"], now["metadata"]["readonly"]) == (f"{name}-new", "False")

    result = volume.converge(id=made["id"], state="absent")
    assert (result["action"], result["volume"], cloud.volume(made)) == ("delete", None, None)
    assert made["id"] in volume.fails(id=made["id"], size=1)["msg"]


def test_it_is_never_replaced(disk, cloud):
    source = cloud.create_volume()
    disk = disk.using(size=2)
    disk()

    for argument, value in {
        "size": 1,
        "volume_type": "ssd",
        "availability_zone": "az1",
        "image_name": "cirros",
        "snapshot_id": cloud.create_snapshot(source)["id"],
        "source_vol_id": source["id"],
    }.items():
        assert "never replaced" in disk.refused(**{argument: value}, description="harmless")["msg"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"multiattach": True}, "volume_type"),
        ({"size": None}, "size"),
        ({"size": -1}, "size"),
        ({"name": None}, "name"),
        ({"image_name": "cirros", "source_vol_id": "other"}, "source_vol_id"),
        ({"image_name": "no-image"}, "no-image"),
        ({"volume_type": "no-type"}, "no-type"),
        ({"availability_zone": "no-zone"}, "no-zone"),
    ],
)
def test_bad_arguments_are_refused(disk, arguments, cause):
    assert cause in disk.refused(**arguments)["msg"]


def test_from_an_image_that_moves(disk, cloud):
    image = cloud.create_image(min_disk=2)
    disk = disk.using(image_name=image["name"], size=2)
    assert "2 GB" in disk.refused(size=1)["msg"]

    made = cloud.volume(disk.converge()["volume"])
    assert (made["bootable"], made["volume_image_metadata"]["image_id"]) == ("true", image["id"])
    disk.refused(image_name="debian")

    renamed = cloud.update_image(image, name=cloud.unique())
    cloud.create_image(image["name"])
    disk.ok()
    disk.ok(image_name=renamed["name"])
    cloud.glance.delete(f"/images/{image['id']}")
    disk.ok()
    disk.ok(image_name=None, image_id=image["id"])


def test_from_a_snapshot_or_a_volume(volume, cloud, name):
    source = cloud.create_volume(size=2, volume_type="ssd")
    snapshot = cloud.create_snapshot(source)
    restored = volume.using(name=f"{name}-restored", snapshot_id=snapshot["id"])
    clone = volume.using(name=f"{name}-clone", source_vol_id=source["id"], size=3, read_only=True)
    restored.refused(size=1)

    made = cloud.volume(restored.converge()["volume"])
    assert (made["snapshot_id"], made["size"], made["volume_type"]) == (snapshot["id"], 2, "ssd")
    made = cloud.volume(clone.converge()["volume"])
    assert (made["source_volid"], made["size"], made["metadata"]["readonly"]) == (source["id"], 3, "True")

    assert "snapshot" in volume.fails(id=source["id"], state="absent")["msg"]
    cloud.cinder.delete(f"/snapshots/{snapshot['id']}")
    cloud.wait_until(lambda: not cloud.cinder.find(f"/snapshots/{snapshot['id']}"), "the snapshot to go")
    volume.converge(id=source["id"], state="absent")
    restored.ok()
    clone.ok()


def test_an_attached_volume(disk, cloud, faults):
    made, server = disk()["volume"], cloud.create_server(networks="none")
    cloud.attach(server, made)
    disk.ok(metadata={}, read_only=False)

    faults.max_microversion(cinder="3.41")
    assert "3.42" in disk.refused(size=2)["msg"]
    faults.clear()
    disk = disk.using(size=2)
    assert disk.converge()["volume"]["status"] == "in-use"
    assert cloud.volume(made)["size"] == 2

    def assert_needs_a_detach(**arguments):
        assert disk.check(**arguments)["unverified"]
        result = disk.fails(**arguments, description="harmless")
        assert "detach" in result["msg"]
        assert result.writes == []

    assert_needs_a_detach(state="absent")
    assert_needs_a_detach(read_only=True)
    cloud.act(server, "shelve", until="SHELVED_OFFLOADED")  # Cinder now lists no attachment.
    disk.ok()
    assert_needs_a_detach(state="absent")
    disk.refused(size=3)


def test_names_are_exact(volume, cloud, name):
    cloud.create_volume(f"{name}1")
    cloud.create_volume(name.upper())
    volume.ok(name=name, state="absent")

    for odd in (f"{name} a&b=c#é", f"{name}%", "123", "['a']"):
        volume.converge(name=odd, size=1)
        assert len(cloud.volumes(odd)) == 1

    twins = [cloud.create_volume(name) for _ in range(2)]
    for state in ("present", "absent"):
        message = volume.refused(name=name, size=1, state=state)["msg"]
        assert all(twin["id"] in message for twin in twins)


def test_a_volume_that_cinder_fails_to_make(disk, cloud, name):
    assert "error" in disk.fails(metadata={"devcloud_fail": "build"}, timeout=120)["msg"]

    assert "error" in disk.refused()["msg"]
    disk.converge(state="absent")
    assert cloud.volumes(name) == []


def test_the_next_run_waits_for_a_volume_that_is_being_made(disk, cloud, name):
    started = disk(metadata={"devcloud_build_seconds": "3"}, wait=False)
    assert started["unverified"]

    finished = disk.ok()["volume"]

    assert (finished["id"], finished["status"]) == (started["volume"]["id"], "available")
    assert [each["status"] for each in cloud.volumes(name)] == ["available"]


def test_simultaneous_runs_leave_one_volume(disk, cloud, name):
    results = together([disk] * 3)

    (made,) = cloud.volumes(name)
    assert {result["volume"]["id"] for result in results} == {made["id"]}


def test_what_cinder_trims_or_chooses_is_no_surprise(disk, cloud, name):
    result = disk.converge(description=" logs ")

    assert cloud.volumes(name)[0]["description"] == "logs"
    assert all(result.preview["volume"][each].startswith(UNKNOWN) for each in ("volume_type", "availability_zone"))


def test_a_snapshot_blocks_its_volumes_deletion_and_may_be_renamed(disk, volume, cloud, name):
    original = cloud.create_volume()
    snapshot = cloud.create_snapshot(original)
    disk.converge(snapshot_id=snapshot["name"])

    cloud.cinder.put(f"/snapshots/{snapshot['id']}", {"snapshot": {"name": f"{name}-rotated"}})

    assert disk.ok(snapshot_id=snapshot["name"])["unverified"] == ["snapshot_id"]
    deletion = volume.using(id=original["id"], state="absent")
    assert deletion.check()["unverified"] == ["state"]
    refusal = deletion.fails()
    assert (snapshot["id"] in refusal["msg"], refusal.writes) == (True, [])
