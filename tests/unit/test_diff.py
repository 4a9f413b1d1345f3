"""What a reviewer reads: only what differs, each line with its consequence, and alike servers in one block."""

import re

import pytest

from ansible_collections.stackplan.compute.plugins.module_utils._core.diff import ERASES, in_words, render, render_many
from ansible_collections.stackplan.compute.plugins.module_utils._core.folding import fold_texts
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import SERVER
from ansible_collections.stackplan.compute.plugins.module_utils._wording import shown
from tests.support.model import Model
from tests.support.model_tasks import WEB, apply, apply_fleet, fleet_plan, plan, plan_of_edit
from tests.support.samples import POOLED, TINY, blank

DATA = blank(volume_name="{name}-data")
FLAGGED = blank(2, delete_on_termination=True)
DEFAULTS = {**TINY, "network": [POOLED], "block_device": [DATA, FLAGGED]}


def test_a_new_server_lists_what_it_gets_and_hides_secrets():
    task = WEB | {"metadata": {"tier": "web"}, "user_data": "#!/bin/secret", "admin_pass": "one"}
    assert render(plan(Model(), task)).splitlines() == [
        "+ server web will be created",
        "    + flavor: m1.tiny",
        "    + image: cirros",
        "    + network: private",
        "    + admin_pass: (hidden)",
        "    + user_data: (hidden)",
        "    + metadata.tier: web",
    ]


def test_an_edit_shows_only_what_differs_with_its_consequence():
    before = {"metadata": {"same": "1", "edited": "1", "dropped": "1"}, "tags": ["same", "old"]}
    after = {"metadata": {"same": "1", "edited": "2", "new": ""}, "tags": ["same", "new"], "flavor_name": "m1.small"}
    assert render(plan_of_edit(before, after)).splitlines() == [
        "~ server web will be resized",
        "    ~ metadata.edited: 1 -> 2   # in place",
        "    - metadata.dropped: 1   # in place",
        '    + metadata.new: ""   # in place',
        "    - tags: old   # in place",
        "    + tags: new   # in place",
        "    ~ flavor: m1.tiny -> m1.small   # the server is stopped and started again",
    ]


@pytest.mark.parametrize(
    ("after", "heading"),
    [
        ({"image_name": "debian"}, "~ server web will be REBUILT"),
        ({"config_drive": True}, "-/+ server web will be REPLACED"),
        ({"state": "absent"}, "- server web will be DELETED"),
        ({"power_state": "shelved_offloaded"}, "~ server web will be UPDATED"),
    ],
)
def test_what_erases_data_stands_out(after, heading):
    lines = render(plan_of_edit({"flavor_name": "m1.eph"}, after)).splitlines()
    assert lines[0] == heading
    assert ERASES in lines[1]


def test_a_deletion_in_words():
    (deletion,) = plan_of_edit({}, {"state": "absent"}).changes
    assert in_words(deletion) == f"instance {deletion.before} would be deleted"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, "(none)"),
        ("", '""'),
        ("a ", '"a "'),
        ("a\nb", r'"a\nb"'),
        ("é", "é"),
        ({"a": [True, 0]}, "{a: [true, 0]}"),
    ],
)
def test_a_value_is_quoted_only_where_it_would_be_misread(value, text):
    assert shown(value) == text


def test_text_from_the_cloud_forges_no_line():
    model, forgery = Model(), "x\n+ server fake will be created\x1b[2K"
    apply(model, WEB)
    model.edit(SERVER, model.server().id, metadata={forgery: "1"}, fault=forgery, state="error", has_booted=False)
    lines = render(plan(model, WEB)).splitlines()
    assert all(line.isprintable() and line.startswith("    ") for line in lines[1:])
    assert r"x\n+ server fake" in lines[1]


def test_only_names_ids_and_addresses_may_differ_within_a_group():
    texts = [
        ("k", "a.1", ["a.1-data of 1 GB at 198.18.0.1 via 198.18.0.9", "2001:db8::1"]),
        ("k", "a.2", ["a.2-data of 2 GB at 198.18.0.2 via 198.18.0.9", "2001:db8::2"]),
        ("k", "b(", ["b(-data of 1 GB at 198.18.0.3 via 198.18.0.9", "2001:db8::3"]),
        ("k", "c", ["a.1-data of 1 GB at 198.18.0.4 via 198.18.0.9", "2001:db8::4"]),
        ("another key", "d", ["d-data of 1 GB at 198.18.0.5 via 198.18.0.9", "2001:db8::5"]),
    ]
    groups = fold_texts(texts)
    assert [group.positions for group in groups] == [[0, 2], [1], [3], [4]]
    assert groups[0].lines == ["{name}-data of 1 GB at {address1} via 198.18.0.9", "{address2}"]
    assert groups[0].values == {
        "{address1}": ("198.18.0.1", "198.18.0.3"),
        "{address2}": ("2001:db8::1", "2001:db8::3"),
    }
    assert groups[1].lines == texts[1][2]


def members(first, last, **overrides):
    return [{"name": f"web-{number:03d}", **overrides} for number in range(first, last + 1)]


@pytest.fixture(scope="module")
def mixed_plans():
    model, fleet = Model(), {"name": "web", "defaults": DEFAULTS}
    apply_fleet(model, fleet | {"instances": members(1, 80)})
    listed = [
        *members(1, 20),
        *members(21, 40, flavor_name="m1.small"),
        *members(41, 50, image_name="debian"),
        *members(51, 56, availability_zone="az2"),
        *members(57, 73, block_device=[{**DATA, "volume_size": 5}, {**FLAGGED, "volume_size": 5}]),
        *members(74, 74, flavor_name="m1.medium"),
        *members(81, 100),
    ]
    return [member.plan for member in fleet_plan(model, fleet | {"instances": listed}).items]


def test_a_hundred_servers_take_one_block_for_each_kind_of_change_with_the_worst_first(mixed_plans):
    text = render_many(mixed_plans)
    assert re.findall(r"^[-+~].*", text, re.MULTILINE) == [
        "- 6 servers will be DELETED:",
        "-/+ 6 servers will be REPLACED:",
        "~ 10 servers will be REBUILT:",
        "~ 20 servers will be resized:",
        "~ server web-074 will be resized",
        "~ 17 servers will be updated in place:",
        "+ 20 servers will be created:",
    ]
    assert "+ block_device: volume {name}-data of 1 GB" in text
    assert set(re.findall(r"web-\d+", text)) == {each["name"] for each in members(21, 100)}

    totals, erasure = text.partition("\nPlan: ")[2].split("\n", 1)
    assert totals == "20 to create, 17 to update, 21 to resize, 10 to rebuild, 6 to replace, 6 to delete; 20 unchanged."
    assert erasure.startswith(f"{ERASES} on 22 servers:")
    assert re.findall(r"web-\d+", erasure) == [each["name"] for each in members(41, 56) + members(75, 80)]


def test_a_block_and_its_table_say_all_that_each_servers_own_diff_would(mixed_plans):
    by_name = {each.name: each for each in mixed_plans}
    tabled = [block.split("\n  where\n") for block in render_many(mixed_plans).split("\n\n") if "\n  where\n" in block]
    assert len(tabled) == 3
    for template, table in tabled:
        placeholders, *rows = map(str.split, table.splitlines())
        for row in rows:
            filled = template
            for placeholder, value in zip(placeholders, row):
                filled = filled.replace(placeholder, value)
            assert [line for line in filled.splitlines() if line.startswith("    ")] == render(
                by_name[row[0]]
            ).splitlines()[1:]
