"""A writing task that has no expect_plan obeys the variables stackplan_plan and stackplan_require_plan."""

import pytest

from tests.support.playbook import PATHS, play
from tests.support.samples import BARE

pytestmark = pytest.mark.awx_default

VOLUME = "stackplan.compute.os_volume_v3"
REFUSED = "needs a new review"


def volume_task(name, **arguments):
    return {VOLUME: {"name": name, "size": 1, **arguments}}


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.slow
def test_no_value_of_the_variables_turns_the_check_off(playbook, name, path):
    cases = [
        *(({"stackplan_plan": plan}, REFUSED) for plan in ([], None, "", "{{ [] }}", "{{ none }}", ["0123abcd"])),
        ({"stackplan_plan": "{{ omit }}"}, "nothing was changed"),
        ({"stackplan_plan": "{{ typo }}"}, "stackplan_plan cannot be read"),
        ({"stackplan_plan": ["{{ typo }}"]}, "stackplan_plan cannot be read"),
        ({"stackplan_plan": "{{ 1 / 0 }}"}, "stackplan_plan cannot be read"),
        ({"stackplan_plan": "{{ lookup('file', 'missing.json') }}"}, "stackplan_plan cannot be read"),
        ({"stackplan_plan": [], "stackplan_require_plan": False}, REFUSED),
        *(({"stackplan_require_plan": wish}, REFUSED) for wish in (True, "yes", "{{ 1 }}", "always")),
        ({"stackplan_require_plan": "{{ typo }}"}, "stackplan_require_plan cannot be read"),
    ]
    task = volume_task(name) | PATHS[path] | {"ignore_errors": True}
    run = playbook([task | {"vars": variables} for variables, _cause in cases])

    assert len(run.results) == len(cases)
    for result, (variables, cause) in zip(run.results, cases):
        assert cause in result.get("msg", ""), variables
    assert run.writes == []


def test_a_block_with_its_own_defaults_a_role_and_every_writing_module_obey(playbook, cloud, server, name):
    group = "group/stackplan.compute.resources"
    role = {"boot_from_image_name": name, "boot_from_image_options": BARE}
    block = [
        volume_task(name),
        {"stackplan.compute.os_instance_v2": {"name": name, **BARE}},
        {"stackplan.compute.os_fleet_v2": {"name": name, "count": 1, "defaults": BARE}},
        {"stackplan.compute.os_volume_attach_v2": {"instance": server["id"], "volume": cloud.create_volume()["id"]}},
        {"ansible.builtin.import_role": {"name": "stackplan.compute.boot_from_image"}, "vars": role},
    ]
    tasks = [
        {"block": block, "module_defaults": {group: {"timeout": 60}}, "ignore_errors": True},
        {"name": "info", "stackplan.compute.os_instance_v2_info": {"id": server["id"]}},
    ]
    defaults = {group: {"expect_plan": "{{ stackplan_plan }}"}}
    run = playbook([play(tasks, module_defaults=defaults)], extra_vars={"stackplan_plan": []})

    assert [REFUSED in result["msg"] for result in run.results if result.get("failed")] == [True] * len(block)
    assert len(run["info"]["instances"]) == 1
    assert run.writes == []


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.slow
def test_what_was_approved_or_needs_no_approval_is_applied(playbook, volume, cloud, name, path):
    names = [f"{name}-{letter}" for letter in "abcd"]
    plan = [each for approved in names[:3] for each in volume.check(name=approved, size=1).plan]
    tasks = [
        volume_task(names[0]) | {"vars": {"stackplan_plan": "{{ no_plan_yet }}"}, "check_mode": True},
        volume_task(names[0]) | {"vars": {"stackplan_plan": "{{ reviewed }}", "stackplan_require_plan": True}},
        volume_task(names[1]) | {"vars": {"stackplan_plan": "{{ reviewed | join(',') }}"}},
        volume_task(names[2], expect_plan=plan) | {"vars": {"stackplan_plan": []}},
        volume_task(names[3]) | {"vars": {"stackplan_require_plan": "False"}},
    ]
    playbook([task | PATHS[path] for task in tasks], extra_vars={"reviewed": plan})

    assert [len(cloud.volumes(each)) for each in names] == [1] * 4
