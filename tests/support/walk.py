"""The random edits of tests/soak/test_random_walk.py: to a task, and to its server behind the task's back."""

import contextlib

from tests.support.cloud import unique
from tests.support.samples import BACKEND, POOLED, PRIVATE, blank
from tools.devcloud import ApiError

CONSENTS = ("allow_stopping_for_update", "allow_rebuild", "allow_replace")


class Walk:
    def __init__(self, random, cloud, name, flavors):
        self.random, self.cloud, self.name, self.flavors = random, cloud, name, flavors
        self.arguments = {
            "name": name,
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
            "power_state": "active",
            "deletion_protection": False,
        }
        self.foreign_metadata, self.foreign_tags = {}, set()

    def _some(self, *things):
        return self.random.sample(things, self.random.randint(1, len(things)))

    def _other(self, argument, *values):
        return self.random.choice([each for each in values if each != self.arguments[argument]])

    def edit(self):
        """New values for one or two arguments."""
        choice = self.random.choice
        private = choice([PRIVATE, POOLED])
        edits = {
            "description": self._other("description", "first", "second", ""),
            "metadata": {key: choice("xyz") for key in self._some("a", "b", "c")},
            "tags": self._some("red", "green", "blue"),
            "security_groups": self._some("web", "db", "default"),
            "network": self._some(private, BACKEND),
            "block_device": self._some(
                blank(choice([1, 2]), volume_name=f"{self.name}-one"),
                blank(volume_name=f"{self.name}-two"),
            )
            + choice([[], [], [blank(delete_on_termination=True)]]),
            "flavor_name": self._other("flavor_name", *self.flavors),
            "image_name": self._other("image_name", "cirros", "debian"),
            "user_data": self._other("user_data", "#cloud-config\n", "#!/bin/sh\n"),
            "key_pair": self._other("key_pair", "key1", "key2"),
            "availability_zone": self._other("availability_zone", "az1", "az2"),
            "power_state": choice(["active", "active", "shutoff", "paused", "shelved_offloaded"]),
            "deletion_protection": not self.arguments["deletion_protection"],
        }
        chosen = self.random.sample(sorted(edits), choice([1, 2]))
        # Most edits are refused on a shelved or protected server, so the walk does not linger there.
        if self.arguments["power_state"] != "active" and choice([True, False]):
            chosen.append("power_state")
        if self.arguments["deletion_protection"] and choice([True, False]):
            chosen.append("deletion_protection")
        return {argument: edits[argument] for argument in chosen}

    def consent(self):
        return dict.fromkeys(self.random.sample(CONSENTS, self.random.choice([0, 1])), True)

    def meddle(self, server):
        """Returns the name of what someone tried. Nova refuses much of it in some states, and then nothing happens."""
        cloud, path, word = self.cloud, f"/servers/{server['id']}", unique("foreign")

        def add_metadata():
            cloud.set_metadata(server, **{word: "1"})
            self.foreign_metadata[word] = "1"

        def add_tag():
            cloud.nova.put(f"{path}/tags/{word}")
            self.foreign_tags.add(word)

        def spoil_metadata():
            cloud.set_metadata(server, **dict.fromkeys(self.arguments["metadata"], "spoilt"))

        def describe():
            cloud.nova.put(path, {"server": {"description": word}})

        def drop_groups():
            for port in cloud.ports(server):
                cloud.neutron.put(f"/ports/{port['id']}", {"port": {"security_groups": []}})

        def attach_flagged_volume():
            if server["status"] in ("ACTIVE", "SHUTOFF") and not server["locked"]:
                cloud.attach(server, cloud.create_volume(word), delete_on_termination=True)

        def detach_named_volumes():
            for volume in cloud.volumes():
                if volume["name"].startswith(self.name) and volume["attachments"]:
                    cloud.nova.delete(f"{path}/os-volume_attachments/{volume['id']}")
                    cloud.wait_for_volume(volume)

        def release_floating_ips():
            for port in cloud.ports(server):
                for floating_ip in cloud.floating_ips(port_id=port["id"]):
                    cloud.neutron.delete(f"/floatingips/{floating_ip['id']}")

        def stop():
            cloud.act(server, "os-stop", until="SHUTOFF")

        def unlock():
            cloud.act(server, "unlock")

        deeds = [add_metadata, add_tag, spoil_metadata, describe, drop_groups, attach_flagged_volume]
        deed = self.random.choice([*deeds, detach_named_volumes, release_floating_ips, stop, unlock])
        with contextlib.suppress(ApiError):
            deed()
        return deed.__name__
