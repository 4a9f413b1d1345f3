"""What the names and ids in a deployment mean while its resources are renamed or replaced."""

import pytest

from ansible_collections.stackplan.compute.plugins.filter.ref import ref
from ansible_collections.stackplan.compute.plugins.module_utils._errors import ArgumentError
from tests.support import model_kinds
from tests.support.model_deployments import Project
from tests.support.samples import ON_PRIVATE

A, B = ({"name": name, **ON_PRIVATE} for name in "ab")
DATA = {"volumes": [{"name": "data", "size": 1}]}
ATTACHED = {**DATA, "instances": [A], "attachments": [{"instance": "a", "volume": "data"}]}


@pytest.fixture
def project():
    return Project()


def group(name, remote):
    return {"name": name, "rules": [{"remote_group": remote}]}


def remotes(project, name):
    rules = project.named(f"security_groups.{name}").security_group_rules
    return [rule["remote_group_id"] for rule in rules if rule["direction"] == "ingress"]


@pytest.mark.parametrize(
    ("list_name", "lists"),
    [
        ("instances", ATTACHED),
        ("security_groups", {"security_groups": [group("b", "a"), {"name": "a"}]}),
        (
            "ports",
            {
                "ports": [{"name": "a", "network": "private"}],
                "floating_ips": [{"name": "www", "pool": "public", "port": "a"}],
            },
        ),
        (
            "floating_ips",
            {
                "floating_ips": [{"name": "a", "pool": "public"}],
                "instances": [B | {"network": [{"name": "private", "floating_ip": "a"}]}],
            },
        ),
    ],
)
def test_a_rename_is_refused_while_an_entry_has_the_old_name(project, list_name, lists):
    project.apply(**lists)
    *others, last = lists[list_name]
    renamed = lists | {list_name: [*others, last | {"name": "new", "previous_names": ["a"]}]}

    assert "still names it as a: write new there" in project.refusal(**renamed)


def test_a_replace_is_refused_while_an_attachment_has_the_servers_id(project):
    project.apply(**ATTACHED)
    server_id = project.named("instances.a").id
    by_id = ATTACHED | {"attachments": [{"instance": server_id, "volume": "data"}]}

    assert project.apply(**by_id).actions == {}
    assert f"as {server_id}: write a there" in project.refusal(**by_id, replace=[server_id], allow_replace=True)


def test_a_group_that_was_given_the_name_of_its_remote_keeps_its_rule(project):
    groups = [{"name": "app"}, group("db", "app")]
    project.apply(security_groups=groups)
    project.by_hand("security_groups.db", name="app")

    assert "rules" not in project.apply(security_groups=groups).diff
    assert remotes(project, "db") == [project.named("security_groups.app").id]


def test_a_group_cannot_name_itself_by_the_name_that_it_loses(project):
    model_kinds.apply(project, "security_group", **group("old", "old"))
    group_id = project.named("security_groups.old").id

    (problem,) = model_kinds.plan(project, "security_group", id=group_id, **group("new", "old")).problems
    assert "give the new name" in problem


def test_groups_name_themselves_and_each_other_by_ref(project):
    one, two = ref("security_groups.one.id"), ref("security_groups.two.id")
    project.apply(security_groups=[group("one", two), group("two", one), group("own", ref("security_groups.own.id"))])

    for name, remote in (("one", "two"), ("two", "one"), ("own", "own")):
        assert remotes(project, name) == [project.named(f"security_groups.{remote}").id]
    with pytest.raises(ArgumentError, match="means no listed entry"):
        project.plan(security_groups=[group("one", two)])


@pytest.mark.parametrize(("limit", "left"), [("a", "b"), ("b", "a")])
def test_limit_deletes_the_server_of_that_entry_whatever_it_is_called(project, limit, left):
    project.apply(instances=[A, B])
    ids = {each.name: each.id for each in project.servers()}
    project.by_hand("instances.a", name="b")

    project.plan(instances=[A, B], state="absent", limit=[limit]).carry_out()

    assert [each.id for each in project.servers()] == [ids[left]]


def test_limit_covers_the_dropped_attachment_of_a_renamed_server(project):
    project.apply(**ATTACHED)
    renamed = [B | {"previous_names": ["a"]}]

    planned = project.apply(**DATA, instances=renamed, limit=["b"], max_prune=1, allow_stopping_for_update=True)

    assert planned.pending == []
    assert not project.server("b").volumes
