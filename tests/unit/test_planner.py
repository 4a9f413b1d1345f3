"""What the planner makes of an edit to each field: its action, the consent that it needs, and its steps in order."""

from typing import NamedTuple, Optional

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._arguments.common import CONSENTS
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.floating_ip.model import FLOATING_IP
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.lookups import IMAGE
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.port.model import PORT
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.security_group.model import SECURITY_GROUP
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.fields import FIELDS
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import SERVER
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.record.format import Record
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.volume.model import VOLUME
from tests.support.model import Model
from tests.support.model_steps import take_steps, with_state
from tests.support.model_tasks import (
    ALL_CONSENT,
    WEB,
    apply,
    apply_fleet,
    carry_out,
    fleet_plan,
    model_with,
    plan,
    reasons_against,
)
from tests.support.samples import BACKEND, MOTD, ON_PRIVATE, POOLED, PRIVATE, SWAP, TINY, blank

STOP, REBUILD, REPLACE = "allow_stopping_for_update", "allow_rebuild", "allow_replace"
OFF = {"power_state": "shutoff"}
OFFLINE = {"network": None, "network_mode": "none"}
FIXED = {"name": "private", "fixed_ip_v4": "198.18.0.10"}
DATA = blank(volume_name="data")
UNNAMED = blank()
ROOT = {"source_type": "image", "volume_size": 2, "boot_index": 0, "delete_on_termination": True}
REBUILDS = "WriteTags Rebuild WriteTags"
REPLACES = "Boot Delete EndReplace"


class Edit(NamedTuple):
    field: str
    before: dict  # Over WEB.
    after: dict  # Over that.
    action: str
    consent: Optional[str]
    steps: str


def network(*entries):
    return {"network": list(entries)}


def disks(*entries):
    return {"block_device": list(entries)}


# fmt: off
EDITS = {
    "description": Edit("description", {}, {"description": "new"}, "update", None, "EditServer"),
    "description cleared": Edit("description", {"description": "a"}, {"description": ""}, "update", None, "EditServer"),
    "metadata value": Edit("metadata", {"metadata": {"a": 1}}, {"metadata": {"a": 2}}, "update", None, "WriteMetadata"),
    "metadata key claimed before it is added":
        Edit("metadata", {}, {"metadata": {"a": 1}}, "update", None, "WriteTags WriteMetadata"),
    "metadata key forgotten after it is removed":
        Edit("metadata", {"metadata": {"a": 1}}, {"metadata": {}}, "update", None, "WriteMetadata WriteTags"),
    "tags": Edit("tags", {"tags": ["a"]}, {"tags": ["b"]}, "update", None, "WriteTags"),
    "password": Edit("admin_pass", {}, {"admin_pass": "one"}, "update", None, "SetPassword WriteTags"),
    "stop": Edit("power_state", {}, OFF, "update", None, "os-stop"),
    "pause when off": Edit("power_state", OFF, {"power_state": "paused"}, "update", None, "os-start pause"),
    "stop when shelved":
        Edit("power_state", {"power_state": "shelved_offloaded"}, OFF, "update", None, "unshelve os-stop"),
    "shelve": Edit("power_state", {}, {"power_state": "shelved_offloaded"}, "update", None, "shelve"),
    "shelve with ephemeral disks": Edit(
        "power_state", {"flavor_name": "m1.eph"}, {"power_state": "shelved_offloaded"}, "update", REBUILD, "shelve"),
    "protect": Edit("deletion_protection", {}, {"deletion_protection": True}, "update", None, "WriteTags Lock"),
    "NIC added": Edit("network", {}, network(PRIVATE, BACKEND), "update", None, "WriteTags Plug WriteTags"),
    "NIC dropped": Edit(
        "network", network(PRIVATE, BACKEND), network(PRIVATE),
        "update", STOP, "WriteTags Unplug WriteTags"),
    "NIC dropped while off": Edit(
        "network", network(PRIVATE, BACKEND) | OFF, network(PRIVATE),
        "update", None, "WriteTags Unplug WriteTags"),
    "NIC readdressed": Edit("network", {}, network(FIXED), "update", STOP, "WriteTags EditPort WriteTags"),
    "NIC with an address readdressed": Edit(
        "network", network(FIXED), network({**FIXED, "fixed_ip_v4": "198.18.0.11"}),
        "update", STOP, "WriteTags EditPort WriteTags"),
    "floating IP":
        Edit("network", {}, network(POOLED), "update", None, "SetFloatingIp"),
    "address pair": Edit(
        "network", {}, network({**PRIVATE, "allowed_address_pairs": [{"ip_address": "198.18.0.9"}]}),
        "update", None, "EditPort"),
    "groups": Edit(
        "security_groups", {"security_groups": ["web"]}, {"security_groups": ["db"]},
        "update", None, "WriteTags EditPort WriteTags"),
    "named volume added": Edit("block_device", {}, disks(DATA), "update", None, "MakeVolume Attach"),
    "volume grown": Edit("block_device", disks(DATA), disks({**DATA, "volume_size": 2}), "update", None, "GrowVolume"),
    "root grown": Edit("block_device", disks(ROOT), disks({**ROOT, "volume_size": 3}), "update", None, "GrowVolume"),
    "volume flagged": Edit(
        "block_device", disks(UNNAMED), disks({**UNNAMED, "delete_on_termination": True}),
        "update", None, "FlagVolume"),
    "unnamed volume added":
        Edit("block_device", {}, disks(UNNAMED), "replace", REPLACE, "Boot WriteTags Delete EndReplace"),
    "swap added": Edit(
        "block_device", {"flavor_name": "m1.eph"}, disks({**SWAP, "volume_size": 1}),
        "replace", REPLACE, REPLACES),
    "flavor": Edit("flavor", {}, {"flavor_name": "m1.small"}, "resize", STOP, "Resize"),
    "flavor while off": Edit("flavor", OFF, {"flavor_name": "m1.small"}, "resize", None, "Resize"),
    "flavor minimum": Edit("flavor", {}, {"flavor_name": None, "flavor_min": {"vcpus": 2}}, "resize", STOP, "Resize"),
    "image": Edit("image", {}, {"image_name": "debian"}, "rebuild", REBUILD, REBUILDS),
    "image family": Edit("image", {}, {"image_name": None, "image_family": "debian"}, "rebuild", REBUILD, REBUILDS),
    "image of a root volume": Edit("image", disks(ROOT), {"image_name": "debian"}, "replace", REPLACE, REPLACES),
    "user data": Edit("user_data", {}, {"user_data": "#cloud-config"}, "rebuild", REBUILD, REBUILDS),
    "user data cleared": Edit("user_data", {"user_data": "#!/bin/sh"}, {"user_data": ""}, "rebuild", REBUILD, REBUILDS),
    "user data beside personality":
        Edit("user_data", {"personality": MOTD}, {"user_data": "#cloud-config"}, "replace", REPLACE, REPLACES),
    "personality": Edit("personality", {}, {"personality": MOTD}, "rebuild", REBUILD, REBUILDS),
    "key": Edit("key_pair", {"key_pair": "key1"}, {"key_pair": "key2"}, "rebuild", REBUILD, REBUILDS),
    "trigger":
        Edit("rebuild_trigger", {"rebuild_trigger": "1"}, {"rebuild_trigger": "2"}, "rebuild", REBUILD, REBUILDS),
    "zone": Edit("availability_zone", {}, {"availability_zone": "az2"}, "replace", REPLACE, REPLACES),
    "zone, sharing an address": Edit(
        "availability_zone", network(FIXED), {"availability_zone_hints": "az2"},
        "replace", REPLACE, "WriteNote os-stop EditPort EditPort PreparePort Boot Delete EndReplace"),
    "zone, sharing a volume": Edit(
        "availability_zone", disks(DATA), {"availability_zone": "az2"},
        "replace", REPLACE, "WriteNote os-stop Detach Boot Delete EndReplace"),
    "zone, with a floating IP": Edit(
        "availability_zone", network(POOLED), {"availability_zone": "az2"},
        "replace", REPLACE, "Boot MoveFloatingIp Delete EraseNote EndReplace"),
    "hypervisor": Edit("hypervisor_hostname", {}, {"hypervisor_hostname": "node2"}, "replace", REPLACE, REPLACES),
    "config drive": Edit("config_drive", {}, {"config_drive": True}, "replace", REPLACE, REPLACES),
    "config drive, deleting first": Edit(
        "config_drive", {"create_before_destroy": False}, {"config_drive": True},
        "replace", REPLACE, "WriteNote PreparePort WriteNote Delete Boot EraseNote EndReplace"),
    "hints": Edit("scheduler_hints", {}, {"scheduler_hints": {"group": "spread"}}, "replace", REPLACE, REPLACES),
    "network mode":
        Edit("network_mode", {}, {"network": None, "network_mode": "none"}, "replace", REPLACE, REPLACES),
}
# fmt: on
every_edit = pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)


def steps_of(*plans):
    return " ".join(getattr(step, "verb", type(step).__name__) for plan in plans for step in plan.steps)


def test_the_table_covers_every_field():
    assert {edit.field for edit in EDITS.values()} == FIELDS.keys() - {"name"}  # That takes an id: see below.


@every_edit
def test_an_edit_has_its_action_consent_and_steps(edit):
    model, arguments = model_with(edit.before), WEB | edit.before | edit.after
    old = model.server()

    planned = plan(model, arguments)

    assert [(each.field, each.action, each.consent) for each in planned.changes] == [
        (edit.field, edit.action, edit.consent)
    ]
    assert planned.changes[0].erases == (edit.consent in (REBUILD, REPLACE))
    sufficient = [name for name in (None, *CONSENTS) if not reasons_against(planned, {name: True})]
    assert sufficient[0] == edit.consent
    assert sufficient == [None, STOP, REBUILD, REPLACE][-len(sufficient) :]

    assert steps_of(*apply(model, arguments)) == edit.steps
    assert plan(model, arguments).is_settled
    assert (model.server().id == old.id) == (edit.action != "replace")


@every_edit
def test_an_ignored_edit_changes_nothing(edit):
    ignoring = WEB | edit.before | edit.after | {"ignore_changes": [edit.field]}
    assert plan(model_with(edit.before), ignoring).is_settled


@every_edit
def test_an_omitted_argument_is_unmanaged(edit):
    assert plan(model_with(edit.before | edit.after), {"name": "web"}).is_settled


def test_a_server_found_by_id_is_renamed_and_never_replaced():
    model = model_with({})
    by_id = {"id": model.server().id, "name": "renamed"}
    (only,) = apply(model, by_id)
    assert ([each.field for each in only.changes], only.action, steps_of(only)) == (["name"], "update", "EditServer")
    assert model.server("renamed").id == by_id["id"]
    assert "never replaced" in plan(model, WEB | by_id | {"availability_zone": "az2"}).problems[0]


@pytest.mark.parametrize(
    ("before", "after", "steps", "consents"),
    [
        ({}, {"flavor_name": "m1.small", **OFF}, "os-stop Resize", set()),
        (OFF, {"flavor_name": "m1.small", "power_state": "active"}, "Resize os-start", set()),
        (OFF, {"admin_pass": "one", "power_state": "active"}, "os-start SetPassword WriteTags", set()),
        ({}, {"admin_pass": "one", **OFF}, "SetPassword WriteTags os-stop", set()),
        ({}, {"tags": ["a"], "power_state": "shelved_offloaded"}, "WriteTags shelve", set()),
        ({"power_state": "shelved_offloaded"}, {"tags": ["a"], "power_state": "active"}, "unshelve WriteTags", set()),
        (
            {},
            {"flavor_name": "m1.small", "image_name": "debian"},
            "WriteTags Resize Rebuild WriteTags",
            {STOP, REBUILD},
        ),
        ({}, {"admin_pass": "one", "image_name": "debian", "key_pair": "key1"}, REBUILDS, {REBUILD}),
        ({}, {"flavor_name": "m1.small", "image_name": "debian", "config_drive": True}, REPLACES, {REPLACE}),
        ({}, network(BACKEND), "WriteTags Plug Unplug WriteTags", {STOP}),
    ],
)
def test_several_edits_are_ordered_by_what_each_state_allows(before, after, steps, consents):
    first, *rest = apply(model_with(before), WEB | before | after)
    assert steps_of(first, *rest) == steps
    assert {each.consent for each in first.changes} - {None} == consents


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        (OFF, {**OFF, "admin_pass": "one"}, "needs power_state active"),
        ({"power_state": "paused"}, {"flavor_name": "m1.small"}, "needs power_state active or shutoff"),
        ({"power_state": "shelved_offloaded"}, {"tags": ["a"]}, "tags cannot change while"),
        ({"deletion_protection": True}, {"image_name": "debian"}, "deletion_protection forbids a rebuild"),
        ({"deletion_protection": True}, {"config_drive": True, "deletion_protection": False}, "an earlier task"),
        ({"deletion_protection": True}, {"state": "absent"}, "deletion_protection forbids a delete"),
        ({"admin_pass": "one"}, {"image_name": "debian"}, "would lose the server's admin_pass"),
        ({"user_data": "#cloud-config"}, {"config_drive": True}, "would lose the server's user_data"),
        (disks(ROOT), {"config_drive": True}, "would lose the server's root volume"),
        (
            {"key_pair": "key1", "metadata": {"a": "1"}, **OFFLINE},
            {"config_drive": True, "create_before_destroy": False, **OFFLINE},
            "give key_pair, metadata, availability_zone in full",
        ),
        (network(POOLED), {}, "floating_ip: none"),
        (network(POOLED), {"config_drive": True}, "floating_ip: none"),
        ({}, {**network({**PRIVATE, "port_security_enabled": False}), "security_groups": ["web"]}, "filter nothing"),
        ({}, {"state": "absent", "deletion_protection": True}, "both deletion_protection and state: absent"),
        ({}, {"image_name": "missing"}, "there is no image missing"),
        ({}, {"tags": [f"t{number}" for number in range(48)]}, "do not fit"),
    ],
)
def test_no_consent_permits(before, after, cause):
    assert cause in "; ".join(reasons_against(plan(model_with(before), WEB | after), ALL_CONSENT))


def test_a_server_in_error_is_replaced_only_if_it_never_booted():
    model = model_with({})
    model.edit(SERVER, model.server().id, fault="Out of luck", **with_state("error"))
    assert "Out of luck" in reasons_against(plan(model, WEB), ALL_CONSENT)[0]
    model.edit(SERVER, model.server().id, has_booted=False)
    assert REPLACE in reasons_against(plan(model, WEB), {REBUILD: True})[0]
    assert steps_of(*apply(model, WEB)) == REPLACES


def test_an_unconfirmed_resize_is_confirmed_only_with_the_tasks_flavor():
    model = model_with({})
    model.edit(SERVER, model.server().id, state="resized", status="VERIFY_RESIZE")
    assert plan(model, WEB | {"flavor_name": "m1.small"}).problems
    assert steps_of(apply(model, WEB)[0]) == "ConfirmResize"


def test_a_moved_catalogue_is_no_change():
    model = model_with({})
    model.edit(IMAGE, model.only(IMAGE, "cirros").id, name="cirros-old")
    model.edit(IMAGE, model.only(IMAGE, "debian").id, name="cirros")
    assert plan(model, WEB).is_settled


def test_adoption_assumes_what_it_cannot_read_and_then_notices_an_edit():
    model = model_with({})
    model.edit(SERVER, model.server().id, record=Record())
    assert plan(model, WEB).is_settled

    hidden = WEB | {"user_data": "#cloud-config", "admin_pass": "one"}
    assert steps_of(apply(model, hidden)[0]) == "WriteTags"
    assert plan(model, hidden).unverified == ("admin_pass", "user_data")
    assert plan(model, hidden | {"user_data": "#!/bin/sh"}).action == "rebuild"


@pytest.mark.parametrize(("steps_taken", "action"), [(1, "rebuild"), (2, "update")])
def test_a_run_that_dies_around_a_rebuild_wipes_the_server_once(steps_taken, action):
    model, edited = model_with({}), WEB | {"user_data": "#cloud-config"}
    take_steps(model, plan(model, edited), steps_taken)
    assert apply(model, edited)[0].action == action
    assert model.harm == [("rebuilt", model.server().id)]


def test_a_replace_keeps_an_unlisted_volume_or_is_refused():
    def model_with_flagged_volume(nova):
        model = Model(nova)
        model.make_volume("theirs")
        apply(model, WEB)
        apply(model, WEB | disks({"source_type": "volume", "name": "theirs", "delete_on_termination": True}))
        return model

    moved = WEB | {"availability_zone": "az2", "block_device": []}
    model = model_with_flagged_volume((2, 85))
    assert steps_of(*apply(model, moved)) == "Boot FlagVolume Delete EraseNote EndReplace"
    assert model.only(VOLUME, "theirs").status == "available"
    assert "needs Nova 2.85" in plan(model_with_flagged_volume((2, 84)), moved).problems[0]


def test_a_replace_leaves_a_kept_port_to_the_entry_that_asks_for_its_address():
    model, two = model_with({}), WEB | network(PRIVATE, FIXED)
    apply(model, two)
    apply(model, two | {"config_drive": True})
    assert ["198.18.0.10" in port.addresses for port in model.server().ports].count(True) == 1


def test_nics_on_one_network_are_told_apart_by_their_groups_in_any_order():
    groups, own = {"security_groups": ["web", "db"]}, {**PRIVATE, "security_groups": ["web"]}
    assert plan(model_with(groups | network(PRIVATE, own)), WEB | groups | network(own, PRIVATE)).is_settled


def test_only_running_members_count_as_disrupted():
    model = Model()
    fleet = {"name": "web", "defaults": ON_PRIVATE, "instances": [{"name": "on"}, {"name": "off", **OFF}]}
    apply_fleet(model, fleet)
    members = fleet_plan(model, fleet | {"defaults": ON_PRIVATE | {"image_name": "debian"}}).items
    assert [(each.plan.action, each.plan.is_disruptive) for each in members] == [
        ("rebuild", True),
        ("rebuild", False),
    ]


def test_a_root_volume_is_not_taken_out_of_its_zone_when_the_old_server_goes_first():
    model = Model()
    root = {"source_type": "volume", "uuid": model.make_volume("root", bootable=True, zone="az1").id}
    task = WEB | {"image_name": None} | disks(root)
    apply(model, task)
    assert "another zone" in plan(model, task | {"availability_zone": "az2"}).problems[0]
    assert plan(model, task | {"config_drive": True}).problems == ()


def test_a_dropped_entry_takes_its_own_nic_among_several_on_one_network():
    model = model_with(network(PRIVATE, BACKEND, PRIVATE, FIXED))
    apply(model, WEB | network(PRIVATE, BACKEND, PRIVATE))
    assert ["198.18.0.10" in port.addresses for port in model.server().ports] == [False] * 3


@pytest.mark.parametrize("by", ["port", "fixed_ip_v4"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_port_that_an_entry_singles_out_is_for_no_other(by, is_first):
    model = model_with({})
    (port,) = model.server().ports
    entry = {"port": port.id} if by == "port" else {**PRIVATE, "fixed_ip_v4": port.address(4)}

    apply(model, WEB | {"network": [entry, PRIVATE] if is_first else [PRIVATE, entry]})

    assert [each.addresses == port.addresses for each in model.server().ports] == [True, False]


def test_a_group_that_the_task_lists_for_other_nics_is_dealt_with_in_one_run():
    network = [PRIVATE, {**BACKEND, "security_groups": ["db"]}]
    model = model_with({"network": network})
    port, web, db = model.server().ports[1], *(model.only(SECURITY_GROUP, name).id for name in ("web", "db"))
    model.edit(PORT, port.id, groups=(db, web))

    apply(model, WEB | {"network": network, "security_groups": ["web"]})

    assert model.server().ports[1].groups == (db,)


def test_a_pruned_members_idle_address_is_not_released_if_another_member_names_it():
    model, fleet = Model(), {"name": "web", "defaults": TINY, "max_prune": 1}
    apply_fleet(model, fleet | {"instances": [{"name": "a", "network": [POOLED]}]})
    (pooled,) = model.search(FLOATING_IP)
    model.edit(FLOATING_IP, pooled.id, port_id=None, fixed_address=None)
    planned = fleet_plan(
        model, fleet | {"instances": [{"name": "b", "network": [PRIVATE | {"floating_ip": pooled.name}]}]}
    )

    assert [[each.field for each in item.plan.changes] for item in planned.items] == [["instance"], ["instance"]]


def test_a_port_that_moves_over_is_shown_without_the_floating_ip_that_its_entry_rules_out():
    pinned = PRIVATE | {"fixed_ip_v4": "198.18.0.10", "port_security_enabled": False}  # Nova cannot make this port.
    model = model_with({"network": [pinned | {"floating_ip_pool": "public"}]})
    planned = plan(model, WEB | {"network": [pinned | {"floating_ip": "none"}], "config_drive": True})

    assert "network" in [each.field for each in planned.changes]
    assert planned.outcome["address"] == "198.18.0.10"


@pytest.mark.parametrize("is_pruned", [True, False], ids=["pruned", "staying"])
def test_a_member_neither_removes_nor_takes_an_idle_port_that_another_member_names(is_pruned):
    model, fleet = Model(), {"name": "web", "defaults": TINY, "max_prune": 1}
    first = {"name": "a", "network": [POOLED | {"port_security_enabled": False}]}  # Nova cannot make this port.
    apply_fleet(model, fleet | {"instances": [first]})
    (port,) = model.server("a").ports
    model.edit(PORT, port.id, device_id="")
    listed = [{"name": "b", "network": [{"port": port.id}]}, *([] if is_pruned else [first])]
    planned = fleet_plan(model, fleet | {"instances": listed})

    assert planned.items[0].plan.outcome["address"] == port.floating_ips[0].name
    assert [each for each in (port, *port.floating_ips) if each.id in repr(planned.items[1].plan.steps)] == []


def test_what_another_member_names_outlives_both_the_member_that_it_was_made_for_and_that_one():
    model, fleet = Model(), {"name": "web", "defaults": TINY, "max_prune": 1}
    apply_fleet(model, fleet | {"instances": [{"name": "a", "network": [POOLED | {"port_security_enabled": False}]}]})
    (port,), (address,) = model.server("a").ports, model.search(FLOATING_IP)
    fleet |= {"instances": [{"name": "b", "network": [{"port": port.id, "floating_ip": address.name}]}]}
    carry_out(model, fleet_plan(model, fleet).items[1].goal)  # As with limit: [a].
    apply_fleet(model, fleet)
    assert model.server("b").floating_ips[0].id == address.id

    apply(model, {"name": "b", "state": "absent"})
    assert model.get(PORT, port.id)
    assert model.get(FLOATING_IP, address.id)


def test_a_port_that_was_made_for_another_server_becomes_the_users_when_a_task_names_it():
    model = model_with({"network": [PRIVATE | {"port_security_enabled": False}]})
    port = model.edit(PORT, model.server().ports[0].id, device_id="")
    apply(model, WEB | {"name": "other", "network": [{"port": port.id}]})
    for name in ("other", "web"):
        apply(model, {"name": name, "state": "absent"})

    assert model.get(PORT, port.id)


@pytest.mark.parametrize(
    "first",
    [[], [{"name": "a", "network": [BACKEND]}], [{"name": "a", "network": [BACKEND], "config_drive": True}]],
    ids=["pruned", "unplugged", "replaced"],
)
def test_a_member_never_destroys_a_port_that_another_names(first):
    model, fleet = Model(), {"name": "web", "defaults": TINY, "max_prune": 1}
    apply_fleet(model, fleet | {"instances": [{"name": "a", "network": [BACKEND, PRIVATE]}]})
    port = model.server("a").ports[1]
    planned = fleet_plan(model, fleet | {"instances": [{"name": "b", "network": [{"port": port.id}]}, *first]})

    assert f"it would delete {port.id}, which b names" in planned.items[1].plan.problems[0]


def test_a_port_that_the_task_names_outlives_the_server():
    model = model_with({"network": [PRIVATE | {"port_security_enabled": False}]})
    (port,) = model.server().ports
    for _ in range(2):
        apply(model, {"name": "web", "state": "absent", "network": [{"port": port.id}]})

    assert model.get(PORT, port.id)


def test_a_pruned_member_does_not_take_a_volume_with_it_that_another_names():
    model, fleet = Model(), {"name": "web", "defaults": ON_PRIVATE, "max_prune": 1}
    data = model.make_volume("data")
    disks = [{"source_type": "volume", "uuid": data.id, "boot_index": -1, "delete_on_termination": True}]
    apply_fleet(model, fleet | {"instances": [{"name": "a", "block_device": disks}]})
    planned = fleet_plan(model, fleet | {"instances": [{"name": "b", "block_device": disks}], "limit": ["a"]})

    assert f"it would delete {data}, which b names" in planned.items[1].plan.problems[0]
