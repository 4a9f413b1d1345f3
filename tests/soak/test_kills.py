"""A run can die anywhere: the next one, under the same approval, leaves what an undisturbed run leaves."""

import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support import stories, stories_around
from tests.support.kills import kill_after
from tests.support.laps import go_round
from tests.support.playbook import MODULE
from tests.support.samples import POOLED

HELD_FOR = 6  # Seconds


@pytest.mark.parametrize(
    "story", stories.all_stories(quick=[stories.rebuild, stories.edit_protected, stories_around.subnet_life])
)
def test_killed_after_each_write(story, kit, count):
    def kill_and_run_again(turn):
        was_killed = kill_after(turn.point, turn.task)
        assert was_killed or turn.point.may_not_come
        count("kill points", was_killed)
        turn.task()

    go_round(kit.census, story(kit), kill_and_run_again)


@pytest.mark.quick
def test_ansible_playbook_killed_with_its_workers(kit, cloud, devcloud, faults, playbook, count):
    """The cloud holds back its reply to the create, so the run dies without having learnt the server's id."""
    arguments = kit.server.using(network=[POOLED], deletion_protection=True).arguments
    tasks = [{MODULE: arguments}]
    approved = {"expect_plan": kit.instance.check(**arguments).plan}
    faults.rule("nova", "POST", "/servers$", when="after", delay=HELD_FOR)
    mark, bystanders = devcloud.mark(), psutil.Process().children(recursive=True)

    with ThreadPoolExecutor() as pool:
        running = pool.submit(playbook.run, tasks)
        (server,) = cloud.wait_until(lambda: cloud.servers(kit.name), "the create to arrive")
        doomed = [each for each in psutil.Process().children(recursive=True) if each not in bystanders]
        assert len(doomed) >= 2, "Ansible has no worker"
        for process in doomed:
            process.kill()
        count("kill points")
    assert running.result().rc == -signal.SIGKILL

    def writes():
        return [each for each in devcloud.requests_since(mark) if each.is_write]

    cloud.wait_until(writes, "the reply that nobody waits for")
    cloud.wait_for_server(server)
    assert [(each.method, each.path) for each in writes()] == [("POST", "/v2.1/servers")]
    assert not cloud.server(server)["locked"]

    playbook([{MODULE: {**arguments, **approved}}])
    found = kit.census.take()
    assert list(found["servers"]) == [server["id"]]
    assert found["servers"][server["id"]]["locked"]
    assert [each["port_id"] for each in found["floating_ips"].values()] == list(found["ports"])
    kit.instance.ok(**arguments)
