"""How each tool is told to do the same work."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measure import Command
from benchmarks.project import DATA, GROUP, KEY, METADATA, NAME_FORMAT, NETWORK, Project, Shape, names
from tools import env

Task = dict[str, Any]


class MissingPeerError(Exception):
    pass


class Contender(ABC):
    title: str
    label: str  # Part of its projects' names.

    @property
    @abstractmethod
    def version(self) -> str:
        """Installs the tool if need be, or raises MissingPeerError."""

    @abstractmethod
    def servers(self, project: Project, count: int, shape: Shape) -> Command:
        """Declare the first `count` servers."""

    @abstractmethod
    def delete(self, project: Project) -> Command:
        """Delete the project's one server."""

    def change(self, project: Project, shape: Shape) -> Command:
        """Bring the project's one server to `shape`."""
        return self.servers(project, 1, shape)


class Ansible(Contender):
    collection: str
    environment: str
    server_module: str
    info_module: tuple[str, str]  # With the key of its result.

    @cached_property
    def variables(self) -> dict[str, str]:
        try:
            variables = env.variables(self.environment)
        except subprocess.CalledProcessError as error:
            raise MissingPeerError("it could not be installed") from error
        return {key: variables[key] for key in ("PATH", "ANSIBLE_COLLECTIONS_PATH")}

    @cached_property
    def version(self) -> str:
        command = ["ansible-galaxy", "collection", "list", "--format", "json", self.collection]
        listing = json.loads(subprocess.check_output(command, env=os.environ | self.variables))
        return str(next(iter(listing.values()))[self.collection]["version"])

    def play(self, project: Project, tasks: list[Task]) -> Command:
        plays = [{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]
        (project.directory / "play.yml").write_text(yaml.safe_dump(plays, sort_keys=False))
        config = {"OS_CLIENT_CONFIG_FILE": str(project.directory / "clouds.yaml"), "ANSIBLE_NOCOLOR": "true"}
        return Command(["ansible-playbook", "play.yml"], project.directory, self.variables | config)

    def task(self, module: str, **arguments: Any) -> Task:
        return {f"{self.collection}.{module}": {"cloud": "bench", **arguments}}

    def servers(self, project: Project, count: int, shape: Shape) -> Command:
        tasks = [self.task(self.server_module, name=name, **self.arguments(shape)) for name in names(count)]
        return self.play(project, tasks)

    def delete(self, project: Project) -> Command:
        return self.play(project, [self.task(self.server_module, name=names(1)[0], state="absent")])

    def attachments(self, project: Project, count: int) -> Command:
        return self.play(project, [self.attachment(name) for name in names(count)])

    def describe(self, project: Project, count: int) -> Command:
        """Fails unless it finds `count` servers."""
        module, key = self.info_module
        check = {"register": "found", "failed_when": f"found.{key} | length != {count}"}
        return self.play(project, [self.task(module) | check])

    @abstractmethod
    def arguments(self, shape: Shape) -> dict[str, Any]: ...

    @abstractmethod
    def attachment(self, name: str) -> Task: ...


BASELINE = "baseline"


class Ours(Ansible):
    title = collection = "stackplan.compute"
    label, environment = "ours", "run"
    server_module, info_module = "os_instance_v2", ("os_instance_v2_info", "instances")

    def __init__(self, checkout: Path | None = None) -> None:
        """With `checkout`, it is the baseline: that copy of this collection, on the same Ansible and servers."""
        self.checkout = checkout and checkout.resolve()
        self.title = BASELINE if checkout else self.title

    @cached_property
    def variables(self) -> dict[str, str]:
        if self.checkout is None:
            return super().variables
        directory = env.CACHE / f"baseline-{env.digest(bytes(self.checkout))}"
        link = directory / "ansible_collections" / "stackplan" / "compute"
        if not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(self.checkout)
        return super().variables | {"ANSIBLE_COLLECTIONS_PATH": str(directory)}

    def arguments(self, shape: Shape) -> dict[str, Any]:
        arguments = _terraform_arguments(shape)
        if shape.equipped:
            arguments["network"] = [{"name": NETWORK, "floating_ip_pool": "public"}]
            arguments["block_device"] = [{"source_type": "blank", "volume_size": 1, "volume_name": "{name}"}]
        if shape.has_data:
            arguments["block_device"] = [{"source_type": "blank", "volume_size": 1, "volume_name": DATA}]
        return arguments

    def change(self, project: Project, shape: Shape) -> Command:
        arguments = self.arguments(shape) | {"power_state": shape.power, "allow_replace": True}
        return self.play(project, [self.task(self.server_module, name=names(1)[0], **arguments)])

    def attachment(self, name: str) -> Task:
        return self.task("os_volume_attach_v2", instance=name, volume=name)


class OurFleet(Ours):
    label = "fleet"

    def servers(self, project: Project, count: int, shape: Shape) -> Command:
        fleet = {"name": "web", "count": count, "name_format": NAME_FORMAT, "defaults": self.arguments(shape)}
        return self.play(project, [self.task("os_fleet_v2", **fleet)])


class OpenstackCloud(Ansible):
    title = collection = "openstack.cloud"
    label, environment = "ansible", "peer"
    server_module, info_module = "server", ("server_info", "servers")

    def arguments(self, shape: Shape) -> dict[str, Any]:
        # One address only: given several, the SDK's cloud layer would try to connect to each.
        return {
            "image": shape.image,
            "flavor": shape.flavor,
            "key_name": KEY,
            "network": NETWORK,
            "security_groups": [GROUP],
            "metadata": METADATA,
            "auto_ip": False,
        }

    def change(self, project: Project, shape: Shape) -> Command:
        action = {"action": "stop"} if shape.power == "shutoff" else {"action": "rebuild", "image": shape.image}
        return self.play(project, [self.task("server_action", name=names(1)[0], **action)])

    def attachment(self, name: str) -> Task:
        return self.task("server_volume", server=name, volume=name)


class OpenTofu(Contender):
    title, label = "OpenTofu", "tofu"
    LOCK = env.LOCKS / "opentofu.txt"

    @cached_property
    def prefix(self) -> Path:
        def build(directory: Path) -> None:
            if not shutil.which("micromamba"):
                raise MissingPeerError("micromamba, which installs it from conda-forge, is not on PATH")
            command = ["micromamba", "create", "-q", "-y", "-c", "conda-forge", "-p", str(directory)]
            if subprocess.run([*command, "-f", str(self.LOCK)], stdout=subprocess.DEVNULL).returncode:
                raise MissingPeerError("micromamba could not install it")

        return env.build_once(self.LOCK, build)

    @property
    def version(self) -> str:
        installed = [json.loads(path.read_text()) for path in sorted(self.prefix.glob("conda-meta/*.json"))]
        versions = {package["name"]: package["version"] for package in installed}
        return f"{versions['opentofu']} with provider {versions['terraform-provider-openstack']}"

    def servers(self, project: Project, count: int, shape: Shape) -> Command:
        self.configure(project, count, shape)
        return self.command(project, "apply", "-auto-approve")

    def delete(self, project: Project) -> Command:
        return self.command(project, "destroy", "-auto-approve")

    def plan(self, project: Project, count: int, shape: Shape) -> Command:
        """Fails if there is anything to do. The servers are made first, unless its state has them all."""
        state = project.directory / "terraform.tfstate"
        known = state.read_text() if state.exists() else ""
        servers = project.inventory()
        if any(server not in known for server in servers):
            project.empty()
            servers = {}
        self.configure(project, count, shape)
        if len(servers) != count or (project.directory / "unfinished").exists():
            (project.directory / "unfinished").touch()
            self.command(project, "apply", "-auto-approve", "-parallelism=25").run()
            (project.directory / "unfinished").unlink()
        return self.command(project, "plan", "-detailed-exitcode")

    def command(self, project: Project, *words: str) -> Command:
        variables = {"CHECKPOINT_DISABLE": "1", "TF_INPUT": "0"}
        return Command([str(self.prefix / "bin" / "tofu"), *words, "-no-color"], project.directory, variables)

    def configure(self, project: Project, count: int, shape: Shape) -> None:
        name = f'${{format("{NAME_FORMAT}", count.index + 1)}}'
        resources = {"compute_instance_v2": {"name": name, "power_state": shape.power}}
        resources["compute_instance_v2"] |= _terraform_arguments(shape)
        if shape.equipped:
            resources |= _volume(name) | _floating_ip()
        if shape.has_data:
            resources |= _volume(DATA)
        blocks = {f"openstack_{kind}": {"web": {"count": count, **body}} for kind, body in resources.items()}
        self.initialise(project, {"resource": blocks})

    def initialise(self, project: Project, blocks: dict[str, Any]) -> None:
        auth = dict(project.entry["auth"])
        auth["user_name"], auth["tenant_name"] = auth.pop("username"), auth.pop("project_name")
        source = {"source": "registry.terraform.io/hashicorp/openstack"}  # Its name in the plugin directory.
        config = {
            "terraform": {"required_providers": {"openstack": source}},
            "provider": {"openstack": auth},
            **blocks,
        }
        (project.directory / "main.tf.json").write_text(json.dumps(config, indent=1))
        self.command(project, "init", f"-plugin-dir={self.prefix / 'plugins'}").run()


def _terraform_arguments(shape: Shape) -> dict[str, Any]:
    drive = {} if shape.config_drive is None else {"config_drive": shape.config_drive}
    return drive | {
        "image_name": shape.image,
        "flavor_name": shape.flavor,
        "key_pair": KEY,
        "network": [{"name": NETWORK}],
        "security_groups": [GROUP],
        "metadata": METADATA,
    }


def _own(kind: str, attribute: str = "id") -> str:
    return f"${{openstack_{kind}.web[count.index].{attribute}}}"


def _volume(name: str) -> dict[str, dict[str, Any]]:
    ends = {"instance_id": _own("compute_instance_v2"), "volume_id": _own("blockstorage_volume_v3")}
    return {"blockstorage_volume_v3": {"name": name, "size": 1}, "compute_volume_attach_v2": ends}


def _floating_ip() -> dict[str, dict[str, Any]]:
    ends = {"instance_id": _own("compute_instance_v2"), "floating_ip": _own("networking_floatingip_v2", "address")}
    return {"networking_floatingip_v2": {"pool": "public"}, "compute_floatingip_associate_v2": ends}
