"""Each way to name a cloud and log in works, and a wrong or unreachable one is named in a sentence."""

import socket

import pytest

from tests.support.results import sentence


@pytest.fixture
def closed_url():
    """Bound, so that nothing else can take the port, but not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize("wrong", ["password", "username", "project_name"])
def test_bad_credentials_are_tried_once(bare, auth, wrong):
    result = sentence(bare.fails(cloud=None, auth=auth | {wrong: "nonesuch"}), "log in", "401", has_request_id=True)
    assert len(result.logins) == 1, "repeats could lock the account"


MISCONFIGURED = {
    "unknown cloud": ({"cloud": "nonesuch"}, "nonesuch"),
    "no cloud, of several": ({"cloud": None}, "cloud"),
    "unknown region": ({"region": "Atlantis"}, "Atlantis"),
    "unknown auth type": ({"auth_type": "telepathy"}, "telepathy"),
    "misspelt auth key": ({"auth": {"passwd": "x"}}, "passwd"),
}


@pytest.mark.parametrize("title", MISCONFIGURED)
def test_a_wrong_configuration_is_named_and_is_never_taken_for_absence(bare, title):
    arguments, word = MISCONFIGURED[title]
    sentence(bare.fails(state="absent", **arguments), word)


def test_an_auth_url_that_is_not_keystone(bare, auth, devcloud):
    for url in (f"http://127.0.0.1:{devcloud.base_port}/nonesuch", f"127.0.0.1:{devcloud.base_port}/v3"):
        sentence(bare.fails(cloud=None, auth=auth | {"auth_url": url}), "log in", f"127.0.0.1:{devcloud.base_port}")


@pytest.mark.parametrize("path", ["", "/v3"])
def test_an_unreachable_keystone(bare, auth, closed_url, path):
    result = bare.fails(cloud=None, auth=auth | {"auth_url": closed_url + path}, state="absent")
    sentence(result, closed_url, "refused")


def test_an_unreachable_nova(bare, configure, closed_url):
    configure(compute_endpoint_override=f"{closed_url}/v2.1")
    sentence(bare.fails(state="absent", timeout=5), closed_url, "refused")


def test_the_only_cloud_needs_no_name_and_keeps_its_own_settings(bare, configure, monkeypatch, devcloud, cloud):
    configure(interface="internal")
    mark = devcloud.mark()
    assert bare.check(cloud=None)["instance"]["project_id"] == cloud.project_id
    assert {request.origin for request in devcloud.log_since(mark) if request.service == "glance"} == {"internal"}
    assert bare.check(cloud=None, interface="public").sent("glance")

    monkeypatch.setenv("OS_REGION_NAME", "RegionOne")
    assert bare.check(cloud=None)["instance"]["region"] == "RegionOne"


def test_an_openrc_file_is_enough(bare, auth, monkeypatch, other):
    monkeypatch.delenv("OS_CLIENT_CONFIG_FILE")
    for key, value in (auth | {"username": "other", "project_name": "other"}).items():
        monkeypatch.setenv(f"OS_{key.upper()}", value)
    assert bare.check(cloud=None)["instance"]["project_id"] == other.project_id


def test_an_application_credential_logs_in_again_when_its_token_dies_in_a_wait(bare, name, auth, cloud, faults):
    path = f"/users/{cloud.sdk.current_user_id}/application_credentials"
    credential = cloud.keystone.post(path, {"application_credential": {"name": name}})["application_credential"]
    auth = {
        "auth_url": auth["auth_url"],
        "application_credential_id": credential["id"],
        "application_credential_secret": credential["secret"],
    }
    bare = bare.using(cloud=None, auth=auth, auth_type="v3applicationcredential")
    faults.rule("nova", "GET", "/servers/[0-9a-f-]{36}$", status=401)

    result = bare()
    assert (len(result.sent(" 401$")), len(result.logins)) == (1, 2)
    assert cloud.server(result["instance"])["status"] == "ACTIVE"
    assert bare.ok()["instance"]["project_id"] == cloud.project_id

    cloud.keystone.delete(f"{path}/{credential['id']}")
    sentence(bare.fails(state="absent"), "log in", has_request_id=True)
