"""Through ansible-playbook: the controller's process and the ordinary module are alike, and each is taken when due."""

import json
import re
import sys
import textwrap

import pytest
import yaml

from tests.support.playbook import MODULE, PATHS, VAULT_PASSWORD, Playbook, play, vaulted
from tests.support.readings import record_of
from tests.support.results import REQUEST_ID, missing_from
from tests.support.samples import BARE

FAST = "in the controller"
PROBE = {MODULE: {"name": "probe", **BARE}, "check_mode": True}

# Typed as YAML, since dates, numeric keys and vaulted text reach the two paths as different objects.
SERVER = """
cloud: null
auth: "{{ auth }}"
image_name: cirros
flavor_id: 1
network: {name: backend}
config_drive: "yes"
description: demo on 127.0.0.1, by default
rebuild_trigger: 2024-05-01
metadata: {day: 2024-05-01, 7: seven, ratio: "1.10", public: yes, braces: !unsafe "{{ raw }}", owner: "{{ owner }}"}
tags: demo
admin_pass: demo
personality: [{file: /etc/motd, content: "{{ vaulted }}"}]
user_data: %s
"""
USER_DATA = "#cloud-config\r\nhostname: café\r\n"
CASES = {
    "idle": ("{}", {}),
    "preview": ("{description: new, metadata: {}}", {"check_mode": True}),
    "preview of a create": ("{name: demo-new}", {"check_mode": True}),
    "preview of a delete": ("{state: absent}", {"check_mode": True}),
    "warning": ("{security_groups: []}", {}),
    "refusal": ("{user_data: other, flavor_id: 2}", {}),
    "unapproved": ("{description: new, expect_plan: null}", {}),
    "bad arguments": ("{power_state: up, flavour: 1, tags: [a/b], user_data: [x]}", {}),
    "bad login": ("{auth: \"{{ auth | combine({'password': 'wrong'}) }}\"}", {}),
}


def paths_taken(run):
    """By task name: what -vvv says, once for each item or host."""
    sections = re.split(r"^TASK \[(.*?)\]", run.stdout, flags=re.MULTILINE)[1:]
    found = (re.findall(r"stackplan\.compute: running (.*)", section) for section in sections[1::2])
    return dict(zip(sections[::2], found))


def public(result):
    """Without Ansible's own additions, which say where they were raised."""
    own = ("exception", "warnings", "ansible_facts")
    return {key: value for key, value in result.items() if not key.startswith("_ansible") and key not in own}


@pytest.fixture(scope="module")
def both(devcloud, cloud, tmp_path_factory):
    """One run that makes a server on each path, and then puts every case to the first server on both paths."""
    directory = tmp_path_factory.mktemp("both")
    rows = [(f"create on {path}", f"{{name: demo-{path}}}", keywords) for path, keywords in PATHS.items()]
    rows += [
        (f"{case} on {path}", arguments, {**keywords, **how})
        for case, (arguments, keywords) in CASES.items()
        for path, how in PATHS.items()
    ]
    tasks = "".join(
        f"  - {{name: {title}, {MODULE}: {arguments}, {json.dumps({'ignore_errors': True, **keywords})[1:]}\n"
        for title, arguments, keywords in rows
    )
    defaults = textwrap.indent("name: demo-controller" + SERVER % vaulted(USER_DATA, 2), " " * 6)
    (directory / "key").write_text(VAULT_PASSWORD)
    (directory / "site.yml").write_text(
        "- hosts: localhost\n  gather_facts: false\n"
        f"  vars:\n    auth: {json.dumps(devcloud.clouds()['demo']['auth'])}\n    vaulted: {vaulted('sealed é', 6)}"
        f"    owner: {vaulted('someone', 6)}"
        f"  module_defaults:\n    {MODULE}:\n{defaults}"
        f"  tasks:\n{tasks}"
    )
    options = {"args": ["--vault-password-file", "key"], "env": {"OS_CLOUD": None}}
    yield Playbook(devcloud, directory)(directory / "site.yml", diff=True, verbosity=3, **options)
    for path in PATHS:
        for server in cloud.servers(f"demo-{path}"):
            cloud.delete_server(server)


@pytest.mark.awx_default
def test_both_paths_make_the_same_server_and_record(both, cloud, admin):
    servers = [server for path in PATHS for server in cloud.servers(f"demo-{path}")]
    assert len(servers) == 2, both.stdout
    assert record_of(servers[0]) == record_of(servers[1]) != []
    for server in servers:
        assert server["metadata"] == {
            "day": "2024-05-01",
            "7": "seven",
            "ratio": "1.10",
            "public": "true",
            "braces": "{{ raw }}",
            "owner": "someone",
        }
        assert admin.server(server)["OS-EXT-SRV-ATTR:user_data"] == "I2Nsb3VkLWNvbmZpZw0KaG9zdG5hbWU6IGNhZsOpDQo="
        (build,) = cloud.guest(server)
        assert (build["password"], build["files"]) == ("demo", {"/etc/motd": "sealed é"})


@pytest.mark.awx_default
@pytest.mark.parametrize("case", CASES)
def test_both_paths_give_the_same_result(both, case):
    fast, ordinary = both[f"{case} on controller"], both[f"{case} on module"]
    assert paths_taken(both)[f"{case} on controller"] == [FAST]
    assert paths_taken(both)[f"{case} on module"][0].startswith("as a module")
    assert fast["failed"] == (case in ("refusal", "unapproved", "bad arguments", "bad login")), fast
    assert fast["changed"] == case.startswith("preview")
    texts = [REQUEST_ID.sub("", json.dumps(public(result))) for result in (fast, ordinary)]
    assert json.loads(texts[0]) == json.loads(texts[1])


@pytest.mark.awx_default
@pytest.mark.parametrize("path", PATHS)
def test_a_project_name_inside_other_text_is_not_masked(both, path):
    made = both[f"create on {path}"]["instance"]
    assert (made["name"], made["tags"]) == (f"demo-{path}", ["demo"])
    assert made["description"] == "demo on 127.0.0.1, by default"
    assert f"+ server demo-{path} will be created" in both.stdout
    assert not re.search(r"(\*{8}|REDACTED\$)-|VALUE_SPECIFIED", both.stdout)


def test_warnings_diffs_and_plan_ids_reach_ansible_from_both_paths(both):
    for path in PATHS:
        assert "purge_security_groups" in str(both[f"warning on {path}"].warnings)
        (change_id,) = [change["id"] for change in both[f"preview of a create on {path}"].changes]
        assert change_id in both.stats["stackplan_plan"]
    assert both.stdout.count("~ server demo-controller will be updated in place\n") == 2


PLUGINS = {
    "connection_plugins/elsewhere.py": """
        from ansible.plugins.connection import local

        DOCUMENTATION = local.DOCUMENTATION.replace("name: local", "name: elsewhere")

        class Connection(local.Connection):
            transport = "elsewhere"
    """,
    "become_plugins/myself.py": '''
        from ansible.plugins.become import BecomeBase

        DOCUMENTATION = """
        name: myself
        options: {become_user: {default: someone}, become_pass: {}, become_exe: {}, become_flags: {}}
        """

        class BecomeModule(BecomeBase):
            name = "myself"

            def build_become_command(self, cmd, shell):
                super().build_become_command(cmd, shell)
                return self._build_success_command(cmd, shell)
    ''',
}


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(textwrap.dedent(text))


@pytest.mark.slow
def test_each_reason_to_fall_back(playbook, tmp_path, cloud):
    """The connection and the become method are stand-ins that stay on this machine, as this user."""
    write_files(tmp_path, {**PLUGINS, "python": f'#!/bin/sh\nexec {sys.executable} "$@"\n'})
    (tmp_path / "python").chmod(0o700)
    late = {"OS_CLOUD": "demo", "no_proxy": "127.0.0.1", "SSL_CERT_DIR": str(tmp_path)}
    reasons = {
        "plain": ({}, FAST),
        "OS, proxy and CA variables": ({"environment": late}, FAST),
        "our interpreter": ({"vars": {"ansible_python_interpreter": "{{ ansible_playbook_python }}"}}, FAST),
        "delegated to localhost": ({"delegate_to": "localhost", "vars": {"ansible_host": "localhost"}}, FAST),
        "another variable": ({"environment": {"TZ": "UTC"}}, "environment"),
        "another interpreter": ({"vars": {"ansible_python_interpreter": str(tmp_path / "python")}}, "interpreter"),
        "connection": ({"vars": {"ansible_connection": "elsewhere"}}, "connection"),
        "become": ({"become": True, "become_method": "myself"}, "become"),
    }
    tasks = [{"name": title, **PROBE, **keywords} for title, (keywords, word) in reasons.items()]
    run = playbook(tasks, verbosity=3, env={"ANSIBLE_PIPELINING": "true"})

    for title, (_keywords, word) in reasons.items():
        (taken,) = paths_taken(run)[title]
        assert word in taken, title
        assert public(run[title]) == public(run["plain"]), title
    assert run["plain"]["instance"]["project_id"] == cloud.project_id
    assert len(run.logins) == 1 + sum(word != FAST for _keywords, word in reasons.values())


def test_macos_falls_back(playbook, tmp_path):
    pretence = f"""
        import sys
        import types

        from ansible.plugins.vars import BaseVarsPlugin
        from ansible_collections.stackplan.compute.plugins.plugin_utils import _action

        _action.sys = types.SimpleNamespace(platform="darwin", executable={sys.executable!r})

        class VarsModule(BaseVarsPlugin):
            def get_vars(self, *arguments, **options):
                return {{}}
    """
    write_files(tmp_path, {"vars_plugins/macos.py": pretence})
    run = playbook([{"name": "probe", **PROBE}], verbosity=3)
    assert "macOS" in paths_taken(run)["probe"][0]
    assert run["probe"]["action"] == "create"


@pytest.mark.slow
def test_a_controller_without_the_sdk_falls_back_or_says_how_to_install_it(playbook, tmp_path):
    files = {
        "hidden/openstack.py": "raise ImportError('openstack')",
        "python": f'#!/bin/sh\nunset PYTHONPATH\nexec {sys.executable} "$@"\n',
    }
    write_files(tmp_path, files)
    (tmp_path / "python").chmod(0o700)
    tasks = [
        {"name": "with", **PROBE, "vars": {"ansible_python_interpreter": str(tmp_path / "python")}},
        {"name": "without", **PROBE},
    ]
    run = playbook.fails(tasks, verbosity=3, env={"PYTHONPATH": tmp_path / "hidden"})
    assert "openstacksdk" in paths_taken(run)["without"][0]
    assert run["with"]["action"] == "create"
    assert "pip install openstacksdk" in run["without"]["msg"]
    assert "Traceback" not in run.stdout


@pytest.mark.awx_default
@pytest.mark.slow
def test_async_tasks_run_as_modules_polled_or_not(playbook, name, cloud, tmp_path):
    tasks = [
        {"name": "start", MODULE: {"name": name, **BARE}, "async": 120, "poll": 0, "register": "job"},
        {
            "name": "collect",
            "ansible.builtin.async_status": {"jid": "{{ job.ansible_job_id }}"},
            "register": "status",
            "until": "status is finished",
            "retries": 60,
            "delay": 2,
        },
        {"name": "edit", MODULE: {"name": name, "description": "later"}, "async": 120, "poll": 1},
    ]
    run = playbook(tasks, verbosity=3, env={"ANSIBLE_ASYNC_DIR": tmp_path / "async"})

    (server,) = cloud.servers(name)
    assert server["description"] == "later"
    assert "async" in paths_taken(run)["start"][0]
    assert (run["collect"]["action"], run["collect"]["instance"]["id"]) == ("create", server["id"])
    assert (run["edit"]["changed"], run["edit"].fields) == (True, ["description"])


def test_each_item_of_a_loop_has_its_own_environment(playbook, cloud, other):
    items = [{"OS_CLOUD": "other"}, {}, {"OS_CLOUD": "other", "UNRELATED": "1"}, {}]
    run = playbook([{"name": "loop", **PROBE, "loop": items, "environment": "{{ item }}"}], verbosity=3)
    projects = [result["instance"]["project_id"] for result in run["loop"]["results"]]
    assert projects == [other.project_id, cloud.project_id] * 2
    assert [taken == FAST for taken in paths_taken(run)["loop"]] == [True, True, False, True]


def test_both_paths_read_the_clouds_yaml_beside_the_playbook(playbook, tmp_path, devcloud, other):
    clouds = devcloud.clouds()
    password = {"auth": {"password": clouds["other"]["auth"].pop("password")}}
    tasks = [{"name": path, **PROBE, **keywords} for path, keywords in PATHS.items()]
    files = {
        "clouds.yaml": {"clouds": {"mine": clouds["demo"]}},  # In the working directory.
        "site/clouds.yaml": {"clouds": {"mine": clouds["other"]}},
        "site/secure.yaml": {"clouds": {"mine": password}},
        "site/site.yml": [play(tasks)],
    }
    write_files(tmp_path, {name: yaml.safe_dump(content) for name, content in files.items()})
    run = playbook(tmp_path / "site" / "site.yml", env={"OS_CLIENT_CONFIG_FILE": None, "OS_CLOUD": "mine"})
    assert [result["instance"]["project_id"] for result in run.results] == [other.project_id] * 2


def test_module_defaults_reach_the_modules_of_each_group(playbook, other):
    tasks = [{"name": path, **PROBE, **keywords} for path, keywords in PATHS.items()]
    tasks += [
        {"name": "volume", "stackplan.compute.os_volume_v3": {"name": "data", "size": 1}, "ignore_errors": True},
        {"name": "info", "stackplan.compute.os_instance_v2_info": {"name": "probe"}},
        {"name": "short name", "os_instance_v2": PROBE[MODULE], "ignore_errors": True},
    ]
    defaults = {
        "group/stackplan.compute.openstack": {"cloud": "other"},
        "group/stackplan.compute.resources": {"expect_plan": []},
    }
    run = playbook(
        [play(tasks, collections=["stackplan.compute"], module_defaults=defaults)], env={"OS_CLOUD": "nonesuch"}
    )

    assert [run[path]["instance"]["project_id"] for path in PATHS] == [other.project_id] * 2
    assert run["info"]["instances"] == []
    for title in ("volume", "short name"):
        assert not missing_from(run[title]["msg"], "expect_plan"), run[title]
    assert run.writes == []
