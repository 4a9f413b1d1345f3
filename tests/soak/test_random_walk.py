"""Random edits to one server, mixed with changes behind its back. WALK_SEEDS=7,8 takes other walks."""

import os
from random import Random

import pytest

from tests.support import stories
from tests.support.census import is_made_at_boot
from tests.support.readings import tags_of
from tests.support.walk import Walk

SEEDS = [int(each) for each in os.environ.get("WALK_SEEDS", "1,2,3").split(",")]


def attempt(task, census, before):
    """The preview is what then happens, and nothing is lost without consent. Returns the result and the census."""
    preview, result = task.run(check_mode=True), task.run()
    assert preview.writes == []
    assert result.get("msg") == preview.get("msg")
    assert (result.changes, result.actions, result["changed"]) == (preview.changes, preview.actions, preview["changed"])
    if result.get("failed"):
        assert result.get("refused"), result["msg"]
    if not result["changed"]:
        assert result.writes == []
        return result, before
    task.ok()

    after, consent = census.take(), task.arguments
    (old,), (new,) = before["servers"].values(), after["servers"].values()
    is_replaced = new["id"] != old["id"]
    done = {} if is_replaced else new["actions"] - old["actions"]
    assert is_replaced == (result["action"] == "replace")
    assert done.get("rebuild", 0) == (result["action"] == "rebuild")
    assert consent.get("allow_replace") or not is_replaced
    assert consent.get("allow_replace") or consent.get("allow_rebuild") or "rebuild" not in done
    assert not old["locked"] or result["action"] not in ("rebuild", "replace")
    details = [line for change in preview.changes for line in change["details"]]
    for volume_id in before["volumes"].keys() - after["volumes"].keys():
        assert is_replaced
        assert is_made_at_boot(before["volumes"][volume_id])
        assert any(volume_id in line and "DELETED" in line for line in details)
    return result, after


def assert_as_asked(walk, found):
    asked, cloud, (server,) = walk.arguments, walk.cloud, found["servers"].values()
    assert server["status"].lower() == asked["power_state"]
    assert server["flavor"]["original_name"] == asked["flavor_name"]
    assert server["image"]["id"] == cloud.image(asked["image_name"])["id"]
    assert server["key_name"] == asked["key_pair"]
    assert server["locked"] == asked["deletion_protection"]
    assert (server["description"] or "") == asked["description"]
    assert server["metadata"] == {**asked["metadata"], **walk.foreign_metadata}
    assert set(tags_of(server)) == {*asked["tags"], *walk.foreign_tags}
    if asked["power_state"] != "shelved_offloaded":
        assert server["OS-EXT-AZ:availability_zone"] == asked["availability_zone"]

    ports, nics = found["ports"].values(), asked["network"]
    assert sorted(port["network_id"] for port in ports) == sorted(cloud.network(nic["name"])["id"] for nic in nics)
    groups = {cloud.security_group(each)["id"] for each in asked["security_groups"]}
    assert all(port["device_id"] == server["id"] and set(port["security_groups"]) == groups for port in ports)
    assert all(each["port_id"] in found["ports"] for each in found["floating_ips"].values())
    assert len(found["floating_ips"]) >= sum("floating_ip_pool" in nic for nic in nics)
    attached = [found["volumes"][each["id"]] for each in server["os-extended-volumes:volumes_attached"]]
    for disk in asked["block_device"]:
        name = disk.get("volume_name")
        sizes = [each["size"] for each in attached if (each["name"] == name if name else is_made_at_boot(each))]
        assert max(sizes, default=0) >= disk["volume_size"]


@pytest.mark.parametrize(
    ("seed", "steps"), [*((seed, 25) for seed in SEEDS), pytest.param(0, 5, marks=pytest.mark.quick)]
)
def test_random_walk(seed, steps, kit, count):
    walk = Walk(Random(seed), kit.cloud, kit.name, stories.twin_flavors(kit))
    kit.instance(**walk.arguments)
    found, applied = kit.census.take(), 0
    for step in range(steps):
        if walk.random.random() < 0.4:
            print(step, "someone else:", walk.meddle(*found["servers"].values()))
            found = kit.census.take()
        edit, consent = walk.edit(), walk.consent()
        print(step, edit, consent)
        task = kit.instance.using(**{**walk.arguments, **edit})
        result, found = attempt(task.using(**consent), kit.census, found)
        if result.get("refused") and "true to permit that" in result["msg"]:
            result, found = attempt(task.using(allow_replace=True), kit.census, found)
        print(step, result.get("msg") or result["action"])
        count("walk steps")
        if not result.get("refused"):
            walk.arguments.update(edit)
            assert_as_asked(walk, found)
            applied += result["changed"]
    assert applied >= steps / 3, "the walk got stuck"
