"""Run a command in one of the locked environments: python3 tools/env.py NAME COMMAND...

NAME is a lock file in tools/requirements. The environment is built on first use, outside the checkout, and
the command finds the checkout as the collection stackplan.compute. This file needs only the standard library.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCKS = ROOT / "tools" / "requirements"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stackplan-compute"
PYTHON = (ROOT / ".python-version").read_text().strip()
AWX_PYTHON = "3.9"


class NoPythonError(Exception):
    pass


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def workspace() -> Path:
    """This checkout's own scratch directory, which is also its collections path."""
    directory = CACHE / f"checkout-{digest(bytes(ROOT))}"
    link = directory / "ansible_collections" / "stackplan" / "compute"
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(ROOT)
    return directory


def find_python(version: str) -> str | None:
    """Return that Python on PATH or in pyenv, or None. Each is tried, since an inactive pyenv shim fails."""
    pyenv, name = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv") / "versions", f"python{version}"
    for path in (shutil.which(name), *sorted(pyenv.glob(f"{version}.*/bin/{name}"))):
        if path and subprocess.run([path, "-c", ""], capture_output=True, check=False).returncode == 0:
            return str(path)
    return None


def build_once(lock: Path, build: Callable[[Path], None]) -> Path:
    """The directory named after the lock file's content, so that clones share it only when they agree."""
    directory = CACHE / f"{lock.stem}-{digest(lock.read_bytes())}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with directory.with_suffix(".lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if not (directory / lock.name).exists():
            print(f"Installing {lock.relative_to(ROOT)} into {directory}", file=sys.stderr)
            shutil.rmtree(directory, ignore_errors=True)
            build(directory)
            shutil.copy(lock, directory)
    return directory


def uv() -> Path:
    lock = LOCKS / "uv.txt"

    def build(directory: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", directory], check=True)
        pip = directory / "bin" / "pip"
        subprocess.run([pip, "install", "-q", "--disable-pip-version-check", "-r", lock], check=True)

    return build_once(lock, build) / "bin" / "uv"


def environment(name: str) -> Path:
    lock = LOCKS / f"{name}.txt"

    def build(directory: Path) -> None:
        version = AWX_PYTHON if name == "awx" else PYTHON
        python = find_python(version) or version  # Given a bare version, uv fetches that Python if it can.
        if subprocess.run([uv(), "venv", "-q", "--python", python, directory], check=False).returncode:
            raise NoPythonError(f"Python {python} could be neither found nor fetched")
        subprocess.run([uv(), "pip", "sync", "-q", "--compile-bytecode", "-p", directory, lock], check=True)

    return build_once(lock, build)


def variables(name: str) -> dict[str, str]:
    """The process environment in which NAME's commands run."""
    path = [str(environment(name) / "bin"), os.environ["PATH"], str(uv().parent)]
    return {**os.environ, "PATH": os.pathsep.join(path), "ANSIBLE_COLLECTIONS_PATH": str(workspace())}


def main(name: str, *command: str) -> None:
    try:
        os.execvpe(command[0], command, variables(name))
    except NoPythonError as error:
        if name != "awx" or os.environ.get("CI") == "true":
            sys.exit(f"{error}.")
        print(f"NOT RUN: {' '.join(command)}: {error}.", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
