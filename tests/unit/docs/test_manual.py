"""The written pages agree with the code, and their links lead somewhere."""

import re
from importlib import import_module

import pytest
import yaml

from ansible_collections.stackplan.compute.plugins.module_utils._core.plan import ACTIONS, change
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.floating_ip.model import name_mark
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.fields import FIELDS
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.normalise import wanted_server
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.record.format import (
    CODES,
    Record,
    entry_of,
    fact_digest,
)
from tools.env import ROOT

PROJECT_ID = "0123456789abcdef" * 2
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")])


def text_of(page):
    return (ROOT / "docs" / page).read_text()


def table(page, heading):
    """The rows of the first table under the heading. A cell is the list of its code spans."""
    section = text_of(page).partition(f"\n## {heading}\n")[2]
    lines = re.search(r"(?m)(^\|.*\n)+", section)[0].splitlines()[2:]
    return [[re.findall("`([^`]+)`", cell) for cell in line.split("|")[1:-1]] for line in lines]


@pytest.fixture
def documented():
    """The functions that record.md prints."""
    functions = {}
    exec(re.search(r"(?s)```python\n(.*?)```", text_of("record.md"))[1], functions)
    return functions


def test_each_field_has_its_arguments_and_action():
    assert [row[:3] for row in table("changes.md", "Fields")] == [
        [[field.name], list(field.spellings), [field.action]] for field in FIELDS.values()
    ]


def test_each_action_has_its_consent():
    assert [row[:2] for row in table("changes.md", "Actions and consent")] == [
        [[action], list(filter(None, [change("", None, None, action, None).consent]))] for action in ACTIONS[1:]
    ]


def test_what_a_rebuild_or_replace_would_lose():
    assert table("changes.md", "Rebuild and replace") == [
        [[action], [field.name for field in FIELDS.values() if action in field.lost_by]]
        for action in ("rebuild", "replace")
    ]


def test_each_subject_of_the_record_has_its_code():
    assert {subject: code for (code,), (subject,), facts in table("record.md", "Subjects")} == CODES


def test_the_example_tag_is_what_the_record_writes():
    entry = entry_of(PROJECT_ID, "metadata", ["role", "team"])
    (tag,) = Record().with_entries({"metadata": entry}).tags()

    assert f"`{tag}`" in text_of("record.md")


@pytest.mark.parametrize(
    ("subject", "given", "secret"),
    [
        ("admin_pass", "sésame", "sésame".encode()),
        ("user_data", "#cloud-config\n", b"#cloud-config\n"),
        (
            "personality",
            [{"file": "/b", "content": "é"}, {"file": "/a", "content": ""}],
            rb'[["/a",""],["/b","\u00e9"]]',
        ),
    ],
)
def test_the_printed_functions_give_the_digests_of_secrets(documented, subject, given, secret):
    stored = fact_digest(PROJECT_ID, subject, getattr(wanted_server({subject: given}), subject))

    fact = documented["stretch"](PROJECT_ID, subject, secret)
    assert documented["fact_digest"](PROJECT_ID, CODES[subject], fact) == stored


def test_the_printed_function_gives_the_mark_of_a_floating_ip(documented):
    assert name_mark("w" * 50) == "sp1.name." + "w" * 50
    for name in ("w" * 51, "Shop front"):
        assert name_mark(name) == "sp1.name.-" + documented["digest"](24, "sp1", "floating IP", name)


def test_the_tasks_of_the_networking_guide_are_valid():
    text = text_of("networking.md").replace("{{ office_ranges }}", "192.0.2.0/24")
    tasks = [task for block in re.findall(r"(?s)```yaml\n(.*?)```", text) for task in yaml.safe_load(block)]

    assert tasks
    for ((module, arguments),) in map(dict.items, tasks):
        name = module.removeprefix("stackplan.compute.")
        import_module(f"ansible_collections.stackplan.compute.plugins.modules.{name}").TASK.validated(arguments)


def test_every_module_is_in_its_action_groups():
    modules = {path.stem for path in ROOT.glob("plugins/modules/[!_]*.py")}
    groups = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["action_groups"]

    assert set(groups["openstack"]) == modules
    assert set(groups["resources"]) == {name for name in modules if not name.endswith("_info")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    def exists(path, anchor):
        target = page.parent / path if path else page
        if not (anchor and target.is_file()):
            return target.exists()
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
        return anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    links = re.findall(r"\]\(([^:#)]*)(?:#([^)]*))?\)", prose)
    assert [link for link in links if not exists(*link)] == []
