"""Edits in place, and what every other kind of edit is classified as."""

import base64

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._arguments.server import SERVER
from tests.support.readings import groups_of, record_of, tags_of
from tests.support.results import missing_from
from tests.support.samples import BARE, TINY, blank

GRADES = ["allow_stopping_for_update", "allow_rebuild", "allow_replace"]
CONSENT = dict(zip(["resize", "rebuild", "replace"], GRADES))
LOSS = {"resize": "stopped", "rebuild": "erased", "replace": "deleted"}

STANDING = {
    "image_name": "cirros",
    "flavor_name": "m1.eph",
    "key_pair": "key1",
    "user_data": "#cloud-config\nhostname: one\n",
    "availability_zone": "az1",
    "network": [{"name": "private"}],
    "rebuild_trigger": "first",
    "metadata": {"role": "web"},
}

# Each argument: the edit, the field of its change, and its action. A callable edit needs the cloud.
EDITS = {
    "name": ({"name": "renamed"}, "name", "update"),
    "description": ({"description": "new"}, "description", "update"),
    "metadata": ({"metadata": {"role": "db"}}, "metadata", "update"),
    "tags": ({"tags": ["new"]}, "tags", "update"),
    "security_groups": ({"security_groups": ["default", "web"]}, "security_groups", "update"),
    "admin_pass": ({"admin_pass": "another one"}, "admin_pass", "update"),
    "power_state": ({"power_state": "shutoff"}, "power_state", "update"),
    "deletion_protection": ({"deletion_protection": True}, "deletion_protection", "update"),
    "network": ({"network": [{"name": "private"}, {"name": "backend"}]}, "network", "update"),
    "flavor_name": ({"flavor_name": "m1.medium"}, "flavor", "resize"),
    "flavor_id": ({"flavor_id": "3"}, "flavor", "resize"),
    "flavor_min": ({"flavor_name": None, "flavor_min": {"ram": 4096}}, "flavor", "resize"),
    "image_name": ({"image_name": "debian"}, "image", "rebuild"),
    "image_id": (lambda cloud: {"image_id": cloud.image("debian")["id"]}, "image", "rebuild"),
    "image_family": ({"image_name": None, "image_family": "debian"}, "image", "rebuild"),
    "user_data": ({"user_data": "#cloud-config\nhostname: two\n"}, "user_data", "rebuild"),
    "user_data_base64": ({"user_data": None, "user_data_base64": "dHdv"}, "user_data", "rebuild"),
    "personality": ({"personality": [{"file": "/etc/motd", "content": "hi"}]}, "personality", "rebuild"),
    "key_pair": ({"key_pair": "key2"}, "key_pair", "rebuild"),
    "rebuild_trigger": ({"rebuild_trigger": "second"}, "rebuild_trigger", "rebuild"),
    "block_device": ({"block_device": [blank(destination_type="local")]}, "block_device", "replace"),
    "availability_zone": ({"availability_zone": "az2"}, "availability_zone", "replace"),
    "availability_zone_hints": (
        {"availability_zone": None, "availability_zone_hints": "az2:compute3"},
        "availability_zone",
        "replace",
    ),
    "hypervisor_hostname": ({"hypervisor_hostname": "compute2"}, "hypervisor_hostname", "replace"),
    "config_drive": ({"config_drive": True}, "config_drive", "replace"),
    "scheduler_hints": ({"scheduler_hints": {"target_cell": "cell1"}}, "scheduler_hints", "replace"),
    "network_mode": ({"network": None, "network_mode": "none"}, "network_mode", "replace"),
}
STEERING = {
    "stop_before_destroy": True,
    "force_delete": True,
    "create_before_destroy": False,
    "vendor_options": {"ignore_resize_confirmation": True, "detach_ports_before_destroy": True},
    "purge_metadata": True,
    "purge_tags": True,
    "purge_security_groups": True,
    "ignore_changes": ["image"],
}


def edit_of(argument, cloud):
    edit = EDITS[argument][0]
    return edit(cloud) if callable(edit) else edit


def test_the_tables_here_hold_every_argument():
    assert {*EDITS, *STEERING, "id"} == set(SERVER)


@pytest.mark.parametrize("argument", [argument for argument, row in EDITS.items() if row[2] == "update"])
def test_an_update_needs_no_consent(standing, cloud, argument):
    (server,) = cloud.servers(standing.arguments["name"])
    preview = standing.check(id=server["id"], **edit_of(argument, cloud))
    assert (preview["changed"], preview["action"], preview.fields) == (True, "update", [EDITS[argument][1]])
    assert preview["instance"]["id"] == server["id"]
    assert argument in preview.diff


@pytest.mark.parametrize("argument", [argument for argument, row in EDITS.items() if row[2] != "update"])
def test_a_disruptive_edit_is_refused_whole_without_its_grade_of_consent(standing, cloud, argument):
    field, action = EDITS[argument][1:]
    task, option = standing.using(**edit_of(argument, cloud)), CONSENT[action]
    lower_grades = dict.fromkeys(GRADES[: GRADES.index(option)], True)

    refusal = task.refused(description="harmless", **lower_grades)
    assert not missing_from(refusal["msg"], field, LOSS[action], option), refusal["msg"]
    assert refusal["action"] == action
    assert {change["field"]: change["action"] for change in refusal.changes}.items() >= {(field, action)}

    preview = task.check(**{option: True})
    assert (preview["changed"], preview["action"]) == (True, action)
    assert not missing_from(preview.diff, field, LOSS[action]), preview.diff


def test_a_refusal_names_every_field_and_the_highest_grade_covers_them_all(standing):
    task = standing.using(flavor_name="m1.medium", key_pair="key2", config_drive=True)
    refusal = task.refused()
    assert refusal["action"] == "replace"
    assert not missing_from(refusal["msg"], "flavor", "key_pair", "config_drive", "allow_replace"), refusal["msg"]
    assert task.check(allow_replace=True)["action"] == "replace"
    assert standing.check(flavor_name="m1.medium", allow_rebuild=True)["action"] == "resize"


def test_a_server_found_by_id_is_never_replaced(standing, cloud):
    (server,) = cloud.servers(standing.arguments["name"])
    assert "id" in standing.refused(id=server["id"], config_drive=True, allow_replace=True)["msg"].split()


def test_steering_omitted_and_respelt_arguments_change_nothing(standing, cloud):
    standing.ok(**STEERING | {"network": [{"name": "private", "access_network": True}]})
    standing.ok(**dict.fromkeys(GRADES, True))
    standing.ok(**dict.fromkeys(STANDING))
    respelt = standing.ok(
        image_id=cloud.image("cirros")["id"],
        flavor_id=4,
        user_data=None,
        user_data_base64=base64.b64encode(STANDING["user_data"].encode()).decode(),
        config_drive=False,
        personality=[],
        scheduler_hints={},
        description="",
        tags=[],
    )
    assert (respelt["action"], respelt["unverified"], respelt.diff) == ("noop", [], "")


def test_empty_user_data_means_none(standing):
    assert standing.refused(user_data="").fields == ["user_data"]


@pytest.mark.parametrize("argument", [argument for argument in EDITS if argument != "name"])
def test_ignore_changes_takes_every_argument(standing, cloud, argument):
    standing.ok(**edit_of(argument, cloud), ignore_changes=[argument])


def test_ignoring_image_and_flavor_covers_every_spelling_and_nothing_else(standing):
    task = standing.using(image_name=None, image_family="nonesuch", flavor_id="99", ignore_changes=["image", "flavor"])
    task.ok()
    assert task.refused(key_pair="key2").fields == ["key_pair"]


def test_ignored_arguments_apply_to_a_new_server(instance, name, cloud):
    web = instance.using(name=name, **BARE, ignore_changes=["metadata", "power_state", "user_data"])
    made = web.converge(metadata={"born": "yes"}, power_state="paused", user_data="one")["instance"]
    assert (cloud.server(made)["metadata"], cloud.server(made)["status"]) == ({"born": "yes"}, "PAUSED")

    web.converge(description="written beside an ignored edit", metadata={}, user_data="two")
    assert cloud.server(made)["metadata"] == {"born": "yes"}
    assert web.refused(user_data="two", ignore_changes=[]).fields == ["user_data"], "the record keeps what was applied"


def test_name_and_description_change_in_place(instance, name, cloud):
    made = instance(name=name, **BARE, description="first", user_data="x")["instance"]
    by_id = instance.using(id=made["id"].upper(), user_data="x")
    assert by_id.ok()["instance"]["name"] == name

    result = by_id.converge(name=f"{name} (é)", description="second")
    server = cloud.server(made)
    assert (server["name"], server["description"]) == (f"{name} (é)", "second")
    assert [(each["field"], each["before"], each["after"]) for each in result.changes] == [
        ("name", name, f"{name} (é)"),
        ("description", "first", "second"),
    ]
    assert not missing_from(result.preview.diff, "first -> second", "in place")
    assert instance.ok(name=f"{name} (é)", user_data="x")["unverified"] == [], "the record follows the server"

    by_id.converge(description="")
    assert not cloud.server(made)["description"]
    assert cloud.actions(made) == ["create"]


def test_metadata_that_others_added_stays_unless_purged(instance, name, cloud):
    web = instance.using(name=name, **BARE)
    made = web(metadata={"role": "web", "old key": "1", "kept": "1"})["instance"]

    def metadata():
        return cloud.server(made)["metadata"]

    cloud.set_metadata(made, role="tampered", foreign="x")
    result = web.converge(metadata={"role": "web", "kept": "1", "empty": ""})
    assert metadata() == {"role": "web", "kept": "1", "empty": "", "foreign": "x"}
    assert not missing_from(result.diff, "tampered -> web", "- metadata.old key", "+ metadata.empty"), result.diff
    assert missing_from(result.diff, "foreign", "kept") == ["foreign", "kept"]
    assert result["instance"]["metadata"] == {"role": "web", "kept": "1", "empty": ""}
    assert result["instance"]["all_metadata"] == result.preview["instance"]["all_metadata"] == metadata()

    web.ok()
    web.converge(metadata={"role": "db", "empty": ""}, purge_metadata=False)
    assert metadata() == {"role": "db", "kept": "1", "empty": "", "foreign": "x"}

    web.converge(metadata={})
    assert metadata().keys() & {"role", "empty", "foreign"} == {"foreign"}

    cloud.set_metadata(made, role="now someone else's")
    web.ok(metadata={})
    web.converge(metadata={"only": 1}, purge_metadata=True)
    assert metadata() == {"only": "1"}


def test_tags_that_others_added_stay_unless_purged(instance, name, cloud):
    web = instance.using(name=name, **BARE, user_data="x")
    made = web(tags=["a", "50% #1?"])["instance"]
    for tag in ("foreign", "sp1.from-a-later-release"):
        cloud.nova.put(f"/servers/{made['id']}/tags/{tag}")

    def tags():
        return tags_of(cloud.server(made))

    seen = web.ok(tags=["50% #1?", "a", "a"])["instance"]
    assert (seen["tags"], seen["all_tags"]) == (["50% #1?", "a"], ["50% #1?", "a", "foreign"])

    web.converge(tags=["a", "b"])
    assert tags() == ["a", "b", "foreign"]

    cloud.nova.delete(f"/servers/{made['id']}/tags/a")
    web.converge(tags=["a", "c"], purge_tags=False)
    assert tags() == ["a", "b", "c", "foreign"]

    too_many = [f"t{number}" for number in range(49)]
    assert "tags" in web.refused(tags=too_many)["msg"]

    web.converge(tags=[], purge_tags=True)
    assert tags() == []
    assert "sp1.from-a-later-release" in record_of(cloud.server(made))
    assert web.refused(user_data="y").fields == ["user_data"], "purging spares the record"


def test_security_groups_that_others_added_stay_unless_purged(instance, name, cloud):
    foreign, open_port = cloud.create_security_group(), cloud.create_port("backend", port_security_enabled=False)
    network = [{"name": "private"}, {"name": "backend"}, {"port": open_port["id"]}]
    web = instance.using(name=name, **TINY, network=network)
    first, second = [nic["port"] for nic in web(security_groups=["web"])["instance"]["network"][:2]]

    def groups():
        return groups_of(cloud, first), groups_of(cloud, second)

    both = [cloud.security_group("web")["id"], foreign["id"]]
    cloud.neutron.put(f"/ports/{first}", {"port": {"security_groups": both}})
    (warning,) = web.ok(security_groups=["web"]).warnings
    assert not missing_from(warning, name, foreign["name"], "purge_security_groups")
    assert web.ok(security_groups=["web"], purge_security_groups=False).warnings == []
    assert web.ok().warnings == []

    result = web.converge(security_groups=["db"])
    assert groups() == (["db", foreign["name"]], ["db"])
    assert result["instance"]["security_groups"] == ["db", foreign["name"]]
    assert not missing_from(result.diff, "- security_groups: web", "+ security_groups: db"), result.diff

    web.converge(security_groups=["web"], purge_security_groups=False)
    assert groups() == (["db", foreign["name"], "web"], ["db", "web"])

    cloud.neutron.put(f"/ports/{second}", {"port": {"security_groups": []}})
    drift = web.converge(security_groups=["web"], purge_security_groups=False)
    assert groups()[1] == ["web"]
    assert "+ security_groups: web" in drift.diff

    assert "nonesuch" in web.fails(security_groups=["nonesuch"], description="harmless")["msg"]
    assert not cloud.servers(name)[0]["description"]

    web.converge(security_groups=[], purge_security_groups=True)
    assert groups() == ([], [])
    assert cloud.port(open_port)["port_security_enabled"] is False


def test_a_catalogue_that_moves_changes_no_server(instance, name, cloud, admin):
    image, flavor, network = cloud.create_image(), admin.create_flavor(), cloud.create_network()
    web = instance.using(
        name=name,
        image_name=image["name"],
        flavor_name=flavor["name"],
        network=[{"name": network["name"]}],
        allow_replace=True,
    )
    made = web()["instance"]

    cloud.update_image(image, name=f"{image['name']}-old")
    cloud.create_image(image["name"])
    assert web.ok()["instance"]["image_id"] == image["id"]

    cloud.glance.delete(f"/images/{image['id']}")
    admin.nova.delete(f"/flavors/{flavor['id']}")
    cloud.neutron.put(f"/networks/{network['id']}", {"network": {"name": "renamed"}})
    seen = web.ok()["instance"]
    assert (seen["id"], seen["image_id"], seen["flavor_id"]) == (made["id"], image["id"], flavor["id"])
    web.ok(image_id=image["id"], flavor_id=flavor["id"])
