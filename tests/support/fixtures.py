"""The fixtures of the integration tests and the soak. None is automatic here, so unit tests start no cloud."""

import json
import os
import re
from types import SimpleNamespace

import pytest
import requests

from tests.support.cloud import Cloud, unique
from tests.support.faults import Faults
from tests.support.janitor import Janitor
from tests.support.playbook import Playbook
from tests.support.tasks import Task
from tools.devcloud import Devcloud, default_directory

PORTS_PER_CLOUD = 20
AROUND_A_SERVER = ("network", "subnet", "router", "security_group", "port", "floating_ip", "key_pair", "server_group")


@pytest.fixture(scope="session")
def devcloud():
    """The cloud in DEVCLOUD_DIR. Each further xdist worker runs its own, since faults hit every client."""
    main = Devcloud(default_directory())
    main.control("up")
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    if worker == 0:
        main.set_faults({})
        yield main
        return
    own = Devcloud(main.directory / "workers" / str(worker))
    if not own.directory.exists():
        own.directory.mkdir(parents=True)
        (own.directory / "venv").symlink_to(main.directory / "venv")
    own.control("up", "--base-port", str(main.base_port + PORTS_PER_CLOUD * worker))
    own.set_faults({})
    yield own
    own.control("down")


@pytest.fixture(scope="session")
def clouds_yaml(devcloud, tmp_path_factory):
    """The path in OS_CLIENT_CONFIG_FILE, which is the only OS_* variable. The content is JSON."""
    path = tmp_path_factory.mktemp("openstack") / "clouds.yaml"
    path.write_text(json.dumps({"clouds": devcloud.clouds()}))
    with pytest.MonkeyPatch.context() as patch:
        for variable in [variable for variable in os.environ if variable.startswith("OS_")]:
            patch.delenv(variable)
        patch.setenv("OS_CLIENT_CONFIG_FILE", str(path))
        yield path


@pytest.fixture(scope="session")
def cloud(devcloud):
    return Cloud(devcloud, "demo")


@pytest.fixture(scope="session")
def other(devcloud):
    return Cloud(devcloud, "other")


@pytest.fixture(scope="session")
def admin(devcloud):
    return Cloud(devcloud, "admin")


@pytest.fixture
def project(devcloud, admin, clouds_yaml):
    """An empty project, with no network, of the user demo (so with its key pairs): `cloud=project.name`."""
    name = unique("project")
    admin.add_project(name, user="demo")
    config = json.loads(clouds_yaml.read_text())
    config["clouds"][name] = devcloud.cloud_entry(name, "demo")
    clouds_yaml.write_text(json.dumps(config))
    yield Cloud(devcloud, name, user="demo")
    del config["clouds"][name]
    clouds_yaml.write_text(json.dumps(config))


@pytest.fixture(scope="session")
def janitor(devcloud, admin):
    janitor = Janitor(devcloud, admin)
    yield janitor
    janitor.finish()


@pytest.fixture
def tidy(clouds_yaml, janitor):
    """Deletes whatever appeared on the cloud during the test."""
    janitor.keep_new()
    yield
    janitor.sweep()


@pytest.fixture
def faults(devcloud, tidy):
    faults = Faults(devcloud)
    yield faults
    faults.clear()


@pytest.fixture
def without_filters(monkeypatch):
    """Neutron answers every list in full, as some do for a filter that they do not know."""
    send = requests.Session.send

    def send_unfiltered(session, request, **options):
        if "stackplan" in request.headers.get("User-Agent", "") and request.method == "GET":
            request.url = re.sub(r"(/v2\.0/[\w-]+)\?.*", r"\1", request.url)
        return send(session, request, **options)

    monkeypatch.setattr(requests.Session, "send", send_unfiltered)


@pytest.fixture
def name():
    """A name that nothing has: an earlier test's servers may still be on their way out."""
    return unique()


@pytest.fixture
def playbook(devcloud, tmp_path):
    return Playbook(devcloud, tmp_path)


@pytest.fixture(scope="session")
def instance(devcloud):
    return Task("instance", devcloud)


@pytest.fixture(scope="session")
def attach(devcloud):
    return Task("attachment", devcloud)


@pytest.fixture(scope="session")
def volume(devcloud):
    return Task("volume", devcloud)


@pytest.fixture(scope="session")
def tasks(devcloud):
    """The things around a server: `tasks.security_group(name=...)`."""
    return SimpleNamespace(**{kind: Task(kind, devcloud) for kind in AROUND_A_SERVER})


@pytest.fixture(scope="session")
def fleet(devcloud):
    return Task("fleet", devcloud)


@pytest.fixture(scope="session")
def deployment(devcloud):
    return Task("deployment", devcloud)


@pytest.fixture(scope="session")
def info(devcloud):
    return Task("info", devcloud)
