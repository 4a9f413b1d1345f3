"""Run ansible-test sanity on what the package ships: python -m tools.sanity [ansible-test's arguments]"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from tools import dist
from tools.env import CACHE, ROOT

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
CORE = tuple(int(part) for part in version("ansible-core").split(".")[:2])
PROOF = ("compile", "import", "validate-modules")
NOISE = r"(?m)^((Run|Stream|Execute) command|Running sanity test|Using |Read |No tests applicable).*\n"

# ansible-test downloads a script that installs pip, unless one is in its cache. This one needs only PyPI.
GET_PIP = """\
import ensurepip, pathlib, runpy, sys, sysconfig
wheels = sysconfig.get_config_var("WHEEL_PKG_DIR") or pathlib.Path(ensurepip.__file__).parent / "_bundled"
sys.path.insert(0, str(next(pathlib.Path(wheels).glob("pip-*.whl"))))
wanted = [word for word in sys.argv[1:] if word not in ("--no-setuptools", "--no-wheel")]
sys.argv[1:] = ["install", "--ignore-installed", *wanted]
runpy.run_module("pip", run_name="__main__")
"""


def private_home() -> Path:
    """A home for ansible-test's own environments, so that the stand-in stays out of the user's."""
    home = CACHE / "ansible-test"
    cache = home / ".ansible" / "test" / "cache"
    cache.mkdir(parents=True, exist_ok=True)
    pins = Path(sys.prefix).glob("lib/*/site-packages/ansible_test/_internal/python_requirements.py")
    for pip in re.findall(r"pip='([\d.]+)'", next(pins).read_text()):
        (cache / f"get_pip_{pip.replace('.', '_')}.py").write_text(GET_PIP)
    return home


def unpack(scratch: Path) -> Path:
    """ansible-test takes no symlink, and skips every file of a copy that git ignores."""
    collection = scratch / "ansible_collections" / "stackplan" / "compute"
    shutil.unpack_archive(dist.build(scratch), collection)
    for name in ("MANIFEST.json", "FILES.json"):
        (collection / name).unlink()
    for path in (ROOT / "galaxy.yml", ROOT / "tests/config.yml", *ROOT.glob("tests/sanity/*")):
        copy = collection / path.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    return collection


def main(arguments: list[str]) -> None:
    command = ["ansible-test", "sanity", "--local", "--python", PYTHON, "--color", "no", "-v", *arguments]
    if CORE >= (2, 22):
        print("Skipping pylint, which this ansible-core installs from outside PyPI.")
        command += ["--skip-test", "pylint"]
    variables = {**os.environ, "HOME": str(private_home()), "PIP_QUIET": "1"}
    variables.pop("ANSIBLE_COLLECTIONS_PATH", None)
    with tempfile.TemporaryDirectory() as scratch:
        collection = unpack(Path(scratch))
        modules = [str(path.relative_to(collection)) for path in collection.glob("plugins/modules/[!_]*.py")]
        run = subprocess.run(
            [*command, "--truncate", "0"],
            cwd=collection,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    if run.returncode:
        sys.exit(re.sub(NOISE, "", run.stdout))
    report(run.stdout, modules, partial=bool(arguments))


def report(log: str, modules: list[str], *, partial: bool) -> None:
    """A run that looked at nothing also exits with 0, so find the modules in what it says it ran."""
    sections = dict(re.findall(r'(?s)Running sanity test "([\w-]+)"(.*?)(?=Running sanity test|\Z)', log))
    examined = [module for module in modules if module in sections.get("validate-modules", "")]
    idle = [test for test in PROOF if "Run command" not in sections.get(test, "")]
    if not partial and (idle or not modules or examined != modules):
        sys.exit(f"ansible-test examined {len(examined)} of {len(modules)} modules; idle tests: {idle}")
    print(f"ansible-test sanity: {len(sections)} tests passed; {len(examined)} modules were validated.")


if __name__ == "__main__":
    main(sys.argv[1:])
