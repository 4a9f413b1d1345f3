"""os_fleet_v2: which servers are members, in what order they change, and what that costs in requests."""

import contextlib
import re
import signal
import threading

import pytest

from tests.support.samples import BARE, ON_PRIVATE, POOLED, blank

MAX_MEMBERS = 5000


@pytest.fixture
def webs(fleet, name):
    return fleet.using(name=name, defaults=BARE)


def servers(cloud, prefix):
    """By what follows the prefix in their names."""
    found = [server for server in cloud.servers() if server["name"].startswith(f"{prefix}-")]
    assert len({server["name"] for server in found}) == len(found)
    return {server["name"].removeprefix(f"{prefix}-"): server for server in found}


def flavors(cloud, prefix):
    return [server["flavor"]["original_name"] for _, server in sorted(servers(cloud, prefix).items())]


def counts(result):
    return {action: count for action, count in result["summary"].items() if count}


def instances(result):
    return [member["instance"] for member in result["members"]]


def most_at_once(cloud, prefix, action):
    """How many builds or rebuilds overlapped, by Nova's own times."""
    spans = []
    for server in servers(cloud, prefix).values():
        log = cloud.nova.get(f"/servers/{server['id']}/os-instance-actions")["instanceActions"]
        started = next(entry["start_time"] for entry in log if entry["action"] == action)
        spans.append((started, server["OS-SRV-USG:launched_at"]))
    return max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)


@pytest.mark.awx_default
def test_a_counted_fleet_is_made_pruned_and_deleted(webs, instance, cloud, name):
    bystander = cloud.create_server(f"{name}-099", networks="none")
    webs = webs.using(name_format=f"{name}-%03d", availability_zones=["az1", "az2"])

    made = webs.converge(count=3)
    found = servers(cloud, name)
    members = [found[number] for number in ("001", "002", "003")]
    assert [(each["name"], each["instance"]["id"]) for each in made["members"]] == [
        (server["name"], server["id"]) for server in members
    ]
    assert (counts(made), made["pending"]) == ({"create": 3}, [])
    assert [server["status"] for server in members] == ["ACTIVE"] * 3
    assert [server["OS-EXT-AZ:availability_zone"] for server in members] == ["az1", "az2", "az1"]
    assert all(f"sp1.fleet.{name}" in server["tags"] for server in members)

    instance(name=f"{name}-001", tags=["canary"], purge_tags=True)
    assert {"canary", f"sp1.fleet.{name}"} <= set(cloud.server(members[0])["tags"])

    assert re.search(f"{name}-003.*max_prune", webs.refused(count=2)["msg"])
    assert "max_prune: 2" in webs.refused(count=1, max_prune=1)["msg"]
    pruned = webs.converge(count=2, start_index=2, max_prune=1)
    assert counts(pruned) == {"noop": 2, "delete": 1}
    assert sorted(servers(cloud, name)) == ["002", "003", "099"]

    assert counts(webs.converge(state="absent")) == {"delete": 2}
    assert list(servers(cloud, name)) == ["099"]
    assert cloud.server(bystander)["tags"] == []


def test_a_count_of_zero_is_an_empty_fleet(webs, cloud, name):
    assert webs.ok(count=0)["members"] == []
    webs(count=1)
    assert "max_prune" in webs.refused(count=0)["msg"]
    webs.converge(count=0, max_prune=1)
    assert servers(cloud, name) == {}


def test_an_override_replaces_the_whole_argument_and_only_metadata_merges(fleet, cloud, name):
    defaults = {**ON_PRIVATE, "tags": ["a", "b"], "metadata": {"tier": "web", "owner": "ops"}}
    override = {
        "image_id": cloud.image("debian")["id"],
        "flavor_min": {"ram": cloud.flavor("m1.small")["ram"]},
        "network": [{"name": "backend"}],
        "tags": ["c"],
        "metadata": {"tier": "db"},
        "availability_zone_hints": "az1",
    }
    listed = [{"name": f"{name}-z"}, {"name": f"{name}-a", **override}, {"name": f"{name}-m", "network_mode": "none"}]

    preview = fleet.check(name=name, defaults=defaults, instances=listed, availability_zones=["az1", "az2"])

    assert [member["name"] for member in preview["members"]] == [entry["name"] for entry in listed]
    plain, special, offline = instances(preview)
    shown = ("image_name", "flavor_name", "tags", "metadata", "availability_zone")
    assert [plain[key] for key in shown] == ["cirros", "m1.tiny", ["a", "b"], defaults["metadata"], "az1"]
    assert [special[key] for key in shown] == ["debian", "m1.small", ["c"], {"tier": "db", "owner": "ops"}, "az1"]
    assert [[nic["name"] for nic in each["network"]] for each in (plain, special, offline)] == [
        ["private"],
        ["backend"],
        [],
    ]


@pytest.mark.slow
def test_each_member_has_its_own_port_and_named_volume(fleet, cloud, name):
    ports = {key: cloud.create_port(name=f"{name}-{key}-nic") for key in ("01", "02")}
    disk = blank(volume_name="{name}-data")
    defaults = {**ON_PRIVATE, "network": [{"port": "{name}-nic"}], "block_device": [disk]}
    webs = fleet.using(name=name, count=2, defaults=defaults)

    shared = webs.refused(defaults={**defaults, "block_device": [{**disk, "volume_name": f"{name}-data"}]})
    assert "{name}" in shared["msg"]

    webs.converge()
    for key, server in servers(cloud, name).items():
        (volume,) = cloud.volumes(f"{name}-{key}-data")
        assert [each["server_id"] for each in volume["attachments"]] == [server["id"]]
        assert cloud.port(ports[key])["device_id"] == server["id"]

    webs.converge(state="absent")
    for key, port in ports.items():
        cloud.wait_for_volume(cloud.volumes(f"{name}-{key}-data")[0], "available")
        assert cloud.port(port)["device_id"] == ""


@pytest.mark.slow
def test_a_server_is_adopted_by_one_fleet_only(webs, cloud, name):
    handmade = cloud.create_server(f"{name}-old", networks="none", tags=["theirs"])
    listed = [{"name": handmade["name"]}]
    webs.ok(state="absent", instances=listed)

    adopted = webs.converge(instances=listed)
    assert (adopted.actions, instances(adopted)[0]["id"]) == (["update"], handmade["id"])
    assert {"theirs", f"sp1.fleet.{name}"} <= set(cloud.server(handmade)["tags"])

    rival = webs.using(name=f"{name}x", instances=[{"name": f"{name}-new"}, *listed], allow_replace=True)
    assert "another fleet" in rival.refused()["msg"]
    rival.ok(state="absent")

    webs.converge(state="absent")
    assert cloud.server(handmade) is None


def test_any_text_names_a_fleet(fleet, cloud, name):
    """Nova's tag filter splits at commas, and its name filter is a regular expression."""
    odd = fleet.using(name=f"{name} Café, a/b (1)", count=1, defaults=BARE)
    (made,) = instances(odd.converge())
    assert cloud.server(made)["name"] == f"{name} Café, a/b (1)-01"
    odd.ok(name=f"{name} café, a/b (1)", state="absent")
    odd.converge(state="absent")
    assert cloud.server(made) is None


def test_a_rollout_is_refused_whole_limited_and_stopped_by_a_failure(webs, cloud, name):
    webs(count=4)
    small = webs.using(count=4, defaults={**BARE, "flavor_name": "m1.small"})

    refused = small.refused(count=5)
    assert "allow_stopping_for_update" in refused["msg"]
    assert refused.actions == ["resize"] * 4 + ["create"]

    small = small.using(allow_stopping_for_update=True)
    assert f"{name}-09" in small.refused(limit=[f"{name}-09"])["msg"]
    assert len(small.ok(limit=[])["pending"]) == 4
    canary = small.converge(limit=[f"{name}-01"])
    assert canary["pending"] == [f"{name}-02", f"{name}-03", f"{name}-04"]
    assert counts(canary) == {"resize": 1}
    assert flavors(cloud, name) == ["m1.small", "m1.tiny", "m1.tiny", "m1.tiny"]

    cloud.set_metadata(servers(cloud, name)["02"], devcloud_fail="resize")
    stopped = small.fails(count=3, max_prune=1)
    assert [
        (each["name"][-2:], bool(each.get("failed")), bool(each.get("skipped"))) for each in stopped["members"]
    ] == [
        ("01", False, False),
        ("02", True, False),
        ("03", False, True),
        ("04", False, True),
    ]
    assert f"{name}-02" in stopped["msg"]
    assert flavors(cloud, name) == ["m1.small", "m1.tiny", "m1.tiny", "m1.tiny"]
    assert [cloud.actions(servers(cloud, name)[key]) for key in ("03", "04")] == [["create"], ["create"]]


@pytest.mark.slow
def test_parallelism_and_max_unavailable_bound_the_work(webs, cloud, name):
    slow = {**BARE, "metadata": {"devcloud_build_seconds": 3}}
    webs = webs.using(count=3, allow_rebuild=True)

    webs(defaults={**slow, "rebuild_trigger": "0"}, parallelism=2)
    assert most_at_once(cloud, name, "create") == 2

    webs(defaults={**slow, "rebuild_trigger": "1"})
    assert most_at_once(cloud, name, "rebuild") == 1

    webs(defaults={**slow, "rebuild_trigger": "2"}, max_unavailable=2)
    assert most_at_once(cloud, name, "rebuild") == 2


@pytest.mark.slow
def test_a_failed_member_spares_the_others_and_pruning_comes_last(webs, cloud, name):
    webs(instances=[{"name": f"{name}-old"}])
    bad, good = {"name": f"{name}-bad", "metadata": {"devcloud_fail": "spawn"}}, {"name": f"{name}-good"}

    result = webs.fails(instances=[bad, good], max_prune=1, parallelism=1)

    failed, made, spared = result["members"]
    assert [each["name"] for each in result["members"]] == [bad["name"], good["name"], f"{name}-old"]
    assert (result["changed"], failed["failed"], made["changed"], spared["changed"]) == (True, True, True, False)
    found = servers(cloud, name)
    assert {key: each["status"] for key, each in found.items()} == {"bad": "ERROR", "good": "ACTIVE", "old": "ACTIVE"}
    assert made["instance"]["id"] == found["good"]["id"]

    mended = webs(instances=[{**good, "description": "kept"}], max_prune=2)
    assert [request.method for request in mended.sent(r"nova (PUT|DELETE) \S*/servers/[\w-]+ ")] == [
        "PUT",
        "DELETE",
        "DELETE",
    ]
    assert list(servers(cloud, name)) == ["good"]


@pytest.mark.slow
def test_reading_follows_pages_and_needs_no_request_per_server(fleet, cloud, faults, name):
    defaults = {
        **ON_PRIVATE,
        "security_groups": ["web"],
        "network": [POOLED],
        "block_device": [blank(volume_name="{name}-data")],
    }
    webs = fleet.using(name=name, defaults=defaults)
    webs(count=3)
    few = webs.ok(count=3)
    webs(count=6)

    many = webs.ok(count=6)
    assert len(many.requests) == len(few.requests) <= 15, many.requests
    floating = {each["floating_ip_address"] for each in cloud.floating_ips() if each["port_id"]}
    assert {each["address"] for each in instances(many)} == floating
    assert [len(each["volumes"]) for each in instances(many)] == [1] * 6

    faults.nova(**{"api.max_limit": 2})
    paged = webs.ok(count=6)
    assert len(paged.sent(r"/servers/detail\S*marker=")) >= 2
    assert instances(paged) == instances(many)
    assert counts(webs.check(state="absent")) == {"delete": 6}


@pytest.mark.slow
def test_waiting_members_share_one_poll_and_report_progress(webs, name):
    slow = [{"name": f"{name}-{number}", "metadata": {"devcloud_build_seconds": 11}} for number in range(6)]

    result = webs(instances=slow)

    lists, singles = result.sent(r"GET \S*/servers/detail\S*changes-since"), result.sent(r"GET \S*/servers/[\w-]{36} ")
    polls_of_one_waiter = 35  # In 11 s. A longer wait adds at most one a second.
    assert lists
    assert len(lists) + len(singles) < 2 * polls_of_one_waiter, (len(lists), len(singles))
    assert re.fullmatch(rf"Fleet {name}: 0 of 6 active \(\d+ s\)", result.progress[0])


def test_a_large_fleet_is_previewed_in_few_requests_with_short_urls(webs):
    result = webs.check(count=400, defaults=ON_PRIVATE)
    assert counts(result) == {"create": 400}
    assert len(result.requests) < 40
    assert max(len(request.path) for request in result.requests) < 8000  # What common proxies take.


@pytest.mark.parametrize("argument", ["count", "instances"])
def test_a_fleet_above_the_maximum_size_is_refused_at_once(webs, argument):
    size = MAX_MEMBERS + 1
    result = webs.fails(**{argument: size if argument == "count" else [{"name": f"n{each}"} for each in range(size)]})
    assert re.search(f"{argument}.*{MAX_MEMBERS}", result["msg"].replace(",", ""))
    assert result.requests == []


class Interruption(BaseException):
    """What Ctrl-C and Ansible's task timeout raise in the main thread."""


@contextlib.contextmanager
def interrupted_once(cloud, condition):
    def interrupt(*_):
        raise Interruption

    def watch():
        cloud.wait_until(condition, "the moment to interrupt")
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    watcher, previous = threading.Thread(target=watch), signal.signal(signal.SIGUSR1, interrupt)
    watcher.start()
    try:
        with pytest.raises(Interruption):
            yield
    finally:
        watcher.join()
        signal.signal(signal.SIGUSR1, previous)


@pytest.mark.slow
def test_an_interrupted_run_leaves_no_thread_writing_and_the_next_finishes(webs, cloud, name):
    slow = {**BARE, "power_state": "shutoff", "metadata": {"devcloud_build_seconds": 6}}
    webs = webs.using(count=3, parallelism=2, defaults=slow)
    threads = set(threading.enumerate())

    with interrupted_once(cloud, lambda: len(servers(cloud, name)) == 2):
        webs()

    assert set(threading.enumerate()) <= threads
    started = servers(cloud, name)
    assert sorted(started) == ["01", "02"]
    assert [cloud.actions(cloud.wait_for_server(server)) for server in started.values()] == [["create"], ["create"]]

    assert webs().actions == ["update", "update", "create"]
    assert [server["status"] for server in servers(cloud, name).values()] == ["SHUTOFF"] * 3


@pytest.mark.slow
def test_a_playbook_shows_progress_and_its_task_timeout_ends_the_rollout(playbook, cloud, name):
    slow = {**BARE, "metadata": {"devcloud_build_seconds": 40}}
    arguments = {"name": name, "count": 2, "parallelism": 1, "defaults": slow}

    run = playbook.fails([{"stackplan.compute.os_fleet_v2": arguments, "timeout": 15}])

    assert f"Fleet {name}: 0 of 2 active" in run.stdout
    assert len(run.writes) == 1
    assert {key: server["status"] for key, server in servers(cloud, name).items()} == {"01": "BUILD"}


@pytest.mark.slow
def test_members_that_go_leave_no_port_or_floating_ip(webs, cloud, faults, name):
    def ours():
        return [each for each in (*cloud.ports(), *cloud.floating_ips()) if each["id"] not in before]

    before = {each["id"] for each in (*cloud.ports(), *cloud.floating_ips())}
    webs = webs.using(defaults=ON_PRIVATE | {"network": [{**POOLED, "security_groups": []}]})
    webs(count=3)
    each_has = len(ours()) // 3

    prune = webs.using(count=2, max_prune=1, limit=[f"{name}-03"])
    faults.rule("neutron", "DELETE", "/floatingips/", status=403)
    prune.fails()
    prune()
    assert len(ours()) == 2 * each_has
    assert f"{name}-03, which the fleet does not have" in prune.ok().warnings[0]

    cloud.delete_server(servers(cloud, name)["02"])
    result = webs.converge(count=5, state="absent")
    assert [member["name"] for member in result["members"]] == [f"{name}-01", f"{name}-02"]
    assert ours() == []
