"""What a deployment takes for its own, and what it deletes."""

from dataclasses import replace

import pytest

from ansible_collections.stackplan.compute.plugins.filter.ref import ref
from ansible_collections.stackplan.compute.plugins.module_utils._core.owner import deployment_mark, entry_mark
from ansible_collections.stackplan.compute.plugins.module_utils._errors import ArgumentError
from tests.support import model_tasks
from tests.support.deployments import NETWORK, ON_SHOP, shop
from tests.support.model_deployments import TYPES, Project
from tests.support.samples import ON_PRIVATE, blank, public_key

A, B = ({"name": name, **ON_PRIVATE} for name in "ab")
DATA = {"volumes": [{"name": "data", "size": 1}]}
ATTACHED = {**DATA, "instances": [A], "attachments": [{"instance": "a", "volume": "data"}]}
FREELY = {"max_prune": 99, "allow_replace": True, "delete_volumes": True}
ONE_OF = {
    "networks": {},
    "subnets": {"network": "backend", "cidr": "198.18.80.0/24"},
    "routers": {},
    "security_groups": {},
    "volumes": {"size": 1},
    "ports": {"network": "private"},
    "floating_ips": {"pool": "public"},
    "instances": ON_PRIVATE,
}
each_list = pytest.mark.parametrize("list_name", ONE_OF)


@pytest.fixture
def project():
    return Project()


def one(list_name, name="x", **more):
    return {list_name: [{"name": name, **ONE_OF[list_name], **more}]}


def make(project, list_name, **arguments):
    """Apply a deployment of one resource, and return that."""
    before = project.contents()
    project.apply(**one(list_name), **arguments)
    (made,) = (each for key, each in project.contents().items() if key not in before and key[0] == list_name)
    return made


def unmark(project, list_name, resource):
    if list_name == "instances":
        fields = {"record": replace(resource.record, owner=frozenset())}
    elif list_name == "volumes":
        fields = {"owners": {}}
    else:
        fields = {"tags": tuple(set(resource.tags) - resource.owner_marks)}
    project.edit(TYPES[list_name], resource.id, **fields)


@each_list
def test_what_has_no_mark_is_refused_and_never_deleted_until_it_is_adopted(project, list_name):
    made = make(project, list_name)
    unmark(project, list_name, made)

    assert "adopt: true" in project.refusal(**one(list_name))
    assert project.apply(**one(list_name), state="absent", adopt=True, **FREELY).actions == {}
    assert list(project.apply(**one(list_name), adopt=True).actions.values()) == ["update"]
    assert list(project.apply(state="absent", **FREELY).actions.values()) == ["delete"]


@each_list
def test_another_deployments_is_never_taken_or_deleted(project, list_name):
    make(project, list_name, name="other")

    assert "belongs to the deployment other" in project.refusal(**one(list_name), adopt=True)
    assert project.apply(**one(list_name), state="absent", **FREELY).actions == {}
    assert project.apply(**FREELY).actions == {}


@each_list
def test_previous_names_rename_an_entry_and_the_deployment(project, list_name):
    made = make(project, list_name)
    renamed = one(list_name, "y", previous_names=["x"])

    assert list(project.apply(**renamed, name="store", previous_names=["shop"]).actions.values()) == ["update"]

    assert project.get(TYPES[list_name], made.id).owner_marks == {deployment_mark("store"), entry_mark("y")}
    assert project.apply(state="absent", **FREELY).actions == {}


@pytest.mark.parametrize("list_name", [name for name in ONE_OF if name != "instances"])
@pytest.mark.parametrize("task", ["listed", "pruned", "absent"])
def test_two_resources_with_one_mark_are_refused(project, list_name, task):
    made = make(project, list_name)
    twin = replace(made, id=project.values.new_id(), name="198.19.0.9" if list_name == "floating_ips" else "copy")
    if list_name == "volumes":
        twin = replace(twin, owners={key: value.replace(made.id, twin.id) for key, value in made.owners.items()})
    project.put(TYPES[list_name], twin)

    refusal = project.refusal(**{"listed": one(list_name), "pruned": {}, "absent": {"state": "absent"}}[task], **FREELY)

    assert made.id in refusal
    assert twin.id in refusal
    assert "mark" in refusal


def test_a_restored_backup_has_no_mark(project):
    project.apply(**ATTACHED)
    copy = project.make_volume("restored", owners=project.named("volumes.data").owners)

    assert project.apply(**ATTACHED, **FREELY).actions == {}
    project.apply(state="absent", **FREELY)

    assert project.search(TYPES["volumes"]) == [copy]


def test_all_that_was_renamed_by_hand_is_renamed_back(project):
    lists = shop("shop")
    project.apply(**lists)
    before = project.contents()
    keys = "networks.shop subnets.shop routers.shop security_groups.web ports.vip volumes.data instances.front"
    for key in (*keys.split(), "instances.app-01"):
        project.by_hand(key, name=f"{key} by hand")

    assert list(project.apply(**lists).actions.values()) == ["update"] * 8
    assert project.contents() == before


def test_two_servers_whose_names_were_swapped_by_hand_get_theirs_back(project):
    project.apply(instances=[A, B])
    a, b = project.named("instances.a"), project.named("instances.b")
    for server, name in ((a, "b"), (b, "a")):
        project.edit(TYPES["instances"], server.id, name=name)

    project.apply(instances=[A, B])

    assert (project.named("instances.a").id, project.named("instances.b").id) == (a.id, b.id)


def test_a_volume_of_a_servers_entry_is_marked_renamed_back_and_kept(project):
    lists = {"instances": [A | {"block_device": [blank(volume_name="own")]}]}
    project.apply(**lists)
    project.by_hand("volumes.own", name="by hand")

    assert project.apply(**lists, **FREELY).actions == {"volume own": "update"}
    assert list(project.apply(max_prune=1).remaining) == ["own"]
    assert project.apply(state="absent", delete_volumes=True).actions == {"volume own": "delete"}


def test_a_fleet_is_renamed_with_its_members_and_their_attachments(project):
    def lists(name, **more):
        fleet = {"name": name, "count": 2, "defaults": ON_PRIVATE, **more}
        return {**DATA, "fleets": [fleet], "attachments": [{"instance": f"{name}-01", "volume": "data"}]}

    project.apply(**lists("app"))

    assert set(project.apply(**lists("api", previous_names=["app"])).actions.values()) == {"update"}
    assert project.apply(**lists("api")).actions == {}
    assert project.harm == []


def test_a_server_that_its_own_module_edits_and_replaces_stays_the_deployments(project):
    project.apply(**ATTACHED)
    old = project.named("instances.a")
    disks = [{"source_type": "volume", "name": "data"}]

    model_tasks.apply(project, A | {"tags": ["x"], "block_device": disks, "availability_zone": "az2"})

    assert project.named("instances.a").id != old.id
    assert project.apply(**ATTACHED).actions == {}


def test_only_the_attachment_is_owned_if_its_ends_are_only_referred_to(project):
    project.apply(name="other", instances=[A], **DATA)
    before, lists = project.contents(), {"attachments": ATTACHED["attachments"]}
    project.apply(**lists)

    assert "belongs to the deployment shop" in project.refusal(name="other", **ATTACHED, adopt=True)
    assert "allow_stopping_for_update" in project.refusal(state="absent")
    project.apply(state="absent", **FREELY)

    assert project.contents() == before


def test_an_attachment_without_a_mark_stays_until_it_is_adopted(project):
    project.apply(**ATTACHED)
    owners = project.named("volumes.data").owners
    project.by_hand("volumes.data", owners={key: value for key, value in owners.items() if "attachment" not in key})

    assert project.apply(**ATTACHED | {"attachments": []}, **FREELY).actions == {}
    assert "adopt: true" in project.refusal(**ATTACHED)
    project.apply(**ATTACHED, adopt=True)
    assert project.named("volumes.data").owners == owners


def test_a_server_is_adopted_with_its_volume_and_its_attachment(project):
    project.make_volume("data")
    model_tasks.apply(project, A | {"block_device": [{"source_type": "volume", "name": "data"}]})

    assert set(project.apply(**ATTACHED, adopt=True).actions.values()) == {"update"}
    assert project.apply(**ATTACHED).actions == {}


def test_the_group_default_is_edited_and_never_owned(project):
    lists = {"security_groups": [{"name": "default", "rules": [{"remote_group": "default"}], "purge_rules": False}]}

    assert project.apply(**lists, adopt=True).actions == {"security group default": "update"}
    assert not project.named("security_groups.default").owner_marks
    project.by_hand("security_groups.default", tags=(deployment_mark("shop"), entry_mark("default")))
    assert project.apply(**lists, state="absent").actions == {}


@pytest.mark.parametrize("rest", [{}, {"instances": []}, {"instances": [], "state": "absent"}, {"limit": ["a", "b"]}])
def test_max_prune_counts_what_is_not_listed(project, rest):
    project.apply(instances=[A, B], **DATA)

    assert "max_prune: 2" in project.refusal(**rest, max_prune=1)
    assert project.apply(**rest, max_prune=2).remaining == {"data": "delete_volumes is not true"}
    assert project.apply(**rest | {"max_prune": 2 * ("limit" in rest)}).actions == {}


def test_a_teardown_with_lists_and_a_limit_counts_the_unlisted_that_it_deletes(project):
    project.apply(instances=[A, B])

    assert "max_prune: 1" in project.refusal(instances=[A], state="absent", limit=["b"])
    assert project.apply(instances=[A], state="absent", limit=["a"]).pending == ["server b"]


@pytest.mark.parametrize("blank_value", [None, "", " ", [None], [""]])
@pytest.mark.parametrize("option", ["instances", "volumes", "fleets", "attachments", "limit"])
def test_a_blank_list_is_an_error(project, option, blank_value):
    with pytest.raises(ArgumentError, match="blank"):
        project.plan(**{option: blank_value}, **FREELY)


def test_a_kept_volume_counts_only_when_it_is_deleted_and_can_be_listed_again(project):
    project.apply(**DATA)

    assert project.apply().actions == project.apply(**DATA).actions == {}
    assert "max_prune: 1" in project.refusal(delete_volumes=True)


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_volume_with_delete_on_termination_goes_with_its_server_unless_it_is_listed(project, is_listed):
    project.apply(**ATTACHED | {"attachments": [{"instance": "a", "volume": "data", "delete_on_termination": True}]})

    if is_listed:
        assert "volumes.data needs" in project.refusal(**DATA, **FREELY)
    else:
        assert project.apply(max_prune=1).remaining == {}
        assert project.search(TYPES["volumes"]) == []


@pytest.mark.parametrize("dropped", ["networks", "subnets", "security_groups", "floating_ips", "volumes", "instances"])
def test_what_an_entry_still_names_is_not_pruned(project, dropped):
    lists = shop("shop")
    lists["instances"] = [{**lists["instances"][0], "metadata": {}}]
    project.apply(**lists)

    assert project.refusal(**lists | {dropped: []}, **FREELY)


@pytest.mark.parametrize("volume", ["data", ref("volumes.data.id"), ref("volumes.data.name")])
def test_an_attachment_that_moves_into_block_device_stays_attached(project, volume):
    project.apply(**ATTACHED)
    disk = {"source_type": "volume", "uuid" if volume == ref("volumes.data.id") else "name": volume}

    moved = project.apply(**DATA, instances=[A | {"block_device": [disk]}], **FREELY)

    assert "delete" not in moved.actions.values()
    assert project.named("volumes.data").devices


@pytest.mark.parametrize("has_lists", [True, False])
def test_a_teardown_leaves_the_other_deployment_and_says_what_it_keeps(project, has_lists):
    project.apply(name="shop-2", instances=[B], networks=[{"name": "second"}])
    before, lists = project.contents(), shop("shop")
    project.apply(**lists)

    gone = project.apply(**lists if has_lists else {}, state="absent")

    kept = sorted(each.name for key, each in project.contents().items() if key not in before)
    assert kept == sorted(gone.remaining) == (["data"] if has_lists else ["data", "shop", "shop-app"])
    assert before.items() <= project.contents().items()


@pytest.mark.parametrize("stranger", ["port", "server", "subnet"])
def test_a_teardown_is_refused_by_a_stranger_on_its_network(project, stranger):
    project.apply(**NETWORK, instances=[A | ON_SHOP])
    theirs = {
        "port": {"ports": [{"name": "theirs", "network": "shop"}]},
        "server": {"instances": [{"name": "theirs", **ON_SHOP}]},
        "subnet": {"subnets": [{"name": "theirs", "network": "shop", "cidr": "198.18.65.0/24"}]},
    }
    project.apply(name="other", **theirs[stranger])

    assert f"the {stranger} theirs" in project.refusal(state="absent")


@pytest.mark.parametrize(
    ("name", "listed_key", "is_used", "reason"),
    [
        ("shop", 0, False, None),
        ("shop-key", 0, False, None),
        ("shopping", 0, False, "not named after"),
        ("shop", 1, False, "differs"),
        ("shop", 0, True, "in use"),
    ],
)
def test_a_key_pair_goes_only_if_it_is_listed_unused_and_named_after_it(project, name, listed_key, is_used, reason):
    lists = {"key_pairs": [{"name": name, "public_key": public_key()}]}
    project.apply(name="other", **lists, instances=[B | {"key_pair": name}] * is_used)
    assert project.apply(**lists).actions == project.apply(**FREELY).actions == {}

    gone = project.apply(key_pairs=[{"name": name, "public_key": public_key(listed_key)}], state="absent")

    assert reason in gone.remaining[name] if reason else gone.actions == {f"key pair {name}": "delete"}
    assert bool(project.search(TYPES["key_pairs"], name=name)) == bool(reason)


def test_another_key_needs_adopt_and_allow_replace(project):
    project.apply(key_pairs=[{"name": "shop", "public_key": public_key()}])
    other = {"key_pairs": [{"name": "shop", "public_key": public_key(1)}]}

    assert "adopt" in project.refusal(**other, allow_replace=True)
    assert "allow_replace" in project.refusal(**other, adopt=True)
    assert project.apply(**other, adopt=True, allow_replace=True).actions == {"key pair shop": "replace"}


def fleet_of(*members):
    return {"name": "app", "defaults": ON_PRIVATE, "instances": list(members)}


def test_a_fleet_on_its_own_renames_a_member_by_its_mark(project):
    model_tasks.apply_fleet(project, fleet_of({"name": "a"}))
    made = project.by_hand("instances.a", name="by hand")

    model_tasks.apply_fleet(project, fleet_of({"name": "a"}))

    assert [(each.id, each.name) for each in project.servers()] == [(made.id, "a")]


@pytest.mark.parametrize("has_mark", [True, False])
def test_a_fleet_on_its_own_writes_no_mark_until_previous_names_renames_a_member(project, has_mark):
    model_tasks.apply_fleet(project, fleet_of({"name": "a"}))
    made = project.named("instances.a")
    if not has_mark:
        unmark(project, "instances", made)

    assert model_tasks.fleet_plan(project, fleet_of({"name": "a"})).due == []
    model_tasks.apply_fleet(project, fleet_of({"name": "b", "previous_names": ["a"]}))
    assert [(each.id, each.name) for each in project.servers()] == [(made.id, "b")]

    project.by_hand("instances.b", name="by hand")
    model_tasks.apply_fleet(project, fleet_of({"name": "b"}))
    assert [(each.id, each.name) for each in project.servers()] == [(made.id, "b")]
