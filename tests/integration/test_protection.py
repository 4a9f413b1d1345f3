"""deletion_protection stops these modules and other tools, but no harmless edit."""

import re

import pytest

from tests.support.kills import kill_after
from tests.support.readings import flags
from tests.support.samples import BACKEND, PRIVATE
from tests.support.writes import Write
from tools.devcloud import ApiError

DESTRUCTIVE = (
    {"state": "absent"},
    {"state": "absent", "force_delete": True},
    {"key_pair": "key1"},
    {"config_drive": True},
)


def is_locked(cloud, server):
    return cloud.server(server)["locked"]


def assert_protected(web):
    for arguments in DESTRUCTIVE:
        for protection in (None, False):
            result = web.refused(**arguments, deletion_protection=protection, allow_replace=True)
            assert "deletion_protection" in result["msg"]


def test_it_holds_until_an_earlier_task_turns_it_off(web, cloud):
    server = web.converge(deletion_protection=True)["instance"]
    assert server["deletion_protection"] is True

    with pytest.raises(ApiError, match="locked"):
        cloud.delete_server(server)
    assert_protected(web)
    web.ok()

    cloud.act(server, "unlock")
    assert_protected(web)
    web.converge()
    assert is_locked(cloud, server)

    result = web.converge(deletion_protection=False)
    assert (result["action"], result["instance"]["deletion_protection"]) == ("update", False)
    assert not is_locked(cloud, server)
    web.converge(state="absent")
    assert cloud.server(server) is None


@pytest.mark.slow
def test_the_lock_is_lifted_around_other_work(web, attach, cloud):
    server, data = web()["instance"], cloud.create_volume()
    cloud.set_metadata(server, devcloud_fail="stop")
    web.converge(deletion_protection=True)

    web.fails(power_state="shutoff")
    assert is_locked(cloud, server)

    web = web.using(flavor_name="m1.small", network=[PRIVATE, BACKEND])
    web.converge(metadata={"devcloud_fail": "none"}, allow_stopping_for_update=True)
    assert cloud.server(server)["flavor"]["original_name"] == "m1.small"
    assert is_locked(cloud, server)

    for state, attached in (("present", [data["id"]]), ("absent", [])):
        attach.converge(instance=server["id"], volume=data["id"], state=state)
        assert list(flags(cloud, server)) == attached
        assert is_locked(cloud, server)

    # A shelved server takes no tags, so its mark stays, and counts whether it is locked or not.
    web.converge(power_state="shelved_offloaded")
    assert is_locked(cloud, server)
    assert "deletion_protection" in web.refused(state="absent", deletion_protection=False)["msg"]
    assert "deletion_protection" in " ".join(web.converge(deletion_protection=False).warnings)
    assert not is_locked(cloud, server)
    assert "in this one too" in web.refused(state="absent")["msg"]
    web.converge()
    assert is_locked(cloud, server)

    web.converge(deletion_protection=False)
    web.converge(state="absent", deletion_protection=False)
    assert cloud.server(server) is None


@pytest.mark.parametrize("edit", [{"flavor_name": "m1.small"}, {"power_state": "shelved_offloaded"}], ids=str)
@pytest.mark.slow
def test_the_lock_is_back_before_any_wait_and_the_mark_holds_without_it(bare, cloud, edit):
    server = bare(deletion_protection=True)["instance"]
    edited = bare.using(**edit, allow_stopping_for_update=True)

    assert kill_after(Write("POST", "/action", skip=1), edited)
    cloud.wait_for_server(server, "VERIFY_RESIZE" if "flavor_name" in edit else "SHELVED_OFFLOADED")
    assert not is_locked(cloud, server)
    assert "deletion_protection" in bare.refused(state="absent")["msg"]

    edited()
    assert is_locked(cloud, server)
    sent = bare(power_state="active", metadata={"a": "1"}, flavor_name=None).requests
    steps = "".join(
        "w" if each.is_write else "r" for each in sent if each.path.endswith((server["id"], "/action", "/metadata"))
    )
    assert set(re.findall("w+", steps)) == {"www"}, "an unlock, a request and a lock, with no poll between them"


@pytest.mark.slow
def test_someone_elses_lock_refuses_the_plan(web, attach, cloud):
    server, data = web()["instance"], cloud.create_volume()
    cloud.act(server, "lock", {"locked_reason": "under audit"})

    web.ok()
    web.ok(deletion_protection=False)
    for arguments in (*DESTRUCTIVE, {"power_state": "shutoff"}, {"tags": ["a"]}, {"deletion_protection": True}):
        assert "under audit" in web.refused(**arguments, allow_replace=True)["msg"]
    assert "under audit" in attach.refused(instance=server["id"], volume=data["id"])["msg"]


@pytest.mark.slow
def test_on_a_cloud_without_lock_reasons(web, cloud, faults):
    faults.max_microversion(nova="2.60")
    server = web()["instance"]
    cloud.act(server, "lock")
    assert "locked" in web.refused(metadata={"a": "b"})["msg"]
    cloud.act(server, "unlock")

    web.converge(deletion_protection=True)
    web.converge(metadata={"a": "b"})
    assert is_locked(cloud, server)
    assert_protected(web)

    web.converge(deletion_protection=False)
    assert not is_locked(cloud, server)


def test_a_replacement_is_born_protected(web, cloud):
    old = web()["instance"]

    new = web.converge(config_drive=True, deletion_protection=True, allow_replace=True)["instance"]

    assert cloud.server(old) is None
    assert is_locked(cloud, new)


def test_a_server_that_was_protected_while_shelved_can_be_woken_and_edited(bare, cloud):
    server = bare(power_state="shelved_offloaded")["instance"]
    bare(deletion_protection=True)

    bare.converge(power_state="shutoff", metadata={"a": "1"})

    assert (cloud.server(server)["status"], is_locked(cloud, server)) == ("SHUTOFF", True)
    assert "deletion_protection" in bare.refused(state="absent")["msg"]
