"""A resize keeps the power state, and is judged by the flavor that the server ends with."""

import pytest

from tests.support.readings import flags, wiring
from tests.support.samples import SCRATCH, SWAP, existing, root_from


def state(cloud, server):
    now = cloud.server(server)
    return now["flavor"]["original_name"], now["status"]


def test_running_and_stopped(web, cloud):
    data = cloud.create_volume()
    server = web(block_device=[existing(data, delete_on_termination=True)])["instance"]
    before = wiring(cloud, server), flags(cloud, server)

    refusal = web.refused(flavor_name="m1.small", metadata={"harmless": "yes"})
    assert "allow_stopping_for_update" in refusal["msg"]
    assert "no-flavor" in web.refused(flavor_name="no-flavor", allow_stopping_for_update=True)["msg"]
    result = web.converge(flavor_name="m1.small", allow_replace=True)

    (change,) = result.changes
    assert [change[key] for key in ("field", "before", "after", "action")] == [
        "flavor",
        "m1.tiny",
        "m1.small",
        "resize",
    ]
    assert result["instance"]["flavor_id"] == result.preview["instance"]["flavor_id"] == "2"
    assert state(cloud, server) == ("m1.small", "ACTIVE")
    assert (wiring(cloud, server), flags(cloud, server)) == before
    web.ok(flavor_id=2)

    cloud.act(server, "pause", until="PAUSED")
    assert "power_state" in web.refused(flavor_id=3, allow_stopping_for_update=True)["msg"]
    cloud.act(server, "unpause", until="ACTIVE")
    cloud.act(server, "os-stop", until="SHUTOFF")
    web.converge(flavor_id=3)

    assert state(cloud, server) == ("m1.medium", "SHUTOFF")
    assert "start" not in cloud.actions(server)


@pytest.mark.slow
def test_with_a_power_change(web, cloud, admin):
    server = web(power_state="shutoff")["instance"]
    first, second, third = (admin.create_flavor()["name"] for _ in range(3))

    web.converge(flavor_name=first, power_state="active")
    assert state(cloud, server) == (first, "ACTIVE")

    web.converge(flavor_name=second, power_state="shelved_offloaded", allow_stopping_for_update=True)
    assert state(cloud, server) == (second, "SHELVED_OFFLOADED")

    web.converge(flavor_name=third, power_state="shutoff", allow_stopping_for_update=True)
    assert state(cloud, server) == (third, "SHUTOFF")


@pytest.mark.slow
def test_on_clouds_that_confirm_by_themselves(web, cloud, admin, faults):
    server = web()["instance"]

    for when, options in (("at_once", {}), ("race", {}), ("soon", {"ignore_resize_confirmation": True})):
        flavor = admin.create_flavor()["name"]
        faults.auto_confirm(when)
        web.converge(flavor_name=flavor, allow_stopping_for_update=True, vendor_options=options)
        faults.clear()
        assert state(cloud, server) == (flavor, "ACTIVE")

    web.converge(flavor_name="m1.small", allow_stopping_for_update=True, vendor_options=options)
    assert state(cloud, server) == ("m1.small", "ACTIVE")


@pytest.mark.slow
def test_a_resize_that_nova_rolls_back_fails(web, cloud, admin):
    server = web()["instance"]
    web = web.using(allow_replace=True, timeout=120)

    too_large = admin.create_flavor(vcpus=1, extra_specs={"trait:HW_CPU_X86_AVX512F": "required"})
    message = web.fails(flavor_name=too_large["name"])["msg"]
    assert "req-" in message
    assert "timed out" not in message.lower()
    assert state(cloud, server) == ("m1.tiny", "ACTIVE")

    cloud.set_metadata(server, devcloud_fail="resize")
    message = web.fails(flavor_name="m1.small")["msg"]
    log = cloud.nova.get(f"/servers/{server['id']}/os-instance-actions")["instanceActions"]
    entry = cloud.nova.get(f"/servers/{server['id']}/os-instance-actions/{log[0]['request_id']}")["instanceAction"]
    assert any(event["event"] in message for event in entry["events"] if event["result"] == "Error")
    assert state(cloud, server) == ("m1.tiny", "ACTIVE")

    cloud.set_metadata(server, devcloud_fail="build")
    message = web.fails(flavor_name="m1.small")["msg"]
    assert cloud.server(server)["fault"]["message"].rstrip(". ") in message
    assert "ERROR" in web.refused(flavor_name="m1.small")["msg"]


@pytest.mark.slow
def test_a_server_that_awaits_confirmation(web, cloud):
    server = web()["instance"]
    cloud.act(server, "resize", {"flavorRef": "2"}, until="VERIFY_RESIZE")

    web.ok(flavor_name=None)
    for other in ("m1.tiny", "m1.medium"):
        assert "VERIFY_RESIZE" in web.refused(flavor_name=other, allow_replace=True)["msg"]
    assert "VERIFY_RESIZE" in web.refused(flavor_name=None, power_state="shutoff")["msg"]
    web.converge(flavor_name="m1.small", metadata={"size": "small"})

    assert state(cloud, server) == ("m1.small", "ACTIVE")
    assert cloud.server(server)["metadata"] == {"size": "small"}


def test_a_withdrawn_flavor_is_no_change(web, cloud, admin):
    flavor = admin.create_flavor()
    web = web.using(flavor_name=flavor["name"], allow_replace=True)
    web()

    admin.nova.delete(f"/flavors/{flavor['id']}")
    web.ok()
    web.ok(flavor_id=flavor["id"])
    assert "flavor" in web.refused(flavor_name=None, config_drive=True)["msg"]
    admin.create_flavor(flavor["name"], ram=1024)
    web.ok()
    web.ok(flavor_id=flavor["id"])


@pytest.mark.slow
def test_flavor_min(web, cloud, admin):
    marked = {"team:accelerator": "yes"}
    small = admin.create_flavor(vcpus=2, ram=600, disk=2, extra_specs=marked)["name"]
    large = admin.create_flavor(vcpus=3, ram=700, disk=2, extra_specs=marked)["name"]
    admin.create_flavor(vcpus=4, ram=800, disk=2, extra_specs=marked)
    web = web.using(flavor_name=None)

    server = web.converge(flavor_min={"extra_specs": marked})["instance"]
    assert state(cloud, server) == (small, "ACTIVE")
    web.ok(flavor_min={"vcpus": "1", "ram": 512})

    assert "999" in web.refused(flavor_min={"vcpus": 999}, allow_stopping_for_update=True)["msg"]
    assert "allow_stopping_for_update" in web.refused(flavor_min={"ram": 601, "extra_specs": marked})["msg"]
    admin.create_flavor(vcpus=2, ram=650, disk=1, extra_specs=marked)  # Nova cannot shrink a local root.
    web.converge(flavor_min={"ram": 601, "extra_specs": marked}, allow_stopping_for_update=True)

    assert state(cloud, server) == (large, "ACTIVE")


@pytest.mark.slow
def test_flavor_min_suits_the_image_and_disks_of_a_new_server(bare, cloud, admin):
    sizes = {
        "diskless": {"disk": 0},
        "plain": {},
        "swap": {"swap": 512},
        "more swap": {"swap": 1024},
        "ephemeral": {"OS-FLV-EXT-DATA:ephemeral": 3},
        "disk": {"disk": 10},
        "ram": {"ram": 2048, "disk": 0},
        "ram and disk": {"ram": 2048},
    }
    flavors = {label: admin.create_flavor(vcpus=5, **fields)["name"] for label, fields in sizes.items()}
    hungry, large = cloud.create_image(min_ram=2048)["name"], cloud.create_image(min_disk=5)["name"]
    volume = cloud.create_volume(image=hungry)
    snapshot = {"source_type": "snapshot", "uuid": cloud.create_snapshot(volume)["id"]}
    task = bare.using(flavor_name=None, image_name=None, flavor_min={"vcpus": 5})

    for label, image, disks in (
        ("plain", "cirros", []),
        ("diskless", None, [root_from(large, 5)]),
        ("disk", large, []),
        ("disk", None, [root_from("cirros", 2, destination_type="local")]),
        ("ram and disk", hungry, []),
        ("ram", None, [snapshot]),
        ("ram", None, [existing(volume)]),
        ("swap", "cirros", [SWAP]),
        ("more swap", "cirros", [SWAP | {"volume_size": 1}]),
        ("ephemeral", "cirros", [SCRATCH | {"volume_size": 1}, SCRATCH | {"volume_size": 2}]),
    ):
        server = task.converge(name=cloud.unique(), image_name=image, block_device=disks)["instance"]
        assert state(cloud, server) == (flavors[label], "ACTIVE"), label

    assert "ram 2048, disk 1, swap 1" in task.refused(image_name=hungry, block_device=[SWAP])["msg"]


@pytest.mark.slow
def test_flavor_min_suits_the_images_of_a_resize_and_a_rebuild(bare, cloud, admin):
    def flavor(vcpus, ram, disk):
        return admin.create_flavor(vcpus=vcpus, ram=ram, disk=disk)["name"]

    first, second, third = (cloud.create_image(min_ram=ram)["name"] for ram in (600, 700, 800))
    for too_small in ((5, 512, 1), (5, 600, 0), (6, 600, 1)):
        flavor(*too_small)
    task = bare.using(flavor_name=None, allow_rebuild=True)
    server = task(flavor_name=flavor(1, 600, 1), image_name=first)["instance"]

    for vcpus, image, expected in ((5, first, (5, 600, 1)), (6, second, (6, 700, 1)), (6, third, (6, 800, 1))):
        expected = flavor(*expected)
        result = task.converge(flavor_min={"vcpus": vcpus}, image_name=image)
        assert sorted(result.fields) == (["flavor"] if image == first else ["flavor", "image"])
        assert state(cloud, server) == (expected, "ACTIVE")
        assert cloud.server(server)["image"]["id"] == cloud.image(image)["id"]

    large = cloud.create_image(min_disk=500)["name"]
    assert "disk 500" in task.refused(flavor_min={"vcpus": 6}, image_name=large)["msg"]


@pytest.mark.slow
def test_flavor_min_gives_a_volume_backed_server_no_disk_but_enough_ram(bare, cloud, admin):
    admin.create_flavor(vcpus=5, ram=512, disk=0)
    diskless = admin.create_flavor(vcpus=5, ram=600, disk=0)["name"]
    admin.create_flavor(vcpus=5, ram=600, disk=50)
    task = bare.using(image_name=None, block_device=[root_from(cloud.create_image(min_ram=600)["name"])])
    server = task(flavor_name="m1.small")["instance"]

    result = task.converge(flavor_name=None, flavor_min={"vcpus": 5}, allow_stopping_for_update=True)

    assert (state(cloud, server), result.warnings) == ((diskless, "ACTIVE"), [])


def test_a_volume_backed_server_may_take_a_smaller_flavor(web, cloud):
    web = web.using(image_name=None, block_device=[root_from("cirros", delete_on_termination=True)])
    server = web(flavor_name="m1.small")["instance"]
    volumes = flags(cloud, server)

    assert web.converge(allow_stopping_for_update=True)["action"] == "resize"

    assert state(cloud, server) == ("m1.tiny", "ACTIVE")
    assert flags(cloud, server) == volumes
