"""The two things around a server that Nova keeps."""

import pytest

from tests.support.results import sentence, told
from tests.support.samples import public_key


@pytest.fixture
def key_pair(tasks, name):
    task = tasks.key_pair.using(name=f"{name} a.b@example")
    yield task
    task(state="absent")


def stored(cloud, key_pair):
    return cloud.nova.get(f"/os-keypairs/{key_pair.arguments['name']}")["keypair"]


def test_another_key_needs_allow_replace(key_pair, cloud):
    made = key_pair.converge(public_key=f"{public_key(1)} comment\n")
    assert made.preview["key_pair"]["fingerprint"] == stored(cloud, key_pair)["fingerprint"]
    sentence(key_pair.refused(public_key=public_key(2), allow_rebuild=True), "allow_replace")

    result = key_pair.converge(public_key=public_key(2), allow_replace=True)

    assert "servers keep the old key until they are rebuilt" in told(result)
    assert stored(cloud, key_pair)["public_key"] == public_key(2)


def test_a_key_that_nova_rejects_does_not_cost_the_old_one(key_pair, cloud):
    key_pair(public_key=public_key())
    too_short = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAA2FiYw=="

    sentence(key_pair.fails(public_key=too_short, allow_replace=True), "nothing was changed")

    assert stored(cloud, key_pair)["public_key"] == public_key()


def test_a_server_group_with_a_limit_for_each_host(tasks, cloud, name, faults):
    group = tasks.server_group.using(name=name, policy="anti-affinity", max_server_per_host=2)
    faults.max_microversion(nova="2.60")
    sentence(group.refused(), "max_server_per_host needs Nova 2.64")
    faults.clear()

    path = f"/os-server-groups/{group.converge()['server_group']['id']}"

    assert cloud.nova.get(path)["server_group"]["rules"] == {"max_server_per_host": 2}
    group.converge(state="absent")
    assert cloud.nova.find(path) is None
