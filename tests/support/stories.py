"""Stories for tests/support/laps.py. Each sets the scene, and returns moves that end where they began."""

import pytest

from tests.support import replaces, stories_around
from tests.support.laps import Move
from tests.support.samples import BACKEND, BARE, POOLED, blank

IN_ONE_ZONE = {"availability_zone": "az1"}  # Otherwise the scheduler picks one, and two laps may differ in that.


def named_disk(kit):
    return blank(volume_name=f"{kit.name}-data")


def twin_flavors(kit):
    """With equal disks, since no host shrinks one."""
    return [kit.admin.create_flavor(ram=ram)["name"] for ram in (256, 384)]


def there_and_back(label, task, there, back):
    task(**back)
    return [Move(label, task.using(**there)), Move(label, task.using(**back))]


def create_and_delete(kit):
    scratch = blank(delete_on_termination=True)
    server = kit.server.using(
        network=[{**POOLED, "security_groups": ["web"]}],
        block_device=[scratch, named_disk(kit)],
        user_data="#cloud-config\n",
    )
    return [
        Move("create", server),
        Move("delete", server.using(state="absent", stop_before_destroy=True)),
        Move("", kit.volume.using(name=f"{kit.name}-data", state="absent")),
    ]


def update(kit):
    def settings(word, group):
        return {"description": word, "metadata": {word: "1"}, "tags": [word], "security_groups": [group]}

    return there_and_back("update", kit.server, settings("blue", "db"), settings("green", "web"))


def power(kit):
    server = kit.server.using(allow_stopping_for_update=True)
    server(power_state="paused")
    return [
        Move("stop", server.using(power_state="shutoff")),
        Move("pause", server.using(power_state="paused")),
    ]


def plug_and_unplug(kit):
    server = kit.server.using(network=[BACKEND], allow_stopping_for_update=True)
    server()
    return [Move("plug", server.using(network=[BACKEND, POOLED])), Move("unplug", server)]


def readdress(kit):
    server = kit.server.using(allow_stopping_for_update=True)
    there, back = ({"network": [{**POOLED, "fixed_ip_v4": kit.cloud.free_ip()}]} for _ in range(2))
    server(**there)  # The first change of address also writes the record, which later ones need not.
    return there_and_back("readdress", server, there, back)


def resize(kit):
    server = kit.server.using(allow_stopping_for_update=True, **IN_ONE_ZONE)
    return there_and_back("resize", server, *({"flavor_name": each} for each in twin_flavors(kit)))


def rebuild(kit):
    server = kit.server.using(allow_rebuild=True, block_device=[named_disk(kit)])
    return there_and_back("rebuild", server, {"image_name": "debian"}, {"image_name": "cirros"})


def rebuild_unseen(kit):
    """Nothing that Nova shows of the server tells whether this rebuild has happened."""
    server = kit.server.using(allow_rebuild=True, power_state="shutoff")
    return there_and_back("rebuild", server, {"user_data": "#!/bin/sh\n"}, {"user_data": "#cloud-config\n"})


def attach_and_detach(kit):
    """On a protected server, whose lock is lifted for each."""
    kit.server(deletion_protection=True)
    attachment = kit.attach.using(instance=kit.name, volume=kit.cloud.create_volume()["id"])
    return [Move("attach", attachment), Move("detach", attachment.using(state="absent"))]


def detach_while_shelved(kit):
    """Nova would delete this volume."""
    kit.server(power_state="shelved_offloaded")
    attachment = kit.attach.using(instance=kit.name, volume=kit.cloud.create_volume()["id"])
    return [
        Move("attach", attachment.using(delete_on_termination=True)),
        Move("detach", attachment.using(state="absent")),
    ]


def edit_protected(kit):
    """The edits omit deletion_protection, so only the server itself remembers it."""
    kit.server(deletion_protection=True)
    return there_and_back("edit", kit.server, {"metadata": {"blue": "1"}}, {"metadata": {"green": "1"}})


def protect_and_release(kit):
    kit.server()
    return [
        Move("protect", kit.server.using(deletion_protection=True)),
        Move("release", kit.server.using(deletion_protection=False)),
    ]


def volume_life(kit):
    volume = kit.volume.using(name=kit.name)
    return [
        Move("create", volume.using(size=1, read_only=True)),
        Move("edit", volume.using(size=2, read_only=False, description="grown", metadata={"a": "1"})),
        Move("delete", volume.using(state="absent")),
    ]


def members(**defaults):
    return {"defaults": {**BARE, **defaults}}


def fleet_rollout(kit):
    fleet = kit.fleet.using(name=kit.name, count=2, allow_rebuild=True)
    return there_and_back("roll", fleet, members(rebuild_trigger="2"), members(rebuild_trigger="1"))


def fleet_grow_and_prune(kit):
    fleet = kit.fleet.using(name=kit.name, max_prune=2, **members(network_mode=None, network=[POOLED], **IN_ONE_ZONE))
    return [Move("grow", fleet.using(count=2)), Move("prune", fleet.using(count=0))]


# The longest come first, so that xdist's workers finish together.
STORIES = (
    *replaces.STORIES,
    create_and_delete,
    fleet_rollout,
    fleet_grow_and_prune,
    plug_and_unplug,
    readdress,
    resize,
    rebuild,
    rebuild_unseen,
    attach_and_detach,
    detach_while_shelved,
    update,
    power,
    edit_protected,
    protect_and_release,
    volume_life,
    *stories_around.STORIES,
)


def all_stories(quick=(), without=()):
    return [
        pytest.param(story, marks=[pytest.mark.quick] * (story in quick)) for story in STORIES if story not in without
    ]
