"""A fleet's member is renamed, by hand or by previous_names, and something else changes in the same run."""

import contextlib

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._kinds.floating_ip.model import FLOATING_IP
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.create.steps import Boot
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import SERVER
from tests.support.model import Model
from tests.support.model_steps import take_steps
from tests.support.model_tasks import apply_fleet, fleet_plan, plan_for
from tests.support.samples import POOLED, PRIVATE, TINY

RENAMED = {"name": "new", "previous_names": ["older", "old"]}
THERE = {"availability_zone": "az2"}


def fleet(member, **defaults):
    defaults = {**TINY, "network": [POOLED], "availability_zone": "az1", **defaults}
    return {"name": "web", "instances": [member], "defaults": defaults}


@pytest.fixture
def model():
    model = Model()
    apply_fleet(model, fleet({"name": "old"}))
    return model


def test_a_replace_after_a_rename_by_hand_shows_that_it_releases_the_pool_address(model):
    (pooled,) = model.search(FLOATING_IP)
    model.edit(SERVER, model.server("old").id, name="by hand")
    task = fleet({"name": "old"}, network=[PRIVATE | {"floating_ip": "none"}], **THERE)

    (member,) = fleet_plan(model, task).items

    assert [each.field for each in member.plan.changes][:2] == ["name", "availability_zone"]
    assert f"floating IP {pooled.name} is released (id {pooled.id})" in member.plan.changes[1].details


def test_a_renamed_member_takes_its_pool_address_through_a_replace(model):
    (pooled,) = model.search(FLOATING_IP)

    apply_fleet(model, fleet(RENAMED, **THERE))

    (server,) = model.servers()
    assert (server.name, server.zone, [each.id for each in server.floating_ips]) == ("new", "az2", [pooled.id])
    assert server.floating_ips[0].is_own


@pytest.mark.parametrize("order", [{}, {"create_before_destroy": False}], ids=["after the boot", "before the boot"])
def test_a_member_is_not_renamed_in_the_middle_of_a_replace(model, order):
    (member,) = fleet_plan(model, fleet({"name": "old"}, **THERE, **order)).items

    def die_at_boot(step):
        if order and isinstance(step, Boot):
            raise KeyboardInterrupt

    with contextlib.suppress(KeyboardInterrupt):
        take_steps(model, plan_for(model, member.goal), rejects=die_at_boot)

    (member,) = fleet_plan(model, fleet(RENAMED, **THERE, **order)).items
    assert member.plan.problems == (
        "a replace of old is unfinished: run the task with that name once more, and rename it then",
    )


def test_an_unused_pool_address_that_goes_with_a_rename_is_listed(model):
    (pooled,) = model.search(FLOATING_IP)
    model.edit(FLOATING_IP, pooled.id, port_id=None, fixed_address=None)
    model.edit(SERVER, model.server("old").id, name="by hand")

    (member,) = fleet_plan(model, fleet({"name": "old"}, network=[PRIVATE, {"name": "backend"}])).items

    assert ("floating_ip", pooled.id) in [each for change in member.plan.changes for each in change.removes]


def test_a_server_with_one_members_name_and_anothers_mark_is_refused(model):
    server = model.edit(SERVER, model.server("old").id, name="second")
    both = fleet({}) | {"instances": [{"name": "old"}, {"name": "second"}]}

    assert fleet_plan(model, both).problems == (
        f"the server {server} was made as old: give it that name again, or give its id in the entry second",
    )


def test_a_member_that_was_replaced_while_shelved_can_be_renamed(model):
    shelved = {"power_state": "shelved_offloaded", **THERE}
    apply_fleet(model, fleet({"name": "old"}, **shelved))

    apply_fleet(model, fleet(RENAMED, **shelved))

    assert [each.name for each in model.servers()] == ["new"]
