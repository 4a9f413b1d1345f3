"""A rebuild erases the root disk and nothing else, once, and never because the catalogue moved."""

import base64
import gzip

import pytest

from tests.support.readings import flags, floating, the_server, user_data_of, volume_at, wiring
from tests.support.samples import MOTD, POOLED, existing, root_from


def rebuilds(cloud, server):
    return cloud.actions(server).count("rebuild")


def image_of(cloud, server):
    return cloud.server(server)["image"]["id"]


@pytest.mark.slow
def test_another_image_keeps_the_id_addresses_and_volumes(web, cloud, admin):
    data = cloud.create_volume()
    server = web(
        network=[POOLED],
        block_device=[existing(data, delete_on_termination=True)],
        user_data="#cloud-config\n",
        key_pair="key1",
        description="the shop",
        metadata={"role": "web"},
        tags=["blue"],
    )["instance"]
    cloud.set_metadata(server, owner="ops")

    def kept():
        now = cloud.server(server)
        shown = [now[field] for field in ("name", "key_name", "description", "metadata", "flavor", "status")]
        return shown, wiring(cloud, server), floating(cloud), flags(cloud, server), user_data_of(admin, server)

    web = web.using(network=[POOLED])
    before = kept()
    refusal = web.refused(image_name="debian", metadata={"role": "db"}, allow_stopping_for_update=True)
    assert "allow_rebuild" in refusal["msg"]
    assert "root disk" in refusal.preview.diff
    assert "erased" in refusal.preview.diff
    assert "no-image" in web.refused(image_name="no-image", allow_rebuild=True)["msg"]
    hungry = cloud.create_image(min_ram=4096)
    assert "RAM" in web.refused(image_name=hungry["name"], allow_rebuild=True)["msg"]
    large = cloud.create_image(min_disk=50)
    assert "50" in web.refused(image_name=large["name"], allow_rebuild=True)["msg"]

    result = web.converge(image_name="debian", allow_replace=True)

    assert (result["action"], result["instance"]["id"]) == ("rebuild", server["id"])
    assert result["instance"]["image_name"] == result.preview["instance"]["image_name"] == "debian"
    assert image_of(cloud, server) == cloud.image("debian")["id"]
    assert kept() == before
    assert "blue" in cloud.server(server)["tags"]
    assert rebuilds(cloud, server) == 1
    assert max(int(request.microversion[2:]) for request in result.sent("nova POST .*/action")) <= 92
    web.ok(image_name=None, image_id=cloud.image("debian")["id"], user_data="#cloud-config\n", network=[POOLED])


def test_user_data_and_key_pair(web, cloud, admin):
    server = web(user_data="#cloud-config\n", key_pair="key1")["instance"]
    edited = "#cloud-config\r\n# é\r\n"

    for field, value in (("user_data", edited), ("key_pair", "key2")):
        refusal = web.refused(**{field: value})
        assert (refusal["action"], refusal.fields) == ("rebuild", [field])
    result = web.converge(user_data=edited, key_pair="key2", allow_rebuild=True)

    assert (user_data_of(admin, server), cloud.server(server)["key_name"]) == (edited.encode(), "key2")
    assert "cloud-config" not in str(result)
    assert rebuilds(cloud, server) == 1
    web.ok(user_data_base64=base64.b64encode(edited.encode()).decode())

    def packed(mtime):
        return base64.b64encode(gzip.compress(b"#cloud-config\n# packed\n", mtime=mtime)).decode()

    cloud.act(server, "os-stop", until="SHUTOFF")
    web.refused(user_data_base64=packed(1))
    web.converge(user_data_base64=packed(1), allow_rebuild=True)
    assert user_data_of(admin, server) == base64.b64decode(packed(1))
    assert cloud.server(server)["status"] == "SHUTOFF"
    web.ok(user_data_base64=packed(2))

    web.converge(user_data="", allow_rebuild=True, power_state="paused")
    assert (user_data_of(admin, server), cloud.server(server)["status"]) == (b"", "PAUSED")
    assert "power_state" in web.refused(key_pair="key1", allow_rebuild=True)["msg"]


@pytest.mark.slow
def test_personality_and_password(web, cloud, admin, name):
    web = web.using(user_data="#cloud-config\n", admin_pass="correct horse")
    server = web()["instance"]
    assert web.refused(personality=MOTD)["action"] == "rebuild"

    web.converge(personality=MOTD, allow_rebuild=True)
    assert "/etc/motd" in str(cloud.guest(server)[-1]["files"])
    assert cloud.guest(server)[-1]["password"] == "correct horse"
    assert user_data_of(admin, server) == b"#cloud-config\n"

    debian = {"image_name": "debian", "allow_rebuild": True}
    assert "personality" in web.refused(**debian)["msg"]
    assert "admin_pass" in web.refused(**debian, personality=MOTD, admin_pass=None)["msg"]

    # No one microversion carries both.
    both = {"personality": MOTD, "user_data": "#cloud-config\n# new\n"}
    refusal = web.refused(**both, allow_rebuild=True)
    assert refusal["action"] == "replace"
    assert "allow_replace" in refusal["msg"]

    web.converge(**both | {"personality": []}, allow_rebuild=True)
    assert not cloud.guest(server)[-1]["files"]
    assert user_data_of(admin, server) == both["user_data"].encode()


@pytest.mark.slow
def test_the_catalogue_moves(web, cloud):
    first = cloud.create_image()
    web = web.using(image_name=first["name"], allow_rebuild=True, rebuild_trigger="1")
    server = web()["instance"]

    cloud.update_image(first, name=cloud.unique())
    web.ok()
    second = cloud.create_image(first["name"])
    web.ok()

    web.converge(key_pair="key1")
    assert image_of(cloud, server) == first["id"]

    cloud.glance.delete(f"/images/{first['id']}")
    web.ok()
    assert "image" in web.refused(key_pair="key2", image_name=None)["msg"]

    assert "rebuild_trigger" in web.refused(rebuild_trigger="2", allow_rebuild=False).fields
    result = web.converge(rebuild_trigger="2")
    assert image_of(cloud, server) == second["id"]
    assert "image" in " ".join(result.fields)

    web.converge(rebuild_trigger=3)
    assert rebuilds(cloud, server) == 3
    web.ok(rebuild_trigger="3")
    web.ok(rebuild_trigger=None)

    cloud.act(server, "rebuild", {"imageRef": cloud.image("debian")["id"]}, until="ACTIVE")
    assert web.refused(rebuild_trigger="3", allow_rebuild=False)["action"] == "rebuild"


@pytest.mark.slow
def test_image_family(web, cloud):
    family = f"{cloud.unique('os')}-12"
    cloud.create_image(f"{family}-20260101")
    newest = cloud.create_image(f"{family}-20260201")
    for stranger in (f"{family}0", f"{family}-gpu", f"x{family}"):
        cloud.create_image(stranger)
    cloud.glance.post("/images", {"name": f"{family}-20260301"})  # Queued.
    web = web.using(image_name=None, image_family=family, allow_rebuild=True, rebuild_trigger="1")

    server = web.converge()["instance"]
    assert image_of(cloud, server) == newest["id"]

    newer = cloud.create_image(f"{family}-20260401")
    web.ok()
    cloud.glance.delete(f"/images/{newest['id']}")
    web.ok()
    assert "no-family" in web.refused(image_family="no-family")["msg"]
    assert web.refused(image_family="debian", allow_rebuild=False)["action"] == "rebuild"

    web.converge(rebuild_trigger="2")
    assert image_of(cloud, server) == newer["id"]


@pytest.mark.slow
def test_a_volume_backed_server_is_never_rebuilt(web, cloud, name):
    image = cloud.create_image()
    web = web.using(image_name=None, block_device=[root_from(image["name"])], rebuild_trigger="1")
    old = web()["instance"]
    root = volume_at(cloud, old, "vda")

    for change in ({"user_data": "#cloud-config\n"}, {"key_pair": "key1"}, {"rebuild_trigger": "2"}):
        refusal = web.refused(**change, allow_rebuild=True)
        assert refusal["action"] == "replace"
        assert root["id"] in refusal["msg"]

    cloud.glance.delete(f"/images/{image['id']}")
    web.ok(allow_replace=True)
    assert image["name"] in web.refused(key_pair="key1", allow_replace=True)["msg"]
    fresh = cloud.create_image(image["name"])
    web.ok(allow_replace=True)

    web.converge(rebuild_trigger="2", allow_replace=True)
    assert volume_at(cloud, the_server(cloud, name), "vda")["volume_image_metadata"]["image_id"] == fresh["id"]
    assert cloud.volume(root)["status"] == "available"


@pytest.mark.slow
def test_a_failed_rebuild_is_reported_and_retried(web, cloud, admin):
    server = web(metadata={"devcloud_fail": "none"})["instance"]
    web = web.using(image_name="debian", user_data="#cloud-config\n", timeout=120)

    failure = web.fails(metadata={"devcloud_fail": "build"}, allow_rebuild=True)
    fault = cloud.server(server)["fault"]["message"].rstrip(". ")
    assert fault in failure["msg"]
    assert failure["changed"]

    # Nova already shows the new image.
    refusal = web.refused(metadata={})
    assert fault in refusal["msg"]
    assert "allow_rebuild" in refusal["msg"]
    result = web.converge(metadata={}, allow_replace=True)

    assert (result["action"], cloud.server(server)["status"]) == ("rebuild", "ACTIVE")
    assert user_data_of(admin, server) == b"#cloud-config\n"

    admin.act(server, "os-resetState", {"state": "error"}, until="ERROR")
    assert "ERROR" in web.refused(allow_rebuild=True)["msg"]


@pytest.mark.slow
def test_a_resize_and_a_rebuild_in_one_task(web, cloud):
    server = web()["instance"]
    hungry = cloud.create_image(min_ram=cloud.flavor("m1.small")["ram"])

    web.converge(image_name=hungry["name"], flavor_name="m1.small", allow_rebuild=True)

    now = cloud.server(server)
    assert (now["image"]["id"], now["flavor"]["original_name"], now["status"]) == (hungry["id"], "m1.small", "ACTIVE")


def test_a_first_trigger_is_only_noted(bare, cloud):
    bare = bare.using(allow_rebuild=True)
    server = bare()["instance"]

    assert bare.converge(rebuild_trigger="1").fields == ["record"]
    assert cloud.actions(server) == ["create"]

    assert bare.converge(rebuild_trigger="2")["unverified"] == []
    assert cloud.actions(server) == ["create", "rebuild"]


@pytest.mark.slow
def test_a_snapshot_of_a_volume_backed_server_makes_one_that_is_never_rebuilt(bare, instance, cloud, name):
    original = bare(name=f"{name}-original", image_name=None, block_device=[root_from("cirros")])["instance"]
    image_id = cloud.act(original, "createImage", {"name": f"{name}-golden"})["image_id"]
    cloud.wait_until(lambda: cloud.cinder.get("/snapshots", status="available")["snapshots"], "the snapshot")
    by_hand = cloud.create_server(image=image_id, networks="none")
    bare = bare.using(image_name=f"{name}-golden")

    instance.ok(name=by_hand["name"], image_name=f"{name}-golden")
    old = bare.converge()["instance"]
    (root,) = old["volumes"]
    assert old["image_id"] == image_id
    assert bare.refused(key_pair="key1", allow_rebuild=True)["action"] == "replace"

    new = bare.converge(key_pair="key1", allow_replace=True)["instance"]

    assert new["id"] != old["id"]
    assert cloud.volume(root)["status"] == "available"


def test_a_stopped_server_that_runs_for_a_moment_after_a_lost_reply_is_not_taken_for_changed(bare, cloud, faults):
    bare = bare.using(power_state="shutoff", metadata={"devcloud_rebuilt_seconds": "2"})
    server = bare()["instance"]
    faults.rule("nova", "POST", "/action$", status=504, when="after")

    assert bare(image_name="debian", allow_rebuild=True)["instance"]["power_state"] == "shutoff"
    assert cloud.actions(server) == ["create", "stop", "rebuild"]
