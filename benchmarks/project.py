"""The benchmark's own projects on devcloud. They stay, so that a later run reuses their servers."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

from tests.support.cloud import Cloud
from tools.devcloud import Devcloud, wait_until

USER = KEY = NETWORK = GROUP = "bench"
METADATA = {"role": "web"}
DATA = "data"
NAME_FORMAT = "web-%04d"
KEYSTONE_DEFAULT_ROUNDS = 12


@dataclass(frozen=True)
class Shape:
    """What varies between the benchmark's servers. Each also has a key, a NIC, a group and metadata."""

    image: str = "cirros"
    flavor: str = "m1.small"
    power: str = "active"
    equipped: bool = False  # With a data volume and a floating IP.
    config_drive: bool | None = None  # Only a new server can differ in this.
    has_data: bool = False  # With the volume DATA, which a replacement needs too.


def names(count: int) -> list[str]:
    return [NAME_FORMAT % index for index in range(1, count + 1)]


@cache
def admin(devcloud: Devcloud) -> Cloud:
    """Also makes the benchmark's user, whose logins cost what they do on a real cloud."""
    account = Cloud(devcloud, "admin")
    if not account.keystone.get("/users", name=USER)["users"]:
        password = devcloud.cloud_entry(USER, USER)["auth"]["password"]
        devcloud.switch("keystone", {"identity.password_hash_rounds": KEYSTONE_DEFAULT_ROUNDS})
        account.keystone.post("/users", {"user": {"name": USER, "password": password, "domain_id": "default"}})
        devcloud.switch("keystone", {})
    return account


class Project(Cloud):
    def __init__(self, devcloud: Devcloud, label: str, *, bare: bool = False) -> None:
        """Unless it is `bare`, it has the key pair, network and group that the servers need."""
        name = f"bench-{label}"
        if not admin(devcloud).keystone.get("/projects", name=name)["projects"]:
            admin(devcloud).add_project(name, USER)
        super().__init__(devcloud, name, USER)  # type: ignore[no-untyped-call]
        if not bare and not self.nova.find(f"/os-keypairs/{KEY}"):
            self.nova.at("2.1").post("/os-keypairs", {"keypair": {"name": KEY}})
        if not bare and not self.neutron.get("/networks", name=NETWORK)["networks"]:
            self.create_security_group(GROUP)
            self.create_network(NETWORK, cidrs=["198.18.64.0/20"], routed=True)
        self.entry = devcloud.cloud_entry(name, USER)
        self.directory = devcloud.directory / "bench" / label
        self.directory.mkdir(parents=True, exist_ok=True)
        (self.directory / "clouds.yaml").write_text(json.dumps({"clouds": {"bench": self.entry}}))

    def inventory(self, **query: str) -> dict[str, str]:
        """Each server's name by its id, past Nova's page size."""
        found: dict[str, str] = {}
        while page := self.nova.get("/servers", **query)["servers"]:
            found |= {server["id"]: server["name"] for server in page}
            query["marker"] = page[-1]["id"]
        return found

    def active(self) -> list[str]:
        return sorted(self.inventory(status="ACTIVE").values())

    def grow(self, count: int) -> None:
        """Boot whichever of the first `count` servers are missing."""

        def boot(name: str) -> None:
            fields = {"key_name": KEY, "security_groups": [{"name": GROUP}], "metadata": METADATA}
            self.create_server(name, image=Shape.image, flavor=Shape.flavor, networks=[NETWORK], **fields)

        _in_parallel(boot, sorted(set(names(count)) - set(self.inventory().values())))

    def set_attached(self, count: int, *, attached: bool) -> None:
        """Give each of the first `count` servers a volume of its own name, attached to it or not."""
        servers = {name: server for server, name in self.inventory().items()}
        volumes = {volume["name"]: volume for volume in self.volumes()}

        def settle(name: str) -> None:
            volume = volumes.get(name) or self.create_volume(name)
            if attached and not volume["attachments"]:
                self.attach(servers[name], volume)
            elif volume["attachments"] and not attached:
                self.nova.delete(f"/servers/{servers[name]}/os-volume_attachments/{volume['id']}")
                self.wait_for_volume(volume)

        _in_parallel(settle, names(count))

    def empty(self) -> None:
        _in_parallel(self.delete_server, self.inventory())
        for address in self.floating_ips():
            self.neutron.delete(f"/floatingips/{address['id']}")
        for volume in self.volumes():
            self.cinder.delete(f"/volumes/{volume['id']}")
        wait_until(lambda: not self.volumes(), "the volumes to go")
        (self.directory / "terraform.tfstate").unlink(missing_ok=True)


def _in_parallel(work: Callable[[str], Any], items: Iterable[str]) -> None:
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, items))
