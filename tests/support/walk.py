"""The random edits that tests/soak/test_random_walk.py makes to a task."""

from tests.support.samples import BACKEND, POOLED, PRIVATE, blank, existing, root_from
from tests.support.writes import Write

CONSENTS = ("allow_stopping_for_update", "allow_rebuild", "allow_replace")
# How often each is edited. Those that take a replace are the slowest.
WEIGHTS = {"network": 3, "block_device": 2, "availability_zone": 0.7, "config_drive": 0.3, "deletion_protection": 0.6}


def root_of(arguments):
    return next((disk for disk in arguments["block_device"] if disk.get("boot_index") == 0), None)


class Walk:
    """`arguments` are all that the user wants of the server, though a task may leave some out."""

    def __init__(self, random, cloud, name, flavors):
        self.random, self.name, self.flavors = random, name, flavors
        self.arguments = {
            "image_name": "cirros",
            "flavor_name": flavors[0],
            "description": "first",
            "metadata": {},
            "tags": [],
            "security_groups": ["web"],
            "network": [PRIVATE],
            "block_device": [],
            "user_data": "#cloud-config\n",
            "key_pair": "key1",
            "availability_zone": "az1",
            "config_drive": False,
            "power_state": "active",
            "deletion_protection": False,
        }
        self.port = cloud.create_port("backend")
        self.root = cloud.create_volume(image="cirros")
        self.addresses = [cloud.free_ip() for _ in range(2)]

    def chance(self, probability):
        return self.random.random() < probability

    def _some(self, *things):
        return self.random.sample(things, self.random.randint(1, len(things)))

    def _other(self, argument, *values):
        return self.random.choice([each for each in values if each != self.arguments[argument]])

    def _nics(self):
        choice = self.random.choice
        private = choice([PRIVATE, POOLED, POOLED, {**PRIVATE, "floating_ip": "none"}])
        pinned = choice([{}, {}, {"fixed_ip_v4": choice(self.addresses)}])
        backend = choice([BACKEND, {**BACKEND, "security_groups": ["db"]}, {"port": self.port["id"]}])
        return self._some({**private, **pinned}, backend)

    def _disks(self):
        choice = self.random.choice
        named = blank(choice([1, 2]), volume_name=f"{self.name}-one"), blank(volume_name=f"{self.name}-two")
        roots = [
            root_from("cirros", delete_on_termination=True),
            existing(self.root, boot_index=0, delete_on_termination=self.chance(0.5)),
        ]
        return [
            *([choice(roots)] if self.chance(0.2) else []),
            *(self._some(*named) if self.chance(0.75) else []),
            *([blank(delete_on_termination=True)] if self.chance(0.2) else []),
        ]

    def edit(self):
        """New values for one or two arguments."""
        choice, now = self.random.choice, self.arguments
        edits = {
            "description": self._other("description", "first", "second", ""),
            "metadata": {key: choice("xyz") for key in self._some("a", "b", "c")},
            "tags": self._some("red", "green", "blue"),
            "security_groups": self._some("web", "db", "default"),
            "network": self._nics(),
            "block_device": self._disks(),
            "flavor_name": self._other("flavor_name", *self.flavors),
            "image_name": self._other("image_name", "cirros", "debian"),
            "user_data": self._other("user_data", "#cloud-config\n", "#!/bin/sh\n"),
            "key_pair": self._other("key_pair", "key1", "key2"),
            "availability_zone": self._other("availability_zone", "az1", "az2"),
            "config_drive": not now["config_drive"],
            "power_state": choice(["active", "active", "shutoff", "paused", "shelved_offloaded"]),
            "deletion_protection": not now["deletion_protection"],
        }
        chosen = self.random.choices(list(edits), [WEIGHTS.get(each, 1) for each in edits], k=choice([1, 2]))
        # Most edits are refused on a shelved or protected server, and slow on a root volume, so the walk moves on.
        unusual = {
            "power_state": now["power_state"] != "active",
            "deletion_protection": now["deletion_protection"],
            "block_device": root_of(now),
        }
        chosen += [argument for argument, is_so in unusual.items() if is_so and self.chance(0.4)]
        return {argument: edits[argument] for argument in chosen}

    def task(self, edit, may_omit):
        """The arguments of the next task."""
        given = {**self.arguments, **edit}
        if root_of(given):
            del given["image_name"]
        if may_omit and self.chance(0.5):
            omitted = self.random.sample(sorted(given), self.random.choice([1, 2, 4, len(given)]))
            given = {name: value for name, value in given.items() if name in edit or name not in omitted}
        order = {"create_before_destroy": False} if self.chance(0.15) else {}
        consent = {self.random.choices(CONSENTS, [1, 1, 4])[0]: True} if self.chance(0.8) else {}
        return {"name": self.name, **given, **order, **consent}

    def mishap(self, preview):
        """What is to befall this run, if anything, and at which write. The run may end before that one."""
        is_long = preview["action"] in ("create", "replace")
        if not self.chance(0.7 if is_long else 0.4):
            return None, None
        path = "/tags" if self.chance(0.2) else "^(?!.*/tags)"
        reach = 4 + len(preview.changes) if is_long else len(preview.changes)
        skip = self.random.randrange(self.random.choice([reach, 2 * reach if is_long else reach]))
        return self.random.choice(["kill", "rejection", "lost reply"]), Write(path=path, skip=skip)
