"""Jobs as AWX runs them: through ansible-runner, with the files and variables that its credentials inject."""

import dataclasses
import json
import re
import sys
import tempfile
from pathlib import Path

import ansible_runner
import pytest
import yaml
from jinja2 import Template

from tools.env import ROOT, workspace

GUIDE = ROOT / "docs" / "awx.md"
SURVEY = {"image_name": "cirros", "flavor_name": "m1.tiny", "networks": "private"}


@dataclasses.dataclass
class Job:
    status: str
    events: list
    writes: list

    @property
    def output(self):
        return "\n".join(event["stdout"] for event in self.events)

    @property
    def artifacts(self):
        return self.data("playbook_on_stats")[0]["artifact_data"]

    @property
    def changed(self):
        return bool(self.data("playbook_on_stats")[0]["changed"])

    @property
    def diff(self):
        return "\n".join(event["stdout"] for event in self.events if event["event"].endswith("on_file_diff"))

    def data(self, kind):
        return [event["event_data"] for event in self.events if event["event"] == kind]


def openstack_credential(devcloud):
    """One cloud, always called devstack. Only OS_CLIENT_CONFIG_FILE points at it."""
    auth = devcloud.clouds()["demo"]["auth"]
    fields = {name: auth[name] for name in ("auth_url", "username", "password", "project_name")}
    return json.dumps({"clouds": {"devstack": {"auth": {**fields, "domain_name": "Default"}, "verify": True}}})


@pytest.fixture
def launch(devcloud, tmp_path):
    def launch(playbook, variables, *, check=False, credential=None, env=None, status="successful"):
        directory = Path(tempfile.mkdtemp(dir=tmp_path))
        (directory / "project").mkdir()
        site = [{"ansible.builtin.import_playbook": f"stackplan.compute.{playbook}"}]
        (directory / "project" / "site.yml").write_text(json.dumps(site))
        (directory / "clouds").write_text(credential or openstack_credential(devcloud))
        mark = devcloud.mark()
        runner = ansible_runner.run(
            private_data_dir=str(directory),
            playbook="site.yml",
            inventory="localhost",
            cmdline="--diff -vv" + " --check" * check,
            extravars=variables,
            envvars={
                "OS_CLIENT_CONFIG_FILE": str(directory / "clouds"),
                "ANSIBLE_COLLECTIONS_PATH": str(workspace()),
                "ANSIBLE_NOCOLOR": "true",
                "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
                **(env or {}),
            },
            quiet=True,
            timeout=600,
        )
        job = Job(runner.status, list(runner.events), [each for each in devcloud.requests_since(mark) if each.is_write])
        assert job.status == status, job.output
        return job

    return launch


def survey(role, **answers):
    return {f"{role}_{name}": answer for name, answer in answers.items()}


@pytest.mark.awx_default
@pytest.mark.slow
def test_a_workflow_applies_the_approved_plan_and_no_other(launch, cloud, name):
    answers = survey(
        "boot_from_volume",
        **SURVEY,
        name=name,
        size="2",
        delete_on_termination="true",
        security_groups="web, db",
        key_pair="",
        floating_ip_pool="",
        admin_pass="secret-password",
        allow_rebuild="false",
        wait_for_ssh="false",
    )
    workflow = {**answers, "stackplan_require_plan": "true"}
    plan = launch("boot_from_volume", workflow, check=True)
    assert plan.writes == []
    assert name in plan.diff
    assert "m1.tiny" in plan.diff

    edited = {**workflow, **plan.artifacts, "boot_from_volume_size": "3"}
    for variables in edited, workflow:
        refused = launch("boot_from_volume", variables, status="failed")
        assert "expect_plan" in refused.output
        assert refused.writes == []

    applied = launch("boot_from_volume", {**workflow, **plan.artifacts})
    (server,) = cloud.servers(name)
    (attachment,) = cloud.attachments(server)
    assert (server["status"], server["key_name"]) == ("ACTIVE", None)
    assert {group["name"] for group in server["security_groups"]} == {"web", "db"}
    assert (cloud.volume(attachment["volumeId"])["size"], attachment["delete_on_termination"]) == (2, True)
    assert cloud.guest(server)[0]["password"] == "secret-password"
    assert name in applied.diff
    assert "secret-password" not in json.dumps(plan.events + applied.events)

    # With no plan, a job that requires one is a drift check.
    assert not launch("boot_from_volume", workflow, env={"OS_STRAY": "1", "OS_COMPUTE_API_VERSION": "2.1"}).changed


@pytest.mark.slow
def test_listed_resources_are_approved_applied_and_watched_for_drift(launch, cloud, name):
    tiny = {"image_name": "cirros", "flavor_name": "m1.tiny", "network": [{"name": "private"}]}
    server = {**tiny, "name": name, "metadata": {"role": "db"}, "user_data": "#!/bin/sh\necho secret-script"}
    lists = {
        "stackplan_volumes": [{"name": name, "size": 1}],
        "stackplan_instances": [server],
        "stackplan_fleets": [{"name": name, "count": 1, "defaults": tiny}],
        "stackplan_attachments": [{"instance": name, "volume": name}],
    }
    plan = launch("resources", lists, check=True)
    applied = launch("resources", {**lists, **plan.artifacts})
    (made,), (volume,) = cloud.servers(name), cloud.volumes(name)
    assert [each["server_id"] for each in volume["attachments"]] == [made["id"]]
    launch("drift", lists)

    cloud.nova.put(f"/servers/{made['id']}/metadata", {"metadata": {"role": "edited"}})
    lists["stackplan_fleets"][0]["defaults"] = {**tiny, "image_name": "debian"}
    drift = launch("drift", lists, status="failed")
    assert f"server {name}, server {name}-01." in drift.data("runner_on_failed")[0]["res"]["msg"]
    assert "edited" in drift.diff
    assert {key: count for key, count in drift.artifacts["stackplan_summary"].items() if count} == {
        "noop": 2,
        "update": 1,
        "rebuild": 1,
    }
    assert drift.writes == []
    assert "secret-script" not in json.dumps(applied.events + drift.events)

    gone = [{"name": name, "state": "absent"}]
    launch("resources", {"stackplan_volumes": gone, "stackplan_instances": gone})
    assert cloud.servers(name) == cloud.volumes(name) == []


@pytest.mark.slow
def test_the_guides_credential_type_logs_in_with_an_application_credential(launch, devcloud, cloud, name):
    blocks = [yaml.safe_load(block) for block in re.findall(r"(?s)```yaml\n(.*?)```", GUIDE.read_text())]
    (inputs,) = [block for block in blocks if "fields" in block]
    (injectors,) = [block for block in blocks if "env" in block]
    path = f"/users/{cloud.sdk.current_user_id}/application_credentials"
    made = cloud.keystone.post(path, {"application_credential": {"name": name}})["application_credential"]
    auth_url = devcloud.clouds()["demo"]["auth"]["auth_url"]
    given = {"auth_url": auth_url, "credential_id": made["id"], "credential_secret": made["secret"]}
    values = {field["id"]: given.get(field["id"], "") for field in inputs["fields"]}
    env = {variable: Template(text).render(values) for variable, text in injectors["env"].items()}
    try:
        job = launch("boot_from_image", survey("boot_from_image", **SURVEY, name=name), credential="{}", env=env)
    finally:
        cloud.keystone.delete(f"{path}/{made['id']}")
    assert [server["status"] for server in cloud.servers(name)] == ["ACTIVE"]
    assert made["secret"] not in json.dumps(job.events)


@pytest.mark.awx_default
def test_a_slip_in_the_variables_does_not_turn_a_check_off(launch, name):
    undefined = launch("drift", {"stackplan_volumes": [{"name": name, "size": "{{ size_typo }}"}]}, status="failed")
    assert "size_typo" in undefined.output

    ungated = {"stackplan_volumes": [{"name": name, "size": 1}], "stackplan_require_plan": "y"}
    assert "expect_plan" in launch("resources", ungated, status="failed").output
