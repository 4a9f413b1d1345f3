"""Each kind of work: its set-up, the command to time, and the proof that the command did it."""

from __future__ import annotations

import contextlib
import dataclasses
from dataclasses import dataclass, field
from typing import Any

from benchmarks.contenders import Ansible, Contender, MissingPeerError, OpenTofu, Ours
from benchmarks.measure import Command, Trial, had_nothing_to_do, require
from benchmarks.project import Project, Shape, names
from tools.devcloud import Devcloud, Request


@dataclass
class Work:
    """Each tool has projects of its own, because openstack.cloud erases the tags of a server it manages."""

    devcloud: Devcloud
    tofu: OpenTofu
    _projects: dict[str, Project] = field(default_factory=dict)
    _settled: set[tuple[str, int]] = field(default_factory=set)

    def project(self, label: str, *, bare: bool = False) -> Project:
        if label not in self._projects:
            self._projects[label] = Project(self.devcloud, label, bare=bare)
        return self._projects[label]

    def create(self, tool: Contender, count: int) -> Trial:
        project = self.project(tool.label)
        project.empty()
        return Trial(
            tool.servers(project, count, Shape()),
            lambda _output, _requests: require(project.active() == names(count), "the servers are not active"),
        )

    def keep(self, tool: Ansible, count: int) -> Trial:
        project = self.project(tool.label)
        project.grow(count)
        return self._nothing_to_do(tool, project, count, Shape())

    def keep_one_in_a_crowd(self, tool: Ansible, crowd: int) -> Trial:
        return self._nothing_to_do(tool, self._crowd(crowd), 1, Shape())

    def describe(self, tool: Ansible, count: int) -> Trial:
        return Trial(tool.describe(self._crowd(count), count), had_nothing_to_do)

    def attach(self, tool: Ansible, count: int) -> Trial:
        project, command = self._volumes(tool, count, attached=False)

        def verify(_output: str, _requests: list[Request]) -> None:
            in_use = {volume["name"] for volume in project.volumes() if volume["status"] == "in-use"}
            require(in_use >= set(names(count)), "the volumes are not attached")

        return Trial(command, verify)

    def keep_attached(self, tool: Ansible, count: int) -> Trial:
        return Trial(self._volumes(tool, count, attached=True)[1], had_nothing_to_do)

    def keep_fleet(self, tool: Contender, count: int, *, equipped: bool = False) -> Trial:
        """The fleet adopts OpenTofu's plain servers. Each tool equips its own, in its own way."""
        shape = Shape(equipped=equipped)
        project = self.project(f"{tool.label}-equipped-{count}" if equipped else f"fleet-{count}")
        if isinstance(tool, OpenTofu):
            return Trial(tool.plan(project, count, shape), had_nothing_to_do)
        if not equipped:
            with contextlib.suppress(MissingPeerError):
                self.tofu.plan(project, count, shape)
        trial = self._nothing_to_do(tool, project, count, shape)
        require(project.active() == names(count), "the fleet is not complete")
        if equipped:
            addresses = [address for address in project.floating_ips() if address["port_id"]]
            volumes = [volume for volume in project.volumes() if volume["attachments"]]
            require(len(addresses) == len(volumes) == count, "some member lacks its volume or floating IP")
        return trial

    def resize(self, tool: Contender, _count: int) -> Trial:
        project, shape = self._lone_server(tool)
        return self._change(tool, project, shape, flavor=_the_other(shape.flavor, "m1.small", "m1.medium"))

    def rebuild(self, tool: Contender, _count: int) -> Trial:
        project, shape = self._lone_server(tool)
        return self._change(tool, project, shape, image=_the_other(shape.image, "cirros", "debian"))

    def stop(self, tool: Contender, _count: int) -> Trial:
        return self._change(tool, *self._lone_server(tool), power="shutoff")

    def replace(self, tool: Contender, _count: int, *, has_data: bool = False) -> Trial:
        project = self.project(f"{tool.label}-replace{'-shared' * has_data}")
        project.empty()
        tool.servers(project, 1, Shape(config_drive=False, has_data=has_data)).run()
        (old,), volumes = project.inventory(), [volume["id"] for volume in project.volumes()]
        require(len(volumes) == has_data, "the old server does not have the right volumes")

        def verify(_output: str, _requests: list[Request]) -> None:
            servers = project.servers()
            require(len(servers) == 1 and servers[0]["id"] != old, "the server was not replaced")
            new = servers[0]
            require(new["status"] == "ACTIVE" and new["config_drive"], "the new server is not as asked")
            held = {each["id"]: [at["server_id"] for at in each["attachments"]] for each in project.volumes()}
            require(held == {volume: [new["id"]] for volume in volumes}, "the new server lacks the old one's volume")

        return Trial(tool.change(project, Shape(config_drive=True, has_data=has_data)), verify)

    def delete(self, tool: Contender, _count: int) -> Trial:
        project, _shape = self._lone_server(tool)
        return Trial(
            tool.delete(project),
            lambda _output, _requests: require(not project.inventory(), "the server is still there"),
        )

    def _nothing_to_do(self, tool: Contender, project: Project, count: int, shape: Shape) -> Trial:
        command = tool.servers(project, count, shape)
        if isinstance(tool, Ours) and (project.name, count) not in self._settled:
            command.run()  # Makes or adopts the servers.
            self._settled.add((project.name, count))
        return Trial(command, had_nothing_to_do)

    def _crowd(self, count: int) -> Project:
        project = self.project(f"crowd-{count}")
        project.grow(count)
        return project

    def _volumes(self, tool: Ansible, count: int, *, attached: bool) -> tuple[Project, Command]:
        project = self.project(tool.label)
        project.grow(count)
        project.set_attached(count, attached=attached)
        return project, tool.attachments(project, count)

    def _lone_server(self, tool: Contender) -> tuple[Project, Shape]:
        """A running server that the tool made, as the row before left it."""
        project = self.project(f"{tool.label}-lone")
        if not project.inventory():
            tool.servers(project, 1, Shape()).run()
        (server,) = project.servers()
        if server["status"] == "SHUTOFF":
            project.act(server, "os-start", until="ACTIVE")
        return project, _shape_of(project)

    def _change(self, tool: Contender, project: Project, shape: Shape, **change: Any) -> Trial:
        wanted = dataclasses.replace(shape, **change)
        return Trial(
            tool.change(project, wanted),
            lambda _output, _requests: require(_shape_of(project) == wanted, f"the server is not {wanted}"),
        )


def _shape_of(project: Project) -> Shape:
    (server,) = project.servers()
    image = project.image(server["image"]["id"])["name"]
    return Shape(image, server["flavor"]["original_name"], server["status"].lower())


def _the_other(current: str, first: str, second: str) -> str:
    return second if current == first else first
