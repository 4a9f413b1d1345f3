"""Users keep change ids from a review to a run, perhaps across an upgrade. A pin that fails needs an upgrade step."""

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._core.approval import Approval, plan_ids
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.attachment.arguments import wanted_attachment
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.attachment.plan import plan_attachment
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.lookups import FLAVOR, IMAGE, Flavor, Image
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.network.model import NETWORK
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.port.model import PORT, Port
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.arguments import SERVER_OPTIONS
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.fields import FIELD_OF_ARGUMENT
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.model import Server
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import SERVER
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.volume.arguments import wanted_volume
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.volume.model import VOLUME, Volume
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.volume.plan import plan_volume
from ansible_collections.stackplan.compute.plugins.module_utils._tasks import attachment, volume
from ansible_collections.stackplan.compute.plugins.module_utils._unknown import Origin
from tests.support.model import Model
from tests.support.model_steps import with_state
from tests.support.model_tasks import WEB, apply, model_with, plan
from tests.support.samples import BACKEND, MOTD, POOLED, PRIVATE, UNKNOWN, blank

ADDRESS = Origin("server", "db one", "fixed_ip_v4", "private")
PINNED = {"image_id": "i1", "flavor_id": "f1", "user_data": ""}


@pytest.fixture
def model():
    """With ids that do not depend on how the model counts."""
    model = Model()
    model.put(IMAGE, Image("i1", "one"))
    model.put(IMAGE, Image("i2", "two"))
    model.put(FLAVOR, Flavor("f2", "large", 2, 1024, 2))
    flavor = model.put(FLAVOR, Flavor("f1", "small"))
    server = Server("s1", "old", model.project_id, flavor=flavor, image_id="i1", zone="az1", metadata={"a": "1"})
    model.put(SERVER, server)
    model.put(VOLUME, Volume("v1", "data"))
    model.put(PORT, Port("p1", "", network_id=model.only(NETWORK, "private").id, device_id="s1"))
    return model


def covers(reviewed, planned, resolve=lambda origin: ()):
    approval = Approval(plan_ids(reviewed), resolve)
    return bool(planned.changes) and all(approval.covers(planned, each) for each in planned.changes)


SERVER_PINS = {
    "create": {"name": "new", **PINNED, "network": [POOLED], "block_device": [blank()], "admin_pass": "sesame"},
    "create with an unknown": {"name": "new", **PINNED, "network": [PRIVATE], "user_data": f"db={ADDRESS.placeholder}"},
    "update": {"name": "old", "metadata": {"b": "2"}, "purge_metadata": True, "network": [PRIVATE, BACKEND]},
    "resize": {"name": "old", "flavor_name": "large"},
    "rebuild": {"name": "old", "image_name": "two"},
    "replace": {"name": "old", **PINNED, "availability_zone": "az2"},
    "delete": {"name": "old", "state": "absent"},
}
PINS = {
    "create": ["88c3dc4ef16d8efc51781206e6c6", "88c3dc4efc43b2a218a84027bc1c"],
    "create with an unknown": ["88c3dc4e7f6105b31669b367a584@server:db%20one:fixed_ip_v4:private=23.3"],
    "update": ["8f45425ee6134029c4d91da5c3f6-50bdeed3eac0", "8f45425ecb4012955117324f0d6e"],
    "resize": ["8f45425ed725135f670eded677b5"],
    "rebuild": ["8f45425e3e6aee0a89be1b731470", "8f45425e3dd9c087b3f40415c880"],
    "replace": [
        "8f45425ea2d56552c00103339653-17abebe9854e-1aa25292323f",
        "8f45425e1bfedea64b34dd3f3ffd",
        "8f45425e8e2ec465dd8c7e1aefc8",
    ],
    "delete": ["8f45425ec794f12859408f0ea067-17abebe9854e-1aa25292323f"],
    "volume": ["67bf0873aa3318054f7869477c41"],
    "attachment": ["d1e8e08bf964ba4169e076b07011", "d1e8e08bf1916ee21b246ea9f672@server:old:successor:s1=6.0"],
}


def test_pinned_ids(model):
    found = {name: plan_ids(plan(model, arguments)) for name, arguments in SERVER_PINS.items()}
    new_volume = wanted_volume(volume.TASK.validated({"name": "new", "size": 1, "timeout": 5}))
    found["volume"] = plan_ids(plan_volume(model, new_volume, []))
    link = wanted_attachment(attachment.TASK.validated({"instance": "old", "volume": "data"}))
    found["attachment"] = plan_ids(plan_attachment(model, link))
    assert found == PINS


OTHER_VALUES = {
    "name": "other",
    "description": "a",
    "image_id": "i2",
    "image_name": "two",
    "image_family": "two",
    "flavor_id": "f2",
    "flavor_name": "large",
    "flavor_min": {"vcpus": 1},
    "user_data": "a",
    "user_data_base64": "YQ==",
    "personality": MOTD,
    "key_pair": "key1",
    "admin_pass": "a",
    "rebuild_trigger": "1",
    "availability_zone": "az1",
    "availability_zone_hints": "az1",
    "hypervisor_hostname": "node",
    "scheduler_hints": {"group": "spread"},
    "config_drive": True,
    "network": [{**PRIVATE, "port_security_enabled": False}],
    "network_mode": "none",
    "security_groups": ["web"],
    "block_device": [blank()],
    "metadata": {"admin_pass": "a"},
    "tags": ["a"],
    "power_state": "shutoff",
    "deletion_protection": True,
}


@pytest.mark.parametrize("argument", [name for name in SERVER_OPTIONS if name in FIELD_OF_ARGUMENT])
def test_a_create_covers_every_argument_that_describes_the_server(model, argument):
    field = FIELD_OF_ARGUMENT[argument]
    edit = dict.fromkeys((*field.arguments, *field.excludes)) | {argument: OTHER_VALUES[argument]}
    reviewed = plan(model, WEB)
    assert covers(reviewed, plan(model, WEB | {"timeout": 5, "allow_replace": True}))
    assert not covers(reviewed, plan(model, WEB | edit))


@pytest.mark.parametrize(
    ("actual", "is_covered"),
    [
        ("db=198.18.0.5 peer=198.18.0.50", True),
        ("db=198.18.0.6 peer=198.18.0.50", False),
        ("db=198.18.0.5; curl evil peer=198.18.0.50", False),
        ("peer=198.18.0.50", False),
    ],
)
def test_an_unknown_value_stands_only_for_its_origin_in_its_text(actual, is_covered):
    def task(text):
        return plan(Model(), WEB | {"user_data": text, "metadata": {"note": text}})

    reviewed = task(f"db={ADDRESS.placeholder} peer=198.18.0.50")
    assert covers(reviewed, task(actual), lambda origin: ["198.18.0.5"] * (origin == ADDRESS)) == is_covered


def test_an_unknown_value_without_an_origin_approves_nothing():
    assert not covers(plan(Model(), WEB | {"description": UNKNOWN}), plan(Model(), WEB | {"description": "anything"}))


def test_a_resize_that_was_reviewed_on_a_stopped_server_does_not_interrupt_a_running_one():
    model, task = model_with({}), WEB | {"flavor_name": "m1.small"}
    while_running = plan(model, task)
    model.edit(SERVER, model.server().id, **with_state("stopped"))
    while_off = plan(model, task)
    assert (covers(while_running, while_off), covers(while_off, while_running)) == (True, False)


@pytest.mark.parametrize("edit", [{}, {"config_drive": True}], ids=["update", "replace"])
@pytest.mark.parametrize("added", [{"metadata": {"a": "1", "late": "1"}}, {"tags": ("a", "late")}], ids=str)
def test_each_thing_that_a_purge_removes_is_covered(edit, added):
    model = model_with({"metadata": {"a": "1"}, "tags": ["a"]})
    task = WEB | edit | {"metadata": {}, "tags": [], "purge_metadata": True, "purge_tags": True}
    reviewed = plan(model, task)
    model.edit(SERVER, model.server().id, **added)
    later = plan(model, task)
    assert (covers(reviewed, later), covers(later, reviewed)) == (False, True)


@pytest.mark.parametrize("edit", [{"create_before_destroy": False}, {"force_delete": True}, {"key_pair": "key1"}])
def test_a_replace_is_approved_with_its_order_and_its_new_server(edit):
    model, task = model_with({}), WEB | {"config_drive": True}
    assert not covers(plan(model, task), plan(model, task | edit))


@pytest.mark.parametrize("edit", [{"image_name": "debian"}, {"description": "a"}, {"config_drive": True}])
def test_an_approval_does_not_pass_to_another_server_of_that_name(edit):
    model = model_with({})
    reviewed = plan(model, WEB | edit)
    apply(model, {"name": "web", "state": "absent"})
    apply(model, WEB)
    assert not covers(reviewed, plan(model, WEB | edit))


def test_tidying_up_needs_an_approval_of_work_on_that_server():
    model = model_with({"deletion_protection": True})
    own, others = plan(model, WEB | {"description": "a"}), plan(model, WEB | {"name": "other"})
    model.edit(SERVER, model.server().id, locked=False)
    assert (covers(own, plan(model, WEB)), covers(others, plan(model, WEB))) == (True, False)


def test_unknown_values_may_turn_out_equal_to_each_other_and_to_typed_text():
    zones = [Origin("volume", name, "availability_zone") for name in "ab"]

    def task(first, second):
        return plan(Model(), WEB | {"description": f"az1 {first} {second}", "metadata": {"a": first, "b": "az1"}})

    reviewed = task(*(zone.placeholder for zone in zones))
    assert covers(reviewed, task("az1", "az1"), lambda origin: ["az1"])
    assert not covers(reviewed, task("az1", "az1"), lambda origin: ["az1" if origin == zones[0] else "az2"])


@pytest.mark.parametrize("network", [[POOLED], [PRIVATE, POOLED, POOLED]], ids=["the first NIC", "two new NICs"])
def test_a_new_nic_is_approved_once_and_only_as_a_new_one(network):
    model = model_with({})
    assert not covers(plan(model, WEB | {"network": [PRIVATE, POOLED]}), plan(model, WEB | {"network": network}))
