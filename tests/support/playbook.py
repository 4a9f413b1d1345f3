"""Run ansible-playbook, as a user does."""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.support.tasks import Result
from tests.support.traffic import Traffic
from tools.devcloud import Devcloud
from tools.env import ROOT, workspace

VAULT_PASSWORD = "key"
MODULE = "stackplan.compute.os_instance_v2"
# Task keywords that make the module run in the controller's process, or as an ordinary module.
PATHS = {"controller": {}, "module": {"environment": {"UNRELATED": "1"}}}


def vaulted(text, indent):
    secret = VaultLib([("default", VaultSecret(VAULT_PASSWORD.encode()))]).encrypt(text).decode()
    return "!vault |\n" + textwrap.indent(secret, " " * indent)


def play(tasks, **keywords):
    return {"hosts": "localhost", "gather_facts": False, "tasks": tasks, **keywords}


@dataclasses.dataclass
class Run(Traffic):
    rc: int
    stdout: str  # With stderr, where Ansible's warnings go.
    tasks: list  # (name, result), in order
    stats: dict  # Custom stats, such as stackplan_plan
    requests: list

    @property
    def results(self):
        return [result for _name, result in self.tasks]

    @property
    def changed(self):
        """The names of the tasks that changed something."""
        return [name for name, result in self.tasks if result.get("changed")]

    def __getitem__(self, name):
        """The result of the last task with this name."""
        return dict(self.tasks)[name]


@dataclasses.dataclass
class Playbook:
    devcloud: Devcloud
    directory: Path  # The working directory, and where playbooks made from tasks are written.

    def __call__(self, source, **options):
        """Like `run`, and it must succeed."""
        run = self.run(source, **options)
        assert run.rc == 0, run.stdout
        return run

    def fails(self, source, **options):
        run = self.run(source, **options)
        assert run.rc != 0, run.stdout
        return run

    def run(self, source, *, check=False, diff=False, env=None, extra_vars=None, verbosity=0, args=()):
        """`source` is tasks or plays (as a list, or as YAML text), a Path, or a collection playbook's name.

        OS_CLOUD is demo; a None in `env` unsets a variable. Relative paths start at the checkout.
        """
        scratch = Path(tempfile.mkdtemp(dir=self.directory))
        record = scratch / "record.jsonl"
        record.touch()
        command = [Path(sys.executable).with_name("ansible-playbook"), self._locate(source, scratch), *args]
        command += ["--check"] * check + ["--diff"] * diff + ["-v"] * verbosity
        command += ["-e", json.dumps(extra_vars or {})]
        variables = {
            **os.environ,
            "OS_CLOUD": "demo",
            "ANSIBLE_COLLECTIONS_PATH": workspace(),
            "ANSIBLE_CALLBACK_PLUGINS": Path(__file__).with_name("callback_plugins"),
            "ANSIBLE_LOCALHOST_WARNING": "false",
            "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
            "ANSIBLE_NOCOLOR": "true",
            "PLAYBOOK_RECORD": record,
            **(env or {}),
        }
        mark = self.devcloud.mark()
        process = subprocess.run(
            command,
            cwd=self.directory,
            env={name: str(value) for name, value in variables.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        entries = [json.loads(line) for line in record.read_text().splitlines()]
        return Run(
            rc=process.returncode,
            stdout=process.stdout,
            tasks=[(entry["task"], Result(entry["result"])) for entry in entries if "task" in entry],
            stats=next((entry["stats"] for entry in entries if "stats" in entry), {}),
            requests=self.devcloud.requests_since(mark),
        )

    def _locate(self, source, scratch):
        if isinstance(source, Path):
            return ROOT / source
        content = yaml.safe_load(source) if isinstance(source, str) else source
        if isinstance(content, str):
            return ROOT / content if (ROOT / content).exists() else content
        if not {"hosts", "import_playbook", "ansible.builtin.import_playbook"} & set(content[0]):
            content = [play(content)]
        path = self.directory / f"{scratch.name}.yml"
        path.write_text(yaml.safe_dump(content, sort_keys=False))
        return path
