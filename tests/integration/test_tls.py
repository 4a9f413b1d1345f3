"""TLS is verified unless the task or its clouds.yaml says otherwise."""

import pytest

from tests.support.front import front, self_signed
from tests.support.playbook import MODULE, PATHS
from tests.support.results import missing_from
from tools.devcloud import PORT_OFFSETS


@pytest.fixture
def identity(tmp_path):
    return self_signed(tmp_path, "cloud")


@pytest.fixture
def through(instance, name, auth, configure):
    """A task whose clouds.yaml sends the login, or the requests to Nova, through a listener."""

    def task(keystone=None, nova=None, **settings):
        if keystone:
            settings["auth"] = auth | {"auth_url": f"{keystone.url}/v3"}
        if nova:
            settings["compute_endpoint_override"] = f"{nova.url}/v2.1"
        configure(**{"auth_type": "v3password", **settings})
        return instance.using(name=name, state="absent")

    return task


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
@pytest.mark.parametrize(("service", "offset"), PORT_OFFSETS.items())
def test_tls_is_verified_unless_told_otherwise(through, devcloud, identity, tmp_path, service, offset):
    stranger = self_signed(tmp_path, "stranger")[0]
    with front(devcloud.base_port + offset, identity=identity) as listener:

        def task(**settings):
            return through(**{service: listener}, **settings)

        for message in (
            task().fails()["msg"],
            task().fails(ca_cert=stranger)["msg"],
            task(verify=False).fails(validate_certs=True)["msg"],
            task(insecure=True).fails(validate_certs=True)["msg"],
            task(auth_type="password").fails()["msg"],
        ):
            assert not missing_from(message, listener.url, "certificate", "ca_cert"), message
        assert listener.seen == []

        task().ok(ca_cert=identity[0])
        task().ok(ca_cert=identity[0], validate_certs=True)
        task(cacert=identity[0]).ok()
        task(cacert=stranger).ok(ca_cert=identity[0])
        task().ok(validate_certs=False)
        task(verify=False).ok()
        task(cacert=stranger).ok(validate_certs=False)
        assert listener.seen

        message = task().fails(ca_cert=str(tmp_path / "nonesuch.pem"))["msg"]
        assert "nonesuch.pem" in message
        assert "Unexpected" not in message


def test_a_client_certificate(through, devcloud, identity, tmp_path):
    certificate, key = self_signed(tmp_path, "client")
    with front(devcloud.base_port, identity=identity, client_ca=certificate) as keystone:
        task = through(keystone).using(ca_cert=identity[0])
        assert keystone.url in task.fails()["msg"]
        assert keystone.seen == []
        task.ok(client_cert=certificate, client_key=key)


def test_the_ca_beside_the_playbook_and_in_the_environment_work_on_both_paths(playbook, through, devcloud, identity):
    with front(devcloud.base_port, identity=identity) as keystone:
        arguments = through(keystone).arguments
        ways = {
            "untrusted": (arguments, {}),  # First, since a task that finds a shared login needs no Keystone.
            "option": (arguments | {"ca_cert": "cloud.crt"}, {}),
            "variable": (arguments, {"REQUESTS_CA_BUNDLE": identity[0]}),
            "unverified": (arguments | {"validate_certs": False}, {}),
        }
        tasks = [
            {"name": way, MODULE: given, "environment": env | keywords.get("environment", {}), "ignore_errors": True}
            for way, (given, env) in ways.items()
            for keywords in PATHS.values()
        ]
        run = playbook(tasks)
    assert [title for title, result in run.tasks if result["failed"]] == ["untrusted"] * 2, run.stdout
