"""Random edits to one server, mixed with changes behind its back, faults and kills.

`WALK_SEEDS=7,8` or `WALK_SEEDS=100-109` takes other walks, and `WALK_STEPS=50` makes each that long.
"""

import os
from random import Random

import pytest

from tests.support import stories
from tests.support.census import is_made_at_boot, notes
from tests.support.kills import at_write, kill_after
from tests.support.meddler import Meddler
from tests.support.previews import assert_as_previewed, ports_of
from tests.support.readings import addresses, tags_of, user_data_of
from tests.support.rejections import assert_as_it_began
from tests.support.walk import Walk, root_of
from tests.support.writes import Write, shape

RANGES = [each.split("-") for each in os.environ.get("WALK_SEEDS", "1-3").split(",")]
SEEDS = [seed for ends in RANGES for seed in range(int(ends[0]), int(ends[-1]) + 1)]
STEPS = int(os.environ.get("WALK_STEPS", "25"))


class Walker:
    """`found` is the latest census."""

    def __init__(self, seed, kit, faults, count):
        self.kit, self.faults, self.count = kit, faults, count
        self.walk = Walk(Random(seed), kit.cloud, kit.name, stories.twin_flavors(kit))
        self.meddler = Meddler(self.walk, kit.cloud)
        self.ids = {each["name"]: each["id"] for each in kit.cloud.neutron.get("/networks")["networks"]}
        self.ids.update({name: kit.cloud.security_group(name)["id"] for name in ("web", "db", "default")})
        self.ids.update({name: kit.cloud.image(name)["id"] for name in ("cirros", "debian")})
        kit.instance(name=kit.name, **self.walk.arguments)
        self.look()

    def look(self):
        self.found = self.kit.census.take()
        for server in self.found["servers"].values():
            server["user_data"] = user_data_of(self.kit.admin, server).decode()

    def step(self):
        """Returns whether the task changed anything."""
        walk = self.walk
        if self.found["servers"] and walk.chance(0.4):
            print("  someone else:", self.meddler.meddle(self.found))
            self.look()
        edit = walk.edit()
        task = self.kit.instance.using(**walk.task(edit, may_omit=bool(self.found["servers"])))
        print(f"  edit: {edit}\n  task: {task.arguments}")
        preview = self.preview(task)
        if preview.get("failed") and "true to permit that" in preview["msg"]:
            task = task.using(allow_replace=True)
            preview = self.preview(task)
        if preview.get("failed"):
            if "port security" in preview["msg"].replace("_", " "):
                self.meddler.relent(self.found)
                self.look()
            return False

        before = self.found
        if preview["changed"]:
            assert task.forecast().changes == preview.changes
            self.apply(task, preview)
            self.look()
            self.count("walk replaces", preview["action"] == "replace")
            assert_as_previewed(preview, before, self.found)
            self.assert_nothing_is_lost(task.arguments, preview, before)
        task.ok()
        self.assert_as_asked(task.arguments, before)
        walk.arguments.update(edit)
        return preview["changed"]

    def preview(self, task):
        """If it fails, the run is refused in the same way."""
        preview = task.run(check_mode=True)
        print("  preview:", preview.get("msg") or preview["action"], *preview.changes, sep="\n    ")
        assert preview.writes == []
        if preview.get("failed"):
            result = task.run()
            assert result.get("refused"), result.get("msg")
            assert (result["msg"], result.changes, result.writes) == (preview["msg"], preview.changes, [])
            assert not result["changed"]
        return preview

    def apply(self, task, preview):
        """Bring the task to its end, whatever befalls it."""
        task, (mishap, write) = task.using(expect_plan=preview.plan), self.walk.mishap(preview)
        print("  mishap:", mishap, write)
        if mishap == "kill":
            was_killed = kill_after(write, task)
            self.count("walk kills", was_killed)
            if was_killed:
                task()
            return

        fault = {"status": 403, "count": -1} if mishap == "rejection" else {"status": 504, "when": "after"}

        def inject(request):
            # All actions share a path, but a policy that forbids to stop a server still lets it be paused again.
            only_this = {"count": 1} if request.path_url.endswith("/action") else {}
            self.faults.at(Write(request.method, shape(request.path_url)), **fault | only_this)
            self.count("walk faults")

        with at_write(write or Write(), before=mishap and inject):
            result = task.run()
        self.faults.clear()
        print("  run:", result.get("msg", "it succeeded"), *result.writes, sep="\n    ")
        assert (result.changes, result.actions) == (preview.changes, preview.actions)
        if not result.get("failed"):
            assert result["changed"]
            return
        assert mishap == "rejection", result["msg"]
        assert "HTTP 403" in result["msg"]
        if preview["action"] == "replace":
            now = self.kit.census.take()
            if self.found["servers"].keys() <= now["servers"].keys():
                assert_as_it_began(self.found, now, [each for each in result.writes if each.status == 403])
        task()

    def assert_nothing_is_lost(self, consent, preview, before):
        after, walk = self.found, self.walk
        (new,) = after["servers"].values()
        assert notes(after) == []
        gone = {
            key: thing for kind, things in before.items() for key, thing in things.items() if key not in after[kind]
        }
        assert not gone.keys() & {*self.meddler.things, walk.port["id"], walk.root["id"]}
        for key, floating_ip in before["floating_ips"].items():
            holder = before["ports"].get(floating_ip["port_id"])
            if holder and not holder["device_id"] and not holder["description"]:
                assert after["floating_ips"][key]["port_id"] == holder["id"], "it was taken from another's port"
        for old in before["servers"].values():
            is_replaced = new["id"] != old["id"]
            done = {} if is_replaced else new["actions"] - old["actions"]
            assert done.get("rebuild", 0) == (preview["action"] == "rebuild")
            assert consent.get("allow_replace") or not is_replaced
            assert consent.get("allow_replace") or consent.get("allow_rebuild") or "rebuild" not in done
            assert not old["locked"] or preview["action"] not in ("rebuild", "replace")
            for volume_id in before["volumes"].keys() & gone.keys():
                assert is_replaced
                assert is_made_at_boot(gone[volume_id]) or not gone[volume_id]["name"]
                assert [each.is_flagged for each in old["disks"] if each.volume == volume_id] == [True]

    def assert_as_asked(self, asked, before):
        """What the task gives is so, and what it omits is as it was."""
        (server,), meddler = self.found["servers"].values(), self.meddler
        shown = self.shown(server)
        earlier = [self.shown(each) for each in before["servers"].values()]
        wanted = {**(earlier[0] if earlier else shown), **{name: asked[name] for name in shown if name in asked}}
        wanted["metadata"] = {**wanted["metadata"], **meddler.metadata}
        wanted["tags"] = sorted({*wanted["tags"], *meddler.tags})
        if asked.get("block_device") and root_of(asked):
            wanted["image_name"] = None
        elif earlier and earlier[0]["image_name"] is None and not server["image"]:  # A dropped root entry is no change.
            root = self.found["volumes"][server["disks"][0].volume]
            shown["image_name"] = wanted["image_name"] and root["volume_image_metadata"]["image_name"]
        if server["status"] == "SHELVED_OFFLOADED" or not wanted["availability_zone"]:
            wanted["availability_zone"] = shown["availability_zone"]
        if "deletion_protection" not in asked and shown["deletion_protection"]:  # A lock that went missing comes back.
            wanted["deletion_protection"] = self.walk.arguments["deletion_protection"]
        assert shown == wanted
        self.assert_nics(asked, server)
        attached = [self.found["volumes"][each.volume] for each in server["disks"]]
        for disk in asked.get("block_device", ()):
            if "uuid" in disk:
                assert (disk["uuid"], disk["delete_on_termination"]) in [(each[0], each[3]) for each in server["disks"]]
            elif disk["source_type"] == "blank":
                name = disk.get("volume_name")
                sizes = [each["size"] for each in attached if (each["name"] == name if name else is_made_at_boot(each))]
                assert max(sizes, default=0) >= disk["volume_size"]

    def shown(self, server):
        images = {self.ids[name]: name for name in ("cirros", "debian")}
        return {
            "power_state": server["status"].lower(),
            "flavor_name": server["flavor"]["original_name"],
            "image_name": images[server["image"]["id"]] if server["image"] else None,
            "key_pair": server["key_name"],
            "user_data": server["user_data"],
            "deletion_protection": server["locked"],
            "description": server["description"] or "",
            "metadata": server["metadata"],
            "tags": tags_of(server),
            "availability_zone": server["OS-EXT-AZ:availability_zone"],
            "config_drive": bool(server["config_drive"]),
        }

    def assert_nics(self, asked, server):
        found, ids = self.found, self.ids
        if "network" not in asked:
            return
        ports = [each for each in ports_of(found, server) if each["network_id"] != self.meddler.network_id]
        networks = [ids[nic.get("name", "backend")] for nic in asked["network"]]
        assert sorted(each["network_id"] for each in ports) == sorted(networks)
        for nic, network_id in zip(asked["network"], networks):
            (port,) = [each for each in ports if each["network_id"] == network_id]
            assert nic.get("port", port["id"]) == port["id"]
            assert "fixed_ip_v4" not in nic or nic["fixed_ip_v4"] in addresses(port)
            is_public = any(each["port_id"] == port["id"] for each in found["floating_ips"].values())
            assert is_public or "floating_ip_pool" not in nic
            assert not is_public or "floating_ip" not in nic
            groups = nic.get("security_groups", asked.get("security_groups"))
            if groups is not None and (port["port_security_enabled"] or "port" not in nic):
                assert set(port["security_groups"]) >= {ids[each] for each in groups}


@pytest.mark.parametrize(
    ("seed", "steps"), [*((seed, STEPS) for seed in SEEDS), pytest.param(0, 5, marks=pytest.mark.quick, id="quick")]
)
def test_random_walk(seed, steps, kit, faults, count):
    walker, applied = Walker(seed, kit, faults, count), 0
    for step in range(steps):
        print(f"seed {seed}, step {step}")
        applied += walker.step()
        count("walk steps")
    assert applied >= steps / 3, "the walk got stuck"
