"""Blanks, placeholders and slips in YAML are refused before any request."""

import base64
import gzip
import re

import pytest

from tests.support.playbook import MODULE, PATHS
from tests.support.samples import BARE, UNKNOWN

FLEET = "stackplan.compute.os_fleet_v2"
WITH_ORIGIN = f"{UNKNOWN} [server db: fixed_ip_v4 on private]"
SCRIPT = f"#!/bin/sh\nping {WITH_ORIGIN}\n".encode()

BLANKS = [
    *({"limit": blank} for blank in (None, "", " \n", ",", [""], [None], ["web-01", " "])),
    *({"instances": blank} for blank in (None, "", [None], [""], [{"name": ""}])),
    {"count": None},
    {"count": "", "instances": None},
]
PLACEHOLDERS = {
    "description": {"description": f"Peer of {UNKNOWN}"},
    "metadata.peer": {"metadata": {"peer": WITH_ORIGIN}},
    "tags[0]": {"tags": [UNKNOWN]},
    "admin_pass": {"admin_pass": UNKNOWN},
    "personality[0].content": {"personality": [{"file": "/etc/hosts", "content": UNKNOWN}]},
    "user_data": {"user_data": SCRIPT.decode()},
    "user_data_base64": {"user_data_base64": base64.b64encode(SCRIPT).decode()},
    "user_data_base64 holds": {"user_data_base64": base64.b64encode(gzip.compress(SCRIPT)).decode()},
}


@pytest.mark.parametrize("blank", BLANKS, ids=repr)
def test_a_blank_does_not_stand_for_the_whole_fleet(fleet, name, blank):
    result = fleet.refused(name=name, state="absent", **blank)
    assert re.search(rf"{next(iter(blank))}\S* is (blank|required)", result["msg"])
    assert result.requests == []


@pytest.mark.awx_default
def test_on_both_paths_only_an_omitted_limit_is_every_member(playbook, fleet, cloud, name):
    fleet(name=name, count=1, defaults=BARE)
    gone = {"name": name, "state": "absent"}
    limits = {"null": None, "blank": "{{ '' }}", "empty": [], "omitted": "{{ omit }}"}
    run = playbook(
        [
            {"name": f"{title} on {path}", FLEET: gone | {"limit": limit}, "ignore_errors": True, **keywords}
            | {"check_mode": title == "omitted"}
            for title, limit in limits.items()
            for path, keywords in PATHS.items()
        ]
    )
    for path in PATHS:
        assert "limit is blank" in run[f"null on {path}"]["msg"]
        assert "limit is blank" in run[f"blank on {path}"]["msg"]
        assert run[f"empty on {path}"]["pending"] == [f"{name}-01"]
        assert run[f"omitted on {path}"].actions == ["delete"]
    assert len(cloud.servers(f"{name}-01")) == 1


@pytest.mark.parametrize("place", PLACEHOLDERS)
def test_only_a_preview_takes_a_placeholder(bare, fleet, name, place):
    arguments = PLACEHOLDERS[place]
    assert bare.check(**arguments)["action"] == "create"
    for result in bare.fails(**arguments), fleet.fails(name=name, count=1, defaults=BARE | arguments):
        assert place in result["msg"]
        assert "only check mode accepts" in result["msg"]
        assert result.requests == []


def test_every_module_refuses_a_placeholder_but_not_in_expect_plan(volume, attach, info, name):
    for result in volume.fails(name=UNKNOWN, size=1), attach.fails(id=f"{UNKNOWN}/{UNKNOWN}"), info.fails(id=UNKNOWN):
        assert "only check mode accepts" in result["msg"]
        assert result.requests == []
    volume.ok(name=name, state="absent", expect_plan=[UNKNOWN])


@pytest.mark.awx_default
@pytest.mark.parametrize("path", PATHS)
def test_slips_in_yaml_on_both_paths(playbook, tmp_path, path):
    slips = {
        "metadata: {version: 1.10}": "decimal number in version",
        "metadata: {1.10: old}": "metadata.1.1 is a key",
        "metadata: {on: call}": "is a key that was not read as text",
        "metadata: {since: 2024-01-02T10:00:00Z}": "metadata.since was read as a time",
        "admin_pass:secret-password": "admin_pass is joined to its value",
        "metadata: {admin_pass:secret-password}": "put a space after the colon",
        f"description: {UNKNOWN}": "only check mode accepts",
    }
    task = "  - ignore_errors: true\n    %s: {name: web, %s}\n"
    header = f"- hosts: localhost\n  gather_facts: false\n  environment: {PATHS[path].get('environment', {})}\n"
    (tmp_path / "site.yml").write_text(f"{header}  tasks:\n" + "".join(task % (MODULE, slip) for slip in slips))

    run = playbook(tmp_path / "site.yml")

    assert len(run.results) == len(slips)
    for result, cause in zip(run.results, slips.values()):
        assert cause in result["msg"]
    assert "secret-password" not in str(run.results)
    assert run.requests == []
