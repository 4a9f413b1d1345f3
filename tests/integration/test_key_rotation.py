"""A key pair is its user's own, and its name may have another key by the time of a rebuild."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.cloud import Cloud
from tests.support.results import missing_from, told


def installed_key(devcloud, server):
    """No API shows the key that Nova hands to the guest, so this reads Nova's own table."""
    database = devcloud.directory / "state" / "nova.db"
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        return connection.execute("SELECT key_data FROM instances WHERE uuid = ?", [server["id"]]).fetchone()[0]


@pytest.fixture
def new_key(name):
    """Gives a user's key pair `name` a new key, and returns the public half."""
    owners = set()

    def remove(owner):
        if owner.nova.find(f"/os-keypairs/{name}"):
            owner.nova.delete(f"/os-keypairs/{name}")

    def make(owner):
        owners.add(owner)
        remove(owner)
        return owner.nova.at("2.1").post("/os-keypairs", {"keypair": {"name": name}})["keypair"]["public_key"]

    yield make
    for owner in owners:
        remove(owner)


@pytest.mark.slow
def test_a_rebuild_installs_the_key_that_the_name_has_now(bare, cloud, devcloud, new_key, name):
    new_key(cloud)
    task = bare.using(key_pair=name, allow_rebuild=True)
    server = task(rebuild_trigger="first")["instance"]

    for trigger, key_pair in (("given", name), ("omitted", None)):
        key = new_key(cloud)
        result = task.converge(rebuild_trigger=trigger, key_pair=key_pair)
        assert installed_key(devcloud, server) == key
        assert f"key pair {name} has now" in result.preview.diff
        assert result.warnings == []

    new_key(cloud)
    assert "is kept" in told(task.converge(rebuild_trigger="ignored", ignore_changes=["key_pair"]))
    assert installed_key(devcloud, server) == key


@pytest.mark.slow
def test_a_key_pair_that_is_gone_is_never_kept_silently(bare, cloud, devcloud, new_key, name):
    key = new_key(cloud)
    task = bare.using(key_pair=name, allow_rebuild=True)
    server = task(rebuild_trigger="1")["instance"]
    cloud.nova.delete(f"/os-keypairs/{name}")
    task.ok(rebuild_trigger="1")

    refusal = task.fails(rebuild_trigger="2")
    assert not missing_from(refusal["msg"], f"{name} no longer exists", "ignore_changes")
    assert refusal.writes == []
    assert "key_pair" in task.check(rebuild_trigger="2")["unverified"]  # An earlier task may make it.

    assert task.converge(rebuild_trigger="2", ignore_changes=["key_pair"]).warnings == []
    (warning,) = task.converge(rebuild_trigger="3", key_pair=None).warnings
    assert f"{name} no longer exists" in warning
    assert installed_key(devcloud, server) == key


@pytest.mark.slow
def test_another_user_does_not_install_a_namesake(bare, cloud, admin, devcloud, project, new_key, name):
    (user,) = admin.keystone.get("/users", name="other")["users"]
    (role,) = admin.keystone.get("/roles", name="member")["roles"]
    admin.keystone.put(f"/projects/{project.project_id}/users/{user['id']}/roles/{role['id']}")
    colleague = Cloud(devcloud, project.name, "other")
    key = new_key(colleague)
    server = colleague.create_server(name, networks="none", key_name=name)
    task = bare.using(cloud=project.name, key_pair=name, allow_rebuild=True)

    without_namesake = task.converge(image_name="debian")
    new_key(cloud)
    with_namesake = task.converge(image_name="cirros")

    assert installed_key(devcloud, server) == key
    for result in (without_namesake, with_namesake):
        assert "another user" in result.warnings[0]
        assert "old public key is kept" in result.preview.diff
    task.converge(key_pair="key1")
    assert installed_key(devcloud, server) == cloud.nova.get("/os-keypairs/key1")["keypair"]["public_key"]
