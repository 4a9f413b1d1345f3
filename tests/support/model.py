"""A cloud in memory: the product's own overlay, over nothing. model_steps.py takes a plan's steps on it."""

import ipaddress
import uuid
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

from ansible_collections.stackplan.compute.plugins.module_utils._core.overlay import Overlay
from ansible_collections.stackplan.compute.plugins.module_utils._core.resource import Named
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.floating_ip.model import FLOATING_IP, FloatingIp
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.key_pair.model import KEY_PAIR
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.lookups import (
    FLAVOR,
    IMAGE,
    VOLUME_TYPE,
    ZONE,
    Flavor,
    Image,
    VolumeType,
)
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.network.model import NETWORK, Network
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.port.model import PORT, Port
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.security_group.model import SECURITY_GROUP
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.model import Server
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.network.read import complete
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import FLAVOR_ID, SERVER
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server_group.model import (
    SERVER_GROUP,
    ServerGroup,
)
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.subnet.model import SUBNET, Subnet
from ansible_collections.stackplan.compute.plugins.module_utils._kinds.volume.model import VOLUME, Volume

NEWEST_NOVA = (2, 100)


class Nothing:
    """An empty project."""

    project_id = "0123456789abcdef0123456789abcdef"
    user_id = ""
    region = "RegionOne"

    def __init__(self, nova):
        self.versions = {"nova": nova, "cinder": (3, 70)}

    def version(self, service):
        return self.versions[service]

    def get(self, of, resource_id):
        return None

    def search(self, of, **filters):
        return []

    def search_any(self, of, name, values):
        return []

    def ask(self, question, subject):
        return question.blank

    def edits(self, of):
        return []

    def is_stand_in(self, resource_id):
        return False


class Counting:
    """Stands in for Placeholders, with values like a real cloud's. They count up, so that every run is the same."""

    def __init__(self):
        self._count = 0
        self._given = Counter()

    def _next(self):
        self._count += 1
        return self._count

    def now(self):
        return (datetime(2030, 1, 1) + timedelta(seconds=self._next())).isoformat()

    def new_id(self, *origins):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, self.now()))

    def rename(self, *arguments):
        """Real values need no origin."""

    def new_mac(self, origin=None):
        return "fa:16:3e:00:" + self._next().to_bytes(2, "big").hex(":")

    def new_address(self, origin, cidr):
        """They start at the 257th of the subnet, or the 101st of a small one, which leaves the first to tests."""
        network = ipaddress.ip_network("198.19.0.0/20" if cidr == "0.0.0.0/0" else cidr)
        if network.num_addresses > 256:
            return str(network[256 + self._next()])
        self._given[cidr] += 1
        return str(network[100 + self._given[cidr]])


class Model(Overlay):
    """A catalog with devcloud's names."""

    def __init__(self, nova=NEWEST_NOVA):
        super().__init__(Nothing(nova))
        self.values = Counting()
        self.guests = {}  # What each server was given that Nova does not show.
        self.harm = []  # (what was done, to which id)
        for name in ("cirros", "debian"):
            self.make(IMAGE, Image, name, created=self.now())
        for size, name in enumerate(("m1.tiny", "m1.small", "m1.medium"), 1):
            self.make(FLAVOR, Flavor, name, vcpus=size, ram=512 * size, disk=size, extra_specs={})
        self.make(FLAVOR, Flavor, "m1.eph", vcpus=4, ram=4096, disk=4, ephemeral=4, swap=4096, extra_specs={})
        for name, cidr in (("private", "198.18.0.0/20"), ("backend", "198.18.16.0/20"), ("public", "198.19.0.0/20")):
            network = self.make(NETWORK, Network, name, external=name == "public", project_id=self.project_id)
            self.make(SUBNET, Subnet, f"{name}-v4", network_id=network.id, cidr=cidr)
        self.make(SERVER_GROUP, ServerGroup, "spread")
        named = {
            ZONE: ("az1", "az2"),
            KEY_PAIR: ("key1", "key2"),
            SECURITY_GROUP: ("default", "web", "db"),
        }
        for of, names in named.items():
            for name in names:
                self.make(of, Named, name)
        for name in ("plain", "ssd"):
            self.make(VOLUME_TYPE, VolumeType, name)

    def now(self):
        return self.values.now()

    def make(self, of, constructor, name, **fields):
        return self.put(of, constructor(self.values.new_id(), name, **fields))

    def all(self, of):
        """By id."""
        return {each.id: each for each in self.search(of)}

    def only(self, of, name):
        (found,) = self.search(of, name=name)
        return found

    def servers(self, **filters):
        """With their ports."""
        return complete(self, self.search(SERVER, **filters))

    def server(self, name="web"):
        (found,) = self.servers(name=name)
        return found

    def make_volume(self, name, **fields):
        return self.make(VOLUME, Volume, name, **{"volume_type": "plain", "created": self.now(), **fields})

    def make_port(self, network_id, name="", **fields):
        (subnet,) = self.search(SUBNET, network_id=network_id)
        usual = {
            "mac": self.values.new_mac(),
            "addresses": {self.values.new_address(None, subnet.cidr): subnet.id},
            "groups": (self.only(SECURITY_GROUP, "default").id,),
            "created": self.now(),
        }
        return self.make(PORT, Port, name, network_id=network_id, **usual | fields)

    def make_floating_ip(self, **fields):
        public, port = self.only(NETWORK, "public").id, self.get(PORT, fields.get("port_id"))
        fields = {"fixed_address": port and port.address(4), "created": self.now(), **fields}
        return self.make(
            FLOATING_IP, FloatingIp, self.values.new_address(None, "0.0.0.0/0"), network_id=public, **fields
        )

    def search(self, of, **filters):
        return [self._as_read(each) for each in super().search(of, **filters)]

    def search_any(self, of, name, values):
        return [self._as_read(each) for each in super().search_any(of, name, values)]

    def _as_read(self, found):
        """Nova lists a server's flavor without its id."""
        return replace(found, flavor=replace(found.flavor, id="")) if isinstance(found, Server) else found

    def ask(self, question, subject):
        return self.get(SERVER, subject.id).flavor.id if question is FLAVOR_ID else super().ask(question, subject)
