"""The playbooks preview and drift, around a playbook of the user."""

import pytest
import yaml

from tests.support.playbook import MODULE, PATHS, play
from tests.support.samples import BARE

VOLUME = "stackplan.compute.os_volume_v3"
SUMMARY = {"ANSIBLE_CALLBACKS_ENABLED": "stackplan.compute.summary"}


@pytest.fixture
def review(playbook, tmp_path):
    def run(which, tasks, check=True, **options):
        (tmp_path / "site.yml").write_text(yaml.safe_dump([play(tasks)]))
        variables = {"stackplan_playbook": "site.yml"}
        found = playbook.run(f"stackplan.compute.{which}", check=check, diff=True, extra_vars=variables, **options)
        assert found.writes == []
        return found

    return run


def counts(run):
    return {action: count for action, count in run.stats["stackplan_summary"].items() if count}


@pytest.mark.awx_default
def test_a_preview_shows_every_refusal_and_fails_at_its_end(review, bare, name):
    bare()
    tasks = [
        {MODULE: {"name": name, "flavor_name": "m1.small"}, "register": "resized"},
        {MODULE: {"name": name, "flavor_name": "m1.small", "image_name": "debian"}, **PATHS["module"]},
        {VOLUME: {"name": name, "size": "big"}},
        {VOLUME: {"name": "{{ resized.instance.flavor_name }}", "size": 1}},
        {MODULE: {"name": name, "config_drive": True, "description": "classified"}, "no_log": True, "name": "quiet"},
    ]
    run = review("preview", tasks)

    assert run.rc != 0
    assert "+ volume m1.small will be created" in run.stdout
    assert [line for line in run["Show the refusals"]["msg"] if not line.startswith("Refused for")] == [
        "- the server is stopped and started again. Set allow_stopping_for_update: true to permit that:",
        "    flavor would change from m1.tiny to m1.small (resize)",
        "- the root disk and any ephemeral disks are erased. Set allow_rebuild: true to permit that:",
        "    image would change from cirros to debian (rebuild)",
        "Invalid arguments: size must be a whole number, not 'big'.",
        "Refused or failed: the task quiet (hidden by no_log).",
    ]
    assert counts(run) == {"create": 1, "resize": 1, "rebuild": 1, "replace": 1, "refused": 4}
    assert "classified" not in run.stdout


def test_a_drift_check_fails_on_any_difference_and_only_then(review, bare, name):
    bare(description="a")
    same = {MODULE: {"name": name, **BARE, "description": "a"}}
    clean = review("drift", [same])
    forced = {VOLUME: {"name": name, "size": 1}, "check_mode": False}
    drifted = review("drift", [same, forced, {MODULE: {"name": name, "description": "b"}}])

    assert (clean.rc, counts(clean)) == (0, {"noop": 1})
    assert (drifted.rc, counts(drifted)) == (2, {"noop": 1, "create": 1, "update": 1})
    assert drifted["Fail on drift"]["msg"] == f"These differ from their description: volume {name}, server {name}."


def test_a_check_that_examined_nothing_or_could_write_fails(review, name, tmp_path):
    touch = {"ansible.builtin.file": {"path": "touched", "state": "touch"}}

    assert (
        "examined a resource"
        in review("drift", [{VOLUME: {"name": name, "size": 1}, "when": False}]).results[-1]["msg"]
    )
    assert "--check --diff" in review("drift", [touch], check=False).stdout
    assert review("drift", [touch], args=["--skip-tags", "always"]).rc != 0
    assert not (tmp_path / "touched").exists()


def test_the_summary_names_its_target_and_what_it_does_not_cover(review, server):
    tasks = [
        {MODULE: {"id": server["id"], "config_drive": False, "availability_zone": ":host"}},
        {"name": "Touch", "ansible.builtin.copy": {"dest": "touched", "content": "", "mode": "0600"}},
        {"name": "Open the firewall", "ansible.builtin.command": "true"},
        {"ansible.builtin.debug": {}, "when": False},
    ]
    run = review("preview", tasks, env=SUMMARY)

    assert run.rc == 0
    assert list(filter(None, run.stdout.partition("OPENSTACK CHANGES")[2].splitlines()[1:])) == [
        "Check mode: this is a plan, and none of it was applied.",
        "The tasks of stackplan.compute change nothing, but others may.",
        "Target:",
        "  cloud demo, project demo, region RegionOne",
        "Unverified:",
        f"  server {server['name']}: availability_zone",
        "Not covered by this plan:",
        "  Touch (ansible.builtin.copy): would change",
        "  Open the firewall (ansible.builtin.command): skipped",
    ]


@pytest.mark.awx_default
def test_the_playbook_finds_its_own_roles_collections_and_variables(playbook, name, tmp_path):
    files = {
        "site.yml": [play([], roles=["cluster", "acme.tools.disk"])],
        "host_vars/localhost.yml": {"prefix": name},
        "roles/cluster/tasks/main.yml": [{VOLUME: {"name": "{{ prefix }}-a", "size": 1}}],
        "collections/ansible_collections/acme/tools/roles/disk/tasks/main.yml": [
            {VOLUME: {"name": f"{name}-b", "size": 1}}
        ],
    }
    for path, content in files.items():
        (tmp_path / "infra" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "infra" / path).write_text(yaml.safe_dump(content))
    run = playbook.fails(
        "stackplan.compute.drift", check=True, diff=True, extra_vars={"stackplan_playbook": "infra/site.yml"}
    )

    assert f"volume {name}-a, volume {name}-b." in run.stdout
