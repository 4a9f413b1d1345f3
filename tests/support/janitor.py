"""Delete what tests made, by whatever means they made it, without waiting for it to go."""

import contextlib
import re
from typing import NamedTuple
from urllib.parse import quote

from tools.devcloud import ApiError, wait_until


class Kind(NamedTuple):
    service: str
    path: str
    key: str
    query: str = ""
    made_by: str = "POST"

    def appears_in(self, requests):
        pattern = rf"{self.service} {self.made_by} \S*{self.path}\b"
        return any(re.match(pattern, repr(request)) for request in requests)


USERS = ("demo", "other", "admin")
# In an order in which they can be deleted.
KINDS = (
    Kind("nova", "/servers", "servers", "all_tenants=1"),
    Kind("nova", "/servers", "servers", "all_tenants=1&deleted=1&status=SOFT_DELETED", made_by="DELETE"),
    Kind("neutron", "/floatingips", "floatingips"),
    Kind("neutron", "/ports", "ports"),
    Kind("cinder", "/snapshots", "snapshots", "all_tenants=1"),
    Kind("cinder", "/volumes", "volumes", "all_tenants=1"),
    Kind("neutron", "/routers", "routers"),
    Kind("neutron", "/subnets", "subnets"),
    Kind("neutron", "/networks", "networks"),
    Kind("neutron", "/security-groups", "security_groups"),
    Kind("glance", "/images", "images", "limit=1000"),
    Kind("nova", "/flavors", "flavors", "is_public=none"),
    Kind("nova", "/os-server-groups", "server_groups", "all_projects=1"),
    Kind("nova", "/os-keypairs", "keypairs"),
)


class Janitor:
    """Lists only the kinds that the request log shows being made, and those that it has yet to finish."""

    def __init__(self, devcloud, admin):
        self._devcloud, self._admin = devcloud, admin
        self._mark = devcloud.mark()
        self._users = [each["id"] for each in admin.keystone.get("/users")["users"] if each["name"] in USERS]
        self._original = {thing["id"] for kind in KINDS for thing in self._list(kind)}
        self._kept = set(self._original)
        self._doomed = set()
        self._unfinished = set()

    def keep_new(self):
        """Before a test: what a wider fixture made stays until the session ends."""
        for kind in self._touched():
            self._kept |= {thing["id"] for thing in self._list(kind)} - self._doomed

    def sweep(self):
        """What cannot go yet is tried again by the next sweep. True once nothing is left."""
        kinds, self._unfinished = self._touched() | self._unfinished, set()
        for kind in filter(kinds.__contains__, KINDS):
            for thing in self._list(kind):
                if thing["id"] not in self._kept:
                    self._doomed.add(thing["id"])
                    self._unfinished.add(kind)
                    with contextlib.suppress(ApiError):
                        self._delete(kind, thing)
        self._mark = self._devcloud.mark()
        return not self._unfinished

    def finish(self):
        self._kept, self._unfinished = self._original, set(KINDS)
        with contextlib.suppress(TimeoutError):  # A test may have left something stuck on purpose.
            wait_until(self.sweep, "the clean-up", timeout=15)

    def _touched(self):
        writes = [request for request in self._devcloud.log_since(self._mark) if request.is_write]
        self._mark = self._devcloud.mark()
        return {kind for kind in KINDS if kind.appears_in(writes)}

    def _list(self, kind):
        if kind.key == "keypairs":  # They have no id, and Nova lists one user's at a time.
            return [
                {"id": f"{quote(each['keypair']['name'])}?user_id={user}"}
                for user in self._users
                for each in self._admin.nova.get(kind.path, user_id=user)[kind.key]
            ]
        things = getattr(self._admin, kind.service).get(f"{kind.path}?{kind.query}")[kind.key]
        if kind.key == "security_groups":  # Neutron makes a project's default group again at once.
            return [group for group in things if group["name"] != "default"]
        return things

    def _delete(self, kind, thing):
        api, path = getattr(self._admin, kind.service), f"{kind.path}/{thing['id']}"
        if kind.key == "ports" and thing["device_id"]:
            return  # Its server or router lets go of it first.
        if kind.key == "routers":
            api.put(path, {"router": {"routes": []}})
            for port in self._admin.ports(thing, device_owner="network:router_interface"):
                api.put(f"{path}/remove_router_interface", {"port_id": port["id"]})
        api.delete(path)
