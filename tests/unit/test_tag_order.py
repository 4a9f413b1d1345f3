"""Tags are written one by one, and a run can die after any request."""

import random

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.network.match import listed_ports
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import SERVER
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.record.format import (
    Entry,
    Record,
    parse_record,
)
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.record.steps import WriteTags
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.record.tag_order import (
    REPLACE_ALL,
    tag_requests,
)
from tests.support.model_steps import take_steps, with_tags
from tests.support.model_tasks import WEB, apply, model_with, plan

LISTS, VALUES, REBUILT = ("md", "tg", "nw"), ("im", "hv", "rt"), ("ud", "pf")
NOTE = "sp1.n00.aBc"


def states(present, wanted):
    """The tags after each request, by Nova's rules."""
    tags = frozenset(present)
    for request in tag_requests(present, wanted):
        if request == REPLACE_ALL:
            assert len(tags) == 50, "someone could add a tag meanwhile"
            tags = frozenset(wanted)
        else:
            assert request.tag not in (".", "..", NOTE)
            assert (request.tag in tags) == (request.verb == "remove")
            tags ^= {request.tag}
        assert len(tags) <= 50
        yield tags
    assert tags == wanted


def digest_of(number):
    return f"{number:08x}"


def successor(rng, tags):
    """Tags that a task might want next. What is known stays known, and secrets change only as a rebuild said."""
    record = parse_record(tags)

    def entry(most):
        digests = frozenset(map(digest_of, rng.sample(range(16), rng.choice([0, most, rng.randint(1, most)]))))
        return Entry(digests, bool(digests) and rng.random() < 0.2)

    entries = {**record.entries, **(record.pending if record.rebuild_after else {})}
    for code in rng.sample([*LISTS, *VALUES, *REBUILT], 3):
        entries[code] = entries.get(code, entry(1)) if code in REBUILT else entry(14 if code in LISTS else 2)
    rebuilds = rng.random() < 0.4
    own = Record(
        entries,
        pending={code: entry(1) for code in ("im", *REBUILT) if rebuilds},
        rebuild_after=digest_of(rng.randrange(2)) if rebuilds else None,
        protected=rng.random() < 0.7,
        unfinished=rng.random() < 0.3,
        unrecognised=(NOTE,),
    ).tags()
    users = [f"user{number}" for number in range(50) if rng.random() < 0.95] + [".."] * (rng.random() < 0.05)
    return frozenset(own + users[::-1][: rng.choice([2, 47 - len(own), 49 - len(own), 50 - len(own)])])


def assert_is_between(present, tags, wanted):
    old, now, new = map(parse_record, (present, tags, wanted))
    assert present & wanted <= tags | {f"sp1.rebuild.{old.rebuild_after}"}
    if now.rebuild_after:
        assert (now.rebuild_after, now.pending) in [(each.rebuild_after, each.pending) for each in (old, new)]
    if now.rebuild_after != old.rebuild_after or (old.unfinished and not now.unfinished):
        assert now.entries == new.entries
    for code in LISTS:
        ends = [each.entries.get(code) for each in (old, new)]
        if (found := now.entries.get(code)) not in ends:
            assert any(end and end.digests <= found.digests for end in ends)
            assert found.digests <= {digest for end in ends if end for digest in end.digests}
    for code in (*VALUES, *REBUILT):
        if not (now.rebuild_after and now.rebuild_after == old.rebuild_after and code in now.pending):
            assert now.entries.get(code) in (old.entries.get(code), new.entries.get(code))

    listed = now.entries.get("tg", Entry()).digests
    if any(tag.startswith("user") for tag in tags - wanted):
        assert old.entries.get("tg", Entry()).digests <= listed, "forgotten before it was removed"
    if any(tag.startswith("user") for tag in tags - present):
        assert new.entries.get("tg", Entry()).digests <= listed, "added before it was claimed"


@pytest.mark.parametrize("seed", range(5))
def test_every_state_on_the_way_is_safe_to_read_and_to_start_from(seed):
    rng, present = random.Random(seed), frozenset({NOTE})
    for _ in range(40):
        wanted = successor(rng, present)
        way = list(states(present, wanted))
        for tags in way:
            assert_is_between(present, tags, wanted)
        present = rng.choice([*way, wanted])


def test_a_new_spelling_is_added_after_the_old_one_is_removed():
    assert tag_requests({"web"}, {"Web"}) == [("remove", "web"), ("add", "Web")]


def test_a_nearly_full_server_is_written_subject_by_subject():
    users = {f"user{number}" for number in range(47)}
    present, wanted = (users | {f"sp1.md.1.{each * 8}", f"sp1.sg.1.{each * 8}"} for each in "ab")
    assert [request.verb for request in tag_requests(present, wanted)] == ["add", "remove", "add", "remove"]


def keys(word, count):
    return {f"{word}{number}": "1" for number in range(count)}


SECRETS = {"user_data": "one", "rebuild_trigger": "1"}
EDITS = {
    "keys": ({"metadata": keys("a", 8)}, {"metadata": keys("b", 8)}),
    "no keys": ({"metadata": keys("a", 8)}, {"metadata": {}}),
    "tags": ({"tags": [*keys("a", 7)]}, {"tags": [*keys("b", 7)]}),
    "first tags": ({}, {"tags": [*keys("a", 7)], "deletion_protection": True}),
    "dots": ({"tags": [*keys("a", 36), "."]}, {"tags": [*keys("a", 36), ".."]}),
    "groups": ({"security_groups": ["web"], "deletion_protection": True}, {"security_groups": ["db"]}),
    "NIC": ({}, {"network": [{"name": "private"}, {"name": "backend"}]}),
    "password": ({"admin_pass": "one"}, {"admin_pass": "two"}),
    "first trigger": ({}, {"rebuild_trigger": "1"}),
    "rebuild": (SECRETS, {"user_data": "two", "rebuild_trigger": "2", "image_name": "debian"}),
    "no user data": (SECRETS, {"user_data": ""}),
    "crowded rebuild": (SECRETS | {"tags": [*keys("a", 35)]}, {"user_data": "two", "image_name": "debian"}),
}


def outcome(model):
    """A NIC is recorded by its port's id if that exists by then, so NICs are compared by what the record means."""
    server = model.server()
    tags = server.tags, server.record.untidy_tags, [tag for tag in server.record.tags() if ".nw." not in tag]
    nics = [port.id in listed_ports(server) for port in server.ports]
    return tags, nics, server.metadata, server.locked, model.guests[server.id], model.harm


def deaths(before, task):
    """A model for each request of each tag step, as a run that died after it left things."""
    planned = plan(model_with(before), task)
    for position, step in enumerate(planned.steps):
        for tags in states(step.present, step.wanted) if isinstance(step, WriteTags) else ():
            left = model_with(before)
            take_steps(left, planned, position)
            left.edit(SERVER, planned.before.id, **with_tags(tags))
            yield left


@pytest.mark.parametrize(("before", "after"), EDITS.values(), ids=list(EDITS))
def test_the_next_run_ends_where_an_undisturbed_one_ends(before, after):
    model, task = model_with(before), WEB | before | after
    survivors = list(deaths(before, task))
    apply(model, task)
    assert survivors
    for left in survivors:
        apply(left, task)
        assert outcome(left) == outcome(model)


def test_a_rebuild_that_died_anywhere_is_undone_by_the_old_task_only_if_it_happened():
    original = outcome(model_with(SECRETS))
    for left in deaths(SECRETS, WEB | SECRETS | {"user_data": "two"}):
        rebuilds = len(left.harm)
        apply(left, WEB | SECRETS)
        assert outcome(left)[:-1] == original[:-1]
        assert len(left.harm) == 2 * rebuilds
