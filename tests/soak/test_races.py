"""Other runs, and other people, are at work at the same time."""

import pytest

from tests.support import stories
from tests.support.census import Census
from tests.support.kills import at_write
from tests.support.laps import go_round
from tests.support.outcomes import outcome
from tests.support.playbook import play
from tests.support.samples import POOLED, blank, public_key
from tests.support.tasks import together
from tests.support.writes import Write

RIVALS = 3
LABELS = {"description": "contested", "tags": ["red", "blue"]}
# Where each kind is created, and with what. The cloud itself turns the later runs away from a name or address in use.
CONTESTED = {
    "network": ("/networks", lambda name: LABELS),
    "subnet": ("/subnets", lambda name: {**LABELS, "network": f"{name}-net", "cidr": "198.18.65.0/24"}),
    "router": ("/routers", lambda name: {**LABELS, "external_network": "public", "subnets": [f"{name}-net-0"]}),
    "security_group": (
        "/security-groups",
        lambda name: {**LABELS, "rules": [{"remote_group": name}], "delete_default_rules": True},
    ),
    "port": ("/ports", lambda name: {**LABELS, "network": f"{name}-net"}),
    "port-with-address": (
        "/ports",
        lambda name: {"network": f"{name}-net", "fixed_ips": [{"ip_address": "198.18.64.8"}]},
    ),
    "floating_ip": ("/floatingips", lambda name: {**LABELS, "pool": "public"}),
    "floating_ip-on-port": ("/floatingips", lambda name: {"pool": "public", "port": f"{name}-port"}),
    "key_pair": ("/os-keypairs", lambda name: {"public_key": public_key()}),
    "server_group": ("/os-server-groups", lambda name: {"policy": "affinity"}),
}


def sizes(found):
    return {kind: len(things) for kind, things in found.items() if things}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        pytest.param({}, {}, id="plain", marks=pytest.mark.quick),
        pytest.param({"network": [{**POOLED, "security_groups": ["web"]}]}, {"floating_ips": 1}, id="port"),
        pytest.param({"block_device": [blank()]}, {"volumes": 1}, id="volume"),
        pytest.param({"block_device": [blank(volume_name="contested")]}, {"volumes": 1}, id="named-volume"),
    ],
)
def test_runs_that_create_one_name_leave_one_server(arguments, expected, kit, faults):
    faults.rule("nova", "POST", "/servers$", delay=2, count=RIVALS)  # So that all have looked before any has created.
    server = kit.server.using(**arguments)
    results = together([server] * RIVALS)

    found = kit.census.take()
    assert sizes(found) == {"servers": 1, "ports": 1, **expected}
    assert {result["instance"]["id"] for result in results} == set(found["servers"])
    server.ok()


@pytest.mark.parametrize("head_start", [0, 1], ids=["together", "one-ahead"])
def test_runs_that_create_one_name_leave_one_volume(head_start, kit, faults):
    faults.rule("cinder", "POST", "/volumes$", delay=2 - head_start, count=1)
    faults.rule("cinder", "POST", "/volumes$", delay=2, count=RIVALS - 1)
    faults.rule("cinder", "DELETE", "/volumes/", delay=2, count=-1)  # So that each run sees the others' copies.
    results = together([kit.volume.using(name=kit.name, size=1)] * RIVALS)

    found = kit.census.take()
    assert sizes(found) == {"volumes": 1}
    assert {result["volume"]["id"] for result in results} == set(found["volumes"])


@pytest.mark.parametrize("head_start", [0, 1], ids=["together", "one-ahead"])
@pytest.mark.parametrize("case", CONTESTED)
def test_runs_that_create_one_name_leave_what_one_run_leaves(case, head_start, kit, cloud, faults):
    kind, (path, arguments) = case.partition("-")[0], CONTESTED[case]
    cloud.create_network(f"{kit.name}-net", routed=kind == "floating_ip")
    cloud.create_port(f"{kit.name}-net", f"{kit.name}-port", fixed_ips=[{"ip_address": "198.18.64.9"}])
    task, census = getattr(kit, kind).using(name=kit.name, **arguments(kit.name)), Census(cloud).widen()
    before = census.take()
    task()
    alone = outcome(before, census.take())
    task(state="absent")

    faults.at(Write("POST", f"{path}$"), delay=2 - head_start, count=1)
    faults.at(Write("POST", f"{path}$"), delay=2, count=RIVALS - 1)
    faults.at(Write("DELETE", f"{path}/"), delay=1, count=-1)  # So that each run sees the others' copies.
    results = together([task] * RIVALS)

    found = census.take()
    assert max(len(result.sent(f"POST .*{path} ")) for result in results) >= RIVALS, "there was no race"
    assert outcome(before, found) == alone
    assert {result[kind]["id"] for result in results} == set(found[f"{kind}s"])
    task.ok()


@pytest.mark.parametrize("is_protected", [False, True], ids=["plain", "protected"])
def test_forks_attach_and_detach_many_volumes(is_protected, kit, cloud, playbook, tmp_path):
    server = kit.server(deletion_protection=is_protected)["instance"]
    volumes = [cloud.create_volume()["id"] for _ in range(5)]
    inventory = tmp_path / "hosts"
    inventory.write_text("".join(f"{each} ansible_connection=local\n" for each in volumes))

    def run(state):
        arguments = {"instance": kit.name, "volume": "{{ inventory_hostname }}", "state": state, "timeout": 240}
        plays = [play([{"stackplan.compute.os_volume_attach_v2": arguments}], hosts="all")]
        results = playbook(plays, args=["-i", str(inventory), "--forks", str(len(volumes))]).results
        assert [each["changed"] for each in results] == [True] * len(volumes)
        assert cloud.server(server)["locked"] == is_protected
        return results

    reported = {each["attachment"]["volume_id"]: each["attachment"]["device"] for each in run("present")}
    assert reported == {each["volumeId"]: each["device"] for each in cloud.attachments(server)}
    assert len(set(reported.values())) == len(volumes)
    assert {cloud.volume(each)["status"] for each in volumes} == {"in-use"}
    run("absent")
    assert {cloud.volume(each)["status"] for each in volumes} == {"available"}


@pytest.mark.parametrize("story", [stories.update, stories.resize, stories.rebuild])
def test_someone_locks_the_server_after_each_write(story, kit, cloud):
    def lock_for_a_while(turn):
        (server,) = cloud.servers(kit.name)
        with at_write(turn.point, after=lambda: cloud.act(server, "lock", {"locked_reason": "audit"})):
            result = turn.task.run()
        assert result["changed"]
        assert cloud.server(server)["locked"]
        cloud.act(server, "unlock")
        if result.get("failed"):
            assert "someone else has locked" in result["msg"]
            turn.task()

    go_round(kit.census, story(kit), lock_for_a_while)


@pytest.mark.parametrize("doing", ["create", "update", "plug", "resize", "rebuild", "attach"])
def test_someone_deletes_the_server_in_the_middle(doing, kit, cloud):
    """The task fails and says so. It makes no server in that one's place, and `absent` clears up after it."""
    server, volume = kit.server.using(allow_replace=True), cloud.create_volume()
    if doing != "create":
        server()
    task = {
        "create": server.using(network=[POOLED]),
        "update": server.using(description="edited", metadata={"a": "1"}, tags=["a"]),
        "plug": server.using(network=[{"name": "private"}, {"name": "backend"}]),
        "resize": server.using(flavor_name="m1.small"),
        "rebuild": server.using(image_name="debian"),
        "attach": kit.attach.using(instance=kit.name, volume=volume["id"]),
    }[doing]
    with at_write(Write(), after=lambda: cloud.delete_server(*cloud.servers(kit.name))):
        result = task.fails()

    assert result["changed"]
    assert any(words in result["msg"] for words in ("was deleted", "could not be found")), result["msg"]
    assert cloud.servers(kit.name) == []
    server(state="absent")
    assert sizes(kit.census.take()) == {"volumes": 1}
