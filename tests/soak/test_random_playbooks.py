"""Random playbooks of several tasks on shared resources. The preview must show what the run does, and approve it.

`PLAYBOOK_SEEDS=100-109` takes other playbooks.
"""

import os
import shutil
from random import Random

import pytest

from tests.support.samples import BACKEND, POOLED, PRIVATE, TINY, blank
from tests.support.sequences import Result, assert_runs_as_previewed, with_results
from tests.support.walk_around import random_edit, things_around

FIRST, _, LAST = os.environ.get("PLAYBOOK_SEEDS", "1-6").partition("-")
SEEDS = range(int(FIRST), int(LAST or FIRST) + 1)
LENGTH = 14


class Author:
    """Writes tasks on two servers, two volumes and a fleet, as someone who does not know what each finds."""

    def __init__(self, random, kit):
        self.random, self.kit = random, kit
        self.servers, self.volumes = ([f"{kit.name}-{each}" for each in names] for names in ("ab", "xy"))
        self.wanted = {name: {**TINY, "network": [PRIVATE], "availability_zone": "az1"} for name in self.servers}

    def next_task(self, previews):
        choice = self.random.choice
        return choice([self.server] * 4 + [self.attachment] * 3 + [self.volume] * 2 + [self.fleet])(previews)

    def _named(self, kind, name, previews):
        """By its name, or by the id in the result of an earlier task."""
        key = {"server": "instance", "volume": "volume"}[kind]
        found = [number for number, each in enumerate(previews) if each.get("resource") == f"{kind} {name}"]
        if found and previews[found[-1]].get(key) and self.random.random() < 0.4:
            return Result(found[-1], key, "id")
        return name

    def server(self, previews):
        choice, name = self.random.choice, self.random.choice(self.servers)
        if self.random.random() < 0.15:
            return self.kit.instance.using(name=name, state="absent")
        edits = {
            "metadata": {choice("kl"): choice(["1", self._named("server", self.servers[0], previews)])},
            "tags": [choice(["red", "blue"])],
            "deletion_protection": choice([True, False, False]),
            "power_state": choice(["active", "shutoff", "shelved_offloaded"]),
            "flavor_name": choice(["m1.tiny", "m1.small"]),
            "image_name": choice(["cirros", "debian"]),
            "user_data": choice(["#cloud-config\n", "#!/bin/sh\n"]),
            "availability_zone": choice(["az1", "az2"]),
            "network": choice([[{**PRIVATE, "floating_ip": "none"}], [POOLED], [POOLED, BACKEND], [BACKEND]]),
            "security_groups": [choice(["web", "db"])],
            "block_device": choice(
                [[], [blank(volume_name=choice(self.volumes))], [blank(delete_on_termination=True)]]
            ),
        }
        self.wanted[name] = self.wanted[name] | {key: edits[key] for key in self.random.sample(sorted(edits), 2)}
        return self.kit.instance.using(name=name, allow_replace=self.random.random() < 0.9, **self.wanted[name])

    def volume(self, previews):
        choice = self.random.choice
        edit = choice([{"size": 1}, {"size": 1}, {"size": 2}, {"size": 1, "description": "kept"}, {"state": "absent"}])
        return self.kit.volume.using(name=choice(self.volumes), **edit)

    def attachment(self, previews):
        choice = self.random.choice
        return self.kit.attach.using(
            instance=self._named("server", choice(self.servers), previews),
            volume=self._named("volume", choice(self.volumes), previews),
            **choice([{}, {}, {"delete_on_termination": True}, {"state": "absent"}]),
        )

    def fleet(self, previews):
        defaults = {**TINY, "network_mode": "none", "rebuild_trigger": self.random.choice("12")}
        return self.kit.fleet.using(
            name=self.kit.name, count=self.random.randint(0, 2), defaults=defaults, max_prune=2, allow_rebuild=True
        )


class AuthorAround:
    """Writes tasks on the things around a server, and on a server that uses some of them."""

    def __init__(self, random, kit):
        self.random, self.kit, self.things = random, kit, things_around(kit.name)
        self.unwritten = list(self.things)

    def next_task(self, previews):
        random, name = self.random, self.kit.name
        if not self.unwritten and random.random() < 0.2:
            uses = {
                "network": [{"port": f"{name}-front"}],
                "key_pair": f"{name}-key",
                "scheduler_hints": {"group": f"{name}-spread"},
            }
            return self.kit.instance.using(name=name, **random.choice([TINY | uses, TINY | uses, {"state": "absent"}]))
        thing = self.unwritten.pop(0) if self.unwritten and random.random() < 0.8 else random.choice(self.things)
        task = getattr(self.kit, thing.kind).using(name=thing.name, allow_replace=random.random() < 0.7)
        if random.random() < (0.05 if self.unwritten else 0.25):
            return task.using(state="absent")
        edit = random_edit(random, thing)
        if edit.get("port") == f"{name}-front":  # No preview can tell whether a router reaches it.
            edit["port"] = f"{name}-back"
        return task.using(**thing.needed | edit)


def write_playbook(author, length, directory):
    """Returns tasks and their previews. A task that hopes for another collection's work is left out."""
    forecast, trial = directory / "forecast", directory / "trial"
    forecast.mkdir(parents=True)
    tasks, previews = [], []
    while len(tasks) < length:
        task = author.next_task(previews)
        shutil.copytree(forecast, trial)
        preview = with_results(task, previews).previewing(trial).run(check_mode=True)
        assert preview.writes == []
        assert preview.get("refused") or not preview.get("failed"), preview["msg"]
        is_dull = not preview["changed"] and author.random.random() < 0.7
        if is_dull or any("real run is refused" in each for each in preview.warnings) or "    ? " in preview.diff:
            shutil.rmtree(trial)
            continue
        shutil.rmtree(forecast)
        trial.rename(forecast)
        tasks.append(task)
        previews.append(preview)
    return tasks, previews


@pytest.mark.parametrize(
    ("writer", "seed", "lengths"),
    [
        *(pytest.param(Author, seed, (LENGTH, LENGTH), id=f"servers-{seed}") for seed in SEEDS),
        *(pytest.param(AuthorAround, seed, (2 * LENGTH, LENGTH), id=f"around-{seed}") for seed in SEEDS),
        pytest.param(Author, 0, (8,), marks=pytest.mark.quick, id="quick"),
    ],
)
def test_the_preview_shows_what_the_run_does_and_its_approval_covers_that(writer, seed, lengths, kit, count, tmp_path):
    author = writer(Random(seed), kit)
    for number, length in enumerate(lengths):  # The first starts from nothing, and the second from what that left.
        tasks, previews = write_playbook(author, length, tmp_path / str(number))
        assert_runs_as_previewed(tasks, previews)
        count("playbook tasks", length)
