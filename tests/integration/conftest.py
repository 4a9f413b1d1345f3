"""Fixtures that several of these files use. The cloud's own are in tests/support/fixtures.py."""

import json

import pytest

from tests.support.samples import BARE, ON_PRIVATE


@pytest.fixture(autouse=True)
def on_devcloud(tidy):
    """Every test here has the cloud, and is tidied up after."""


@pytest.fixture
def web(instance, name):
    """The task of a server with one NIC, which does not exist until the task is called."""
    return instance.using(name=name, **ON_PRIVATE)


@pytest.fixture
def bare(instance, name):
    """Like `web`, with no NIC."""
    return instance.using(name=name, **BARE)


@pytest.fixture(scope="module")
def standing(request, instance, cloud):
    """The task of a server that the tests of one file share. Its arguments are that file's STANDING."""
    task = instance.using(name=cloud.unique(), **request.module.STANDING)
    task()
    yield task
    task(state="absent")


@pytest.fixture
def server(cloud):
    """Made through Nova, with no NIC and no record."""
    return cloud.create_server(networks="none")


@pytest.fixture
def auth(devcloud):
    return devcloud.clouds()["demo"]["auth"]


@pytest.fixture
def configure(devcloud, tmp_path, monkeypatch):
    """Make `demo`, with these settings, the only cloud."""

    def write(**settings):
        path = tmp_path / "clouds.yaml"
        path.write_text(json.dumps({"clouds": {"demo": devcloud.clouds()["demo"] | settings}}))
        monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(path))

    return write
