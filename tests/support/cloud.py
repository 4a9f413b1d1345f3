"""Set things up and read outcomes through the cloud's own APIs. Everything is the services' plain JSON."""

import ipaddress
import json
import random
import uuid

from tools.devcloud import Account, wait_until


def unique(prefix="t"):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def ident(thing):
    """Helpers take a resource, a module's `instance` or `volume`, or just the id."""
    return thing["id"] if isinstance(thing, dict) else thing


def only(things, name):
    (match,) = [thing for thing in things if name in (thing["name"], thing["id"])]
    return match


class Cloud(Account):
    """One project. For anything without a helper: `cloud.nova.get("/limits")`, or a proxy of `cloud.sdk`."""

    unique = staticmethod(unique)
    wait_until = staticmethod(wait_until)

    def __init__(self, devcloud, project, user=None):
        super().__init__(devcloud, project, user or project)
        self._guests_log = devcloud.directory / "logs" / "guests.log"
        self._handed_out = set()

    # The catalogue, by name or id

    def image(self, name):
        return only(self.glance.get("/images", limit=1000)["images"], name)

    def flavor(self, name):
        return only(self.nova.get("/flavors/detail")["flavors"], name)

    def network(self, name):
        return only(self.neutron.get("/networks")["networks"], name)

    def security_group(self, name):
        return only(self.neutron.get("/security-groups", project_id=self.project_id)["security_groups"], name)

    def create_image(self, name=None, **fields):
        body = {"name": name or unique("image"), "disk_format": "raw", "container_format": "bare", **fields}
        path = f"/images/{self.glance.post('/images', body)['id']}"
        binary = {"Content-Type": "application/octet-stream"}
        self.glance.request("PUT", f"{path}/file", data=bytes(4096), headers=binary)
        return self.glance.get(path)

    def update_image(self, image, **fields):
        patch = [{"op": "add", "path": f"/{key}", "value": value} for key, value in fields.items()]
        headers = {"Content-Type": "application/openstack-images-v2.1-json-patch"}
        return self.glance.request("PATCH", f"/images/{ident(image)}", json=patch, headers=headers)

    def create_flavor(self, name=None, extra_specs=None, **fields):
        """Admins only."""
        body = {"name": name or unique("flavor"), "vcpus": 1, "ram": 512, "disk": 1, **fields}
        flavor = self.nova.post("/flavors", {"flavor": body})["flavor"]
        if extra_specs:
            self.nova.post(f"/flavors/{flavor['id']}/os-extra_specs", {"extra_specs": extra_specs})
        return flavor

    def create_server_group(self, name=None, policy="anti-affinity"):
        body = {"name": name or unique("group"), "policy": policy}
        return self.nova.post("/os-server-groups", {"server_group": body})["server_group"]

    # Servers

    def create_server(self, name=None, *, image="cirros", flavor="m1.tiny", networks=("private",), **fields):
        """Boot a server, and wait unless `wait=False`. A network is a name or Nova's own dict."""
        wait = fields.pop("wait", True)
        if not isinstance(networks, str):
            networks = [nic if isinstance(nic, dict) else {"uuid": self.network(nic)["id"]} for nic in networks]
        body = {
            "name": name or unique("server"),
            "imageRef": self.image(image)["id"] if image else "",
            "flavorRef": self.flavor(flavor)["id"],
            "networks": networks,
            **fields,
        }
        hints = {"os:scheduler_hints": body.pop("scheduler_hints", {})}
        nova = self.nova.at("2.56") if "personality" in body else self.nova
        server = nova.post("/servers", {"server": body, **hints})["server"]
        return self.wait_for_server(server) if wait else server

    def server(self, server):
        """By id; None once it is gone."""
        found = self.nova.find(f"/servers/{ident(server)}")
        return found and found["server"]

    def servers(self, name=None):
        """All of the project's, or those with exactly this name."""
        found = self.nova.get("/servers/detail")["servers"]
        return [server for server in found if name in (None, server["name"])]

    def wait_for_server(self, server, status="ACTIVE"):
        """Wait until it rests in `status`, or is gone for "DELETED"."""

        def settled():
            found = self.server(server)
            if found is None:
                assert status == "DELETED", "the server is gone"
                return True
            if found["OS-EXT-STS:task_state"] or found["status"] == "DELETED":  # Shown briefly before a 404.
                return None
            assert found["status"] != "ERROR" or status == "ERROR", found.get("fault")
            return found if found["status"] == status else None

        return wait_until(settled, f"server {ident(server)} to be {status}")

    def act(self, server, action, body=None, *, until=None):
        """`cloud.act(server, "os-stop", until="SHUTOFF")`"""
        reply = self.nova.post(f"/servers/{ident(server)}/action", {action: body})
        return self.wait_for_server(server, until) if until else reply

    def set_metadata(self, server, **values):
        self.nova.post(f"/servers/{ident(server)}/metadata", {"metadata": values})

    def delete_server(self, server, until="DELETED"):
        self.nova.delete(f"/servers/{ident(server)}")
        return self.wait_for_server(server, until) if until else None

    def actions(self, server):
        """The names in Nova's action log, oldest first."""
        log = self.nova.get(f"/servers/{ident(server)}/os-instance-actions")["instanceActions"]
        return [entry["action"] for entry in reversed(log)]

    def guest(self, server):
        """What the guest received at each build and password change: `event`, `password` and `files`."""
        entries = map(json.loads, self._guests_log.read_text().splitlines())
        return [entry for entry in entries if entry["server"] == ident(server)]

    # Volumes

    def create_volume(self, name=None, *, size=1, image=None, wait=True, **fields):
        body = {"name": name or unique("volume"), "size": size, **fields}
        if image:
            body["imageRef"] = self.image(image)["id"]
        volume = self.cinder.post("/volumes", {"volume": body})["volume"]
        return self.wait_for_volume(volume) if wait else volume

    def volume(self, volume):
        """By id; None once it is gone."""
        found = self.cinder.find(f"/volumes/{ident(volume)}")
        return found and found["volume"]

    def volumes(self, name=None):
        found = self.cinder.get("/volumes/detail")["volumes"]
        return [volume for volume in found if name in (None, volume["name"])]

    def wait_for_volume(self, volume, status="available"):
        """Wait until it has `status`, or is gone for "deleted"."""

        def settled():
            found = self.volume(volume) or {"status": "deleted"}
            return found if found["status"] == status else None

        return wait_until(settled, f"volume {ident(volume)} to be {status}")

    def create_snapshot(self, volume, name=None):
        body = {"name": name or unique("snapshot"), "volume_id": ident(volume), "force": True}
        path = f"/snapshots/{self.cinder.post('/snapshots', {'snapshot': body})['snapshot']['id']}"
        wait_until(lambda: self.cinder.get(path)["snapshot"]["status"] == "available", path)
        return self.cinder.get(path)["snapshot"]

    def attach(self, server, volume, **fields):
        body = {"volumeAttachment": {"volumeId": ident(volume), **fields}}
        reply = self.nova.post(f"/servers/{ident(server)}/os-volume_attachments", body)

        def attached():
            found = self.volume(volume)
            holders = [entry["server_id"] for entry in found["attachments"]]
            return found["status"] == "in-use" and ident(server) in holders

        wait_until(attached, f"volume {ident(volume)} to be attached")
        return reply["volumeAttachment"]

    def attachments(self, server):
        return self.nova.get(f"/servers/{ident(server)}/os-volume_attachments")["volumeAttachments"]

    # Networking

    def create_network(self, name=None, *, cidrs=("198.18.64.0/24",), routed=False, **fields):
        """With a subnet for each of `cidrs`; `routed` lets floating IPs reach it."""
        network = self._create("network", name=name or unique("network"), **fields)
        subnets = [
            self._create(
                "subnet",
                name=f"{network['name']}-{index}",
                network_id=network["id"],
                cidr=cidr,
                ip_version=ipaddress.ip_network(cidr).version,
            )
            for index, cidr in enumerate(cidrs)
        ]
        if routed:
            router = self._create("router", external_gateway_info={"network_id": self.network("public")["id"]})
            for subnet in subnets:
                self.neutron.put(f"/routers/{router['id']}/add_router_interface", {"subnet_id": subnet["id"]})
        return {**network, "subnets": [subnet["id"] for subnet in subnets]}

    def create_security_group(self, name=None):
        return self._create("security_group", name=name or unique("group"))

    def create_port(self, network="private", name=None, **fields):
        network_id = self.network(ident(network))["id"]
        return self._create("port", name=name or unique("port"), network_id=network_id, **fields)

    def port(self, port):
        """By id; None once it is gone."""
        found = self.neutron.find(f"/ports/{ident(port)}")
        return found and found["port"]

    def ports(self, server=None, **query):
        if server:
            query["device_id"] = ident(server)
        return self.neutron.get("/ports", **query)["ports"]

    def free_ip(self, network="private"):
        """An IPv4 address that no port holds, and that no earlier call returned."""
        network_id = self.network(ident(network))["id"]
        subnet = self.neutron.get("/subnets", network_id=network_id, ip_version=4)["subnets"][0]
        taken = {ip["ip_address"] for port in self.ports(network_id=network_id) for ip in port["fixed_ips"]}
        hosts = [str(host) for host in ipaddress.ip_network(subnet["cidr"]).hosts()][1:]
        address = random.choice([host for host in hosts if host not in taken and host not in self._handed_out])
        self._handed_out.add(address)
        return address

    def create_floating_ip(self, port=None, **fields):
        public = self.network("public")["id"]
        return self._create("floatingip", floating_network_id=public, port_id=ident(port), **fields)

    def floating_ips(self, **query):
        return self.neutron.get("/floatingips", **query)["floatingips"]

    def _create(self, kind, **fields):
        return self.neutron.post(f"/{kind.replace('_', '-')}s", {kind: fields})[kind]
