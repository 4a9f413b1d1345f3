"""A replace can be resumed, and loses no volume, port or address that it promised to keep."""

import pytest

from tests.support.kills import at_write, kill_after
from tests.support.readings import (
    flags,
    floating,
    groups_of,
    holders,
    ipv4,
    port_on,
    the_server,
    user_data_of,
    volume_at,
)
from tests.support.results import missing_from, told
from tests.support.samples import BACKEND, BARE, ELSEWHERE, MOTD, POOLED, PRIVATE, blank, existing, root_from
from tests.support.writes import Write
from tools.devcloud import wait_until

BOOT, MOVE = Write("POST", "/servers$"), Write("PUT", "/floatingips/")
FAILING = {"devcloud_fail": "build"}


@pytest.fixture
def web(web):
    return web.using(availability_zone="az1")


def order(result):
    """The servers' creations and deletions, as they were sent. Any action counts as a forced deletion."""
    sent = result.sent(r"nova (POST \S*/servers |DELETE \S*/servers/[^/]+ |POST \S*/action )")
    return ["create" if request.path.endswith("/servers") else "delete" for request in sent]


def leave_unfinished(web, cloud, old, after=BOOT, **arguments):
    """Kill a replace once it has asked for the new server, or after another write. Returns that server."""
    assert kill_after(after, web.using(**ELSEWHERE, **arguments))
    (new,) = [server for server in cloud.servers(old["name"]) if server["id"] != old["id"]]
    return cloud.wait_for_server(new)


@pytest.mark.parametrize("builds_first", [True, False])
@pytest.mark.slow
def test_a_replace_carries_over_what_the_task_omits(web, instance, cloud, name, builds_first):
    old = web(
        flavor_name="m1.small",
        key_pair="key1",
        description="the shop",
        metadata={"role": "web"},
        tags=["blue"],
        config_drive=True,
        network=[{**PRIVATE, "security_groups": ["web"]}, {**BACKEND, "security_groups": ["db"]}],
    )["instance"]
    cloud.set_metadata(old, owner="ops")
    cloud.nova.put(f"/servers/{old['id']}/tags/audited")
    address = cloud.create_floating_ip(port_on(cloud, old, "private"))["floating_ip_address"]
    cloud.act(old, "os-stop", until="SHUTOFF")
    lost = ipv4(port_on(cloud, old, "backend"))

    result = instance.converge(name=name, **ELSEWHERE, create_before_destroy=builds_first)

    new = the_server(cloud, name)
    assert result["action"] == "replace"
    assert result["instance"]["id"] == new["id"] != old["id"]
    assert ("built first" if builds_first else "deleted first") in result.preview.diff
    assert (lost in result.preview.diff) == (ipv4(port_on(cloud, new, "backend")) != lost)
    assert (new["OS-EXT-AZ:availability_zone"], new["status"]) == ("az2", "SHUTOFF")
    assert (new["flavor"]["original_name"], new["image"]["id"]) == ("m1.small", cloud.image("cirros")["id"])
    assert (new["key_name"], new["description"], new["config_drive"]) == ("key1", "the shop", "True")
    assert new["metadata"] == {"role": "web", "owner": "ops"}
    assert {"blue", "audited"} <= set(new["tags"])
    assert groups_of(cloud, port_on(cloud, new, "private")) == ["web"]
    assert groups_of(cloud, port_on(cloud, new, "backend")) == ["db"]
    assert floating(cloud)[address] == port_on(cloud, new, "private")["id"]

    # What others added is still theirs on the new server.
    instance(name=name, metadata={"role": "web"}, tags=["blue"], network=[PRIVATE, BACKEND])
    assert cloud.server(new)["metadata"]["owner"] == "ops"
    assert "audited" in cloud.server(new)["tags"]


@pytest.mark.slow
def test_another_network_mode(web, other, name):
    web = web.using(cloud="other", network=None, allow_replace=True)
    offline = web(network_mode="none")["instance"]
    assert other.ports(offline) == []

    result = web.converge(network_mode="auto")

    online = the_server(other, name)
    assert (result["action"], result.fields, order(result)) == ("replace", ["network_mode"], ["create", "delete"])
    assert (other.server(offline), online["status"]) == (None, "ACTIVE")
    (port,) = other.ports(online)
    assert port["network_id"] == other.network("other-private")["id"]

    result = web.converge(network_mode="none")

    assert (result["action"], result.fields) == ("replace", ["network_mode"])
    assert (other.server(online), other.port(port)) == (None, None)
    assert other.ports(the_server(other, name)) == []


@pytest.mark.slow
def test_an_admin_moves_a_server_to_another_hypervisor(bare, admin, name):
    def place():
        server = the_server(admin, name)
        return server["OS-EXT-SRV-ATTR:hypervisor_hostname"], server["OS-EXT-AZ:availability_zone"], server["status"]

    bare = bare.using(cloud="admin")
    first = bare(hypervisor_hostname="compute1")["instance"]
    assert "allow_replace" in bare.refused(hypervisor_hostname="compute3", allow_rebuild=True)["msg"]
    assert place() == ("compute1", "az1", "ACTIVE")

    result = bare.converge(hypervisor_hostname="compute3", allow_replace=True)

    assert (result["action"], result.fields) == ("replace", ["hypervisor_hostname"])
    assert (order(result), admin.server(first)) == (["create", "delete"], None)
    assert place() == ("compute3", "az2", "ACTIVE"), "the old zone is not carried over to a host outside it"

    result = bare.converge(hypervisor_hostname="compute4", allow_replace=True, create_before_destroy=False)

    assert order(result) == ["delete", "create"]
    assert place() == ("compute4", "az2", "ACTIVE")


@pytest.mark.slow
def test_recorded_values_must_be_given_again(web, cloud, admin, name):
    hidden = {
        "user_data": "#cloud-config\n",
        "admin_pass": "correct horse",
        "personality": MOTD,
        "scheduler_hints": {"group": cloud.create_server_group()["name"]},
    }
    web(**hidden)
    for omitted in ("user_data", "admin_pass", "personality"):
        assert omitted in web.refused(**ELSEWHERE, **hidden | {omitted: None})["msg"]

    edited = hidden | {"user_data": "#cloud-config\n# new\n", "ignore_changes": ["user_data"]}
    web.converge(**ELSEWHERE, **edited)

    new = admin.server(the_server(cloud, name))
    assert user_data_of(admin, new).decode() == edited["user_data"]
    assert len(new["server_groups"]) == 1
    (build,) = cloud.guest(new)
    assert build["password"] == "correct horse"
    assert "/etc/motd" in str(build["files"])


def test_building_first_keeps_floating_ips_and_unlisted_volumes(web, cloud, faults, name):
    second = cloud.create_network(routed=True)
    mine = cloud.create_floating_ip()["floating_ip_address"]
    web = web.using(
        network=[POOLED, {"name": second["name"], "floating_ip": mine}],
        block_device=[root_from("cirros", delete_on_termination=True), blank(2, delete_on_termination=False)],
    )
    old = web()["instance"]
    pooled = old["network"][0]["floating_ip"]
    old_root, kept = volume_at(cloud, old, "vda"), volume_at(cloud, old, "vdb")
    unlisted = cloud.create_volume()
    cloud.attach(old, unlisted, delete_on_termination=True)

    faults.max_microversion(nova="2.79")
    assert unlisted["id"] in web.refused(**ELSEWHERE)["msg"]
    faults.clear()
    assert "root volume" in web.refused(**ELSEWHERE, block_device=None)["msg"]

    result = web.converge(**ELSEWHERE)

    new = the_server(cloud, name)
    assert order(result) == ["create", "delete"]
    for volume in (old_root, kept, unlisted):
        assert volume["id"] in result.preview.diff
    assert cloud.volume(old_root) is None
    assert cloud.volume(kept)["status"] == cloud.volume(unlisted)["status"] == "available"
    assert len(flags(cloud, new)) == 2
    assert floating(cloud)[pooled] == port_on(cloud, new, "private")["id"]
    assert floating(cloud)[mine] == port_on(cloud, new, second)["id"]
    assert [nic["floating_ip"] for nic in result["instance"]["network"]] == [pooled, mine]

    web(state="absent")
    assert pooled not in floating(cloud)
    assert floating(cloud)[mine] is None


def test_a_failed_build_leaves_the_old_server_as_it_was(web, cloud, name):
    web = web.using(network=[POOLED, {**BACKEND, "port_security_enabled": False}])
    old = web()["instance"]
    unlisted = cloud.create_volume()
    cloud.attach(old, unlisted, delete_on_termination=True)

    def everything():
        ports = {port["id"] for port in cloud.ports()}
        return ports, {volume["id"] for volume in cloud.volumes()}, floating(cloud), flags(cloud, old)

    before = everything()
    result = web.fails(**ELSEWHERE, metadata=FAILING, block_device=[blank()])

    assert old["id"] in result["msg"]
    assert (the_server(cloud, name)["id"], cloud.server(old)["status"]) == (old["id"], "ACTIVE")
    after = everything()
    assert [now - then for now, then in zip(after[:2], before[:2])] == [set(), set()]
    assert after[2:] == before[2:]
    assert holders(cloud, unlisted) == {old["id"]}
    web.ok()


def test_deleting_first_moves_ports_addresses_and_volumes(web, cloud, name):
    port, root, data = cloud.create_port("backend"), cloud.create_volume(image="cirros"), cloud.create_volume()
    address = cloud.free_ip()
    web = web.using(
        image_name=None,
        network=[{**POOLED, "fixed_ip_v4": address}, {"port": port["name"]}],
        block_device=[
            existing(root, boot_index=0, delete_on_termination=True),
            existing(data, delete_on_termination=True, boot_index=-1),
            blank(volume_name=f"{name}-named"),
        ],
    )
    old = web()["instance"]
    volumes, pooled = flags(cloud, old), old["network"][0]["floating_ip"]

    result = web.converge(**ELSEWHERE)

    new = the_server(cloud, name)
    assert new["id"] != old["id"]
    assert order(result)[-2:] == ["delete", "create"]
    assert "deleted first" in result.preview.diff
    assert "DELETED" not in told(result)
    assert address not in told(result).replace(f"the address {address}", "")
    assert flags(cloud, new) == volumes
    assert volumes[root["id"]] is volumes[data["id"]] is True
    assert volume_at(cloud, new, "vda")["id"] == root["id"]
    assert port_on(cloud, new, "backend")["id"] == port["id"]
    assert ipv4(cloud.port(port)) == ipv4(port)
    assert ipv4(port_on(cloud, new, "private")) == address
    assert floating(cloud)[pooled] == port_on(cloud, new, "private")["id"]


@pytest.mark.slow
def test_a_failed_build_after_deleting_first_loses_nothing(web, cloud, name):
    port, data, unlisted = cloud.create_port("backend"), cloud.create_volume(), cloud.create_volume()
    web = web.using(
        network=[POOLED, {"port": port["id"]}],
        block_device=[existing(data, delete_on_termination=True), blank(volume_name=f"{name}-named")],
        metadata={},
        create_before_destroy=False,
    )
    old = web()["instance"]
    volumes, pooled = flags(cloud, old), old["network"][0]["floating_ip"]
    cloud.attach(old, unlisted, delete_on_termination=True)

    web.fails(**ELSEWHERE, metadata=FAILING)

    assert cloud.servers(name) == []
    assert cloud.port(port)
    assert all(cloud.volume(volume) for volume in (*volumes, unlisted))
    assert pooled in floating(cloud)

    web.converge(**ELSEWHERE)

    new = the_server(cloud, name)
    assert new["status"] == "ACTIVE"
    assert flags(cloud, new) == volumes
    assert cloud.port(port)["device_id"] == new["id"]
    assert floating(cloud)[pooled] == port_on(cloud, new, "private")["id"]


@pytest.mark.parametrize("detach_first", [False, True])
@pytest.mark.slow
def test_a_port_that_nova_made_survives_once_the_task_names_it(web, cloud, name, detach_first):
    """Nova would delete it with the server, and on a detach."""
    old = web(network=[POOLED])["instance"]
    port = port_on(cloud, old, "private")

    web = web.using(**ELSEWHERE, network=[{"port": port["id"], "floating_ip_pool": "public"}])
    assert "create_before_destroy: false" in web.refused()["msg"]

    web.converge(create_before_destroy=False, vendor_options={"detach_ports_before_destroy": detach_first})

    now = port_on(cloud, the_server(cloud, name), "private")
    assert cloud.server(old) is None
    assert (now["id"], now["fixed_ips"]) == (port["id"], port["fixed_ips"])
    assert floating(cloud)[old["address"]] == port["id"]


@pytest.mark.slow
def test_a_new_image_replaces_a_volume_backed_server(web, cloud, name):
    web = web.using(image_name=None)
    old = web(block_device=[root_from("cirros"), blank(2, delete_on_termination=True)])["instance"]
    old_root, no_longer_listed = volume_at(cloud, old, "vda"), volume_at(cloud, old, "vdb")
    web = web.using(block_device=[root_from("debian")])
    assert "allow_replace" in web.refused(allow_rebuild=True)["msg"]

    result = web.converge(allow_replace=True, create_before_destroy=False)

    assert (result["action"], order(result)) == ("replace", ["delete", "create"])
    assert volume_at(cloud, the_server(cloud, name), "vda")["volume_image_metadata"]["image_name"] == "debian"
    assert cloud.volume(old_root)["status"] == cloud.volume(no_longer_listed)["status"] == "available"


@pytest.mark.slow
def test_on_a_cloud_that_soft_deletes(web, cloud, faults, name):
    faults.soft_delete()
    old = web(network=[POOLED])["instance"]
    unlisted = cloud.create_volume()
    cloud.attach(old, unlisted, delete_on_termination=True)

    result = web.converge(**ELSEWHERE, network=[POOLED])

    assert cloud.server(old)["status"] == "SOFT_DELETED"
    assert [each["type"] for each in result["remaining"]] == ["server"]
    assert cloud.volume(unlisted)["status"] == "available"

    address = ipv4(port_on(cloud, the_server(cloud, name), "private"))
    web.converge(allow_replace=True, network=[{**POOLED, "fixed_ip_v4": address}])

    new = the_server(cloud, name)
    assert (new["OS-EXT-AZ:availability_zone"], ipv4(port_on(cloud, new, "private"))) == ("az1", address)


@pytest.mark.slow
def test_a_shelved_server_keeps_its_volumes_through_a_replace(web, cloud, name):
    data, unlisted = cloud.create_volume(), cloud.create_volume()
    web = web.using(block_device=[existing(data, delete_on_termination=True)])
    old = web()["instance"]
    cloud.attach(old, unlisted, delete_on_termination=True)
    cloud.act(old, "shelve", until="SHELVED_OFFLOADED")

    assert "as it was" in web.fails(config_drive=True, allow_replace=True, metadata=FAILING)["msg"]
    cloud.act(old, "unshelve", until="ACTIVE")
    assert (holders(cloud, data), flags(cloud, old)) == ({old["id"]}, {data["id"]: True, unlisted["id"]: True})
    cloud.act(old, "shelve", until="SHELVED_OFFLOADED")

    web.converge(config_drive=True, allow_replace=True)

    new = the_server(cloud, name)
    assert (new["status"], new["config_drive"]) == ("SHELVED_OFFLOADED", "True")
    assert flags(cloud, new) == {data["id"]: True}
    assert cloud.volume(unlisted)["status"] == "available"


def test_an_unfinished_replace_is_finished(web, cloud, name):
    web = web.using(network=[POOLED])
    old = web()["instance"]
    unlisted = cloud.create_volume()
    cloud.attach(old, unlisted, delete_on_termination=True)
    new = leave_unfinished(web, cloud, old)

    refusal = web.refused(availability_zone="az2")
    assert old["id"] in refusal["msg"]
    assert "allow_replace" in refusal["msg"]
    result = web.converge(**ELSEWHERE)

    assert order(result) == ["delete"]
    assert the_server(cloud, name)["id"] == result["instance"]["id"] == new["id"]
    assert floating(cloud)[old["address"]] == port_on(cloud, new, "private")["id"]
    assert cloud.volume(unlisted)["status"] == "available"


@pytest.mark.slow
def test_an_unfinished_replace_is_undone_by_the_old_task(web, cloud, name):
    web = web.using(network=[POOLED], block_device=[root_from("cirros", delete_on_termination=True)])
    old = web()["instance"]
    volumes = flags(cloud, old)
    new = leave_unfinished(web, cloud, old, after=MOVE)
    (new_root,) = flags(cloud, new)

    assert new["id"] in web.refused()["msg"]
    web.converge(allow_replace=True)

    assert the_server(cloud, name)["id"] == old["id"]
    assert flags(cloud, old) == volumes
    assert cloud.volume(new_root) is None
    assert floating(cloud)[old["address"]] == port_on(cloud, old, "private")["id"]


@pytest.mark.slow
def test_an_old_server_that_fails_to_delete_goes_in_the_next_run(web, cloud, name):
    old = web(metadata={"devcloud_fail": "delete"})["instance"]

    assert old["id"] in web.fails(**ELSEWHERE, metadata={})["msg"]
    assert cloud.server(old)["status"] == "ERROR"
    result = web.converge(**ELSEWHERE, metadata={})

    assert order(result) == ["delete"]
    assert the_server(cloud, name)["OS-EXT-AZ:availability_zone"] == "az2"


@pytest.mark.slow
def test_a_server_that_never_booted_is_built_again_on_its_volume(web, cloud, name):
    root = cloud.create_volume(image="cirros")
    web = web.using(image_name=None, block_device=[existing(root, delete_on_termination=True)])
    web.fails(metadata=FAILING)
    broken = the_server(cloud, name)
    assert broken["status"] == "ERROR"
    assert cloud.volume(root)

    assert broken["fault"]["message"].rstrip(". ") in web.refused(metadata={}, allow_rebuild=True)["msg"]
    result = web.converge(metadata={}, allow_replace=True)

    new = the_server(cloud, name)
    assert (result["action"], new["status"]) == ("replace", "ACTIVE")
    assert flags(cloud, new) == {root["id"]: True}


@pytest.mark.slow
def test_a_server_that_has_run_is_not_replaced_for_being_in_error(web, cloud, admin, name):
    old = web()["instance"]
    admin.act(old, "os-resetState", {"state": "error"}, until="ERROR")

    assert "ERROR" in web.refused(allow_replace=True)["msg"]
    assert "ERROR" in web.refused(allow_replace=True, metadata={"a": "b"}, power_state="active")["msg"]
    web.converge(**ELSEWHERE)

    assert the_server(cloud, name)["status"] == "ACTIVE"


@pytest.mark.slow
def test_settling_keeps_the_old_server_if_a_resize_will_do(web, cloud, name):
    web = web.using(availability_zone=None)
    old = web(availability_zone="az1")["instance"]
    leave_unfinished(web, cloud, old, flavor_name="m1.small")

    web(flavor_name="m1.small", allow_replace=True)

    kept = the_server(cloud, name)
    assert (kept["id"], kept["flavor"]["original_name"]) == (old["id"], "m1.small")


@pytest.mark.slow
def test_a_replace_that_an_earlier_release_left_unfinished_is_undone(web, cloud, name):
    """It has no note, and its floating IP has moved."""
    web = web.using(network=[POOLED])
    old = web()["instance"]
    new = leave_unfinished(web, cloud, old, after=MOVE)
    for tag in (tag for tag in new["tags"] if tag.startswith("sp1.n0")):
        cloud.nova.delete(f"/servers/{new['id']}/tags/{tag}")

    web.converge(allow_replace=True)

    assert the_server(cloud, name)["id"] == old["id"]
    assert floating(cloud)[old["address"]] == port_on(cloud, old, "private")["id"]


@pytest.mark.slow
def test_a_rejected_delete_does_not_undo_a_new_server_that_an_earlier_run_made(web, cloud, faults):
    """It may have been at work for a long time."""
    old = web()["instance"]
    new = leave_unfinished(web, cloud, old)
    faults.rule("nova", "DELETE", f"/servers/{old['id']}$", status=403, count=-1)

    assert "not undone" in web.fails(**ELSEWHERE)["msg"]

    assert cloud.server(old)["status"] == cloud.server(new)["status"] == "ACTIVE"


@pytest.mark.slow
def test_a_build_that_takes_too_long_gives_the_old_server_its_volume_back(web, cloud, name):
    web = web.using(block_device=[blank(volume_name=name)])
    old = web()["instance"]
    volumes = flags(cloud, old)

    result = web.fails(**ELSEWHERE, metadata={"devcloud_build_seconds": "10"}, timeout=6)

    assert not missing_from(result["msg"], "timeout", "as it was"), result["msg"]
    assert (the_server(cloud, name)["id"], cloud.server(old)["status"]) == (old["id"], "ACTIVE")
    assert flags(cloud, old) == volumes


@pytest.mark.slow
def test_a_boot_that_nova_rejects_leaves_no_reservation(instance, project, admin, name):
    """Nova counts a group's members only after it has reserved the volumes."""
    group = project.create_server_group(policy="soft-anti-affinity")
    admin.nova.put(f"/os-quota-sets/{project.project_id}", {"quota_set": {"server_group_members": 1}})
    db = instance.using(cloud=project.name, name=name, **BARE, block_device=[blank(volume_name=name)])
    grouped = db.using(scheduler_hints={"group": group["name"]}, allow_replace=True)
    old = db()["instance"]

    def take_the_last_place():
        project.create_server(networks="none", scheduler_hints={"group": group["id"]})

    with at_write(Write(), after=take_the_last_place):
        result = grouped.fails()

    assert not missing_from(result["msg"], "HTTP 403", "as it was", "create_before_destroy"), result["msg"]
    assert (project.server(old)["status"], holders(project, *project.volumes(name))) == ("ACTIVE", {old["id"]})
    assert "which is its quota" in grouped.refused()["msg"]


@pytest.mark.slow
def test_deleting_first_makes_the_new_volumes_while_the_old_server_exists(instance, project, admin, name):
    disks = [root_from("cirros", delete_on_termination=True), blank(2, delete_on_termination=True, volume_type="ssd")]
    db = instance.using(cloud=project.name, name=name, flavor_name="m1.tiny", network_mode="none", block_device=disks)
    old = db(availability_zone="az1", metadata={"role": "db"})["instance"]
    db, volumes = db.using(config_drive=True, create_before_destroy=False, allow_replace=True), flags(project, old)
    admin.cinder.put(f"/os-quota-sets/{project.project_id}", {"quota_set": {"volumes_ssd": 1}})

    assert "as it was" in db.fails()["msg"]
    assert {each["id"] for each in project.volumes()} == flags(project, old).keys() == volumes.keys()

    admin.cinder.put(f"/os-quota-sets/{project.project_id}", {"quota_set": {"volumes_ssd": 2}})
    approval = db.check().plan
    assert kill_after(Write("POST", f"/servers/{old['id']}/action"), db)
    db(expect_plan=approval)
    db.ok()
    new = the_server(project, name)
    assert (new["metadata"], new["OS-EXT-AZ:availability_zone"]) == ({"role": "db"}, "az1")
    assert flags(project, new) == {each["id"]: True for each in project.volumes()}
    assert [(volume_at(project, new, each)["size"]) for each in ("vda", "vdb")] == [1, 2]
    assert not [key for each in project.volumes() for key in each["metadata"] if key.startswith("stackplan")]


@pytest.mark.slow
def test_a_playbook_that_turns_protection_off_first_can_be_run_again_after_a_failed_build(web, instance, cloud, name):
    web = web.using(network=[POOLED], user_data="mine", create_before_destroy=False)
    address = web(availability_zone="az1")["instance"]["address"]
    web.fails(**ELSEWHERE, metadata={"devcloud_fail": "build"})

    assert "unfinished" in instance.ok(name=name, deletion_protection=False).warnings[0]

    assert web.converge(**ELSEWHERE)["instance"]["address"] == address


@pytest.mark.slow
def test_ports_that_are_unplugged_before_the_delete_go_back_if_the_run_dies(web, cloud):
    network = [PRIVATE, {"port": cloud.create_port("backend")["id"]}]
    web = web.using(network=network, vendor_options={"detach_ports_before_destroy": True}, allow_replace=True)
    old = web(availability_zone="az1")["instance"]
    assert kill_after(Write("DELETE", "/os-interface/"), web.using(**ELSEWHERE | {"network": [PRIVATE]}))
    wait_until(lambda: len(cloud.ports(old)) == 1, "the port to be unplugged")

    web(availability_zone="az1")

    assert {port["id"] for port in cloud.ports(old)} == {nic["port"] for nic in old["network"]}
