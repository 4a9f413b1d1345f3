"""An image of a server that boots from a volume only points to snapshots, and Nova makes its own disks of those."""

import json

import pytest

from tests.support.readings import flags, the_server, volume_at
from tests.support.samples import blank, root_from


@pytest.fixture
def snapshot(cloud):
    """Makes images of one server, whose root is a cirros volume of 1 GB."""
    root = {"source_type": "image", "destination_type": "volume", "volume_size": 1, "boot_index": 0}
    disks = [root | {"uuid": cloud.image("cirros")["id"]}]
    pattern = cloud.create_server(image=None, networks="none", block_device_mapping_v2=disks)

    def make(name=None):
        image = cloud.image(cloud.act(pattern, "createImage", {"name": name or cloud.unique("golden")})["image_id"])
        path = f"/snapshots/{snapshot_of(image)}"
        cloud.wait_until(lambda: cloud.cinder.get(path)["snapshot"]["status"] == "available", path)
        return image

    return make


def snapshot_of(image):
    return json.loads(image["block_device_mapping"])[0]["snapshot_id"]


def erase_record(cloud, server):
    cloud.nova.delete(f"/servers/{server['id']}/tags")


@pytest.mark.slow
def test_as_the_source_of_the_root(bare, cloud, snapshot, name):
    image, other = snapshot(), snapshot()
    task = bare.using(image_name=None, allow_replace=True)

    def root(source, by="name"):
        return [{"source_type": "image", by: source, "volume_size": 2, "delete_on_termination": True}]

    old = task.converge(block_device=root(image["name"]))["instance"]
    volume = volume_at(cloud, old, "vda")
    assert (volume["snapshot_id"], volume["size"], flags(cloud, old)) == (snapshot_of(image), 2, {volume["id"]: True})
    assert task.ok(block_device=root(image["name"]))["unverified"] == []
    task.ok(block_device=root(image["id"], "uuid"))
    for another in (root("cirros"), root(cloud.image("cirros")["id"], "uuid"), root(other["name"])):
        (change,) = task.refused(block_device=another, allow_replace=False).changes
        assert (change["before"], change["action"]) == (image["name"], "replace")

    assert task.converge(block_device=root(image["name"]), config_drive=True).fields == ["config_drive"]
    cloud.wait_for_volume(volume, "deleted")

    new = the_server(cloud, name)
    cloud.glance.delete(f"/images/{image['id']}")
    task.ok(block_device=root(image["name"]))
    task.ok(block_device=root(image["id"], "uuid"))
    assert task.refused(block_device=root("cirros"), allow_replace=False)["action"] == "replace"

    erase_record(cloud, new)
    assert task.refused(block_device=root("debian"), allow_replace=False)["action"] == "replace"
    assert task.converge(block_device=root(image["name"])).fields == ["record"]
    assert the_server(cloud, name)["id"] == new["id"]


@pytest.mark.parametrize("root", [None, {"volume_size": 1}, {"destination_type": "local"}], ids=str)
@pytest.mark.slow
def test_as_the_top_level_image(bare, cloud, snapshot, name, root):
    family = cloud.unique("os")
    image = snapshot(f"{family}-1")
    disks = [blank()] + ([{"source_type": "image", **root}] if root else [])
    task = bare.using(image_name=None, block_device=disks, allow_replace=True)
    spellings = ({"image_family": family}, {"image_id": image["id"]}, {"image_name": image["name"]})

    server = task.converge(image_family=family)["instance"]
    assert volume_at(cloud, server, "vda")["snapshot_id"] == snapshot_of(image)
    snapshot(f"{family}-2")
    task.ok(image_family=family)
    assert task.refused(image_id=cloud.image("cirros")["id"], allow_replace=False)["action"] == "replace"

    for spelling in spellings:
        assert task(**spelling).fields in ([], ["record"])
    for spelling in spellings:
        erase_record(cloud, server)
        assert task(**spelling).fields in ([], ["record"])
        task.ok(**spelling)
    assert the_server(cloud, name)["id"] == server["id"]


@pytest.mark.slow
def test_what_nova_ignores_of_the_root_is_reported(bare, cloud, snapshot):
    image = snapshot()
    task = bare.using(image_name=None, allow_replace=True)
    task = task.using(block_device=[root_from(image["name"], volume_type="ssd", tag="system")])

    server = task.converge()["instance"]

    assert (volume_at(cloud, server, "vda")["volume_type"], cloud.attachments(server)[0]["tag"]) == (
        "__DEFAULT__",
        None,
    )
    result = task.ok()
    assert result["unverified"] == ["block_device"]
    assert "not ssd" in result.warnings[0]
    assert "ignores the tag" in result.warnings[1]

    cloud.act(server, "rebuild", {"imageRef": cloud.image("cirros")["id"]}, until="ACTIVE")
    assert "another tool has rebuilt it" in " ".join(task.ok().warnings)


@pytest.mark.slow
def test_an_adopted_copy_may_go_by_the_image_that_its_volume_shows(bare, cloud, snapshot, name):
    image = snapshot()
    root = {"source_type": "image", "destination_type": "volume", "volume_size": 1, "boot_index": 0}
    cloud.create_server(name, image=None, networks="none", block_device_mapping_v2=[root | {"uuid": image["id"]}])
    task = bare.using(image_name=None, allow_replace=True)

    assert task.refused(block_device=[root_from(snapshot()["name"])], allow_replace=False)["action"] == "replace"
    for source in ("cirros", image["name"]):
        assert task.converge(block_device=[root_from(source)]).fields == ["record"]


@pytest.mark.slow
def test_as_the_source_of_data_disks(bare, cloud, snapshot, name):
    image = snapshot()
    data = {"source_type": "image", "volume_size": 1, "boot_index": -1}
    disks = [data | {"name": image["name"]}, data | {"uuid": image["id"]}]
    task = bare.using(block_device=[*disks, disks[0] | {"volume_name": name}], allow_replace=True)

    server = task.converge()["instance"]

    assert len(cloud.attachments(server)) == 3
    assert task.ok()["unverified"] == []
    erase_record(cloud, server)
    assert task.converge().fields == ["record"]
    cloud.glance.delete(f"/images/{image['id']}")
    task.ok()
