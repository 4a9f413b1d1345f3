"""The stackplan.compute.summary callback, in real runs."""

import re

import pytest

pytestmark = pytest.mark.awx_default

SITE = """
- hosts: localhost
  gather_facts: false
  collections: [stackplan.compute]
  vars:
    tiny: {image_name: cirros, flavor_name: m1.tiny, network_mode: none}
  tasks:
    - name: volumes
      os_volume_v3: {name: "{{ prefix }}-{{ item }}", size: 1, description: "a | <b>"}
      loop: [a, b, skipped]
      when: item != "skipped"
    - name: discreet
      stackplan.compute.os_volume_v3: {name: "{{ prefix }}-{{ item }}", size: 1}
      loop: [classified]
      no_log: true
    - name: fleet
      stackplan.compute.os_fleet_v2: {name: "{{ prefix }}", count: 2, defaults: "{{ tiny }}"}
      register: made
    - name: not ours
      ansible.builtin.debug: {var: made.members.0}
      changed_when: true
    - name: refusal
      stackplan.compute.os_volume_v3: {name: "{{ prefix }}-old", size: 1}
      failed_when: false
    - name: invalid
      stackplan.compute.os_instance_v2: {name: "{{ item }}", power_state: asleep}
      loop: [x]
      ignore_errors: true
    - name: deletion
      stackplan.compute.os_volume_v3: {name: "{{ prefix }}-old", state: absent}
"""


def summary_in(run):
    """The first line of each row, up to its change, and the lines beneath the table."""
    table, totals = run.stdout.partition("OPENSTACK CHANGES")[2].strip().split("\n\n")[:2]
    rows = re.findall(r"^(!!)? +(\S+) +(?:([a-z]+)  +)?((?:\d )?(?:server|volume|task))", table, re.MULTILINE)
    return [" ".join(row).split() for row in rows], totals.splitlines()


def expected_rows(success):
    return [
        [success, "create", "2", "volume"],
        [success, "task"],
        [success, "create", "2", "server"],
        ["!!", "REFUSED", "replace", "volume"],
        ["FAILED", "task"],
        ["!!", success, "delete", "volume"],
    ]


@pytest.fixture
def site(playbook, cloud, name):
    cloud.create_volume(f"{name}-old", size=2)
    return lambda **options: playbook(SITE, extra_vars={"prefix": name}, **options)


def test_a_check_run_is_summed_up_as_a_plan(site, tmp_path, name):
    markdown = tmp_path / "new" / "plan.md"
    env = {"ANSIBLE_CALLBACKS_ENABLED": "stackplan.compute.summary", "STACKPLAN_SUMMARY_MARKDOWN_FILE": markdown}

    run = site(check=True, env=env)

    assert summary_in(run) == (
        expected_rows("planned"),
        [
            "Check mode: this is a plan, and none of it was applied.",
            "Planned: 4 to create, 1 to delete, 1 task with no plan to show.",
            "Refused: 1 to replace.",
            "Failed: 1 task with no plan to show.",
            "!! ERASES DATA: 1 planned.",
        ],
    )
    written = markdown.read_text()
    assert f"| planned | create | 2 servers: `{name}-01`, `{name}-02` |" in written
    assert r"`+ description: a \| <b>`" in written
    assert "classified" not in written + run.stdout
    assert "WARNING" not in run.stdout


def test_a_real_run_is_summed_up_as_done(site, cloud, tmp_path, name):
    config, markdown = tmp_path / "ansible.cfg", tmp_path / "summary.md"
    config.write_text(
        "[defaults]\ncallbacks_enabled = stackplan.compute.summary\n"
        "[callback_stackplan_summary]\nmarkdown_file = summary.md\n"
    )
    markdown.write_text("An earlier run's.")

    rows, totals = summary_in(site(env={"ANSIBLE_CONFIG": config}))

    assert rows == expected_rows("done")
    assert totals[0] == "Done: 4 created, 1 deleted, 1 task with no plan to show."
    assert markdown.read_text().startswith(f"## OpenStack changes\n\n**!! ERASES DATA: 1 done.**\n\n- {totals[0]}\n")
    made = {each["name"] for each in cloud.servers() + cloud.volumes() if each["name"].startswith(name)}
    assert made == {f"{name}-{ending}" for ending in ("a", "b", "classified", "01", "02")}


def test_retries_and_background_tasks_are_listed_and_an_unwritable_file_only_warns(playbook, tmp_path, name):
    tasks = """
    - stackplan.compute.os_volume_v3: {name: "{{ prefix }}-retried", size: 1}
      register: retried
      until: retried is not changed
      delay: 0
    - stackplan.compute.os_volume_v3: {name: "{{ prefix }}-background", size: 2}
      async: 120
      poll: 0
      register: job
      vars: {ansible_async_dir: "{{ playbook_dir }}"}
    - ansible.builtin.async_status: {jid: "{{ job.ansible_job_id }}"}
      register: status
      until: status is finished
      retries: 60
      delay: 1
      vars: {ansible_async_dir: "{{ playbook_dir }}"}
    """
    env = {"ANSIBLE_CALLBACKS_ENABLED": "stackplan.compute.summary", "STACKPLAN_SUMMARY_MARKDOWN_FILE": tmp_path}

    run = playbook(tasks, env=env, extra_vars={"prefix": name})

    assert summary_in(run) == ([["done", "create", "volume"]] * 2, ["Done: 2 created."])
    assert "Could not write the summary" in run.stdout
