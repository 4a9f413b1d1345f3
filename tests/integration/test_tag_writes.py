"""Tags are written one by one, so that none that someone else adds meanwhile is lost."""

import contextlib
import itertools
from unittest import mock

import pytest
import requests

from tests.support.kills import at_write, kill_after
from tests.support.readings import record_of, tags_of
from tests.support.samples import BARE
from tests.support.writes import Write


@contextlib.contextmanager
def tagging_before_each_write(cloud, server, most=50):
    """Yields the tags that Nova accepted."""
    send, numbers, accepted = requests.Session.send, itertools.count(), []

    def tag_and_send(session, request, **options):
        if request.method != "GET" and server["id"] in request.url and len(accepted) < most:
            tag, theirs = f"theirs{next(numbers)}", request.copy()
            theirs.method, theirs.url = "PUT", f"{request.url.partition(server['id'])[0]}{server['id']}/tags/{tag}"
            theirs.prepare_body(b"", None)
            theirs.headers["Content-Length"] = "0"
            if send(session, theirs, **options).status_code == 201:
                accepted.append(tag)
        return send(session, request, **options)

    with mock.patch.object(requests.Session, "send", tag_and_send):
        yield accepted


def test_a_tag_that_arrives_between_any_two_requests_stays(instance, name, cloud):
    web = instance.using(name=name, **BARE, allow_rebuild=True)
    made = web(tags=["old"], metadata={"old": "1"}, user_data="one")["instance"]
    edit = web.using(tags=["new"], metadata={"new": "1"}, user_data="two")

    with tagging_before_each_write(cloud, made) as theirs:
        result = edit()

    assert len(theirs) == len(result.writes) - len(theirs) > 10
    assert tags_of(cloud.server(made)) == sorted(["new", *theirs])
    assert result.sent("GET .*/tags") == []
    assert edit.ok()["unverified"] == []


@pytest.mark.slow
def test_tags_that_are_awkward_in_a_url(instance, name, cloud):
    awkward = ["a.json", "a.xml", "...", "%2E%2E", "a b?c#d;e", "a\\b", "+"]
    made = cloud.create_server(name, networks="none", tags=["line", "line\n"])
    web = instance.using(name=name)

    for tags in (awkward, []):
        assert web.converge(tags=tags).sent("/tags 200") == []
        assert tags_of(cloud.server(made)) == sorted([*tags, "line", "line\n"])

    web.converge(tags=["line"], purge_tags=True)
    assert tags_of(cloud.server(made)) == ["line"]
    web.converge(tags=["größe"])
    assert tags_of(cloud.server(made)) == ["größe"]


def test_dots_are_written_with_the_whole_list_once_nobody_can_add_to_it(instance, name, cloud):
    others = [f"t{number}" for number in range(40)]
    made = cloud.create_server(name, networks="none", tags=[*others, "."])

    with tagging_before_each_write(cloud, made, most=3) as theirs:
        instance(name=name, tags=[".."])

    server = cloud.server(made)
    assert tags_of(server) == sorted([".", "..", *others, *theirs])
    assert [tag.split(".")[1] for tag in record_of(server)] == ["tg"]


@pytest.mark.parametrize("spare", [0, 1])
def test_a_crowded_server_is_edited_and_keeps_a_tag_that_takes_its_last_place(spare, instance, name, cloud):
    web = instance.using(name=name, **BARE)
    made = web(tags=["old"])["instance"]
    present = cloud.server(made)["tags"]
    others = [f"t{number}" for number in range(50 - spare - len(present))]
    cloud.nova.put(f"/servers/{made['id']}/tags", {"tags": [*present, *others]})

    with tagging_before_each_write(cloud, made, most=spare) as theirs:
        web(tags=["new"])

    assert len(theirs) == spare
    assert tags_of(cloud.server(made)) == sorted(["new", *others, *theirs])
    web.ok(tags=["new"])


def test_a_tag_that_takes_the_place_of_another_on_a_full_server_stays(instance, name, cloud):
    web = instance.using(name=name, **BARE)
    made = web(admin_pass="one")["instance"]
    path, present = f"/servers/{made['id']}/tags", cloud.server(made)["tags"]
    others = [f"t{number}" for number in range(49 - len(present))]
    cloud.nova.put(path, {"tags": [*present, *others, "first"]})

    with at_write(Write(), after=lambda: cloud.nova.put(path, {"tags": [*present, *others, "second"]})):
        web(admin_pass="two")

    assert tags_of(cloud.server(made)) == sorted([*others, "second"])
    web.ok(admin_pass="two")


def test_the_approval_of_an_adoption_covers_what_a_kill_leaves_of_it(instance, name, cloud):
    made = cloud.create_server(name, networks="none")
    web = instance.using(name=name, user_data="x", rebuild_trigger="1")
    approved = web.using(expect_plan=web.check().plan)

    assert kill_after(Write(), approved)
    assert len(record_of(cloud.server(made))) == 1
    assert approved.fails(user_data="y").writes == []
    approved()

    assert [tag.split(".")[1] for tag in record_of(cloud.server(made))] == ["rt", "ud"]
