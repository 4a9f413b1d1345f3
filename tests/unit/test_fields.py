"""The field table drives the plain fields, and its order changes no plan."""

import random

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._core.approval import plan_ids
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.as_arguments import (
    GroupSpellings,
    server_arguments,
)
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.fields import FIELDS, PLAIN_FIELDS
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.update.compare import compare
from tests.support.model_tasks import WEB, apply, model_with, plan
from tests.support.samples import BACKEND, POOLED, blank

VALUES = {"description": "a", "key_pair": "key1", "config_drive": True}


@pytest.mark.parametrize("name", PLAIN_FIELDS)
def test_a_plain_field_is_compared_sent_shown_inherited_and_imported(name):
    model, task = model_with({"availability_zone": "az1"}), WEB | {name: VALUES[name]}
    edit = plan(model, task)
    assert [(each.field, each.after, each.action) for each in edit.changes] == [
        (name, VALUES[name], FIELDS[name].action)
    ]
    assert edit.outcome[name] == VALUES[name]

    apply(model, task)
    apply(model, WEB | {"availability_zone": "az2"})
    assert model.server().zone == "az2"
    assert server_arguments(model, model.server(), True, GroupSpellings(model))[name] == VALUES[name]


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_fields_does_not_change_what_is_found(seed, monkeypatch):
    model = model_with({"security_groups": ["web"], "metadata": {"a": "1"}})
    edit = {
        "network": [POOLED, BACKEND],
        "security_groups": ["db"],
        "block_device": [blank(volume_name="data")],
        "flavor_name": "m1.small",
        "image_name": "debian",
        "power_state": "shutoff",
        "metadata": {},
        "description": "b",
    }
    usual = plan(model, WEB | edit)
    shuffled = dict(random.Random(seed).sample(list(FIELDS.items()), len(FIELDS)))
    monkeypatch.setitem(compare.__globals__, "FIELDS", shuffled)
    other = plan(model, WEB | edit)

    assert other.changes != usual.changes
    assert (sorted(plan_ids(other)), other.outcome) == (sorted(plan_ids(usual)), usual.outcome)
    assert sorted(map(repr, other.steps)) == sorted(map(repr, usual.steps))
