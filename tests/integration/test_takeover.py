"""The import playbooks write playbooks that find everything as it is."""

import json
import re
import stat

import pytest

from tests.support.playbook import play
from tests.support.readings import ipv4
from tools.env import ROOT

TEMPLATE = "{{ 6 * 7 }} {% if %} #: 'no'"


@pytest.mark.awx_default
@pytest.mark.slow
def test_a_project_is_taken_over_and_text_stays_text(project, playbook, clouds_yaml, tmp_path):
    network = project.create_network()
    metadata = {"motd": TEMPLATE, "debug": "no", "mode": "0644", "list": "[1, 2]", "lines": "a\nb: é"}
    stored = metadata | {"admin_pass": "secret-password"}
    server = project.create_server(TEMPLATE, networks=[network["id"]], metadata=stored, tags=["{{ x }}", "null"])
    project.attach(server, project.create_volume())
    (tmp_path / "clouds.yaml").write_text(clouds_yaml.read_text())
    here = {"OS_CLIENT_CONFIG_FILE": None, "OS_CLOUD": None}

    answers = {"cloud": project.name, "server_name": "", "server_tags": [], "fleet": None}
    written = playbook("stackplan.compute.import_project", extra_vars=answers, env=here)
    assert written.writes == []
    path = tmp_path / "servers.yml"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "secret-password" not in path.read_text()

    run = playbook(path, env=here)
    assert (run.changed, run.writes) == ([], [])
    managed, attached = run.results
    assert (managed["instance"]["id"], managed["instance"]["metadata"]) == (server["id"], metadata)
    assert managed["instance"]["tags"] == ["null", "{{ x }}"]
    assert attached["attachment"]["instance_id"] == server["id"]


def as_terraform_does(cloud):
    """Makes two servers of the fixture's state, and returns that state with the ids that they have here."""
    state = json.loads((ROOT / "tests/fixtures/opentofu/state.json").read_text())
    state["resources"] = [
        each for each in state["resources"] if "blue" in each.get("module", "") or each["name"] == "web"
    ]
    kept = {(each["type"].split("_")[-2], each["name"]): each for each in state["resources"]}
    del kept["instance", "web"]["instances"][0]
    web, app, logs = (
        kept[key]["instances"][0]["attributes"]
        for key in (("instance", "web"), ("instance", "this"), ("volume", "data"))
    )
    image, group = cloud.image("cirros")["id"], cloud.create_server_group(policy="soft-anti-affinity")["id"]
    made_web = cloud.create_server(
        availability_zone=web["availability_zone"],
        key_name="key1",
        metadata=web["metadata"],
        tags=web["tags"],
        security_groups=[{"name": "web"}],
        scheduler_hints={"group": group, "query": r'["\u003e=","$free_ram_mb","512"]'},
    )
    disks = [{key: value for key, value in disk.items() if value != ""} for disk in app["block_device"]]
    made_app = cloud.create_server(
        image=None,
        flavor="m1.small",
        networks=["backend"],
        availability_zone=app["availability_zone"],
        block_device_mapping_v2=[disks[0] | {"uuid": image}, disks[1]],
    )
    volume = cloud.create_volume(logs["name"], volume_type="ssd", metadata=logs["metadata"])
    cloud.attach(made_app, volume)

    new = {web["image_id"]: image, web["scheduler_hints"][0]["group"]: group, logs["id"]: volume["id"]}
    for old, made in ((web, made_web), (app, made_app)):
        (port,) = cloud.ports(made)
        new[old["access_ip_v4"]] = ipv4(port)
        new |= {old["id"]: made["id"], old["network"][0]["uuid"]: port["network_id"]}
        old["name"] = made["name"]
    return re.sub("|".join(map(re.escape, new)), lambda match: new[match[0]], json.dumps(state))


@pytest.mark.awx_default
@pytest.mark.slow
def test_a_state_is_taken_over(cloud, playbook, tmp_path):
    (tmp_path / "pulled.json").write_text(as_terraform_does(cloud), encoding="utf-16")  # As PowerShell saves it.
    variables = {"tfstate": "pulled.json", "dest": "taken over.yml"}
    written = playbook("stackplan.compute.import_tfstate", extra_vars=variables, verbosity=3)
    path = tmp_path / "taken over.yml"
    assert written.requests == []
    assert "fixture-secret" not in written.stdout + path.read_text()

    run = playbook(path)
    assert len(run.results) == 4
    assert {change["field"] for result in run.results for change in result.changes} <= {"record"}
    assert all("/tags/" in request.path for request in run.writes)


def test_the_filter_in_a_play_and_a_file_that_is_in_the_way(playbook, tmp_path):
    state = (ROOT / "tests/fixtures/opentofu/state.json").read_text()
    (tmp_path / "terraform.tfstate").write_text(state)
    (tmp_path / "cut.tfstate").write_text(state[: state.index("fixture-secret") + 40])
    (tmp_path / "servers.yml").write_text("mine")
    convert = "{{ (lookup('file', '%s') | stackplan.compute.from_tfstate).instances[2].metadata }}"
    tasks = [
        {"name": "whole", "debug": {"msg": convert % "terraform.tfstate"}},
        {"name": "cut", "debug": {"msg": convert % "cut.tfstate"}, "ignore_errors": True},
    ]
    run = playbook.fails([play(tasks), {"import_playbook": "stackplan.compute.import_tfstate"}], verbosity=3)
    assert run["whole"]["msg"] == {"debug": "no", "motd": "{{ 6 * 7 }}"}
    assert "not valid JSON" in run["cut"]["msg"]
    assert "fixture-secret" not in run.stdout
    assert "overwrite=true" in run.results[-1]["msg"]
    assert (tmp_path / "servers.yml").read_text() == "mine"
