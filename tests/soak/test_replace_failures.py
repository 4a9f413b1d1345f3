"""A replace that is rejected, fails to build or is killed costs nothing, unless the old server had to go first."""

import re

import pytest

from tests.support import replaces
from tests.support.kills import kill_after
from tests.support.laps import UNDONE, approved, chosen, go_round
from tests.support.rejections import assert_as_it_began
from tests.support.writes import Write, writes_of

BUILD = "the build"


def tell(result):
    print(" ", result.get("msg", "it succeeded"), *result.writes, sep="\n    ")
    return result


def position(result, pattern):
    """Of the last write in whose "service METHOD path status" the regex is found."""
    found = [index for index, each in enumerate(result.writes) if re.search(pattern, repr(each))]
    assert found, f"no write is like {pattern}"
    return found[-1]


def revert(kit, move, task, before):
    """The reverted task, under the approval of the replace, leaves all as it was."""
    result = tell(move.reverted.run(expect_plan=task.arguments["expect_plan"]))
    assert not result.get("failed"), result["msg"]
    assert_as_it_began(before, kit.census.take())


def reject(kit, faults, turn):
    """The first write of its kind is rejected for good, as by a policy. A later one is rejected once."""
    move, write, (old,) = turn.move, turn.point, turn.before["servers"]
    is_for_good = write.skip == 0
    faults.at(write, status=403, count=-1 if is_for_good else 1)
    result = tell(turn.task.run())
    faults.clear()
    rejected = [each for each in result.writes if each.status == 403]
    assert rejected or write.may_not_come
    if not result.get("failed"):  # It found another way, and the lap compares the outcome.
        return None
    assert "HTTP 403" in result["msg"]

    after = kit.census.take()
    if old in after["servers"]:
        if assert_as_it_began(turn.before, after, forbidden=rejected if is_for_good else ()):
            revert(kit, move, turn.task, turn.before)
        return UNDONE
    if not move.deletes_first:
        deletion = position(result, rf"(DELETE \S+/servers/{old}|POST \S+/servers/{old}/action) 20")
        assert position(result, " 403$") > deletion, "the old server was deleted after a rejection"
        move.verify(turn.before, after)
    tell(turn.task())
    return None


def fail_to_build(kit, turn):
    result = tell(turn.move.failing.fails())
    assert result.sent(r"POST \S+/servers 202"), "it failed before the build"
    before, after = turn.before, kit.census.take()
    if not turn.move.deletes_first:
        assert_as_it_began(before, after)
        return UNDONE
    assert after["servers"] == {}
    assert {key: each["status"] for key, each in after["volumes"].items()} == dict.fromkeys(
        before["volumes"], "available"
    )
    assert after["floating_ips"].keys() == before["floating_ips"].keys()
    assert not any(each["device_id"] for each in after["ports"].values())
    tell(turn.move.task())
    return None


@pytest.mark.parametrize("story", replaces.STORIES)
def test_the_build_fails_and_each_write_is_rejected(story, kit, faults, count):
    def disturb(turn):
        count("faults injected")
        return fail_to_build(kit, turn) if turn.point == BUILD else reject(kit, faults, turn)

    go_round(kit.census, story(kit), disturb, points=lambda undisturbed: [BUILD, *writes_of(undisturbed.writes)])


@pytest.mark.parametrize("story", replaces.KEEPING_THE_OLD)
@pytest.mark.parametrize("stretch", ["forward", "back_from_a_failed_build", "back_from_a_rejected_delete"])
def test_killed_after_each_write_and_reverted(stretch, story, kit, faults, count):
    move, before = story(kit)[0], kit.census.take()
    (old,) = before["servers"]
    has_failed_build = stretch == "back_from_a_failed_build"
    task = approved(move.failing if has_failed_build else move.task)
    print(task.arguments)
    faults.at(Write("DELETE", f"/servers/{old}$"), status=403, count=-1)  # No run here has a right to that.

    whole = tell(task.fails())
    assert_as_it_began(before, kit.census.take())
    turning_point = position(whole, r"POST \S+/servers 202" if has_failed_build else f"DELETE .*/{old} 403")
    if stretch == "forward":
        writes = writes_of(whole.writes[:turning_point])
    else:
        writes = writes_of(whole.writes, start=turning_point)

    for write in chosen(writes):
        print(f"killed after {write}")
        was_killed = kill_after(write, task)
        assert was_killed or write.may_not_come
        count("kill points", was_killed)
        revert(kit, move, task, before)
    move.reverted.ok()


@pytest.mark.quick
def test_a_server_that_cannot_be_deleted_gets_everything_back(kit, faults, count):
    move, before = replaces.sharing_volumes(kit)[0], kit.census.take()
    (old,) = before["servers"]
    faults.at(Write("DELETE", f"/servers/{old}$"), status=403, count=-1)
    assert "HTTP 403" in tell(move.task.fails())["msg"]
    count("faults injected")
    assert_as_it_began(before, kit.census.take())
    move.reverted.ok()
