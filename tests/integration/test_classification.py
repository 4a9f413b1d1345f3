"""What an edit to each argument is classified as. The tests plan against one server, and never change it."""

import base64

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.arguments import SERVER_OPTIONS
from tests.support.results import missing_from
from tests.support.samples import blank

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
    assert {*EDITS, *STEERING, "id"} == set(SERVER_OPTIONS)


@pytest.mark.parametrize("argument", [argument for argument, row in EDITS.items() if row[2] == "update"])
@pytest.mark.slow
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
