"""A replace has died, and the task or the servers change before the next run."""

import copy
from dataclasses import replace

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._kinds.floating_ip.model import FLOATING_IP
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.network.model import NETWORK
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.port.model import PORT
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import SERVER
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.volume.model import VOLUME
from tests.support import model_meddling as meddling
from tests.support.model import Model
from tests.support.model_tasks import WEB, apply, interrupt, model_with, plan, plan_for, wanted
from tests.support.samples import BACKEND, POOLED, PRIVATE, blank, existing

HERE, THERE = {"availability_zone": "az1"}, {"availability_zone": "az2"}
DELETES_FIRST = {"create_before_destroy": False}
SCRATCH = {"block_device": [blank(delete_on_termination=True)], **DELETES_FIRST}


def killed_with(count, model, task):
    """The model at the first point at which the task leaves this many servers, other than those it began with."""
    for steps in range(1, 40):
        later = copy.deepcopy(model)
        assert interrupt(later, task, steps)
        if len(later.search(SERVER)) == count and (count != 1 or later.server().id != model.server().id):
            return later
    raise AssertionError


def traits(server):
    nics = sorted((port.network_id, port.groups, len(port.floating_ips)) for port in server.ports)
    return nics, server.metadata, sorted(server.tags), server.flavor.name, server.plain["key_pair"]


@pytest.mark.parametrize(
    "meddle", [meddling.add_a_nic, meddling.add_a_group, meddling.add_metadata_and_a_tag, meddling.add_a_floating_ip]
)
def test_what_the_old_server_gets_after_the_boot_is_passed_on(meddle):
    model = model_with(HERE)
    old_id = model.server().id
    model = killed_with(2, model, WEB | THERE)
    meddle(model, *model.servers(id=old_id))
    expected = traits(*model.servers(id=old_id))

    apply(model, WEB | THERE)

    assert (traits(model.server()), model.server().zone) == (expected, "az2")


@pytest.mark.parametrize(
    "edit",
    [{"flavor_name": "m1.small"}, {"key_pair": "key1"}, {"network": [PRIVATE, BACKEND]}, {"network": [BACKEND]}],
    ids=str,
)
def test_what_an_earlier_task_gave_the_new_server_does_not_stay(edit):
    model = model_with(HERE)
    expected = traits(model.server())
    model = killed_with(2, model, WEB | THERE | edit)

    apply(model, {"name": "web", **THERE})

    assert traits(model.server()) == expected


def test_a_partial_task_that_is_true_of_both_servers_leaves_the_replace_alone():
    model = killed_with(2, model_with(HERE), WEB | THERE)
    partial = plan(model, {"name": "web", "deletion_protection": False})
    assert partial.is_settled
    assert "unfinished" in partial.warnings[0]
    assert not plan(model, {"name": "web", **HERE}).is_settled


def test_a_partial_task_does_not_build_the_successor_without_its_user_data():
    own = {"network": [POOLED], "user_data": "mine", **DELETES_FIRST}
    model = killed_with(0, model_with(HERE | own), WEB | own | THERE)
    assert "would lose the server's user_data" in plan(model, WEB).problems[0]


@pytest.mark.parametrize("servers", [0, 1], ids=["before the boot", "after it"])
@pytest.mark.parametrize("own", [{"network": [POOLED]}, SCRATCH], ids=["note on a port", "note on a volume"])
def test_the_task_that_turns_protection_off_does_not_take_over_a_replace_that_deleted_first(servers, own):
    model = killed_with(servers, model_with(HERE | own), WEB | own | THERE | DELETES_FIRST)
    assert plan(model, {"name": "web", "deletion_protection": False}).is_settled
    assert bool(plan(model, {"name": "web", "tags": ["a"]}).problems) == (servers == 0)


def test_a_new_server_that_someone_has_protected_is_not_undone():
    model = model_with(HERE)
    old_id = model.server().id
    model = killed_with(2, model, WEB | THERE)
    (new,) = [each for each in model.servers() if each.id != old_id]
    apply(model, {"id": new.id, "deletion_protection": True})
    assert "deletion_protection forbids" in plan(model, WEB | HERE).problems[0]


def test_a_renamed_old_server_is_not_taken_for_deleted():
    model = model_with(HERE | SCRATCH)
    old_id = model.server().id
    for steps in range(1, 40):
        later = copy.deepcopy(model)
        interrupt(later, WEB | THERE | SCRATCH, steps)
        if later.get(SERVER, old_id) is None:
            break
        later.edit(SERVER, old_id, name="retired")
        assert "takes the place" not in str(plan(later, WEB | THERE | SCRATCH).changes)
    assert steps > 2


@pytest.mark.parametrize("servers", [0, 1], ids=["before the boot", "after it"])
@pytest.mark.parametrize(
    ("then", "sizes"),
    [({"state": "absent"}, []), ({"block_device": [blank(3, delete_on_termination=True)]}, [3]), (HERE, [1])],
    ids=["absent", "another size", "reverted"],
)
def test_a_volume_that_was_made_ahead_obeys_its_delete_on_termination(servers, then, sizes):
    model = killed_with(servers, model_with(HERE | SCRATCH), WEB | THERE | SCRATCH)

    apply(model, WEB | THERE | SCRATCH | then)

    assert [(volume.size, volume.marks) for volume in model.search(VOLUME)] == [(size, {}) for size in sizes]


@pytest.mark.parametrize("how", ["renamed", "marked by id"])
def test_a_pool_address_is_only_ever_released_with_the_server_that_it_was_made_for(how):
    model = model_with(HERE | {"network": [POOLED if how == "renamed" else PRIVATE]})
    apply(model, {"id": model.server().id} | ({"name": "web2"} if how == "renamed" else {"network": [POOLED]}))
    (address,), name = model.search(FLOATING_IP), model.servers()[0].name
    stayed = copy.deepcopy(model)
    apply(stayed, WEB | THERE | {"name": name, "network": [POOLED]})
    apply(stayed, {"name": name, "state": "absent"})
    assert stayed.search(FLOATING_IP) == []

    apply(model, WEB | {"name": "other"})
    (port,) = model.server("other").ports
    model.edit(FLOATING_IP, address.id, port_id=port.id, fixed_address=port.address(4))
    apply(model, {"name": name, "state": "absent"})
    apply(model, {"name": "other", "state": "absent"})
    assert model.get(FLOATING_IP, address.id)


def test_an_address_that_was_swapped_on_a_shared_port_stays_swapped():
    model = Model()
    port = model.make_port(model.only(NETWORK, "private").id)
    task = WEB | {"network": [{"port": port.id}]}
    apply(model, task | HERE)
    first, second = model.make_floating_ip(port_id=port.id), model.make_floating_ip()
    model = killed_with(2, model, task | THERE)
    model.edit(FLOATING_IP, first.id, port_id=None, fixed_address=None)
    model.edit(FLOATING_IP, second.id, port_id=port.id, fixed_address=port.address(4))

    apply(model, task | THERE)

    assert [each.id for each in model.server().floating_ips] == [second.id]


def killed_once(model, task, has_happened):
    """The model at the first point of the task at which something holds."""
    for steps in range(1, 40):
        later = copy.deepcopy(model)
        assert interrupt(later, task, steps)
        if has_happened(later):
            return later
    raise AssertionError


def point(model, floating_ip, port):
    model.edit(FLOATING_IP, floating_ip.id, port_id=port and port.id, fixed_address=port and port.address(4))


def test_an_undo_never_releases_another_servers_pool_address():
    task = WEB | {"network": [POOLED], **DELETES_FIRST}
    model = model_with(task | HERE)
    apply(model, task | {"name": "other"})
    model = killed_once(model, task | THERE, lambda model: model.search(PORT, device_id=""))
    (theirs,) = model.server("other").floating_ips
    point(model, theirs, *model.search(PORT, device_id=""))

    apply(model, task | HERE)

    assert model.get(FLOATING_IP, theirs.id)


@pytest.mark.parametrize("has_moved", [False, True], ids=["before its move", "after its move"])
def test_the_address_that_someone_puts_in_place_of_a_pool_address_moves_over_and_both_are_kept(has_moved):
    task = WEB | {"network": [POOLED]}
    model = model_with(task | HERE)
    (port,), (pooled,), theirs = model.server().ports, model.search(FLOATING_IP), model.make_floating_ip()
    if has_moved:
        model = killed_once(model, task | THERE, lambda model: model.get(FLOATING_IP, pooled.id).port_id != port.id)
    else:
        model = killed_with(2, model, task | THERE)
        point(model, pooled, None)
    point(model, theirs, port)

    planned, *_ = apply(model, task | THERE)

    assert planned.outcome["address"] == theirs.name
    assert [each.id for each in model.server().floating_ips] == [theirs.id]
    assert model.get(FLOATING_IP, pooled.id).port_id is None


def test_a_server_that_is_set_aside_and_then_told_to_be_off_stays_off():
    task = WEB | {"block_device": [blank(volume_name="data")]}
    model = killed_once(model_with(task | HERE), task | THERE, lambda model: model.server().state == "stopped")
    apply(model, {"name": "web", "power_state": "shutoff"})
    apply(model, task | THERE)

    assert model.server().state == "stopped"


def test_a_server_that_gets_its_name_back_gets_its_pool_address_back():
    model = model_with({"network": [POOLED]})
    server = model.edit(SERVER, model.server().id, name="by hand")
    apply(model, {"id": server.id, "name": "web"})
    apply(model, {"name": "web", "state": "absent"})

    assert model.search(FLOATING_IP) == []


def test_a_pool_address_that_is_exchanged_before_the_boot_is_kept():
    task = WEB | {"network": [POOLED], "block_device": [blank(volume_name="data")]}
    model = killed_once(model_with(task | HERE), task | THERE, lambda model: model.server().state == "stopped")
    (port,), (pooled,), theirs = model.server().ports, model.search(FLOATING_IP), model.make_floating_ip()
    point(model, pooled, None)
    point(model, theirs, port)

    apply(model, task | THERE)
    apply(model, {"name": "web", "state": "absent"})

    assert model.all(FLOATING_IP).keys() == {pooled.id, theirs.id}


def test_an_address_in_use_moves_over_though_someone_has_put_another_on_the_new_server():
    task = WEB | {"network": [POOLED]}
    model = killed_with(2, model_with(task | HERE), task | THERE)
    (pooled,), theirs = model.search(FLOATING_IP), model.make_floating_ip()
    point(model, theirs, *next(each for each in model.servers() if each.record.replaces).ports)

    (planned,) = apply(model, task | THERE)

    assert f"floating IP {theirs.name} is set free" in planned.changes[0].details
    assert [each.id for each in model.server().floating_ips] == [pooled.id]


def test_an_undo_keeps_the_unused_pool_address_that_another_member_names():
    task = WEB | {"network": [POOLED]}
    model = model_with(WEB | HERE)
    model = killed_once(model, task | THERE, lambda model: model.search(FLOATING_IP))
    (pooled,) = model.search(FLOATING_IP)
    reverted = wanted(WEB | HERE)

    def removed(goal):
        return [each for change in plan_for(model, goal).changes for each in change.details if pooled.name in each]

    assert removed(reverted) == [f"floating IP {pooled.name} is released (id {pooled.id})"]
    assert removed(replace(reverted, not_leftovers=frozenset([pooled.name]))) == []


def test_an_undo_keeps_the_pool_address_that_the_reverted_task_names():
    model = killed_once(model_with(HERE), WEB | THERE | {"network": [POOLED]}, lambda model: model.search(FLOATING_IP))
    (pooled,) = model.search(FLOATING_IP)

    apply(model, WEB | HERE | {"network": [PRIVATE | {"floating_ip": pooled.name}]})

    assert [each.id for each in model.server().floating_ips] == [pooled.id]


def test_a_task_that_omits_the_disk_with_the_note_does_not_forget_the_deleted_server():
    task = WEB | {"block_device": [blank(volume_name="data")], **DELETES_FIRST}
    model = killed_with(0, model_with(task | HERE), task | THERE)

    (problem,) = plan(model, WEB | THERE).problems

    assert "would lose the server's block_device" in problem


def test_a_volume_that_a_replace_has_made_stays_once_the_task_names_it():
    task = WEB | SCRATCH
    model = killed_once(model_with(task | HERE), task | THERE, lambda model: len(model.search(VOLUME)) == 2)
    (made,) = [each for each in model.search(VOLUME) if each.status == "available"]
    deleting = copy.deepcopy(model)

    apply(model, task | HERE | {"block_device": [*SCRATCH["block_device"], existing(made.id)]})
    apply(deleting, WEB | {"state": "absent", "block_device": [existing(made.id, delete_on_termination=False)]})

    assert made.id in model.server().volumes
    assert list(deleting.all(VOLUME)) == [made.id]


def test_a_task_that_names_a_port_which_the_undo_deletes_is_refused():
    model = killed_with(2, model_with(HERE), WEB | THERE)
    (port,) = next(each for each in model.servers() if each.record.replaces).ports

    assert plan(model, WEB | HERE | {"network": [{"port": port.id}]}).problems == (
        f"once the unfinished replace is undone, network: there is no port {port.id}",
    )


def test_a_port_that_is_plugged_in_brings_its_address_from_the_pool():
    model = model_with({})
    port = model.make_port(model.only(NETWORK, "private").id, "up")
    held = model.make_floating_ip(port_id=port.id)

    (planned,) = apply(model, WEB | {"network": [PRIVATE, {"port": "up", "floating_ip_pool": "public"}]})

    assert (list(model.all(FLOATING_IP)), planned.outcome["network"][1]["floating_ip"]) == ([held.id], held.name)


def test_a_failed_replace_keeps_the_unused_pool_address_that_it_was_to_take():
    task = WEB | {"network": [POOLED]}
    model = model_with(task | HERE)
    (pooled,) = model.search(FLOATING_IP)
    point(model, pooled, None)

    assert interrupt(model, task | THERE, 0, is_rejected=True)

    assert list(model.all(FLOATING_IP)) == [pooled.id]


def test_a_volume_that_a_replace_has_made_stays_under_the_volume_name_that_it_was_given():
    model = killed_once(model_with(HERE | SCRATCH), WEB | THERE | SCRATCH, lambda model: len(model.search(VOLUME)) == 2)
    (made,) = [model.edit(VOLUME, each.id, name="data") for each in model.search(VOLUME) if not each.devices]

    apply(model, WEB | {"state": "absent", "block_device": [blank(volume_name="data", delete_on_termination=False)]})

    assert list(model.all(VOLUME)) == [made.id]


def test_a_failed_replace_keeps_the_pool_address_that_a_named_port_has_brought():
    model = model_with(HERE)
    port = model.make_port(model.only(NETWORK, "private").id, "up")
    task = WEB | {"network": [PRIVATE, {"port": "up", "floating_ip_pool": "public"}]}
    apply(model, task | HERE)
    model.edit(PORT, port.id, device_id="")
    (pooled,) = model.search(FLOATING_IP)

    for steps in range(20):
        later = copy.deepcopy(model)
        interrupt(later, task | THERE, steps, is_rejected=True)
        assert [(each.id, each.port_id) for each in later.search(FLOATING_IP)] == [(pooled.id, port.id)]


def test_a_delete_whose_entry_keeps_its_disk_keeps_the_one_that_a_replace_has_made():
    model = killed_once(model_with(HERE | SCRATCH), WEB | THERE | SCRATCH, lambda model: len(model.search(VOLUME)) == 2)
    (made,) = [each for each in model.search(VOLUME) if not each.devices]

    apply(model, WEB | {"state": "absent", "block_device": [blank(delete_on_termination=False)]})

    assert model.get(VOLUME, made.id)


def test_a_volume_that_still_has_the_mark_of_the_last_replace_is_no_spare_for_the_next():
    model = killed_with(1, model_with(HERE | SCRATCH), WEB | THERE | SCRATCH)
    (used,) = model.search(VOLUME)
    marks = {key: used.marks[key] for key in ("server", "disk")}
    model.edit(VOLUME, used.id, marks=marks)

    apply(model, WEB | HERE | SCRATCH)

    (new,) = model.server().volumes
    assert new != used.id
