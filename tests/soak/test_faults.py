"""The cloud throttles, fails, stalls and loses replies."""

import itertools
import time

import pytest
import requests

from tests.support import replaces, stories, stories_around
from tests.support.laps import go_round
from tests.support.samples import POOLED
from tests.support.writes import shape

SERVER_ERRORS = (500, 502, 503, 504)


@pytest.fixture
def with_faulty_write(faults, count):
    """Runs a turn whose write meets a fault. Returns the result, and the requests from that write on."""

    def run(turn, status, when):
        faults.at(turn.point, status=status, when=when)
        result = turn.task.run()
        faults.clear()
        print(" ", result.get("msg", "it succeeded"), *result.writes, sep="\n    ")
        met = [each for each in turn.point.among(result.requests) if each.status == status]
        assert len(met) == 1 or (turn.point.may_not_come and not met)
        count("faults injected", len(met))
        return result, list(itertools.dropwhile(lambda each: each not in met, result.requests))

    return run


@pytest.fixture
def unanswered(with_faulty_write):
    statuses = itertools.cycle(SERVER_ERRORS)

    def disturb(when, turn):
        result, from_then_on = with_faulty_write(turn, next(statuses), when)
        assert not result.get("failed"), result["msg"]
        assert result["changed"]
        if not from_then_on:
            return
        write, *later = from_then_on
        # The log cannot tell a fleet's members apart, so what they create side by side is counted.
        if when == "after" and write.path.endswith(("/servers", "/floatingips")):
            creates = f"POST {write.path} "
            assert len(result.sent(creates)) == len(turn.undisturbed.sent(creates)) > 0
        # Restoring a lock shares an action's path, and the census counts actions. A tag is safe to send twice.
        elif not write.path.endswith("/action") and not turn.point.is_one_tag:
            unlooked = itertools.takewhile(lambda each: each.method != "GET", later)
            assert (write.method, write.path) not in [(each.method, each.path) for each in unlooked]

    return disturb


@pytest.fixture
def sent(monkeypatch):
    """When this process sent each request, to where, and with what time limit."""
    send, seen = requests.Session.send, []

    def note_and_send(session, request, **options):
        seen.append({"at": time.monotonic(), "url": request.url, "limit": options.get("timeout")})
        return send(session, request, **options)

    monkeypatch.setattr(requests.Session, "send", note_and_send)
    return seen


@pytest.mark.parametrize(
    "story",
    stories.all_stories(quick=[stories.volume_life, stories_around.server_group_life], without=replaces.VARIANTS),
)
def test_the_reply_to_each_write_is_lost(story, kit, unanswered):
    go_round(kit.census, story(kit), lambda turn: unanswered("after", turn))


@pytest.mark.parametrize("story", [stories.create_and_delete, stories.rebuild_unseen, stories.edit_protected])
def test_each_write_is_lost_on_its_way(story, kit, unanswered):
    go_round(kit.census, story(kit), lambda turn: unanswered("before", turn))


@pytest.mark.parametrize("story", [stories.plug_and_unplug, stories.edit_protected])
def test_a_task_that_fails_halfway_says_what_it_did_and_the_next_one_finishes(story, kit, with_faulty_write):
    def forbid_and_run_again(turn):
        result, _later = with_faulty_write(turn, 403, "before")
        accepted = [each for each in result.writes if each.status < 300]
        assert result["changed"] == bool(accepted)
        if not result.get("failed"):  # forceDelete is often for admins only, so there is another way.
            return
        assert "HTTP 403" in result["msg"]
        assert len(result["done"]) == len(accepted)
        assert all(each in result["msg"] for each in result["done"])
        turn.task()

    go_round(kit.census, story(kit), forbid_and_run_again)


@pytest.mark.parametrize("story", [stories.create_and_delete, stories.resize, stories.attach_and_detach])
def test_every_request_is_turned_away_once(story, kit, faults, count):
    """A 401 stands for an expired token. It and a 429 promise that nothing happened, so writes meet those too."""

    def turn_away(turn):
        task, undisturbed = turn.task, turn.undisturbed
        injected = {"GET": (401, 429, *SERVER_ERRORS), "POST|PUT|DELETE": (429, 401)}
        for service in {each.service for each in undisturbed.requests} - {"keystone"}:
            for methods, statuses in injected.items():
                for skip, status in zip(range(60), itertools.cycle(statuses)):  # Together, every other request.
                    faults.rule(service, methods, skip=skip, status=status, headers={"Retry-After": "0"})
        result = task()
        faults.clear()
        met = [each for each in result.requests if each.status in injected["GET"]]
        count("faults injected", len(met))
        assert sum(each.is_write for each in met) == len(undisturbed.writes)
        assert len(result.writes) == 2 * len(undisturbed.writes)
        assert len(result.logins) == 1 + sum(each.status == 401 for each in met)

    go_round(kit.census, story(kit), turn_away, points=lambda undisturbed: ["every request"])


@pytest.mark.quick
def test_a_failed_read_is_never_taken_for_absent(kit, faults, count):
    """Every kind of read in turn stays broken, while the task has all the consent that it could misuse."""
    server = kit.server.using(network=[POOLED], block_device=[stories.named_disk(kit)], allow_replace=True)
    server()
    volume = kit.volume.using(name=f"{kit.name}-data", size=1)
    attachment = kit.attach.using(instance=kit.name, volume=f"{kit.name}-data")
    fleet = kit.fleet.using(name=kit.name, instances=[{"name": kit.name}])
    fleet()
    replacement = server.using(availability_zone="az2", image_name="debian", network=[{"name": "backend"}])
    gone = [task.using(state="absent") for task in (server, attachment)]
    for task in (server, volume, attachment, fleet, replacement, *gone):
        reads = {(each.service, shape(each.path)) for each in task.check().requests if each.service != "keystone"}
        for (service, path), status in itertools.product(sorted(reads), (404, 503)):  # That 404 is a proxy's.
            faults.rule(service, "GET", path, status=status, count=-1, headers={"Retry-After": "3600"})
            result = task.run()
            faults.clear()
            count("faults injected")
            assert result.writes == [], (service, path, status)
            assert f"HTTP {status}" in result.get("msg", ""), (service, path, result)
            assert result["failed"]
            assert not result["changed"]


@pytest.mark.quick
@pytest.mark.parametrize("status", [429, *SERVER_ERRORS])
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_login_is_retried(method, status, kit, faults, count):
    faults.rule("keystone", method, status=status)
    result = kit.instance.ok(name=kit.name, state="absent")
    assert len(result.sent(f"^keystone {method} .* {status}$")) == 1
    count("faults injected")


@pytest.mark.quick
def test_retry_after_is_obeyed(kit, faults, sent, count):
    faults.rule("nova", "GET", "/servers/detail", status=429, headers={"Retry-After": "2"})
    kit.instance.ok(name=kit.name, state="absent")
    first, second = [each["at"] for each in sent if "/servers/detail" in each["url"]]
    assert second - first >= 2
    count("faults injected")


@pytest.mark.quick
def test_every_request_has_a_time_limit_by_default(kit, sent):
    kit.server.check(timeout=None, block_device=[stories.named_disk(kit)])
    assert len({each["url"].split("/")[2] for each in sent}) == 5, "one of the services was not asked"
    assert {each["limit"] for each in sent} == {60}


def test_reads_are_retried_until_the_timeout(kit, faults, count):
    faults.rule("nova", "GET", "/servers/detail", status=503, count=-1)
    result = kit.server.fails(timeout=6)
    count("faults injected", len(result.sent(" 503$")))
    assert len(result.sent(" 503$")) >= 3
    assert "HTTP 503" in result["msg"]
    assert result.writes == []


def test_a_write_that_keeps_failing_is_given_up(kit, faults, count):
    faults.rule("cinder", "POST", "/volumes$", status=503, count=-1)
    result = kit.volume.fails(name=kit.name, size=1)
    count("faults injected", len(result.writes))
    assert len(result.writes) == 3
    assert "HTTP 503" in result["msg"]
    assert result["changed"], "nobody knows whether those writes took effect"


def test_slow_replies_are_abandoned_and_nothing_is_made_twice(kit, devcloud, faults, count):
    slow = [("keystone", "POST", ""), ("glance", "GET", ""), ("nova", "GET", "/servers/detail")]
    slow += [("cinder", "POST", "/volumes$"), ("neutron", "POST", "/ports$"), ("nova", "POST", "/servers$")]
    for service, method, path in slow:
        faults.rule(service, method, path, when="after", delay=6)
    count("faults injected", len(slow))
    nic = {"name": "private", "security_groups": ["web"]}
    mark = devcloud.mark()
    kit.server(api_timeout=4, network=[nic], block_device=[stories.named_disk(kit)])
    # The log gets a request with its reply, and the last of these would otherwise count as the next test's.
    kit.cloud.wait_until(
        lambda: any(each.is_write and each.path.endswith("/servers") for each in devcloud.requests_since(mark)),
        "the reply that was held back",
    )

    found = kit.census.take()
    assert {kind: len(things) for kind, things in found.items()} == {
        "servers": 1,
        "volumes": 1,
        "ports": 1,
        "floating_ips": 0,
    }
