"""On an older Nova, Cinder or openstacksdk, a task works, or is refused before any write."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import stories
from tests.support.samples import POOLED, blank, existing, public_key
from tools import env

OLDEST_SDK = Path(__file__).with_name("oldest-sdk.txt")
MODULES = {
    "instance": "os_instance_v2",
    "attachment": "os_volume_attach_v2",
    "volume": "os_volume_v3",
    "fleet": "os_fleet_v2",
}


def tour(kit):
    """The main scenarios, as tasks with the action that each takes."""
    server = kit.server.using(
        network=[{**POOLED, "tag": "front"}],
        block_device=[stories.named_disk(kit)],
        user_data="#cloud-config\n",
        allow_replace=True,
    )
    volume = kit.volume.using(name=f"{kit.name}-extra", size=1, volume_type="multiattach")
    attachment = kit.attach.using(instance=kit.name, volume=f"{kit.name}-extra")
    fleet = kit.fleet.using(name=kit.name, count=1, **stories.members())
    yield "create", server.using(deletion_protection=True)
    yield "create", volume
    yield "create", attachment
    for action, edit in (
        ("update", {"description": "edited", "metadata": {"a": "1"}, "tags": ["a"], "security_groups": ["web"]}),
        ("resize", {"flavor_name": "m1.small"}),
        ("update", {"deletion_protection": False}),
        ("rebuild", {"image_name": "debian", "user_data": "#!/bin/sh\n"}),
    ):
        server = server.using(**edit)
        yield action, server
    yield "delete", attachment.using(state="absent")
    yield "replace", server.using(availability_zone="az2", config_drive=True)
    yield "delete", server.using(state="absent")
    yield "delete", volume.using(state="absent")
    yield "create", fleet
    yield "delete", fleet.using(state="absent")


def assert_only_the_named_volume_is_left(kit):
    left = [thing["name"] for things in kit.census.take().values() for thing in things.values()]
    assert left == [f"{kit.name}-data"]


@pytest.mark.parametrize(("nova", "cinder"), [("2.60", "3.50"), ("2.79", "3.59"), ("2.90", "3.68")])
def test_the_main_scenarios(nova, cinder, kit, faults):
    """Those are Queens, Train and Yoga."""
    faults.max_microversion(nova=nova, cinder=cinder)
    for action, task in tour(kit):
        result = task.converge()
        assert result.actions == [action]
        assert result.sent(" 406$") == []
    assert_only_the_named_volume_is_left(kit)


def test_the_main_scenarios_with_the_oldest_sdk(kit, playbook, monkeypatch):
    """In one real playbook, on Python 3.9 with ansible-core 2.15."""
    try:
        python = env.environment("awx") / "bin" / "python"
    except env.NoPythonError as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(error))

    def install(directory):
        options = ["-q", "--no-deps", "--compile-bytecode", "-p", python, "--target", directory, "-r", OLDEST_SDK]
        subprocess.run([env.uv(), "pip", "install", *options], check=True)

    overlay = env.build_once(OLDEST_SDK, install)
    actions, tasks = zip(*tour(kit))
    twice = [{f"stackplan.compute.{MODULES[task.module]}": task.arguments} for task in tasks for _ in range(2)]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(python))  # The fixture runs the ansible-playbook beside it.
        run = playbook(twice, env={"PYTHONPATH": overlay})

    assert all("openstacksdk/1.0.0 " in each.user_agent for each in run.requests), run.requests[0].user_agent
    assert [result.actions for result in run.results[::2]] == [[action] for action in actions]
    assert [result["changed"] for result in run.results] == [True, False] * len(tasks)
    assert_only_the_named_volume_is_left(kit)


def flagged(kit):
    """A server with a volume that it would take along, and the task for that attachment."""
    kit.server()
    volume = kit.cloud.create_volume()
    kit.cloud.attach(*kit.cloud.servers(kit.name), volume, delete_on_termination=True)
    return kit.attach.using(instance=kit.name, volume=volume["id"])


def volume_type_at_boot(kit):
    yield "volume_type", kit.server.using(block_device=[blank(volume_type="ssd")])


def protection_while_shelved(kit):
    server = kit.server.using(power_state="shelved_offloaded")
    server()
    yield "deletion_protection", server.using(deletion_protection=True)


def hypervisor(kit):
    server = kit.server.using(cloud="admin", network=None, network_mode="none")
    yield "hypervisor_hostname", server.using(hypervisor_hostname="compute2")


def flag_on_attach(kit):
    kit.server()
    first, second = (kit.cloud.create_volume()["id"] for _ in range(2))
    yield "delete_on_termination", kit.attach.using(instance=kit.name, volume=first, delete_on_termination=True)
    disk = existing(second, delete_on_termination=True)
    yield "delete_on_termination", kit.server.using(block_device=[disk])


def change_of_flag(kit):
    attachment = flagged(kit)
    yield "delete_on_termination", attachment.using(delete_on_termination=False)
    disk = existing(attachment.arguments["volume"], delete_on_termination=True)
    yield "delete_on_termination", kit.server.using(block_device=[disk])


def replace_beside_flagged_volume(kit):
    flagged(kit)
    yield "delete_on_termination", kit.server.using(config_drive=True, allow_replace=True)


def detach_flagged_while_shelved(kit):
    attachment = flagged(kit)
    kit.server(power_state="shelved_offloaded")
    yield "delete_on_termination", attachment.using(state="absent")


def growth_while_attached(kit):
    volume_id = flagged(kit).arguments["volume"]
    yield "size", kit.volume.using(id=volume_id, size=2)
    yield "block_device", kit.server.using(block_device=[existing(volume_id, volume_size=3)])


def servers_per_host(kit):
    yield "max_server_per_host", kit.server_group.using(name=kit.name, policy="anti-affinity", max_server_per_host=2)


def key_with_a_dot(kit):
    yield "name", kit.key_pair.using(name=f"{kit.name}.pub", public_key=public_key())


# By the second column of the table in docs/reliability.md, from which the versions are read.
NEEDS = {
    "above 1 on a new server group": servers_per_host,
    "on a volume that Nova makes at boot": volume_type_at_boot,
    "turned on while the server is shelved": protection_while_shelved,
    "on a new server": hypervisor,
    "true on a volume that is being attached": flag_on_attach,
    "changed on an attached volume": change_of_flag,
    "set on a volume that a replace must keep": replace_beside_flagged_volume,
    "set on a volume that is detached from a shelved server": detach_flagged_while_shelved,
    "that of a new key pair, and has a dot or an @": key_with_a_dot,
    "raised on an attached volume": growth_while_attached,
}


def published():
    text = (env.ROOT / "docs" / "reliability.md").read_text()
    rows = re.findall(r"^\| (`.+) \| (.+) \| (Nova|Cinder) (\d\.\d+)\b.* \|$", text, re.MULTILINE)
    return {when: (arguments, service, version) for arguments, when, service, version in rows}


@pytest.mark.quick
def test_the_table_has_a_test_for_each_row():
    assert list(published()) == list(NEEDS)


@pytest.mark.parametrize("when", NEEDS, ids=lambda when: NEEDS[when].__name__)
def test_refused_just_below_the_published_version_and_done_at_it(when, kit, faults):
    arguments, service, version = published()[when]
    major, minor = version.split(".")
    below = f"{major}.{int(minor) - 1}"
    for argument, task in NEEDS[when](kit):
        faults.max_microversion(**{service.lower(): below})
        message = task.refused()["msg"]
        assert argument in arguments
        assert argument in message
        assert f"needs {service} {version}, and this cloud stops at {below}" in message
        faults.max_microversion(**{service.lower(): version})
        assert task.converge().sent(" 406$") == []
        faults.clear()


@pytest.mark.quick
def test_a_nova_before_queens_is_refused(kit, faults):
    faults.max_microversion(nova="2.59")
    assert re.search(r"2\.59.*2\.60", kit.server.refused()["msg"])
