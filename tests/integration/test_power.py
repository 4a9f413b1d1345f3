"""Any power state reaches any other, and none changes unless the task asks. Also the password."""

import pytest

from tests.support.readings import flags, wiring
from tests.support.samples import existing

STATES = ("active", "shutoff", "paused", "shelved_offloaded")


def status(cloud, server):
    now = cloud.server(server)
    assert now["OS-EXT-STS:task_state"] is None
    return now["status"]


def passwords(cloud, server):
    return [entry["password"] for entry in cloud.guest(server) if entry["event"] == "password"]


@pytest.mark.slow
def test_every_state_reaches_every_other(web, cloud):
    server = web(block_device=[existing(cloud.create_volume(), delete_on_termination=True)])["instance"]
    before = wiring(cloud, server), flags(cloud, server)
    tour = [STATES[index] for index in (0, 1, 0, 2, 0, 3, 1, 2, 1, 3, 2, 3, 0)]
    moves = list(zip(tour, tour[1:]))
    assert len(set(moves)) == len(STATES) * (len(STATES) - 1)

    for origin, goal in moves:
        result = web.converge(power_state=goal)

        assert [(each["field"], each["before"], each["after"]) for each in result.changes] == [
            ("power_state", origin, goal)
        ]
        assert result["instance"]["power_state"] == result.preview["instance"]["power_state"] == goal
        assert status(cloud, server) == goal.upper()
    assert (wiring(cloud, server), flags(cloud, server)) == before
    web.ok(power_state="ACTIVE")


@pytest.mark.slow
def test_states_that_someone_else_chose(web, cloud, faults):
    server = web()["instance"]
    faults.stay_shelved()

    for action, found, goal in (
        ("suspend", "SUSPENDED", "paused"),
        ("shelve", "SHELVED", "active"),
        ("rescue", "RESCUE", "shutoff"),
    ):
        cloud.act(server, action, until=found)
        assert web.ok(allow_replace=True)["instance"]["status"] == found
        web.converge(power_state=goal)
        assert status(cloud, server) == goal.upper()

    web.converge(power_state="shelved_offloaded")
    assert status(cloud, server) == "SHELVED"


@pytest.mark.slow
def test_edits_are_ordered_by_what_each_state_allows(web, cloud):
    server = web.converge(power_state="shelved_offloaded", flavor_name="m1.eph")["instance"]
    assert status(cloud, server) == "SHELVED_OFFLOADED"
    web = web.using(flavor_name="m1.eph")

    for edit in ({"metadata": {"step": "1"}}, {"tags": ["one"]}):
        assert "active" in web.refused(**edit, power_state="shelved_offloaded")["msg"]
    web.converge(description="on the shelf")
    web.converge(metadata={"step": "1"}, tags=["one"], power_state="shutoff")
    assert cloud.server(server)["metadata"] == {"step": "1"}

    shelving = {"metadata": {"step": "2"}, "tags": ["two"], "power_state": "shelved_offloaded"}
    message = web.refused(**shelving, allow_stopping_for_update=True)["msg"]
    assert "ephemeral" in message
    assert "allow_rebuild" in message
    web.converge(**shelving, allow_rebuild=True)

    now = cloud.server(server)
    assert (now["status"], now["metadata"], now["description"]) == ("SHELVED_OFFLOADED", {"step": "2"}, "on the shelf")
    assert {"one", "two"} & set(now["tags"]) == {"two"}


@pytest.mark.slow
def test_slow_and_failed_power_changes(web, cloud):
    server = web(metadata={"devcloud_stop_seconds": "3"})["instance"]

    assert web(power_state="shutoff", wait=False)["unverified"] == ["power_state"]
    web(power_state="active")
    assert status(cloud, server) == "ACTIVE"
    assert cloud.actions(server) == ["create", "stop", "start"]

    cloud.set_metadata(server, devcloud_stop_seconds="0", devcloud_fail="stop")
    assert "Could not stop" in web.fails(power_state="shutoff", timeout=120)["msg"]
    assert status(cloud, server) == "ACTIVE"

    web(metadata={"devcloud_fail": "build"}, power_state="shelved_offloaded")
    assert "Could not unshelve" in web.fails(power_state="active", timeout=120)["msg"]


@pytest.mark.slow
def test_the_password_changes_in_place(web, cloud):
    server = web(admin_pass="first secret")["instance"]
    web.ok(admin_pass="first secret")

    result = web.converge(admin_pass="second secret")
    assert (result["action"], result.fields) == ("update", ["admin_pass"])
    assert "secret" not in str([result, result.preview])
    assert passwords(cloud, server) == ["second secret"]
    web.ok()

    cloud.set_metadata(server, devcloud_fail="password")
    assert "secret" not in str(web.fails(admin_pass="third secret"))
    cloud.set_metadata(server, devcloud_fail="none")
    web.converge(admin_pass="third secret", power_state="shutoff")
    assert (passwords(cloud, server)[-1], status(cloud, server)) == ("third secret", "SHUTOFF")

    assert "active" in web.refused(admin_pass="fourth secret", allow_replace=True)["msg"]
    web.converge(admin_pass="fourth secret", power_state="active")
    assert passwords(cloud, server) == ["second secret", "third secret", "fourth secret"]


def test_a_password_is_set_on_a_server_that_was_made_without_one(web, cloud):
    server = web()["instance"]

    web.converge(admin_pass="first secret")

    assert passwords(cloud, server) == ["first secret"]
