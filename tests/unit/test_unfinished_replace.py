"""A replace has died, and the task or the servers change before the next run."""

import copy

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._state.catalog import SERVER, VOLUME
from tests.support import model_meddling as meddling
from tests.support.model_tasks import WEB, apply, interrupt, model_with, plan
from tests.support.samples import BACKEND, POOLED, PRIVATE, blank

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
    return nics, server.metadata, sorted(server.tags), server.flavor.name, server.key_pair


@pytest.mark.parametrize(
    "meddle", [meddling.add_a_nic, meddling.add_a_group, meddling.add_metadata_and_a_tag, meddling.add_a_floating_ip]
)
def test_what_the_old_server_gets_after_the_boot_is_passed_on(meddle):
    model = model_with(HERE)
    old_id = model.server().id
    model = killed_with(2, model, WEB | THERE)
    meddle(model, model.get(SERVER, old_id))
    expected = traits(model.get(SERVER, old_id))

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
    (new,) = [each for each in model.search(SERVER) if each.id != old_id]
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
