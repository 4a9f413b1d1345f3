"""Servers that were made by hand or by another tool."""

import base64

import pytest

from tests.support.readings import groups_of, record_of, tags_of, the_server, user_data_of
from tests.support.results import missing_from
from tests.support.samples import BARE, MOTD, TINY, root_from

UNREADABLE = {
    "user_data": "#cloud-config\n",
    "admin_pass": "never applied",
    "personality": MOTD,
}


@pytest.mark.slow
def test_a_match_on_all_that_can_be_read_is_ok_and_a_mismatch_is_not(instance, name, cloud):
    group = cloud.create_server_group()
    server = cloud.create_server(
        name,
        networks=["private", "backend", "private"],
        description="By hand",
        key_name="key1",
        availability_zone="az2",
        config_drive=True,
        security_groups=[{"name": "web"}],
        metadata={"role": "web", "owner": "ops"},
        tags=["blue", "legacy"],
        scheduler_hints={"group": group["id"]},
    )
    web = instance.using(
        name=name,
        **TINY,
        network=[{"name": "private"}, {"name": "backend"}, {"name": "private"}],
        description="By hand",
        key_pair="key1",
        availability_zone="az2",
        config_drive=True,
        security_groups=["web"],
        metadata={"role": "web"},
        tags=["blue"],
        scheduler_hints={"group": group["name"]},
        power_state="active",
    )

    result = web.ok()
    assert (result["instance"]["id"], result["unverified"], result.warnings) == (server["id"], [], [])
    assert [nic["name"] for nic in result["instance"]["network"]] == ["private", "backend", "private"]
    assert len(web.ok(network=[{"name": "backend"}])["instance"]["network"]) == 3
    web.ok(metadata={}, tags=[])

    elsewhere = {"group": cloud.create_server_group()["id"]}
    edits = {"image_name": "debian", "flavor_name": "m1.small", "key_pair": "key2", "scheduler_hints": elsewhere}
    assert {"image", "flavor", "key_pair", "scheduler_hints"} <= set(web.refused(**edits).fields)
    assert sorted(cloud.server(server)["tags"]) == ["blue", "legacy"]


@pytest.mark.slow
def test_an_edit_claims_only_what_the_task_lists(instance, name, cloud):
    server = cloud.create_server(name, security_groups=[{"name": "web"}], metadata={"owner": "ops"}, tags=["legacy"])
    (port,) = cloud.ports(server)
    web = instance.using(name=name)

    result = web.converge(security_groups=["db"], metadata={"role": "db"}, tags=["new"])
    assert (result["action"], result["instance"]["id"]) == ("update", server["id"])
    assert groups_of(cloud, port) == ["db", "web"]
    assert "web" in result.warnings[0].replace(name, "")

    web.converge(security_groups=[], metadata={}, tags=[])
    (after,) = cloud.servers(name)
    assert (groups_of(cloud, port), after["metadata"], tags_of(after)) == (["web"], {"owner": "ops"}, ["legacy"])


def test_what_cannot_be_read_becomes_an_assumed_baseline(instance, name, cloud):
    server = cloud.create_server(name, networks="none", user_data=base64.b64encode(b"something else").decode())
    web = instance.using(name=name, **BARE, **UNREADABLE)

    result = web.converge(allow_replace=True)
    assert (result["action"], result.fields) == ("update", ["record"])
    assert result.writes == result.sent("nova PUT .*/tags")
    assert result["unverified"] == result.preview["unverified"] == web.ok()["unverified"] == sorted(UNREADABLE)
    assert cloud.actions(server) == ["create"]

    assert web.refused(user_data="edited").fields == ["user_data"]

    applied = web.converge(admin_pass="really applied")
    assert [event["password"] for event in cloud.guest(server)[1:]] == ["really applied"]
    assert applied["unverified"] == ["personality", "user_data"]


@pytest.mark.slow
def test_where_tags_cannot_be_written_the_baseline_is_a_warning(instance, name, cloud):
    server = cloud.create_server(name, networks="none", tags=[f"t{number}" for number in range(50)])
    web = instance.using(name=name, user_data="x")

    def warns():
        result = web.ok()
        assumed, unnoted = result.warnings
        assert not missing_from(assumed, name, "never applied its user_data")
        assert not missing_from(unnoted, name, "user_data", "tags cannot be written")
        assert result["unverified"] == ["user_data"]
        return result["instance"]["status"]

    assert warns() == "ACTIVE"
    cloud.nova.delete(f"/servers/{server['id']}/tags")
    cloud.act(server, "shelve", until="SHELVED_OFFLOADED")
    assert warns() == "SHELVED_OFFLOADED"


@pytest.mark.slow
def test_a_volume_backed_server_is_not_disrupted(instance, name, cloud):
    root = {"source_type": "image", "uuid": cloud.image("cirros")["id"], "volume_size": 2, "boot_index": 0}
    data = {"source_type": "blank", "volume_size": 1, "boot_index": -1}
    disks = [{**disk, "destination_type": "volume", "delete_on_termination": True} for disk in (root, data)]
    server = cloud.create_server(name, image=None, networks="none", block_device_mapping_v2=disks)
    volumes = sorted(each["volumeId"] for each in cloud.attachments(server))
    described = [{**disks[0], "disk_bus": "virtio"}, disks[1]]
    web = instance.using(name=name, flavor_name="m1.tiny", block_device=described, allow_replace=True)

    result = web()
    assert result.writes == result.sent("nova PUT .*/tags")
    assert result["unverified"] == web.ok()["unverified"] == ["block_device"]
    assert sorted(each["id"] for each in result["instance"]["volumes"]) == volumes

    another_root = [{**described[0], "uuid": cloud.image("debian")["id"]}, disks[1]]
    assert web.refused(block_device=another_root, allow_replace=False)["action"] == "replace"


def test_a_server_whose_record_was_erased_is_adopted_again(instance, name, cloud):
    image = cloud.create_image()
    web = instance.using(name=name, **BARE | {"image_name": image["name"]}, user_data="x", allow_replace=True)
    made = web(tags=["a"])["instance"]
    cloud.nova.put(f"/servers/{made['id']}/tags", {"tags": ["a", "terraform"]})
    cloud.glance.delete(f"/images/{image['id']}")
    cloud.create_image(image["name"])

    result = web.converge(tags=["a"])
    assert (result.fields, result["unverified"]) == (["record"], ["image_name", "user_data"])
    assert tags_of(cloud.server(made)) == ["a", "terraform"]
    assert record_of(cloud.server(made))
    assert cloud.actions(made) == ["create"]


def assumed(result):
    """The warning about each argument that was never applied."""
    return {each.split("never applied its ")[1].split()[0]: each for each in result.warnings}


@pytest.mark.slow
def test_every_run_warns_of_new_values_after_an_erased_record_until_they_are_applied(bare, cloud, admin):
    server = bare(user_data="old", admin_pass="old")["instance"]
    cloud.nova.delete(f"/servers/{server['id']}/tags")
    task = bare.using(user_data="#cloud-config\n", admin_pass="correct horse")

    first = task.converge()
    for result in (first.preview, first, task.ok()):
        warnings = assumed(result)
        assert sorted(warnings) == ["admin_pass", "user_data"]
        assert not missing_from(warnings["user_data"], "a comment", "allow_rebuild", "user_data to ignore_changes")
        assert not missing_from(warnings["admin_pass"], "another password", "admin_pass to ignore_changes")
    assert "let a run note it first" in assumed(first.preview)["user_data"]
    assert len(first.warnings) == 2
    assert task.ok(ignore_changes=["user_data", "admin_pass"]).warnings == []

    task(admin_pass="another")
    assert list(assumed(task.converge())) == ["user_data"]
    assert cloud.guest(server)[-1]["password"] == "correct horse"

    applied = task.converge(user_data="#cloud-config\n# again\n", allow_rebuild=True)
    assert (applied.warnings, applied["unverified"]) == ([], [])
    assert user_data_of(admin, server) == b"#cloud-config\n# again\n"


@pytest.mark.slow
def test_a_rebuild_ends_the_warning_for_all_that_it_applies(bare, cloud, admin, name):
    cloud.create_server(name, networks="none")
    task = bare.using(**UNREADABLE)
    assert "allow_rebuild" in assumed(task())["personality"]

    task = task.using(personality=[MOTD[0] | {"content": "edited"}])
    rebuilt = task.converge(allow_rebuild=True)
    assert list(assumed(rebuilt)) == list(assumed(rebuilt.preview)) == ["user_data"]
    assert "allow_replace" in assumed(rebuilt)["user_data"]  # No rebuild takes it beside personality.

    assert task.converge(user_data="edited", allow_replace=True).warnings == []
    assert user_data_of(admin, the_server(cloud, name)) == b"edited"


@pytest.mark.slow
def test_user_data_that_was_emptied_after_an_erased_record(bare, cloud, admin):
    server = bare(user_data="old")["instance"]
    cloud.nova.delete(f"/servers/{server['id']}/tags")
    assert "give any value for one run" in assumed(bare.ok(user_data=""))["user_data"]

    assert bare(user_data="any").fields == ["record"]

    assert bare.converge(user_data="", allow_rebuild=True).warnings == []
    assert user_data_of(admin, server) == b""


@pytest.mark.slow
def test_a_server_that_shows_an_image_but_boots_from_a_volume(instance, attach, info, cloud, faults, name):
    root = {"source_type": "image", "destination_type": "volume", "volume_size": 1, "boot_index": 0}
    server = cloud.create_server(name, block_device_mapping_v2=[root | {"uuid": cloud.image("cirros")["id"]}])
    (attachment,) = cloud.attachments(server)
    assert server["image"]
    task = instance.using(name=name)

    (described,) = info(name=name)["instances"]
    assert (described["arguments"]["block_device"][0]["uuid"], described["attachments"]) == (attachment["volumeId"], [])
    instance.ok(**described["arguments"])
    task.ok(image_name="cirros")
    assert task.refused(key_pair="key1", allow_rebuild=True)["action"] == "replace"
    assert "would lose the server's root volume" in task.refused(config_drive=True, allow_replace=True)["msg"]
    assert "root volume" in attach.refused(instance=name, volume=attachment["volumeId"], state="absent")["msg"]
    assert task(block_device=[root_from("cirros")]).fields == ["record"]

    faults.soft_delete()
    assert {"type": "volume", "id": attachment["volumeId"]} in task(state="absent")["remaining"]


def test_a_server_that_the_cloud_moves_to_another_zone_is_not_replaced(instance, cloud, admin, name):
    server = cloud.create_server(name, networks="none")
    zone = server["OS-EXT-AZ:availability_zone"]
    task = instance.using(name=name, availability_zone=zone, allow_replace=True)
    task.ok()
    task.converge(flavor_name="m1.small")
    if cloud.server(server)["OS-EXT-AZ:availability_zone"] == zone:  # Where a resize ends is up to the scheduler.
        admin.act(server, "migrate", {"host": {"az1": "compute3", "az2": "compute1"}[zone]}, until="VERIFY_RESIZE")
        cloud.act(server, "confirmResize", until="ACTIVE")
    elsewhere = cloud.server(server)["OS-EXT-AZ:availability_zone"]
    assert elsewhere != zone

    result = task.ok()

    assert result["unverified"] == ["availability_zone"]
    assert f"from {zone} to {elsewhere}" in result.warnings[0]
    assert task.ok(availability_zone=elsewhere)["unverified"] == []


@pytest.mark.slow
def test_a_server_that_wakes_in_another_zone_or_moves_to_another_host_is_not_replaced(instance, admin, name):
    server = admin.create_server(name, networks="none")
    task = instance.using(cloud="admin", name=name, allow_replace=True)
    host = server["OS-EXT-SRV-ATTR:hypervisor_hostname"]
    task.converge(hypervisor_hostname=host, flavor_name="m1.small")
    if admin.server(server)["OS-EXT-SRV-ATTR:hypervisor_hostname"] == host:
        admin.act(server, "migrate", {"host": "compute2" if host == "compute1" else "compute1"}, until="VERIFY_RESIZE")
        admin.act(server, "confirmResize", until="ACTIVE")
    task.ok(hypervisor_hostname=host)

    admin.act(server, "shelve", until="SHELVED_OFFLOADED")
    task.converge(availability_zone="nowhere-it-can-wake", power_state="active")

    assert admin.server(server)["status"] == "ACTIVE"
    assert task.ok(availability_zone="nowhere-it-can-wake")["unverified"] == ["availability_zone"]
