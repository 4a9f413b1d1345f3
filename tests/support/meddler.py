"""Someone who changes the random walk's server behind its task's back."""

import contextlib

from tests.support.cloud import unique
from tools.devcloud import ApiError


class Meddler:
    """`metadata` and `tags` are what it has put on the server, and `things` the ids of what it owns."""

    def __init__(self, walk, cloud):
        self._walk, self._cloud, self._random = walk, cloud, walk.random
        self._network = cloud.create_network()
        self._group = cloud.create_security_group()
        self._vip, self._port = cloud.create_port(), cloud.create_port(self._network)
        self.metadata, self.tags = {}, set()
        self.things = {self._vip["id"], self._port["id"]}
        self.network_id, self.group_id = self._network["id"], self._group["id"]

    def meddle(self, found):
        """Returns the name of what it tried. The cloud refuses much of it in some states, and then nothing happens."""
        (self._server,) = found["servers"].values()
        self._found, self._path = found, f"/servers/{self._server['id']}"
        ports = [each for each in found["ports"].values() if each["device_id"] == self._server["id"]]
        self._ports = sorted(ports, key=lambda each: each["network_id"] == self.network_id)
        deed = self._random.choice(
            [
                *(self._add_metadata, self._add_tag, self._spoil_metadata, self._describe, self._stop, self._unlock),
                *(self._add_group, self._drop_groups, self._turn_port_security_off, self._add_nic),
                *(self._add_floating_ip, self._move_floating_ip_to_vip, self._release_floating_ips),
                *(self._attach_flagged_volume, self._detach_volumes, self._delete_server),
            ]
        )
        with contextlib.suppress(ApiError):
            deed()
        return deed.__name__.lstrip("_")

    def relent(self, found):
        """Turn port security on again, since a task may be refused for as long as it is off."""
        for port in found["ports"].values():
            if not port["port_security_enabled"]:
                self._edit_port(port, port_security_enabled=True)

    def _edit_port(self, port, **fields):
        self._cloud.neutron.put(f"/ports/{port['id']}", {"port": fields})

    def _point(self, floating_ip, port):
        self._cloud.neutron.put(f"/floatingips/{floating_ip['id']}", {"floatingip": {"port_id": port and port["id"]}})

    def _floating_ips_on(self, *ports):
        return [each for each in self._found["floating_ips"].values() if each["port_id"] in [p["id"] for p in ports]]

    def _takes_devices(self):
        return self._server["status"] in ("ACTIVE", "SHUTOFF") and not self._server["locked"]

    def _add_metadata(self):
        key, value = f"foreign-{self._random.randrange(3)}", unique()
        self._cloud.set_metadata(self._server, **{key: value})
        self.metadata[key] = value

    def _add_tag(self):
        tag = f"foreign-{self._random.randrange(3)}"
        self._cloud.nova.put(f"{self._path}/tags/{tag}")
        self.tags.add(tag)

    def _spoil_metadata(self):
        self._cloud.set_metadata(self._server, **dict.fromkeys(self._walk.arguments["metadata"], "spoilt"))

    def _describe(self):
        self._cloud.nova.put(self._path, {"server": {"description": unique("foreign")}})

    def _stop(self):
        self._cloud.act(self._server, "os-stop", until="SHUTOFF")

    def _unlock(self):
        self._cloud.act(self._server, "unlock")

    def _add_group(self):
        for port in self._ports:
            self._edit_port(port, security_groups=list({*port["security_groups"], self.group_id}))

    def _drop_groups(self):
        for port in self._ports:
            self._edit_port(port, security_groups=[])

    def _turn_port_security_off(self):
        for port in self._ports[:1]:
            self._edit_port(port, security_groups=[], port_security_enabled=False)

    def _add_nic(self):
        nic = self._random.choice([{"net_id": self.network_id}, {"port_id": self._port["id"]}])
        if self._takes_devices() and all(each["network_id"] != self.network_id for each in self._ports):
            self._cloud.nova.post(f"{self._path}/os-interface", {"interfaceAttachment": nic})

    def _add_floating_ip(self):
        for port in self._ports:
            if port["network_id"] == self._vip["network_id"] and not self._floating_ips_on(port):
                self.things.add(self._cloud.create_floating_ip(port)["id"])

    def _move_floating_ip_to_vip(self):
        for floating_ip in self._floating_ips_on(*self._ports)[:1]:
            self._release(self._floating_ips_on(self._vip))
            self._point(floating_ip, self._vip)
            self.things.add(floating_ip["id"])

    def _release_floating_ips(self):
        self._release(self._found["floating_ips"].values())

    def _release(self, floating_ips):
        for each in floating_ips:
            self._cloud.neutron.delete(f"/floatingips/{each['id']}")

    def _attach_flagged_volume(self):
        if self._takes_devices():
            volumes = self._found["volumes"].values()
            free = [each for each in volumes if each["id"] in self.things and each["status"] == "available"]
            volume = free[0] if free else self._cloud.create_volume()
            self.things.add(volume["id"])
            self._cloud.attach(self._server, volume, delete_on_termination=True)

    def _detach_volumes(self):
        """All but the root and those that Nova made."""
        for disk in self._server["disks"] if self._takes_devices() else ():
            if disk.volume in self.things or (self._found["volumes"][disk.volume]["name"] or "").startswith(
                self._walk.name
            ):
                self._cloud.nova.delete(f"{self._path}/os-volume_attachments/{disk.volume}")
                self._cloud.wait_for_volume(disk.volume)

    def _delete_server(self):
        if (self._walk.root["id"], True) not in [(each.volume, each.is_flagged) for each in self._server["disks"]]:
            self._cloud.delete_server(self._server)
            self.metadata, self.tags = {}, set()
