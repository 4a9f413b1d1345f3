"""The record is a stored format: what one release wrote into a server's tags, every later one must read."""

import hashlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import SERVER
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.record.format import (
    CODES,
    Entry,
    Record,
    entry_of,
    fleet_label,
    fleet_tag,
    own_description,
    parse_record,
    rebuild_mark,
    server_mark,
)
from tests.support.model import Model, Nothing
from tests.support.model_tasks import WEB, apply, plan, wanted
from tests.support.repeatable import REPEATABLE

repeatably = settings(REPEATABLE, max_examples=60)
PROJECT = Nothing.project_id


def hexadecimal(length):
    return st.integers(0, 16**length - 1).map(f"{{:0{length}x}}".format)


ENTRY = st.just(Entry()) | st.builds(Entry, st.frozensets(hexadecimal(8), min_size=1, max_size=14), st.booleans())
SECTION = st.dictionaries(st.sampled_from(sorted(CODES.values())), ENTRY, max_size=6)
RECORD = st.builds(
    Record,
    entries=SECTION,
    pending=SECTION,
    rebuild_after=st.none() | hexadecimal(8),
    protected=st.booleans(),
    unfinished=st.booleans(),
    replaces=st.none() | hexadecimal(32),
    fleet=st.none() | st.text(min_size=1).map(fleet_label),
)


def fits_nova(tag):
    """Lower case, because MySQL compares tags without regard to case."""
    return re.fullmatch(r"sp1\.[a-z0-9_.-]{1,56}", tag)


@repeatably
@given(RECORD)
def test_a_record_fits_into_tags_and_is_read_back_in_any_order(record):
    tags = record.tags()
    assert all(map(fits_nova, tags))
    assert parse_record(tags) == parse_record(["theirs", *reversed(tags)]) == record


def test_the_longest_tags_fit():
    many = {"md": entry_of(PROJECT, "metadata", range(128), assumed=True)}
    nothing = dict.fromkeys(CODES.values(), Entry())
    for record in (Record(many, nothing, fleet=fleet_label("a" * 50)), Record(fleet=fleet_label("a" * 51))):
        assert all(map(fits_nova, record.tags()))
        assert parse_record(record.tags()) == record


@repeatably
@given(RECORD)
def test_a_lost_tag_makes_its_subject_unknown_and_never_different(record):
    tags = record.tags()
    for lost in tags:
        damaged = parse_record(tag for tag in tags if tag != lost)
        assert damaged != record
        assert damaged.entries.items() <= record.entries.items()
        assert damaged.pending.items() <= record.pending.items()
        assert set(tags) - set(damaged.tags()) <= {tag for tag in tags if tag.split(".")[1] == lost.split(".")[1]}


@pytest.mark.parametrize(
    "conflicting",
    [
        ["sp1.ud.1.aaaaaaaa", "sp1.ud.1.bbbbbbbb"],
        ["sp1.ud.1.aaaaaaaa", "sp1.ud.1a.aaaaaaaa"],
        ["sp1.ud.1.aaaaaaaa", "sp1.none.ud"],
        ["sp1.ud.2.aaaaaaaa", "sp1.ud.1.bbbbbbbb"],
        ["sp1.ud.2.aaaaaaaa"],
        ["sp1.ud.0.aaaaaaaa"],
        [f"sp1.replaces.{'a' * 32}", f"sp1.replaces.{'b' * 32}"],
        ["sp1.rebuild.aaaaaaaa", "sp1.rebuild.bbbbbbbb"],
        ["sp1.fleet.web", "sp1.fleet.db"],
    ],
)
def test_conflicting_tags_are_unknown_and_spoil_no_others(conflicting):
    assert parse_record([*conflicting, "sp1.pw.1.cccccccc"]) == Record({"pw": Entry(frozenset({"cccccccc"}))})


A, B, C = (letter * 8 for letter in "abc")


@pytest.mark.parametrize(
    ("tags", "entry"),
    [
        ([f"md.1.{A}", f"md.2.{B}{C}"], Entry(frozenset({A, B, C}))),
        ([f"md.1.{A}", "none.md"], Entry(frozenset({A}))),
        ([f"bd.1.{A}", f"bd.7a.{B}"], Entry(frozenset({A}))),
        ([f"bd.1.{A}", f"bd.2a.{A}{B}"], Entry(frozenset({A, B}), assumed=True)),
        ([f"pw.1.{A}", f"pw.1.{B}"], Entry(frozenset({A, B}))),
        ([f"im.2.{B}{C}", f"im.2.{A}{C}"], Entry(frozenset({A, C}))),
        (["none.rt", f"rt.1a.{B}"], Entry(frozenset({B}), assumed=True)),
    ],
)
def test_a_subject_that_is_being_rewritten_stays_known(tags, entry):
    record = parse_record(f"sp1.{tag}" for tag in tags)
    assert list(record.entries.values()) == [entry]
    assert record.is_half_written
    assert not parse_record(record.tags()).is_half_written


def test_scraps_of_an_unknown_subject_are_no_reason_to_write():
    assert not parse_record([f"sp1.md.7.{A}", f"sp1.ud.1.{A}", f"sp1.ud.1.{B}", f"sp1.pw.1.{C}"]).is_half_written


@pytest.mark.parametrize(
    "tag",
    ["sp1.", "sp1.later", "sp1.ud.1.aaaa", "sp1.ud.1.AAAAAAAA", "sp1.ud.x.aaaaaaaa", "sp1.protected.no", "sp1.n01.aZ"],
)
def test_an_unrecognised_tag_means_nothing_and_is_kept(tag):
    assert parse_record([tag]) == Record(unrecognised=(tag,))
    assert parse_record([tag]).tags() == [tag]


def test_a_later_releases_tags_survive_a_write():
    model, later = Model(), {"sp1.zz.1.aaaaaaaa", "sp1.later"}
    apply(model, WEB)
    model.edit(SERVER, model.server().id, record=parse_record([*model.server().record.tags(), *later]))
    assert plan(model, WEB).is_settled
    apply(model, WEB | {"image_name": "debian", "tags": ["a"], "purge_tags": True})
    assert later <= set(model.server().record.tags())


def test_foreign_tags_are_no_part_of_it():
    assert parse_record(["sp1", "sp2.protected", "SP1.protected", "xsp1.protected"]) == Record()


def test_digests_are_salted_with_the_project_and_the_subject():
    salted = [(PROJECT, "tags"), (PROJECT, "metadata"), ("another", "tags")]
    assert len({entry_of(project, subject, ["a"]) for project, subject in salted}) == 3


# Servers out there carry the literals below. If one of these tests fails, mend the code and not the literal.

GOLDEN_TASK = {
    "name": "web",
    "flavor_name": "m1.eph",
    "image_name": "cirros",
    "admin_pass": "correct horse",
    "user_data": "#cloud-config\n",
    "rebuild_trigger": "1",
    "hypervisor_hostname": "node1",
    "config_drive": True,
    "deletion_protection": True,
    "metadata": {"tier": "web", "Size": "1"},
    "tags": ["größe"],
    "security_groups": ["web"],
    "scheduler_hints": {"group": "spread", "target_cell": "cell1"},
    "network": [{"name": "private"}, {"name": "backend", "fixed_ip_v4": "198.18.16.10", "security_groups": ["db"]}],
    "block_device": [
        {"source_type": "image", "volume_size": 2, "boot_index": 0, "disk_bus": "scsi"},
        {"source_type": "blank", "volume_size": 1},
        {"source_type": "blank", "volume_size": 1, "volume_name": "data", "tag": "data"},
        {"source_type": "blank", "destination_type": "local", "guest_format": "swap", "volume_size": 1},
    ],
}
GOLDEN_VOLUME = "e1fbdaa8-dd7e-527b-8f16-25c4dfe89c67"
GOLDEN_TAGS = [
    "sp1.bd.8.163eb6094bf971a568d61b6e7e23c56a811fb0248c42bc3f",
    "sp1.bd.8.961f7907cba85114",
    "sp1.cd.1.6c84e7a9",
    "sp1.hv.1.81d49bcf",
    "sp1.im.2.6e84d08d9f95ae53",
    "sp1.ld.1.aafb9c16",
    "sp1.md.2.3ecfb1397de644da",
    "sp1.mv.1.db5e97de",
    "sp1.ng.1.459d69b2",
    "sp1.none.pf",
    "sp1.nw.4.2bb26576b5511c2fca2e1558df96eca8",
    "sp1.protected",
    "sp1.pw.1.580d5536",
    "sp1.rt.1.96f6fead",
    "sp1.sg.1.85565b5e",
    "sp1.sh.2.f028faabfcb84daa",
    "sp1.tg.1.6c0b3409",
    "sp1.ud.1.1e24983a",
]
OFFLINE_TASK = WEB | {"network": None, "network_mode": "none", "personality": [{"file": "/a", "content": "b"}]}
OFFLINE_TAGS = ["sp1.im.2.6e84d08d9f95ae53", "sp1.nm.1.dd671257", "sp1.none.bd-hv-ld-pw-rt-sh-ud", "sp1.pf.1.816ee63b"]
ZONE_TAG = "sp1.az.1.4da66dc4"


@pytest.mark.parametrize(("task", "tags"), [(GOLDEN_TASK, GOLDEN_TAGS), (OFFLINE_TASK, OFFLINE_TAGS)])
def test_golden_tags_are_what_a_task_writes(task, tags):
    model = Model()
    usual_id = model.values.new_id  # The record has a digest of the id of the blank volume.
    model.values.new_id = lambda origin, *rest: GOLDEN_VOLUME if origin.attribute == "volume_1" else usual_id()
    apply(model, task)
    assert model.server().record.tags() == tags
    assert model.server().record == parse_record(tags)


def test_golden_zone_of_a_server_that_was_made_without_one():
    model = Model()
    apply(model, OFFLINE_TASK)
    apply(model, OFFLINE_TASK | {"availability_zone": "az1", "flavor_name": "m1.small"})
    assert model.server().record.tags() == [ZONE_TAG, *OFFLINE_TAGS]


def test_golden_tags_cover_every_subject():
    records = map(parse_record, (GOLDEN_TAGS, OFFLINE_TAGS, [ZONE_TAG]))
    assert {code for each in records for code, entry in each.entries.items() if entry.digests} == set(CODES.values())


def test_golden_marks():
    record = Record(
        entries={"ud": Entry(frozenset({"0000000a"}), assumed=True), "pw": Entry(), "pf": Entry()},
        pending={"ud": Entry(), "im": Entry(frozenset({"0000000c", "0000000b"}))},
        rebuild_after=rebuild_mark("req-1"),
        unfinished=True,
        replaces=server_mark("01234567-89ab-cdef-0123-456789abcdef"),
        fleet=fleet_label("web"),
    )
    assert record.tags() == [
        "sp1.fleet.web",
        "sp1.next-im.2.0000000b0000000c",
        "sp1.next-none.ud",
        "sp1.none.pf-pw",
        "sp1.rebuild.b774d16c",
        "sp1.replaces.0123456789abcdef0123456789abcdef",
        "sp1.ud.1a.0000000a",
        "sp1.unfinished",
    ]
    assert rebuild_mark(None) == "02d5c2b6"
    assert fleet_tag(fleet_label("Web")) == "sp1.fleet.-ff15529d1a1c5b4c76548247"
    assert own_description(PROJECT, "web") == "Made by stackplan.compute for server f1fb7a515b52f413"


@pytest.mark.parametrize(("subject", "code", "rounds"), [("admin_pass", "pw", 600_000), ("user_data", "ud", 10_000)])
def test_a_secrets_digest_follows_from_the_standard_library(subject, code, rounds):
    value = GOLDEN_TASK[subject].encode()
    stretched = hashlib.pbkdf2_hmac("sha256", value, f"sp1:{PROJECT}:{subject}".encode(), rounds).hex()
    digest = hashlib.sha256(f'["sp1","{PROJECT}","{code}","{stretched}"]'.encode()).hexdigest()[:8]
    assert f"sp1.{code}.1.{digest}" in GOLDEN_TAGS
    assert entry_of(PROJECT, subject, [getattr(wanted(GOLDEN_TASK), subject)]).digests == {digest}
