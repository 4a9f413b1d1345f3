"""The order of a deployment's work, its refs, and what its guard sees."""

import base64
import random
import threading
import time

import pytest

from ansible_collections.stackplan.compute.plugins.filter.ref import ref
from ansible_collections.stackplan.compute.plugins.module_utils._cloud.clock import Clock
from ansible_collections.stackplan.compute.plugins.module_utils._core.approval import plan_ids
from ansible_collections.stackplan.compute.plugins.module_utils._core.schedule import Scheduler
from ansible_collections.stackplan.compute.plugins.module_utils._errors import ArgumentError
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.deployment.quota import _NEUTRON_QUOTA
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.quota import LIMITS
from ansible_collections.stackplan.compute.plugins.module_utils._tasks import instance
from tests.support.deployments import NETWORK, ON_SHOP, shop
from tests.support.model_deployments import Project
from tests.support.results import missing_from
from tests.support.samples import BACKEND, ON_PRIVATE, PRIVATE, blank

A, B, C = ({"name": name, **ON_PRIVATE} for name in "abc")
BIGGER = {"flavor_name": "m1.small"}
STOPPING = {"allow_stopping_for_update": True}
FREELY = {"max_prune": 99, "allow_replace": True, "delete_volumes": True}
THINGS = {
    **NETWORK,
    "volumes": [{"name": "data", "size": 1}],
    "ports": [{"name": "vip", "network": "shop"}],
    "floating_ips": [{"name": "www", "pool": "public"}],
}


@pytest.fixture
def project():
    return Project()


def holding(thing, holder, names):
    """The lists in which, of the servers `names`, `holder` has the thing."""
    nic = {"name": "shop"}
    has = {
        "attachment": {},
        "floating IP": {"network": [nic | {"floating_ip": "www"}]},
        "floating IP by ref": {"network": [nic | {"floating_ip": ref("floating_ips.www.address")}]},
        "port": {"network": [nic, {"port": "vip"}]},
        "fixed address": {"network": [nic, BACKEND | {"fixed_ip_v4": "198.18.16.9"}]},
    }[thing]
    return THINGS | {
        "instances": [{"name": name, **ON_SHOP, **(has if name == holder else {})} for name in names],
        "attachments": [{"instance": holder, "volume": "data"}] * (thing == "attachment"),
    }


@pytest.mark.parametrize("thing", ["attachment", "floating IP", "floating IP by ref", "port", "fixed address"])
@pytest.mark.parametrize(("before", "after"), [("ab", "ab"), ("ab", "ba"), ("a", "ab"), ("a", "ba")])
def test_what_another_entry_needs_is_taken_off_first(project, thing, before, after):
    project.apply(**holding(thing, "a", before))

    project.apply(**holding(thing, "b", after), **STOPPING, max_prune=1)


@pytest.mark.parametrize("thing", ["attachment", "floating IP"])
def test_a_server_that_is_pruned_hands_over_first_and_goes_last(project, thing):
    project.apply(**holding(thing, "a", "a"))

    assert "allow_stopping_for_update" in project.refusal(**holding(thing, "b", "b"), max_prune=2)
    order = project.apply(**holding(thing, "b", "b"), **STOPPING, max_prune=2).order

    assert order.index("server b") < order.index("server a")


def test_a_floating_ip_moves_between_a_port_and_a_server(project):
    on_port = holding("floating IP", None, "a") | {"floating_ips": [{"name": "www", "pool": "public", "port": "vip"}]}
    for lists in (on_port, holding("floating IP", "a", "a"), on_port):
        project.apply(**lists, **STOPPING)


@pytest.mark.parametrize("names", ["xy", "yx"])
def test_a_port_changes_its_floating_ip_and_a_subnet_its_router(project, names):
    def lists(holder):
        return THINGS | {
            "floating_ips": [{"name": n, "pool": "public", "port": "vip" if n == holder else "none"} for n in names]
        }

    def routed(holder):
        return NETWORK | {"routers": [{"name": n, "subnets": ["shop"] * (n == holder)} for n in names]}

    for each in (lists("x"), lists("y"), {}, routed("x"), routed("y")):
        project.apply(**each, **FREELY)


def test_two_servers_that_swap_ports_are_refused(project):
    def lists(*ports):
        instances = [each | {"network": [PRIVATE, {"port": port}]} for each, port in zip((A, B), ports)]
        return {"ports": [{"name": name, "network": "backend"} for name in "pq"], "instances": instances}

    project.apply(**lists("p", "q"))

    assert project.refusal(**lists("q", "p"), **FREELY)


@pytest.mark.parametrize(
    ("top", "own", "is_allowed"),
    [
        (STOPPING, {}, True),
        ({}, STOPPING, True),
        ({}, {"allow_replace": True}, True),
        ({"allow_replace": True}, {"allow_stopping_for_update": False}, False),
        ({}, {}, False),
    ],
)
@pytest.mark.parametrize("edit", ["resize", "dropped attachment", "attachment", "floating IP"])
def test_a_servers_own_consent_comes_before_the_deployments(project, top, own, is_allowed, edit):
    thing = "floating IP" if edit == "floating IP" else "attachment"
    project.apply(**holding(thing, "a", "ab"))
    lists = holding(thing, "b" if edit == thing else "a", "ab")
    lists["instances"][0] |= own | (BIGGER if edit == "resize" else {})
    lists["attachments"] *= edit != "dropped attachment"

    assert (project.plan(**lists, **top, max_prune=1).reasons == []) == is_allowed


def most_at_once(planned):
    running, counts, lock = set(), [], threading.Lock()

    def apply(item):
        with lock:
            running.update([item.key] * item.plan.is_disruptive)
            counts.append(len(running))
        time.sleep(0.05)
        running.discard(item.key)
        return {}

    Scheduler(planned.task, Clock(60, None), apply).run()
    return max(counts)


def test_running_servers_are_disrupted_one_at_a_time_or_as_their_fleet_says(project):
    fleet = {"name": "app", "count": 3, "max_unavailable": 2, "defaults": ON_PRIVATE}
    lists = {
        "instances": [A, B],
        "fleets": [fleet],
        "volumes": [{"name": name, "size": 1} for name in "ab"],
        "attachments": [{"instance": name, "volume": name} for name in "ab"],
    }
    project.apply(**lists)

    assert most_at_once(project.plan(**lists | {"instances": [A | BIGGER, B | BIGGER]})) == 1
    assert most_at_once(project.plan(**lists | {"attachments": []})) == 1
    assert most_at_once(project.plan(**lists | {"fleets": [fleet | {"defaults": ON_PRIVATE | BIGGER}]})) == 2


def test_a_failure_stops_what_depends_on_it_and_all_disruption_and_deletion(project):
    project.apply(instances=[A, B])
    planned = project.plan(**NETWORK, volumes=THINGS["volumes"], instances=[A | BIGGER, C | ON_SHOP], **FREELY)

    planned.carry_out(fails=["router shop"])

    assert sorted(planned.order) == ["network shop", "subnet shop", "volume data"]


def test_limit_changes_only_its_servers_and_what_they_need(project):
    lists = shop("shop")

    assert project.apply(**lists, limit=[]).actions == {}
    first = project.apply(**lists, limit=["app-01"])
    assert sorted(first.pending) == [
        "attachment front/data",
        "floating IP www",
        "key pair shop",
        "port vip",
        "server app-02",
        "server front",
        "volume data",
    ]
    assert project.apply(**lists, limit=["front"]).pending == ["server app-02"]
    assert "does not have" in project.refusal(**lists, limit=["frnt"])
    assert list(project.apply(state="absent", limit=["app-01"]).actions) == ["server app-01"]


def test_a_ref_to_a_server_outside_the_limit_has_the_value_of_today(project):
    lists = {"instances": [A, B | {"metadata": {"size": ref("instances.a.flavor_name")}}]}
    assert "limit leaves instances.a out" in project.refusal(**lists, limit=["b"])
    project.apply(instances=[A])
    lists["instances"][0] = A | BIGGER

    assert project.apply(**lists, limit=["b"]).pending == ["server a"]
    assert project.named("instances.b").metadata == {"size": "m1.tiny"}


def test_refs_take_dots_nested_attributes_lists_and_other_types(project):
    first = A | {"name": "db.example.org", "metadata": {"a.b": "c"}, "tags": ["x", "y"]}
    paths = {"mac": "network.0.mac", "dotted": "metadata.a.b", "address": "address"}
    metadata = {key: f"<{ref(f'instances.db.example.org.{path}')}>" for key, path in paths.items()}
    second = B | {"metadata": metadata, "tags": ["z", ref("instances.db.example.org.tags")]}
    volumes = [{"name": "copy", "size": ref("volumes.data.size")}, {"name": "data", "size": 3}]

    project.apply(instances=[second, first], volumes=volumes)

    (port,), made = project.server("db.example.org").ports, project.named("instances.b")
    assert made.metadata == {"mac": f"<{port.mac}>", "dotted": "<c>", "address": f"<{port.address(4)}>"}
    assert (made.tags, project.named("volumes.copy").size) == (("x", "y", "z"), 3)


@pytest.mark.parametrize("path", ["instances.a.id", "attachments.a/data.instance_id"])
def test_a_ref_to_a_value_that_changes_needs_its_own_consent(project, path):
    lists = {
        "volumes": THINGS["volumes"],
        "instances": [A | {"allow_replace": True}, B | {"user_data": f"id={ref(path)}"}],
        "attachments": [{"instance": "a", "volume": "data"}],
    }
    project.apply(**lists)
    old = project.named("instances.a").id

    assert project.refusal(**lists, replace=[old]).startswith("server b: ")
    project.apply(**lists, replace=[old], allow_replace=True)

    sent = project.guests[project.named("instances.b").id]["user_data"]
    assert base64.b64decode(sent).decode() == f"id={project.named('instances.a').id}"


@pytest.mark.parametrize(
    ("thing", "path"), [("floating IP", "floating_ips.www.port_id"), ("port", "ports.vip.device_id")]
)
def test_a_ref_follows_a_value_that_another_entry_sets(project, thing, path):
    for holder in "ab":
        lists = holding(thing, holder, "ab")
        lists["instances"].insert(0, C | {"metadata": {"held": ref(path)}})

        project.apply(**lists, **STOPPING)

        server = project.server(holder)
        assert project.named("instances.c").metadata == {"held": server.id if thing == "port" else server.ports[0].id}


ID = ref("instances.a.id")


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ({"user_data": ID.upper()}, "filter"),
        ({"user_data": ID[:-3]}, "filter"),
        ({"user_data": base64.b64encode(f"x{ID}".encode()).decode()}, "filter"),
        ({"metadata": {ID: "x"}}, "ref"),
        ({"name": ID}, "takes no ref"),
        ({"state": "absent"}, "state"),
        ({"user_data": ref("instances.c.id")}, "no listed entry"),
        ({"user_data": ref("instances.b.id")}, "instances.b -> instances.b"),
    ],
)
def test_an_entry_that_cannot_work_is_an_error(project, second, words):
    with pytest.raises(ArgumentError, match=words):
        project.plan(instances=[A, B | second])


@pytest.mark.parametrize("state", ["present", "absent"])
@pytest.mark.parametrize("attachment", [{"volume": "data"}, {"instance": "a"}, {}])
def test_an_attachment_needs_both_ends(project, state, attachment):
    project.apply(**holding("attachment", "a", "a"))
    with pytest.raises(ArgumentError, match="required"):
        project.plan(attachments=[attachment], state=state)


def test_a_cycle_is_shown_and_a_ref_outside_a_deployment_is_refused(project):
    with pytest.raises(ArgumentError, match=r"instances.(a|b) -> instances.(b|a) -> instances.\1"):
        project.plan(instances=[A | {"user_data": ref("instances.b.id")}, B | {"user_data": ID}])
    with pytest.raises(ArgumentError, match="os_deployment"):
        instance.TASK.validated(A | {"user_data": ID})


@pytest.mark.parametrize(
    ("path", "words"), [("adress", "names no attribute"), ("network", "not a single value"), ("key_pair", "no value")]
)
def test_a_ref_without_a_usable_value_is_refused_before_any_write(project, path, words):
    assert words in project.refusal(instances=[A, B | {"user_data": f"x={ref(f'instances.a.{path}')}"}])


@pytest.mark.parametrize(
    ("question", "subject", "answer", "words"),
    [
        (LIMITS, "nova", {"maxTotalInstances": 4, "totalInstancesUsed": 2}, "3 more of Nova's quota for instances"),
        (LIMITS, "nova", {"maxServerGroups": 1, "totalServerGroupsUsed": 1}, "quota for server groups"),
        (LIMITS, "cinder", {"maxTotalVolumeGigabytes": 5, "totalGigabytesUsed": 5}, "quota for gigabytes"),
        (_NEUTRON_QUOTA, None, {"floatingip": {"limit": 1, "used": 1}}, "quota for floatingip"),
        (_NEUTRON_QUOTA, None, {"security_group_rule": {"limit": 7, "used": 0}}, "8 more"),
    ],
)
def test_the_quota_is_checked_for_the_whole_plan(project, question, subject, answer, words):
    project.answer(question, subject, answer)

    assert words in project.refusal(**shop("shop"))


def test_a_refusal_shows_the_whole_plan_and_each_cause_once(project):
    project.apply(instances=[A, B])
    subnets = [{"name": "lost", "network": "nowhere", "cidr": "198.18.70.0/24"}]
    ports = [{"name": "p", "network": "shop", "security_groups": ["nothing"]}]

    planned = project.plan(**NETWORK, instances=[A | BIGGER, B | BIGGER, C], ports=ports)
    lost = project.plan(instances=[A, B], subnets=subnets)

    assert len(planned.reasons) == 2, planned.reasons
    assert not missing_from(planned.diff, "server c will be created", "router shop", "2 servers", "group nothing")
    assert planned.diff.count("!! REFUSED") == 2, planned.diff
    assert len(lost.reasons) == 1


def test_a_refused_entry_is_the_only_cause_for_those_that_need_it(project):
    lists = shop("shop") | {"subnets": [{"name": "shop", "network": "shop"}]}

    assert len(project.plan(**lists).reasons) == 1, project.refusal(**lists)


def test_a_protected_server_is_the_only_cause_against_a_teardown(project):
    project.apply(**NETWORK, instances=[A | ON_SHOP | {"deletion_protection": True}])

    (reason,) = project.plan(state="absent").reasons

    assert "deletion_protection" in reason


@pytest.mark.parametrize("holder", [None, "b"])
def test_an_attachment_that_a_replace_leaves_behind_counts_once(project, holder):
    project.apply(**holding("attachment", "a", "ab"))
    lists = holding("attachment" if holder else "port", holder, "ab")
    lists |= {"replace": [project.named("instances.a").id], "allow_replace": True}

    assert "max_prune: 1" in project.refusal(**lists)
    project.apply(**lists, max_prune=1)


@pytest.mark.parametrize("thing", ["attachment", "floating IP"])
def test_a_server_changes_only_after_it_has_handed_over(project, thing):
    project.apply(**holding(thing, "a", "ab"))
    lists = holding(thing, "b", "ab")
    lists["instances"][0] |= {"metadata": {"role": "standby"}}

    assert "server a" not in project.apply(**lists, **FREELY).order[0]


def test_a_port_takes_the_groups_of_the_server_that_it_moves_to(project):
    def lists(holder, group):
        own = holding("port", holder, "ab")
        instances = [each | {"security_groups": [group], "purge_security_groups": True} for each in own["instances"]]
        return own | {"instances": instances, "security_groups": [{"name": group}]}

    project.apply(**lists("a", "old"))
    project.apply(**lists("b", "new"), **FREELY)


def test_replace_takes_only_listed_servers(project):
    project.apply(name="other", instances=[B])

    assert "does not list" in project.refusal(instances=[A], replace=[project.named("instances.b").id], **FREELY)


def test_more_than_ten_thousand_resources_are_refused_at_once(project):
    with pytest.raises(ArgumentError, match="10001 resources, and the limit is 10000"):
        project.plan(instances=[A], fleets=[{"name": name, "count": 5000} for name in "xy"])


def test_the_ids_of_an_approval_are_pinned(project):
    planned = project.plan(networks=[{"name": "shop"}], subnets=NETWORK["subnets"])

    assert [plan_ids(item.plan, planned.show)[0] for item in planned.task.shown] == [
        "34ca8afde59f02f48282b891b59f",
        "23319aaedb9511a1c1cca2d0574f",
    ]


def random_lists(rng, name):
    def some(*choices):
        return [f"{name}-{each}" for each in choices if rng.random() < 0.7]

    servers, volumes, addresses, groups, ports = some(*"abc"), some(*"vw"), some(*"fg"), some(*"st"), some("p")
    free = {"floating_ip": rng.sample(addresses, len(addresses)), "port": list(ports)}

    def server(own):
        taken = {key: left.pop() for key, left in free.items() if left and rng.random() < 0.5}
        nics = [{"name": name, "floating_ip": taken.get("floating_ip", "none")}]
        return ON_PRIVATE | {
            "name": own,
            "network": nics + [{"port": taken.get("port")}] * ("port" in taken),
            "security_groups": rng.sample(groups, min(len(groups), 1)) or ["default"],
            **rng.choice([{}, BIGGER, {"availability_zone": "az2"}, {"availability_zone": "az1"}]),
            **({"block_device": [blank(volume_name=f"{own}-disk")]} if own.endswith("a") else {}),
        }

    return {
        "name": name,
        "networks": [{"name": name}],
        "subnets": [{"name": name, "network": name, "cidr": f"198.18.{64 + len(name)}.0/24"}],
        "routers": [{"name": name, "external_network": "public", "subnets": [name]}],
        "security_groups": [{"name": each, "rules": [{"remote_group": rng.choice(groups)}]} for each in groups],
        "ports": [{"name": each, "network": "backend"} for each in ports],
        "floating_ips": [{"name": each, "pool": "public"} for each in addresses],
        "volumes": [{"name": each, "size": 1} for each in volumes],
        "instances": list(map(server, rng.sample(servers, len(servers)))),
        "attachments": [{"instance": rng.choice(servers), "volume": each} for each in volumes if servers],
    }


@pytest.mark.parametrize("seed", range(6))
def test_any_edit_is_refused_or_converges_and_deletes_only_its_own_unlisted(project, seed):
    rng, empty = random.Random(seed), project.contents()
    project.apply(**random_lists(rng, "other"))
    foreign = project.contents()
    for _ in range(5):
        lists, before = random_lists(rng, "shop"), project.contents()
        if project.plan(**lists, **FREELY).reasons:
            continue
        actions, after = project.apply(**lists, **FREELY).actions, project.contents()
        assert foreign.items() <= after.items()
        for list_name, key in before.keys() - after.keys():
            name = before[list_name, key].name
            is_listed = any(each["name"] == name for each in lists[list_name])
            assert not is_listed or actions[f"server {name}"] == "replace"
    for name, left in (("shop", foreign), ("other", empty)):
        project.apply(name=name, state="absent", delete_volumes=True)
        assert project.contents() == left
