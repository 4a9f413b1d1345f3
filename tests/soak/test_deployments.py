"""A deployment's create, edit, prune and teardown are killed, failed and raced."""

import itertools
import json
import re

import pytest

from tests.support.census import Census, notes
from tests.support.chains import Chain, is_killed_after
from tests.support.deployments import NETWORK, shop
from tests.support.laps import approved
from tests.support.outcomes import outcome
from tests.support.readings import user_data_of
from tests.support.tasks import together
from tests.support.writes import Write

NAME = "soak"
VOLUME_MARKS = "stackplan.deployment"
# A teardown follows each kill, so each part of the create starts from no more than it needs.
PARTS = {
    "network": ((), (*NETWORK, "ports")),
    "unmarked": ((), ("key_pairs", "server_groups")),
    "groups": ((), ("security_groups",)),
    "volume-and-address": ((), ("volumes", "floating_ips")),
    "servers": (
        (*NETWORK, "ports", "security_groups", "volumes", "floating_ips", "key_pairs", "server_groups"),
        ("instances", "attachments", "fleets"),
    ),
}


@pytest.fixture(scope="module")
def lists():
    found = shop(NAME)
    for server in (found["instances"][0], found["fleets"][0]["defaults"]):
        server["availability_zone"] = "az1"  # The scheduler's choice would differ between laps.
    return found


@pytest.fixture(scope="module")
def undisturbed():
    """The outcome of each stage. The first test that needs them fills them in."""
    return {}


@pytest.fixture
def bare(deployment, project):
    """The deployment's task with no list. One write follows another, in the same order in each run."""
    return deployment.using(cloud=project.name, name=NAME, parallelism=1, timeout=240)


@pytest.fixture
def census(project):
    project.neutron.get("/security-groups")  # Neutron makes the group `default` on first use.
    return Census(project).widen()


@pytest.fixture
def life(bare, project, lists):
    """`life()` yields the label and the task of each stage, once the one before it is done."""
    (web, app), (fleet,) = lists["security_groups"], lists["fleets"]

    def fleets(count, group):
        return [fleet | {"count": count, "defaults": fleet["defaults"] | {"security_groups": [group]}}]

    def stages():
        created = bare.using(**lists).using(ports=[*lists["ports"], {"name": "spare", "network": "shop"}])
        yield "create", created

        https = {"protocol": "tcp", "ports": [443, 8443], "remote_ip_prefix": "0.0.0.0/0"}
        edited = created.using(
            security_groups=[
                web | {"rules": [https, {"remote_group": "workers"}]},
                app | {"name": "workers", "previous_names": ["app"]},
            ],
            fleets=fleets(2, "workers"),
        )
        yield "edit", edited.using(replace=[each["id"] for each in project.servers("front")], allow_replace=True)

        pruned = edited.using(
            security_groups=[web | {"rules": [https]}], ports=lists["ports"], attachments=[], fleets=fleets(1, "web")
        )
        yield "prune", pruned.using(max_prune=4, allow_stopping_for_update=True)
        yield "teardown", pruned.using(state="absent", delete_volumes=True)

    return stages


@pytest.fixture
def go_round(life, census, undisturbed, project, admin):
    """`go_round(finish)`, where `finish(task, before)` must end each approved stage as an undisturbed run does."""

    def ending(before, after):
        """Check the refs, and return the outcome without what differs between laps and projects."""
        assert [each for each in notes(after) if not each.startswith(VOLUME_MARKS)] == []
        for front in (each for each in after["servers"].values() if each["name"] == "front"):
            (www,) = after["floating_ips"].values()
            (vip,) = (each for each in after["ports"].values() if each["name"] == "vip")
            assert front["metadata"]["url"] == f"https://{www['floating_ip_address']}/"
            assert user_data_of(admin, front).decode().endswith(f"VIP={vip['fixed_ips'][0]['ip_address']}\n")
            front["metadata"]["url"] = "checked"
        text = json.dumps(outcome(before, after)).replace(project.project_id, "PROJECT")
        text = text.replace(project.security_group("default")["id"], "default")
        found = json.loads(re.sub(r"(?<=for server )[0-9a-f]{16}", "DIGEST", text))
        return {kind: sorted(things, key=repr) for kind, things in found.items()}

    def lap(finish):
        state = census.take()
        for label, task in life():
            print(label, flush=True)
            finish(approved(task), state)
            before, state = state, census.take()
            yield label, ending(before, state)
            task.ok()
        assert not any(state.values())

    def compare(finish):
        if not undisturbed:
            undisturbed.update(dict(lap(lambda task, before: task(parallelism=10))))
        for label, ended in lap(finish):
            for kind, things in ended.items():
                assert things == undisturbed[label][kind], f"{kind} after the {label}"

    return compare


@pytest.mark.parametrize("disturb", [Chain.kill, Chain.reject, Chain.lose_replies])
def test_each_write_is_disturbed_and_the_same_approval_finishes(disturb, go_round, faults, count, tmp_path):
    def finish(task, before):
        may_go_back = disturb is Chain.reject and "replace" in task.arguments
        lasting = {key for things in before.values() for key in things} if may_go_back else None
        chain = Chain(task, faults, tmp_path / "disturbed", lasting)
        disturb(chain)
        assert chain.disturbed
        count("kill points" if disturb is Chain.kill else "faults injected", len(chain.disturbed))

    go_round(finish)


@pytest.mark.parametrize(("earlier", "added"), PARTS.values(), ids=PARTS)
def test_a_killed_create_is_torn_down_by_name_alone(earlier, added, bare, lists, census, count):
    lists = lists | {"fleets": [lists["fleets"][0] | {"count": 1}]}
    base = bare.using(**{key: lists[key] for key in earlier})
    create = base.using(**{key: lists[key] for key in added})
    for number in itertools.count(1):
        base(parallelism=10)
        was_killed = is_killed_after(number, create)
        bare(state="absent", delete_volumes=True, parallelism=10)

        left = {kind for kind, things in census.take().items() if things}
        assert left <= {"key_pairs", "server_groups"}
        if not was_killed:
            break
        count("kill points")
    assert number > 1


def test_two_runs_at_once_end_where_one_does(go_round, faults):
    def race(task, before):
        faults.at(Write("POST|PUT|DELETE"), delay=2, count=2)  # So that both have planned before either has written.
        first, second = together([task.using(parallelism=10)] * 2)
        faults.clear()
        assert first["changes"] == second["changes"], "there was no race"

    go_round(race)
