"""Planted secrets turn up nowhere, and the shared login is private."""

import base64
import hashlib
import json
import re
import stat

import pytest

from tests.support.front import front
from tests.support.playbook import MODULE, PATHS, play
from tests.support.results import missing_from
from tests.support.samples import BARE
from tools.devcloud import PORT_OFFSETS

TOKEN = re.compile(r"(?<![\w+/])gAAAAAB[\w-]{20}")

SECRETS = {
    name: f"Planted{name.title()}Zq7"
    for name in ("password", "wrong", "credential", "root", "newroot", "data", "newdata", "file")
}
SYSLOG_RECORDER = """
import os, syslog

def record(*arguments):
    with open(os.environ["SYSLOG_FILE"], "a") as log:
        print(arguments, file=log)

syslog.syslog = record
"""


def leaks(text):
    """Also in base64, at any alignment, and as a bare hash."""

    def forms(secret):
        yield secret
        yield from (base64.b64encode(secret[start : start + 12].encode()).decode() for start in (3, 4, 5))
        yield from (hashlib.new(name, secret.encode()).hexdigest()[:8] for name in ("md5", "sha1", "sha256"))

    return [name for name, secret in SECRETS.items() if any(form in text for form in forms(secret))]


def contents(directory):
    return "\n".join(f"{path}\n{path.read_text(errors='replace')}" for path in directory.rglob("*") if path.is_file())


@pytest.fixture
def logins(auth, name, admin, cloud):
    """The arguments for each way in which a user with planted secrets can log in."""
    user = admin.keystone.post("/users", {"user": {"name": name, "password": SECRETS["password"]}})["user"]
    (role,) = admin.keystone.get("/roles", name="member")["roles"]
    admin.keystone.put(f"/projects/{cloud.project_id}/users/{user['id']}/roles/{role['id']}")
    path = f"/users/{cloud.sdk.current_user_id}/application_credentials"
    body = {"application_credential": {"name": name, "secret": SECRETS["credential"]}}
    credential = cloud.keystone.post(path, body)["application_credential"]["id"]
    url = {"auth_url": auth["auth_url"]}
    yield {
        "password": auth | {"username": name, "password": SECRETS["password"]},
        "wrong": auth | {"username": name, "password": SECRETS["wrong"]},
        "token": url | {"token": cloud.sdk.auth_token, "project_id": cloud.project_id},
        "credential": url
        | {"application_credential_id": credential, "application_credential_secret": SECRETS["credential"]},
    }
    cloud.keystone.delete(f"{path}/{credential}")
    admin.keystone.delete(f"/users/{user['id']}")


@pytest.mark.parametrize("path", PATHS)
def test_no_secret_is_in_the_output_logs_tags_or_temporary_files(
    playbook, tmp_path, tmp_path_factory, name, cloud, logins, path
):
    server = {
        "name": name,
        **BARE,
        "auth": "{{ logins.password }}",
        "admin_pass": "{{ secrets.root }}",
        "user_data": "#cloud-config\npassword: {{ secrets.data }}\n",
        "personality": [{"file": "/etc/key", "content": "{{ secrets.file }}"}],
    }
    encoded = {"user_data": None, "user_data_base64": "{{ secrets.newdata | b64encode }}"}
    succeeding = {
        "create": {},
        "token": {"auth": "{{ logins.token }}", "auth_type": "token"},
        "credential": {"auth": "{{ logins.credential }}", "auth_type": "v3applicationcredential"},
        "rebuild": {"personality": [], **encoded, "allow_rebuild": True, "admin_pass": "{{ secrets.newroot }}"},
    }
    failing = {
        "refusal": {},
        "wrong password": {"auth": "{{ logins.wrong }}"},
        "wrong auth type": {"auth_type": "v3applicationcredential"},
        "bad arguments": {"personality": ["{{ secrets.file }}"], "password": "{{ secrets.password }}"},
        "refused by the cloud": {"name": f"{name}-2", "availability_zone": "az1:compute1"},
    }
    places = {place: tmp_path / place for place in ("local", "remote", "async", "logs", "during")}
    for directory in places.values():
        directory.mkdir()
    places["tmp"] = tmp_path_factory.mktemp("t")  # Short, since Ansible puts a socket there.
    tasks = [
        {"name": title, MODULE: server | edit, "ignore_errors": title in failing, **PATHS[path]}
        for title, edit in (succeeding | failing).items()
    ]
    tasks.append({"ansible.builtin.command": f"cp -a {places['local']} {places['remote']} {places['during']}"})
    if path == "module":
        tasks.append({"name": "async", MODULE: server | succeeding["rebuild"], "async": 60, "poll": 1})
    (tmp_path / "secrets.json").write_text(json.dumps({"secrets": SECRETS, "logins": logins}))
    (tmp_path / "sitecustomize.py").write_text(SYSLOG_RECORDER)
    env = {
        "OS_CLOUD": None,
        "PYTHONPATH": tmp_path,
        "SYSLOG_FILE": places["logs"] / "syslog",
        "ANSIBLE_LOG_PATH": places["logs"] / "ansible",
        "ANSIBLE_LOCAL_TEMP": places["local"],
        "ANSIBLE_REMOTE_TMP": places["remote"],
        "ANSIBLE_ASYNC_DIR": places["async"],
        "TMPDIR": places["tmp"],
    }

    run = playbook([play(tasks, vars_files=["secrets.json"])], env=env, diff=True, verbosity=4)

    cloud.wait_until(lambda: not any(places["remote"].iterdir()), "Ansible to remove the async task's module")
    (made,) = cloud.servers(name)
    assert leaks(str(cloud.guest(made))) == ["root", "newroot", "file"], "they did arrive, and the search finds them"
    assert [title for title, result in run.tasks if result["failed"]] == list(failing)
    assert "Invoked with" in (places["logs"] / "syslog").read_text(), "the copying task's log call was caught"
    haystacks = {"output": run.stdout, "results": json.dumps([run.results, run.stats]), "server": json.dumps(made)}
    haystacks |= {place: contents(directory) for place, directory in places.items()}
    assert {place: leaks(text) for place, text in haystacks.items() if leaks(text)} == {}
    holding_a_token = [place for place, text in haystacks.items() if TOKEN.search(text)]
    assert holding_a_token == (["during"] if path == "controller" else [])
    for file in places["during"].rglob("*"):
        if file.is_file() and TOKEN.search(file.read_text(errors="replace")):
            assert [stat.S_IMODE(each.stat().st_mode) for each in (file, file.parent)] == [0o600, 0o700]


def test_a_cloud_that_quotes_the_request_is_not_quoted_in_turn(instance, name, auth, devcloud, configure):
    def quote_login(headers, body):
        return f"Tactless: {body}"

    with front(devcloud.base_port, complain=quote_login) as keystone:
        login = auth | {"auth_url": f"{keystone.url}/v3", "password": SECRETS["password"] + "'\"\\é"}
        message = instance.fails(name=name, cloud=None, auth=login, auth_type="v3password")["msg"]
    assert not missing_from(message, "Tactless", "demo"), message
    assert leaks(message) == []

    def quote_server(headers, body):
        values = [body["server"][key] for key in ("name", "adminPass", "user_data", "personality")]
        return f"Tactless: {headers['X-Auth-Token']} {values}"

    with front(devcloud.base_port + PORT_OFFSETS["nova"], complain=quote_server) as nova:
        configure(compute_endpoint_override=f"{nova.url}/v2.1")
        message = instance.fails(
            name=name,
            **BARE,
            admin_pass=SECRETS["root"],
            user_data_base64=base64.encodebytes(SECRETS["data"].encode() * 9).decode(),
            personality=[{"file": "/etc/key", "content": SECRETS["file"]}],
        )["msg"]
    assert not missing_from(message, "Tactless", name, "/etc/key"), message
    assert (leaks(message), TOKEN.search(message)) == ([], None)


def test_a_broken_clouds_yaml_is_not_quoted(instance, name, tmp_path, monkeypatch):
    path = tmp_path / "clouds.yaml"
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(path))
    for password in (f'"{SECRETS["password"]}', f"*{SECRETS['password']}", f"!{SECRETS['password']} x"):
        path.write_text(f"clouds:\n  demo:\n    auth:\n      password: {password}\n")
        message = instance.fails(name=name)["msg"]
        assert str(path) in message
        assert leaks(message) == []


def test_the_shared_login_serves_only_the_same_credentials(instance, name, auth, cloud, other, project, tmp_path):
    probe = instance.sharing(tmp_path).using(name=name, **BARE)
    assert [len(probe.check().logins) for _ in range(2)] == [1, 0]

    assert "401" in probe.fails(check_mode=True, auth={"password": "wrong"})["msg"]
    for account in (other, project, cloud):
        assert probe.check(cloud=account.name)["instance"]["project_id"] == account.project_id
    assert auth["password"] not in contents(tmp_path).replace(str(tmp_path), "")
