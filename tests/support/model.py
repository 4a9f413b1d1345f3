"""A cloud in memory, which answers the planner's questions. model_steps.py takes a plan's steps on it."""

import ipaddress
import uuid
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta

from ansible_collections.stackplan.compute.plugins.module_utils._state import catalog as kinds
from ansible_collections.stackplan.compute.plugins.module_utils._state.resources import (
    Attachment,
    Flavor,
    FloatingIp,
    Image,
    Named,
    Network,
    Port,
    ServerGroup,
    Subnet,
    Volume,
)

NEWEST_NOVA = (2, 100)
_PASSED_BY_ALL = {"project_id"}
_FILTERS = {
    "fixed_ips": lambda port, value: value.removeprefix("ip_address=") in port.addresses,
    "shared": lambda network, value: False,
}


class Model:
    """A Catalog with devcloud's names. Ids and times count up, so that every run is the same."""

    project_id = "0123456789abcdef0123456789abcdef"
    user_id = ""  # As on every server that it makes.
    region = "RegionOne"

    def __init__(self, nova=NEWEST_NOVA):
        self.versions = {"nova": nova, "cinder": (3, 70)}
        self.things = defaultdict(dict)  # By kind, then by id.
        self.rebuild_log = defaultdict(list)
        self.device_tags = {}  # By port or volume id.
        self.guests = {}  # What each server was given that Nova does not show.
        self.harm = []  # (what was done, to which id)
        self._count = 0
        self._seed()

    def _seed(self):
        for name in ("cirros", "debian"):
            self.make(kinds.IMAGE, Image, name, created=self.now())
        for size, name in enumerate(("m1.tiny", "m1.small", "m1.medium"), 1):
            self.make(kinds.FLAVOR, Flavor, name, vcpus=size, ram=512 * size, disk=size, extra_specs={})
        self.make(kinds.FLAVOR, Flavor, "m1.eph", vcpus=4, ram=4096, disk=4, ephemeral=4, swap=4096, extra_specs={})
        for name, cidr in (("private", "198.18.0.0/20"), ("backend", "198.18.16.0/20"), ("public", "198.19.0.0/20")):
            network = self.make(kinds.NETWORK, Network, name, external=name == "public", project_id=self.project_id)
            self.make(kinds.SUBNET, Subnet, f"{name}-v4", network_id=network.id, cidr=cidr)
        self.make(kinds.SERVER_GROUP, ServerGroup, "spread")
        named = {
            kinds.ZONE: ("az1", "az2"),
            kinds.KEY_PAIR: ("key1", "key2"),
            kinds.SECURITY_GROUP: ("default", "web", "db"),
            kinds.VOLUME_TYPE: ("plain", "ssd"),
        }
        for kind, names in named.items():
            for name in names:
                self.make(kind, Named, name)

    # What a test or a step does to it

    def _next(self):
        self._count += 1
        return self._count

    def now(self):
        return (datetime(2030, 1, 1) + timedelta(seconds=self._next())).isoformat()

    def make(self, kind, constructor, name, **fields):
        return self.put(kind, constructor(str(uuid.uuid5(uuid.NAMESPACE_OID, self.now())), name, **fields))

    def put(self, kind, thing):
        self.things[kind][thing.id] = thing
        return thing

    def edit(self, kind, thing_id, **fields):
        return self.put(kind, replace(self.things[kind][thing_id], **fields))

    def remove(self, kind, thing_id):
        del self.things[kind][thing_id]

    def only(self, kind, name):
        (found,) = self.search(kind, name=name)
        return found

    def server(self, name="web"):
        return self.only(kinds.SERVER, name)

    def make_volume(self, name, **fields):
        return self.make(kinds.VOLUME, Volume, name, **{"volume_type": "plain", "created": self.now(), **fields})

    def make_port(self, network_id, name="", **fields):
        number = self._next()
        usual = {
            "mac": f"fa:16:3e:00:{number // 256 % 256:02x}:{number % 256:02x}",
            "addresses": self.addresses(network_id, [{}]),
            "groups": (self.only(kinds.SECURITY_GROUP, "default").id,),
            "created": self.now(),
        }
        return self.make(kinds.PORT, Port, name, network_id=network_id, **usual | fields)

    def make_floating_ip(self, **fields):
        public = self.only(kinds.NETWORK, "public").id
        (address,) = self.addresses(public, [{}])
        port = self.get(kinds.PORT, fields.get("port_id"))
        fields = {"fixed_address": port and port.address(4), "created": self.now(), **fields}
        return self.make(kinds.FLOATING_IP, FloatingIp, address, network_id=public, **fields)

    def addresses(self, network_id, requests):
        """Those that Neutron picks start at the 257th of the subnet, which leaves the first to tests."""
        (subnet,) = self.search(kinds.SUBNET, network_id=network_id)
        hosts = ipaddress.ip_network(subnet.cidr)
        return {each.get("ip_address") or str(hosts[256 + self._next()]): subnet.id for each in requests}

    # The Catalog

    def version(self, service):
        return self.versions[service]

    def get(self, kind, resource_id):
        found = self.things[kind].get(resource_id)
        return found and self._as_read(kind, found)

    def search(self, kind, **filters):
        def passes(thing, name, value):
            return _FILTERS[name](thing, value) if name in _FILTERS else getattr(thing, name) == value

        return [
            self._as_read(kind, thing)
            for thing in self.things[kind].values()
            if all(name in _PASSED_BY_ALL or passes(thing, name, value) for name, value in filters.items())
        ]

    def _as_read(self, kind, thing):
        if kind is not kinds.SERVER:
            return thing
        ports = tuple(
            replace(port, floating_ips=tuple(self.search(kinds.FLOATING_IP, port_id=port.id)))
            for port in self.search(kinds.PORT, device_id=thing.id)
        )
        nova = self.versions["nova"]
        return replace(
            thing,
            ports=ports,
            flavor=replace(thing.flavor, id=""),
            is_pinned=thing.is_pinned and nova >= (2, 100),
            hints=thing.hints if nova >= (2, 100) else None,
            lock_reason=thing.lock_reason if nova >= (2, 73) else None,
        )

    def flavor_id(self, server):
        return self.things[kinds.SERVER][server.id].flavor.id

    def extra_specs(self, flavor):
        return flavor.extra_specs

    def attachments(self, server_id):
        return {
            volume.id: Attachment(volume.id, volume.devices[server_id], self.device_tags.get(volume.id))
            for volume in self.search(kinds.VOLUME)
            if server_id in volume.devices
        }

    def holders(self, volume_id):
        return list(self.get(kinds.VOLUME, volume_id).devices)

    def reservations(self, volume_id):
        return {}

    def marked_volumes(self, key, value):
        return [volume for volume in self.search(kinds.VOLUME) if volume.marks.get(key) == value]

    def nic_tags(self, server_id):
        return {port.id: self.device_tags.get(port.id) for port in self.search(kinds.PORT, device_id=server_id)}

    def rebuilds(self, server_id):
        return self.rebuild_log[server_id][::-1]

    def headroom(self, service):
        return {}
