"""What holds for every series of tasks on one server. Harm is judged by what the model suffers, not by the plan."""

import base64

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ansible_collections.stackplan.compute.plugins.module_utils._fields import CONSENTS
from ansible_collections.stackplan.compute.plugins.module_utils._plan.diff import render
from ansible_collections.stackplan.compute.plugins.module_utils._state.catalog import (
    FLOATING_IP,
    PORT,
    SERVER,
    VOLUME,
)
from tests.support.model import Model
from tests.support.model_steps import take_steps
from tests.support.model_tasks import ALL_CONSENT, WEB, apply, plan, reasons_against
from tests.support.repeatable import REPEATABLE
from tests.support.samples import MOTD

repeatably = settings(REPEATABLE, max_examples=150, suppress_health_check=list(HealthCheck))


def entry(required, **options):
    return st.fixed_dictionaries(
        {name: st.sampled_from(value if isinstance(value, list) else [value]) for name, value in required.items()},
        optional={name: st.sampled_from(values) for name, values in options.items()},
    )


def some_of(*entries):
    chosen = st.tuples(*(st.none() | each for each in entries))
    return chosen.map(lambda found: list(filter(None, found))).flatmap(st.permutations)


PERMITTED_HARM = [set(), {"interrupted"}, {"interrupted", "rebuilt", "emptied"}]  # By grade of consent.
FLAG, SIZES, GROUPS = [True, False], [1, 2], [[], ["web"], ["web", "db"]]
NETWORK = some_of(
    entry({"name": "private"}, fixed_ip_v4=["198.18.0.10", "198.18.0.11"], floating_ip_pool=["public"]),
    entry({"name": "private"}, security_groups=GROUPS),
    entry({"name": "backend"}, port_security_enabled=FLAG),
)
BLOCK_DEVICE = some_of(
    entry({"source_type": "image", "boot_index": 0, "volume_size": 2}, delete_on_termination=FLAG),
    entry({"source_type": "blank", "volume_size": SIZES}, delete_on_termination=FLAG),
    entry({"source_type": "blank", "volume_size": SIZES, "volume_name": "named"}),
    entry({"source_type": "volume", "name": "theirs", "boot_index": -1}, delete_on_termination=FLAG),
)
VALUES = {
    "description": ["", "a"],
    "metadata": [{}, {"a": "1"}, {"a": "2", "b": "1"}],
    "tags": [[], ["a"], ["b", "a"]],
    "admin_pass": ["one", "two"],
    "power_state": ["active", "shutoff", "paused", "shelved_offloaded"],
    "deletion_protection": FLAG,
    "security_groups": GROUPS,
    "flavor_name": ["m1.tiny", "m1.small", "m1.eph"],
    "image_name": ["cirros", "debian"],
    "user_data": ["", "#cloud-config\n", "#!/bin/sh\n"],
    "personality": [[], MOTD],
    "key_pair": ["key1", "key2"],
    "rebuild_trigger": ["1", "2"],
    "availability_zone": ["az1", "az2"],
    "config_drive": FLAG,
    "scheduler_hints": [{}, {"group": "spread"}],
    "create_before_destroy": FLAG,
}
ARGUMENT = st.one_of(
    st.tuples(st.just("network"), NETWORK),
    st.tuples(st.just("block_device"), BLOCK_DEVICE),
    *(st.tuples(st.just(name), st.sampled_from(values)) for name, values in VALUES.items()),
)
FIRST = st.fixed_dictionaries({}, optional={"network": NETWORK, "block_device": BLOCK_DEVICE})
EDIT = st.lists(ARGUMENT, min_size=1, max_size=3).map(dict)


@st.composite
def series(draw):
    """Tasks that each edit the last a little, as people do."""
    tasks = [WEB | draw(FIRST) | draw(EDIT)]
    for edit in draw(st.lists(EDIT | FIRST, min_size=3, max_size=5)):
        tasks.append(tasks[-1] | edit)
    return tasks


def permitted(tasks, consents):
    """Each task that the guard lets through, with its plan and the model that it is for."""
    model = Model()
    model.make_volume("theirs")
    for task in tasks:
        planned = plan(model, task)
        if not reasons_against(planned, consents):
            yield model, task, planned


def assert_is_as_asked(model, task):
    assert plan(model, task).is_settled
    server = model.server()
    for argument in ("description", "metadata", "power_state", "key_pair"):
        assert getattr(server, argument) == task.get(argument, getattr(server, argument))
    assert (server.flavor.name, set(server.tags)) == (task["flavor_name"], set(task.get("tags", ())))
    assert server.locked == task.get("deletion_protection", False)
    guest = model.guests[server.id]
    assert base64.b64decode(guest["user_data"] or "").decode() == task.get("user_data", "")
    assert (guest["adminPass"], bool(guest["personality"])) == (task.get("admin_pass"), bool(task.get("personality")))
    assert len(model.search(PORT)) == len(server.ports) == len(task["network"])
    assert len(model.search(FLOATING_IP)) == len(server.floating_ips)


@repeatably
@given(series())
def test_applying_a_plan_leaves_an_empty_plan_and_the_server_as_asked(tasks):
    for model, task, _ in permitted(tasks, ALL_CONSENT):
        apply(model, task)
        assert_is_as_asked(model, task)


@repeatably
@given(series(), st.integers(0, 2))
def test_nothing_is_disrupted_and_no_volume_is_lost_without_consent(tasks, grade):
    for model, task, _ in permitted(tasks, dict.fromkeys(CONSENTS[:grade], True)):
        existing, volumes = {server.id for server in model.search(SERVER)}, set(model.things[VOLUME])
        model.harm.clear()
        apply(model, task)
        assert {what for what, server_id in model.harm if server_id in existing} <= PERMITTED_HARM[grade]
        assert volumes <= set(model.things[VOLUME])


@repeatably
@given(series())
def test_a_volume_is_lost_only_if_nova_made_it_and_the_plan_says_so(tasks):
    for model, task, planned in permitted([*tasks, {"name": "web", "state": "absent"}], ALL_CONSENT):
        before = dict(model.things[VOLUME])
        flagged = {key for server in model.search(SERVER) for key, flag in server.volumes.items() if flag}
        apply(model, task)
        for volume in (before[key] for key in before.keys() - model.things[VOLUME].keys()):
            assert volume.id in flagged
            assert planned.action == "delete" or volume.name not in ("named", "theirs")
            mentions = [line for line in render(planned).splitlines() if volume.id in line]
            assert any("DELETED" in line or "ERASES DATA" in line for line in mentions)


@repeatably
@given(series(), st.integers(1, 3))
def test_the_next_run_finishes_one_that_died(tasks, steps_taken):
    for model, task, planned in permitted(tasks, ALL_CONSENT):
        model.harm.clear()
        take_steps(model, planned, steps_taken)
        apply(model, task)
        assert_is_as_asked(model, task)
        wipes = [what for what, _ in model.harm if what in ("rebuilt", "deleted")]
        assert len(wipes) <= 1
