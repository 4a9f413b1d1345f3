"""A running devcloud as its clients see it: its directory, request log, faults and raw APIs.

The tests and the benchmark share this file, so it runs on Python 3.9.
"""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, TypeVar

from openstack.connection import Connection

from tools.env import ROOT

T = TypeVar("T")
PORT_OFFSETS = {"keystone": 0, "nova": 5}


def default_directory() -> Path:
    return Path(os.environ.get("DEVCLOUD_DIR") or "~/.cache/devcloud").expanduser().resolve()


def wait_until(probe: Callable[[], T], what: str, timeout: float = 60) -> T:
    """The first true value that `probe` returns."""
    deadline, pause = time.monotonic() + timeout, 0.1
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.3, max(0.4, timeout / 200))
    return value


@dataclass(frozen=True)
class Request:
    origin: str
    service: str
    method: str
    path: str
    status: int
    microversion: str
    user_agent: str

    @classmethod
    def parse(cls, line: str) -> Request:
        origin, service, method, path, status, _seconds, microversion, agent = line.split("\t")[1:]
        return cls(origin, service, method, path, int(status), microversion.split()[-1], agent)

    @property
    def is_login(self) -> bool:
        return self.method == "POST" and self.path.startswith("/v3/auth/tokens")

    @property
    def is_write(self) -> bool:
        return self.method not in ("GET", "HEAD") and not self.is_login

    def __repr__(self) -> str:
        return f"{self.service} {self.method} {self.path} {self.status}"


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Api:
    """One service's JSON API, by way of the SDK's proxy. A refusal raises ApiError."""

    proxy: Any
    microversion: str | None = None

    def at(self, microversion: str) -> Api:
        return Api(self.proxy, microversion)

    def request(self, method: str, path: str, **options: Any) -> Any:
        reply = self.proxy.request(path, method, microversion=self.microversion, raise_exc=False, **options)
        if not reply.ok:
            raise ApiError(reply.status_code, f"{method} {path}: {reply.status_code} {reply.text}")
        return reply.json() if reply.content and "json" in reply.headers["Content-Type"] else None

    def get(self, path: str, **query: Any) -> Any:
        return self.request("GET", path, params=query)

    def find(self, path: str) -> Any:
        """Like `get`, but None if there is no such thing."""
        try:
            return self.get(path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def post(self, path: str, body: Any) -> Any:
        return self.request("POST", path, json=body)

    def put(self, path: str, body: Any = None) -> Any:
        return self.request("PUT", path, json=body)

    def delete(self, path: str) -> None:
        self.request("DELETE", path)


class Account:
    """A login on the internal endpoints, where requests meet no fault and are not counted as a client's."""

    def __init__(self, devcloud: Devcloud, project: str, user: str) -> None:
        auth = devcloud.cloud_entry(project, user)["auth"]
        auth["auth_url"] = f"http://127.0.0.1:{devcloud.base_port + 10}/v3"
        self.name = project
        self.sdk: Any = Connection(auth=auth, interface="internal")
        self.project_id = self.sdk.current_project_id
        self.nova = Api(self.sdk.compute, "2.92")
        self.cinder = Api(self.sdk.block_storage, "3.60")
        self.neutron = Api(self.sdk.network)
        self.glance = Api(self.sdk.image)
        self.keystone = Api(self.sdk.identity)

    def add_project(self, name: str, user: str) -> None:
        """As an admin, make a project in which `user` is a plain member."""
        project = self.keystone.post("/projects", {"project": {"name": name, "domain_id": "default"}})
        (member,) = self.keystone.get("/users", name=user)["users"]
        (role,) = self.keystone.get("/roles", name="member")["roles"]
        self.keystone.put(f"/projects/{project['project']['id']}/users/{member['id']}/roles/{role['id']}")


@dataclass(frozen=True)
class Devcloud:
    directory: Path

    @property
    def base_port(self) -> int:
        return int((self.directory / "base-port").read_text())

    def control(self, *arguments: str) -> None:
        """Run the devcloud command, with its own Python if it has one: this one may be too old."""
        python = self.directory / "venv" / "bin" / "python"
        command = [python if python.exists() else "python3", ROOT / "tests" / "devcloud" / "devcloud"]
        subprocess.run([*map(str, command), *arguments, "--dir", str(self.directory)], check=True)

    def clouds(self) -> dict[str, Any]:
        return dict(json.loads((self.directory / "clouds.yaml").read_text())["clouds"])

    def cloud_entry(self, project: str, user: str) -> dict[str, Any]:
        """An entry for clouds.yaml. Every user has the same password."""
        entry = dict(self.clouds()["demo"])
        entry["auth"].update(project_name=project, username=user)
        return entry

    def set_faults(self, faults: dict[str, Any]) -> None:
        draft = self.directory / "faults.draft"
        draft.write_text(json.dumps(faults))
        draft.replace(self.directory / "faults.json")

    def switch(self, service: str, options: dict[str, Any]) -> None:
        """Make these overrides the only fault, and send the request at which the service takes them up."""
        self.set_faults({service: options})
        with closing(HTTPConnection("127.0.0.1", self.base_port + PORT_OFFSETS[service])) as connection:
            connection.request("GET", "/")
            if (status := connection.getresponse().status) >= 400:
                raise ApiError(status, f"{service} refused {options}: see its log")

    def mark(self) -> int:
        """The end of the request log, for `requests_since`."""
        with (self.directory / "requests.log").open("ab") as log:
            return log.tell()

    def log_since(self, mark: int) -> list[Request]:
        with (self.directory / "requests.log").open("rb") as log:
            log.seek(mark)
            return [Request.parse(line) for line in log.read().decode().split("\n")[:-1]]

    def requests_since(self, mark: int) -> list[Request]:
        return [request for request in self.log_since(mark) if request.origin == "client"]
