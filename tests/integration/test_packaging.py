"""The collection as users install it, away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.playbook import MODULE
from tests.support.samples import TINY
from tools import dist
from tools.env import ROOT


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout


def tarball(directory):
    return dist.build(directory)


def git_url(directory):
    """A repository of the files as they are now, so that uncommitted work is tested too."""
    for name in (
        run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).decode().split("\0")
    ):
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in ["init", "-q"], ["add", "."], ["commit", "-q", "-m", "Snapshot"]:
        run("git", *identity, *words, cwd=directory)
    return f"git+file://{directory}"


@pytest.mark.parametrize("source", [tarball, git_url])
def test_an_installed_collection_boots_a_server(source, playbook, cloud, name, tmp_path, monkeypatch):
    collections, origin = tmp_path / "collections", tmp_path / "origin"
    origin.mkdir()
    monkeypatch.setenv("ANSIBLE_COLLECTIONS_PATH", str(collections))
    run(Path(sys.executable).with_name("ansible-galaxy"), "collection", "install", "--offline", source(origin))
    installed = collections / "ansible_collections" / "stackplan" / "compute"
    assert {path.name for path in installed.iterdir()} <= dist.SHIPPED

    given = {"name": name, **TINY, "networks": ["private"]}
    played = playbook(
        "stackplan.compute.boot_from_image",
        extra_vars={f"boot_from_image_{key}": value for key, value in given.items()},
        env={"ANSIBLE_COLLECTIONS_PATH": collections},
        verbosity=2,
    )
    assert f"task path: {installed}/roles/" in played.stdout
    assert [server["status"] for server in cloud.servers(name)] == ["ACTIVE"]


def test_a_module_without_the_sdk_says_how_to_install_it(playbook, name, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare")
    python = tmp_path / "bare" / "bin" / "python"
    task = {MODULE: {"name": name}, "vars": {"ansible_python_interpreter": str(python)}}
    played = playbook.fails([task])
    (result,) = played.results
    assert "pip install openstacksdk" in result["msg"]
    assert str(python) in result["msg"]
    assert "Traceback" not in played.stdout
