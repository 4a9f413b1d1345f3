"""What the cloud refuses, or cannot be asked, becomes a sentence with the cause and the request id."""

import json
import re
import socket

import pytest

from tests.support.samples import BARE, missing_from

REQUEST_ID = re.compile(r"req-[0-9a-f-]{36}")


@pytest.fixture
def web(instance, name):
    return instance.using(name=name, **BARE)


@pytest.fixture
def auth(devcloud):
    return devcloud.clouds()["demo"]["auth"]


@pytest.fixture
def closed_url():
    """Bound, so that nothing else can take the port, but not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def configure(devcloud, tmp_path, monkeypatch):
    """Make `demo`, with these settings, the only cloud."""

    def write(**settings):
        path = tmp_path / "clouds.yaml"
        path.write_text(json.dumps({"clouds": {"demo": devcloud.clouds()["demo"] | settings}}))
        monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(path))
        return path

    return write


def sentence(result, *words, has_request_id=False):
    message = result["msg"]
    assert not missing_from(message.lower(), *map(str.lower, words)), message
    assert not re.search(r"Traceback|Unexpected \w+ in|\n|<\w+|0x[0-9a-f]{6}|\{['\"]", message), message
    assert REQUEST_ID.search(message) or not has_request_id, message
    assert "exception" not in result
    return result


def test_a_server_quota_leaves_no_port_behind(web, project, admin):
    network = project.create_network()
    admin.nova.put(f"/os-quota-sets/{project.project_id}", {"quota_set": {"instances": 0}})
    web = web.using(cloud=project.name)
    assert not sentence(web.fails(), "quota", "instances", has_request_id=True)["changed"]

    own_port = [{"uuid": network["id"], "vnic_type": "normal", "port_security_enabled": False}]
    sentence(web.fails(network_mode=None, network=own_port), "quota", has_request_id=True)
    assert project.servers() == project.ports(network_id=network["id"], device_owner="") == []


def test_port_and_volume_quotas(web, project, admin):
    network = project.create_network()
    admin.neutron.put(f"/quotas/{project.project_id}", {"quota": {"port": 0}})
    admin.cinder.put(f"/os-quota-sets/{project.project_id}", {"quota_set": {"gigabytes": 0}})
    web = web.using(cloud=project.name)

    own_port = [{"uuid": network["id"], "port_security_enabled": False}]
    sentence(web.fails(network_mode=None, network=own_port), "quota", "port", has_request_id=True)
    named = [{"source_type": "blank", "volume_size": 1, "volume_name": "data"}]
    sentence(web.fails(block_device=named), "quota", "gigabytes", has_request_id=True)
    assert project.servers() == []


def test_no_host_fails_with_novas_fault_each_time_and_absent_still_works(web, name, cloud, admin):
    flavor = admin.create_flavor(extra_specs={"trait:HW_GPU_API_VULKAN": "required"})
    web = web.using(flavor_name=flavor["name"])

    first = sentence(web.fails(), "No valid host", has_request_id=True)
    (server,) = cloud.servers(name)
    assert (server["status"], first["changed"]) == ("ERROR", True)
    assert server["id"] in first["msg"]

    sentence(web.refused(allow_rebuild=True), "No valid host", "allow_replace")
    web.converge(state="absent")
    assert cloud.server(server) is None


def test_a_policy_refusal_quotes_the_request_id_in_novas_log(web, devcloud):
    result = sentence(web.fails(hypervisor_hostname="compute1"), "policy", "403", has_request_id=True)
    assert REQUEST_ID.search(result["msg"])[0] in (devcloud.directory / "logs" / "nova.log").read_text()
    assert not result["changed"]


@pytest.mark.parametrize("wrong", ["password", "username", "project_name"])
def test_bad_credentials_are_tried_once(web, auth, wrong):
    result = sentence(web.fails(cloud=None, auth=auth | {wrong: "nonesuch"}), "log in", "401", has_request_id=True)
    assert len(result.logins) == 1, "repeats could lock the account"


MISCONFIGURED = {
    "unknown cloud": ({"cloud": "nonesuch"}, "nonesuch"),
    "no cloud, of several": ({"cloud": None}, "cloud"),
    "unknown region": ({"region": "Atlantis"}, "Atlantis"),
    "unknown auth type": ({"auth_type": "telepathy"}, "telepathy"),
    "misspelt auth key": ({"auth": {"passwd": "x"}}, "passwd"),
}


@pytest.mark.parametrize("title", MISCONFIGURED)
def test_a_wrong_configuration_is_named_and_is_never_taken_for_absence(web, title):
    arguments, word = MISCONFIGURED[title]
    sentence(web.fails(state="absent", **arguments), word)


def test_an_auth_url_that_is_not_keystone(web, auth, devcloud):
    for url in (f"http://127.0.0.1:{devcloud.base_port}/nonesuch", f"127.0.0.1:{devcloud.base_port}/v3"):
        sentence(web.fails(cloud=None, auth=auth | {"auth_url": url}), "log in", f"127.0.0.1:{devcloud.base_port}")


@pytest.mark.parametrize("path", ["", "/v3"])
def test_an_unreachable_keystone(web, auth, closed_url, path):
    result = web.fails(cloud=None, auth=auth | {"auth_url": closed_url + path}, state="absent")
    sentence(result, closed_url, "refused")


def test_an_unreachable_nova(web, configure, closed_url):
    configure(compute_endpoint_override=f"{closed_url}/v2.1")
    sentence(web.fails(state="absent", timeout=5), closed_url, "refused")


def test_the_only_cloud_needs_no_name_and_keeps_its_own_settings(web, configure, monkeypatch, devcloud, cloud):
    configure(interface="internal")
    mark = devcloud.mark()
    assert web.check(cloud=None)["instance"]["project_id"] == cloud.project_id
    assert {request.origin for request in devcloud.log_since(mark) if request.service == "glance"} == {"internal"}
    assert web.check(cloud=None, interface="public").sent("glance")

    monkeypatch.setenv("OS_REGION_NAME", "RegionOne")
    assert web.check(cloud=None)["instance"]["region"] == "RegionOne"


def test_an_openrc_file_is_enough(web, auth, monkeypatch, other):
    monkeypatch.delenv("OS_CLIENT_CONFIG_FILE")
    for key, value in (auth | {"username": "other", "project_name": "other"}).items():
        monkeypatch.setenv(f"OS_{key.upper()}", value)
    assert web.check(cloud=None)["instance"]["project_id"] == other.project_id


@pytest.fixture
def without_cinder(admin):
    services = admin.keystone.get("/services")["services"]
    cinders = {service["id"] for service in services if service["type"] in ("block-storage", "volumev3")}
    endpoints = admin.keystone.get("/endpoints", interface="public")["endpoints"]

    def enable(enabled):
        for endpoint in endpoints:
            if endpoint["service_id"] in cinders:
                admin.keystone.request("PATCH", f"/endpoints/{endpoint['id']}", json={"endpoint": {"enabled": enabled}})

    enable(False)
    yield
    enable(True)


def test_a_cloud_without_a_volume_service(web, name, cloud, without_cinder):
    volume = {"source_type": "blank", "volume_size": 1}
    sentence(web.refused(block_device=[volume | {"volume_name": "data"}]), "block-storage")
    made = web.converge(network_mode=None, network=[{"name": "private"}])["instance"]
    assert cloud.server(made)["status"] == "ACTIVE"
    web.converge(state="absent")
    assert cloud.servers(name) == []


def test_an_application_credential_logs_in_again_when_its_token_dies_in_a_wait(web, name, auth, cloud, faults):
    path = f"/users/{cloud.sdk.current_user_id}/application_credentials"
    credential = cloud.keystone.post(path, {"application_credential": {"name": name}})["application_credential"]
    auth = {
        "auth_url": auth["auth_url"],
        "application_credential_id": credential["id"],
        "application_credential_secret": credential["secret"],
    }
    web = web.using(cloud=None, auth=auth, auth_type="v3applicationcredential")
    faults.rule("nova", "GET", "/servers/[0-9a-f-]{36}$", status=401)

    result = web()
    assert (len(result.sent(" 401$")), len(result.logins)) == (1, 2)
    assert cloud.server(result["instance"])["status"] == "ACTIVE"
    assert web.ok()["instance"]["project_id"] == cloud.project_id

    cloud.keystone.delete(f"{path}/{credential['id']}")
    sentence(web.fails(state="absent"), "log in", has_request_id=True)
