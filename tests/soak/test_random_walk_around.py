"""Random edits to the eight kinds around a server, mixed with changes behind the task's back, faults and kills.

`WALK_SEEDS=7,8` or `WALK_SEEDS=100-109` takes other walks, and `WALK_STEPS=50` makes each that long.
"""

import os
from random import Random

import pytest

from tests.support.census import differences, notes
from tests.support.kills import at_write, kill_after
from tests.support.outcomes import names_in
from tests.support.previews_around import assert_as_asked, assert_as_previewed, find
from tests.support.walk_around import meddle, random_edit, things_around
from tests.support.writes import Write, shape

RANGES = [each.split("-") for each in os.environ.get("WALK_SEEDS", "1-3").split(",")]
SEEDS = [seed for ends in RANGES for seed in range(int(ends[0]), int(ends[-1]) + 1)]
STEPS = int(os.environ.get("WALK_STEPS", "50"))
FAULTS = {
    "rejection": {"status": 403, "count": -1},
    "lost reply": {"status": 504, "when": "after"},
    "lost request": {"status": 503},
}


class Walker:
    """`found` is the latest census, and `wanted` all that the user has asked of each thing, by name."""

    def __init__(self, seed, kit, faults, count):
        self.random, self.kit, self.faults, self.count = Random(seed), kit, faults, count
        self.things = things_around(kit.name)
        self.wanted = {thing.name: thing.needed for thing in self.things}
        self.names = {each["id"]: each["name"] for each in kit.cloud.neutron.get("/networks")["networks"]}
        self.names[kit.cloud.security_group("default")["id"]] = "default"
        kit.census.widen()
        self.look()

    def chance(self, probability):
        return self.random.random() < probability

    def look(self):
        self.found = self.kit.census.take()
        self.names.update(names_in(self.found))
        self.names.update({key: each["floating_ip_address"] for key, each in self.found["floating_ips"].items()})

    def step(self):
        """Returns whether the task changed anything."""
        missing = [thing for thing in self.things if not find(self.found, thing)]
        thing = missing[0] if missing and self.chance(0.6) else self.random.choice(self.things)
        if thing not in missing and self.chance(0.35):
            print("  someone else:", meddle(self.random, self.kit.cloud, thing.kind, find(self.found, thing)))
            self.look()
        if self.chance(0.12):
            return self.run(thing, {"state": "absent"})
        return self.edit(thing, random_edit(self.random, thing))

    def edit(self, thing, edit):
        exists = bool(find(self.found, thing))
        kept = {name: value for name, value in self.wanted[thing.name].items() if self.chance(0.6)}
        asked = {**({} if exists else thing.needed), **kept, **edit}
        if asked.get("port", "none") != "none" and not self.is_routed(asked["port"]):
            asked["port"] = "none"
        return self.run(thing, asked)

    def is_routed(self, port_name):
        """Only Neutron can tell that no router reaches a port, since the router may be another project's."""
        routed = {
            each
            for router in self.found["routers"].values()
            if router["external_gateway_info"]
            for each in router["subnets"]
        }
        ports = [each for each in self.found["ports"].values() if each["name"] == port_name]
        on_ours = [
            each["subnet_id"]
            for port in ports
            for each in port["fixed_ips"]
            if each["subnet_id"] in self.found["subnets"]
        ]
        return routed.issuperset(on_ours)

    def run(self, thing, asked):
        task = getattr(self.kit, thing.kind).using(name=thing.name, allow_replace=self.chance(0.8), **asked)
        before, preview = self.found, task.run(check_mode=True)
        print(f"  {thing.kind}: {task.arguments}\n  preview: {preview.get('msg')}", *preview.changes, sep="\n    ")
        assert preview.writes == []
        if preview.get("failed") or any("real run is refused" in each for each in preview.warnings):
            self.assert_refused(task, preview)
            return False

        if preview["changed"]:
            assert task.forecast().changes == preview.changes
            self.apply(task.using(expect_plan=preview.plan), preview)
        task.ok()
        self.look()
        assert notes(self.found) == []
        assert_as_previewed(preview, thing, before, self.found, self.names)
        if "state" in asked:
            assert not find(self.found, thing)
            return preview["changed"]
        assert_as_asked(asked, thing, find(self.found, thing), self.names)
        if find(before, thing):  # What is omitted stays as it is.
            assert set(preview.fields) <= {*asked, *(["rules"] if asked.get("delete_default_rules") else [])}
        self.wanted[thing.name] = self.wanted[thing.name] | asked
        return preview["changed"]

    def assert_refused(self, task, preview):
        result = task.fails()
        assert result.get("refused"), result["msg"]
        assert (result.writes, result["changed"]) == ([], False)
        if preview.get("failed"):
            assert (result["msg"], result.changes) == (preview["msg"], preview.changes)

    def apply(self, task, preview):
        """Bring the task to its end, whatever befalls it. The run may end before the write that was chosen."""
        mishap = self.random.choice([None, "kill", "kill", *FAULTS])
        reach = {"create": 3, "delete": 1, "replace": 3}.get(preview["action"], len(preview.changes))
        write = Write(skip=self.random.randrange(reach + self.chance(0.3)))
        print("  mishap:", mishap, write)
        if mishap == "kill":
            was_killed = kill_after(write, task)
            self.count("walk kills", was_killed)
            if was_killed:
                task()
            return

        def inject(request):
            self.faults.at(Write(request.method, shape(request.path_url)), **FAULTS[mishap])
            self.count("walk faults")

        with at_write(write, before=mishap and inject):
            result = task.run()
        self.faults.clear()
        print("  run:", result.get("msg", "it succeeded"), *result.writes, sep="\n    ")
        assert (result.changes, result.actions) == (preview.changes, preview.actions)
        if not result.get("failed"):
            assert result["changed"]
            return
        assert mishap == "rejection", result["msg"]
        assert "HTTP 403" in result["msg"]
        assert result["changed"] == bool(differences(self.found, self.kit.census.take()))
        task()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_walk_around_a_server(seed, kit, faults, count):
    walker, applied = Walker(seed, kit, faults, count), 0
    for step in range(STEPS):
        print(f"seed {seed}, step {step}")
        applied += walker.step()
        count("walk steps")
    assert applied >= STEPS / 3, "the walk got stuck"

    for thing in reversed(walker.things):
        walker.run(thing, {"state": "absent"})
        count("walk steps")
    assert not any(walker.found.values())
