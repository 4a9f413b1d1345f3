"""What holds for every series of tasks on one server. Harm is judged by what the model suffers, not by the plan."""

import base64
import copy
import itertools
import os

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ansible_collections.stackplan.compute.plugins.module_utils._arguments.common import CONSENTS
from ansible_collections.stackplan.compute.plugins.module_utils._core.approval import plan_ids
from ansible_collections.stackplan.compute.plugins.module_utils._core.diff import render
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.floating_ip.model import FLOATING_IP, FloatingIp
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.port.model import PORT
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import SERVER
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.volume.model import VOLUME, Volume
from tests.support.model import Model
from tests.support.model_meddling import FOREIGN, MEDDLING
from tests.support.model_readings import bare, everything, outline, readable
from tests.support.model_tasks import ALL_CONSENT, WEB, apply, interrupt, plan, reasons_against
from tests.support.repeatable import REPEATABLE
from tests.support.samples import MOTD

repeatably = settings(
    REPEATABLE, max_examples=int(os.environ.get("PROPERTY_EXAMPLES", "150")), suppress_health_check=list(HealthCheck)
)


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
    entry({"name": "private"}, fixed_ip_v4=["198.18.0.10", "198.18.0.11"], floating_ip_pool=["public"])
    | entry({"name": "private", "floating_ip": "none"}),
    entry({"name": "private"}, security_groups=GROUPS),
    entry({"name": "backend"}, port_security_enabled=FLAG),
)
BLOCK_DEVICE = some_of(
    entry(
        {"source_type": "image", "name": ["cirros", "debian"], "boot_index": 0, "volume_size": 2},
        delete_on_termination=FLAG,
    ),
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


REPLACE = st.sampled_from([{"config_drive": True}, {"availability_zone": "az2"}, {"availability_zone": "az1"}])
OMISSION = st.sampled_from([*VALUES, "network", "block_device"]).map(lambda name: {name: None})


@st.composite
def series(draw):
    """Tasks that each edit the last a little, as people do, each after what someone else may have done."""
    tasks = [WEB | draw(FIRST) | draw(EDIT)]
    for edit in draw(st.lists(EDIT | FIRST | OMISSION | REPLACE, min_size=3, max_size=5)):
        tasks.append({name: value for name, value in (tasks[-1] | edit).items() if value is not None})
    for task in (task for task in tasks if any(disk.get("boot_index") == 0 for disk in task.get("block_device", ()))):
        task.pop("image_name", None)
    return [(draw(st.none() | st.sampled_from(MEDDLING)), task) for task in tasks]


def permitted(steps, consents):
    """Each task that the guard lets through, with its plan and the model that it is for."""
    model = Model()
    model.make_volume("theirs")
    for meddle, task in steps:
        for server in model.servers() if meddle else ():
            meddle(model, server)
        planned = plan(model, task)
        if not reasons_against(planned, consents):
            yield model, task, planned


def assert_is_as_asked(model, task):
    assert plan(model, task).is_settled
    server = model.server()
    for argument in ("description", "power_state", "key_pair"):
        assert readable(server)[argument] == task.get(argument, readable(server)[argument])
    assert server.flavor.name == task.get("flavor_name", server.flavor.name)
    assert server.locked == task.get("deletion_protection", server.locked)
    if "metadata" in task:
        assert {key: value for key, value in server.metadata.items() if key != FOREIGN} == task["metadata"]
    if "tags" in task:
        assert set(server.tags) - {FOREIGN} == set(task["tags"])

    guest = model.guests[server.id]
    if "user_data" in task:
        assert base64.b64decode(guest["user_data"] or "").decode() == task["user_data"]
    assert guest["adminPass"] == task.get("admin_pass", guest["adminPass"])
    assert bool(guest["personality"]) == bool(task.get("personality", guest["personality"]))
    assert len(server.ports) >= len(task.get("network", ()))
    assert [port for port in model.search(PORT) if port.is_own and port not in bare(server.ports)] == []
    assert [each for each in model.search(FLOATING_IP) if each.is_own and each.port_id is None] == []


@repeatably
@given(series())
def test_applying_a_plan_leaves_an_empty_plan_and_the_server_as_asked(steps):
    for model, task, _ in permitted(steps, ALL_CONSENT):
        apply(model, task)
        assert_is_as_asked(model, task)


@repeatably
@given(series(), st.integers(0, 2))
def test_nothing_is_disrupted_and_no_volume_is_lost_without_consent(steps, grade):
    for model, task, _ in permitted(steps, dict.fromkeys(CONSENTS[:grade], True)):
        existing, volumes = {server.id for server in model.servers()}, set(model.all(VOLUME))
        model.harm.clear()
        apply(model, task)
        assert {what for what, server_id in model.harm if server_id in existing} <= PERMITTED_HARM[grade]
        assert volumes <= set(model.all(VOLUME))


@repeatably
@given(series())
def test_what_goes_is_just_what_the_plan_lists_by_id(steps):
    for model, task, planned in permitted([*steps, (None, {"name": "web", "state": "absent"})], ALL_CONSENT):
        before = {key: each for kind in (SERVER, VOLUME, PORT, FLOATING_IP) for key, each in model.all(kind).items()}
        flagged = {key for server in model.servers() for key, flag in server.volumes.items() if flag}
        apply(model, task)
        gone = {key for key in before if not any(model.get(kind, key) for kind in (SERVER, VOLUME, PORT, FLOATING_IP))}
        shown = render(planned) if planned.changes else ""
        assert [key for key in gone if key not in shown] == []
        listed = {
            each[-1] for change in planned.changes for each in change.removes if each[0] in ("server", "volume", "port")
        }
        assert listed == {key for key in gone if not isinstance(before[key], FloatingIp)}
        for each in (before[key] for key in gone):
            if isinstance(each, FloatingIp):
                assert each.is_own
            elif isinstance(each, Volume):
                assert each.id in flagged
                assert planned.action == "delete" or each.name not in ("named", "theirs", FOREIGN)
                assert any("DELETED" in line or "ERASES DATA" in line for line in shown.splitlines() if each.id in line)


@repeatably
@given(series())
def test_the_fields_that_differ_afterwards_are_those_in_the_plan(steps):
    for model, task, planned in permitted(steps, ALL_CONSENT):
        before = list(map(readable, model.servers()))
        apply(model, task)
        for old in before:
            differing = {name for name, value in readable(model.server()).items() if value != old[name]}
            assert differing == {each.field for each in planned.changes if not each.is_routine} & old.keys()


@repeatably
@given(series(), st.integers(0, 12), st.booleans())
def test_after_a_kill_or_a_rejection_the_next_run_ends_where_an_undisturbed_one_does(steps, count, is_rejected):
    for model, task, planned in permitted(steps, ALL_CONSENT):
        undisturbed = copy.deepcopy(model)
        apply(undisturbed, task)
        old = {server.id for server in model.servers()}
        model.harm.clear()
        interrupt(model, task, count % (len(planned.steps) + 4), is_rejected)
        apply(model, task, plan_ids(planned))
        assert_is_as_asked(model, task)
        assert outline(model) == outline(undisturbed)
        assert len([what for what, server_id in model.harm if what in ("rebuilt", "deleted") and server_id in old]) <= 1


@repeatably
@given(series(), REPLACE, st.booleans())
def test_a_replace_that_is_rejected_or_reverted_at_any_step_leaves_all_as_it_was(steps, edit, is_rejected):
    for model, task, _ in permitted(steps, ALL_CONSENT):
        apply(model, task)
        planned = plan(model, task | edit)
        if planned.action != "replace" or reasons_against(planned, ALL_CONSENT):
            continue
        (old,), before = model.all(SERVER), everything(model)
        for count in itertools.count():
            trial = copy.deepcopy(model)
            interrupt(trial, task | edit, count, is_rejected)
            if old not in trial.all(SERVER):
                break
            if not is_rejected:
                built = {key: flag for each in trial.servers() if each.id != old for key, flag in each.volumes.items()}
                apply(trial, task, plan_ids(planned))
                for key in {key for key, flag in built.items() if not flag} - model.all(VOLUME).keys():
                    trial.remove(VOLUME, key)  # It may hold data by now, and its entry says to keep it.
            assert everything(trial) == before
