"""What can be known to rule a replace out is refused before any write."""

import pytest

from tests.support.readings import addresses, disks_of, flags, ipv4, port_on, the_server
from tests.support.results import missing_from
from tests.support.samples import BARE, ELSEWHERE, PRIVATE, blank, existing


def assert_refused_and_untouched(task, cloud, *words):
    """The task would delete its server first. It is refused in these words, and the server stays just as it was."""

    def everything():
        server = the_server(cloud, task.arguments["name"])
        return server, cloud.actions(server), cloud.attachments(server)

    before = everything()
    refusal = task.refused()
    assert not missing_from(refusal["msg"], *words), refusal["msg"]
    assert "deleted first" in refusal.preview.diff
    assert everything() == before


@pytest.mark.slow
def test_it_is_refused_until_permitted_and_possible(web, cloud):
    web = web.using(availability_zone="az1")
    old = web()["instance"]
    port = cloud.create_port(fixed_ips=[{"ip_address": cloud.free_ip()}])
    causes = {
        "availability_zone": {"availability_zone": "az2"},
        "config_drive": {"config_drive": True},
        "scheduler_hints": {"scheduler_hints": {"group": cloud.create_server_group()["name"]}},
        "network_mode": {"network": None, "network_mode": "none"},
        "block_device": {"block_device": [blank()]},
    }
    for field, arguments in causes.items():
        result = web.refused(**arguments, allow_rebuild=True, metadata={"harmless": "yes"})
        assert result["action"] == "replace"
        assert field in result.fields
        assert field in result["msg"]
        assert "allow_replace" in result["msg"]

    impossible = {
        "no-image": {"image_name": "no-image"},
        "no-flavor": {"flavor_name": "no-flavor"},
        "50 GB": {"image_name": cloud.create_image(min_disk=50)["name"]},
        "no-zone": {"availability_zone": "no-zone"},
        "no-type": {"block_device": [blank(volume_type="no-type")]},
        "ephemeral": {"block_device": [blank(destination_type="local")]},
        ipv4(port): {"network": [{**PRIVATE, "fixed_ip_v4": ipv4(port)}]},
        "never replaced": {"id": old["id"]},
    }
    for cause, arguments in impossible.items():
        assert cause in web.refused(**ELSEWHERE | arguments)["msg"]

    not_made_yet = {
        "no-key": {"key_pair": "no-key"},
        "no-group": {"security_groups": ["no-group"]},
        "no-network": {"network": [{"name": "no-network"}]},
        "no-port": {"network": [{"port": "no-port"}]},
        "no-volume": {"block_device": [existing("no-volume", boot_index=-1)]},
    }
    for cause, arguments in not_made_yet.items():
        result = web.fails(**ELSEWHERE, **arguments, create_before_destroy=False)
        assert cause in result["msg"]
        assert result.writes == []
    assert cloud.actions(old) == ["create"]


def test_quota_is_checked_first(instance, project, admin, name):
    web = instance.using(cloud=project.name, name=name, **BARE)
    old = web(availability_zone="az1")["instance"]
    admin.nova.put(f"/os-quota-sets/{project.project_id}", {"quota_set": {"instances": 1, "ram": 512}})

    assert "create_before_destroy" in web.refused(**ELSEWHERE)["msg"]
    assert "ram" in web.refused(**ELSEWHERE, create_before_destroy=False, flavor_name="m1.small")["msg"]
    assert project.server(old)["status"] == "ACTIVE"


@pytest.mark.slow
def test_volume_and_metadata_quotas_are_checked_before_deleting_first(bare, project, admin, name):
    data = project.create_volume()
    shared = existing(data, delete_on_termination=True)
    bare = bare.using(cloud=project.name, block_device=[shared], allow_replace=True, create_before_destroy=False)
    old = bare()["instance"]
    project.set_metadata(old, owner="ops")  # It would be carried over, so it counts.
    admin.cinder.put(f"/os-quota-sets/{project.project_id}", {"quota_set": {"volumes": 2, "gigabytes": 3}})
    admin.nova.put(f"/os-quota-sets/{project.project_id}", {"quota_set": {"metadata_items": 2}})
    just_fits = bare.using(block_device=[shared, blank(2)], metadata={"a": "1"})

    for excess, words in (
        ({"block_device": [shared, blank(), blank()]}, "2 more of the volumes quota, and 1 is left"),
        ({"block_device": [shared, blank(3)]}, "3 more of the gigabytes quota, and 2 is left"),
        ({"metadata": {"a": "1", "b": "2"}}, "3 metadata items, and the quota is 2"),
    ):
        assert_refused_and_untouched(just_fits.using(**excess), project, words)

    just_fits.converge()

    new = the_server(project, name)
    assert (project.server(old), new["metadata"]) == (None, {"a": "1", "owner": "ops"})
    assert sorted(project.volume(each)["size"] for each in flags(project, new)) == [1, 2]


def test_local_disks_and_the_choice_of_a_host_are_checked_before_deleting_first(bare, cloud, devcloud, name):
    scratch = blank(destination_type="local")
    bare = bare.using(flavor_name="m1.eph", allow_replace=True, create_before_destroy=False)
    old = bare(availability_zone="az1")["instance"]

    for edit, words, novas_words in (
        ({"block_device": [scratch, scratch]}, "4 local disks", "more local devices"),
        ({"hypervisor_hostname": "compute3"}, "only an admin", "HTTP 403"),
        ({"availability_zone": "az2:compute3"}, "only an admin", "HTTP 403"),
    ):
        assert_refused_and_untouched(bare.using(**edit), cloud, words, "in an earlier task")
        assert novas_words in bare.fails(name=f"{name}-fresh", **edit)["msg"], "Nova does refuse such a server"

    assert_refused_and_untouched(bare.using(block_device=[scratch]), cloud, "give availability_zone in full")
    bare.converge(block_device=[scratch], availability_zone="az1")

    assert cloud.server(old) is None
    assert disks_of(devcloud, the_server(cloud, name), "destination_type") == [("local",)] * 3


@pytest.mark.parametrize("state", ["SHELVED_OFFLOADED", "ERROR"])
@pytest.mark.slow
def test_a_server_without_a_host_does_not_make_its_owner_an_admin(bare, cloud, admin, state):
    old = bare()["instance"]
    if state == "ERROR":
        admin.act(old, "os-resetState", {"state": "error"}, until=state)
    else:
        cloud.act(old, "shelve", until=state)

    choosy = bare.using(hypervisor_hostname="compute3", allow_replace=True, create_before_destroy=False)
    assert_refused_and_untouched(choosy, cloud, "only an admin")


@pytest.mark.slow
def test_what_only_the_create_request_would_reveal_is_checked_before_deleting_first(web, cloud, admin, name):
    users_port = cloud.create_port("backend")
    data = blank(volume_name=name)
    web = web.using(network=[PRIVATE, {"port": users_port["id"]}], block_device=[data], allow_replace=True)
    old = web()["instance"]
    (automatic,) = [address for address in addresses(port_on(cloud, old, "private")) if ":" in address]
    blank_snapshot = {"source_type": "snapshot", "uuid": cloud.create_snapshot(cloud.create_volume())["id"]}
    hungry = cloud.create_volume(image=cloud.create_image(min_ram=4096)["name"])
    pairs = [{"ip_address": f"198.18.9.{number}"} for number in range(1, 12)]
    web = web.using(config_drive=True, create_before_destroy=False)

    for edit, words in (
        ({"network": [{**PRIVATE, "fixed_ip_v6": automatic}]}, "cannot be chosen"),
        ({"network": [{**PRIVATE, "fixed_ip_v4": "198.18.0.0"}]}, "network or broadcast address"),
        ({"network": [{"name": "backend", "fixed_ip_v4": ipv4(users_port), "vnic_type": "direct"}]}, "is in use"),
        ({"network": [PRIVATE, {"name": "public"}]}, "external network"),
        ({"personality": [{"file": f"/{number}", "content": "x"} for number in range(6)]}, "only 5 personality"),
        ({"block_device": [data, existing(*cloud.volumes(name), boot_index=-1)]}, "more than once"),
        ({"image_name": None, "block_device": [data, blank_snapshot]}, "not bootable"),
        ({"image_name": None, "block_device": [data, existing(hungry, boot_index=0)]}, "4096 MB of RAM"),
        ({"flavor_name": admin.create_flavor(disk=0)["name"]}, "has no disk"),
    ):
        assert_refused_and_untouched(web.using(**edit), cloud, words)
    assert "as it was" in web.fails(network=[{**PRIVATE, "allowed_address_pairs": pairs}])["msg"]
    assert (cloud.server(old)["status"], cloud.actions(old)) == ("ACTIVE", ["create"])
    assert "vnic_type must be one of" in web.refused(network=[{**PRIVATE, "vnic_type": "sriov"}])["msg"]
    assert "disk_bus must be one of" in web.refused(block_device=[data | {"disk_bus": "virtio-scsi"}])["msg"]

    cloud.act(old, "shelve", until="SHELVED_OFFLOADED")
    assert_refused_and_untouched(web.using(block_device=[data | {"volume_size": 2}]), cloud, "the volume is reserved")


@pytest.mark.parametrize("builds_first", [True, False])
@pytest.mark.slow
def test_an_address_on_another_projects_network_is_never_given_up(web, cloud, admin, name, builds_first):
    network = admin.create_network(shared=True)
    (nic,) = web(network=[{"uuid": network["id"]}])["instance"]["network"]
    web = web.using(
        config_drive=True, allow_replace=True, availability_zone=the_server(cloud, name)["OS-EXT-AZ:availability_zone"]
    )

    pinned = web.using(network=[{"uuid": network["id"], "fixed_ip_v4": nic["fixed_ip_v4"]}])
    message = pinned.refused(create_before_destroy=builds_first)["msg"]
    assert not missing_from(message, nic["fixed_ip_v4"], "owns the network", f"port: {nic['port']}"), message

    web.converge(network=[{"port": nic["port"]}], create_before_destroy=False)
    assert ipv4(port_on(cloud, the_server(cloud, name), network)) == nic["fixed_ip_v4"]


@pytest.mark.slow
def test_what_could_not_be_taken_off_or_given_back_names_the_other_order(web, cloud, admin, name):
    def assert_needs_deleting_first(task, words):
        message = task.refused(config_drive=True, allow_replace=True)["msg"]
        assert not missing_from(message, words, "create_before_destroy: false"), message

    port, disk = cloud.create_port(), existing(cloud.create_volume(), disk_bus="scsi", tag="data", boot_index=-1)
    web = web.using(network=[{"port": port["id"]}], block_device=[disk])
    old = web()["instance"]
    assert_needs_deleting_first(web, "back with its disk_bus")
    cloud.act(old, "shelve", until="SHELVED_OFFLOADED")
    assert_needs_deleting_first(web, "does not unplug the port")
    assert_needs_deleting_first(web, "tagged or multiattach")
    admin.act(old, "os-resetState", {"state": "error"}, until="ERROR")
    assert_needs_deleting_first(web, "while it is ERROR")

    web.converge(config_drive=True, allow_replace=True, create_before_destroy=False)
    assert cloud.port(port)["device_id"] == the_server(cloud, name)["id"] != old["id"]
