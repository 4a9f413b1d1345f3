"""Build the collection's tarball, and check it as Galaxy and ansible-builder would: python -m tools.dist"""

from __future__ import annotations

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tools.env import ROOT

SHIPPED = frozenset(
    {"CHANGELOG.md", "FILES.json", "LICENSE", "MANIFEST.json", "README.md", "requirements.txt"}
    | {"docs", "examples", "meta", "playbooks", "plugins", "roles"}
)


def build(directory: Path) -> Path:
    """Build into an empty directory, and fail if anything is packed that users do not need."""
    subprocess.run(["ansible-galaxy", "collection", "build", "--output-path", directory, ROOT], check=True)
    (tarball,) = directory.glob("*.tar.gz")
    with tarfile.open(tarball) as archive:
        paths = [Path(name) for name in archive.getnames()]
    strays = [
        str(path)
        for path in paths
        if path.parts[0] not in SHIPPED or any(part.startswith((".", "__pycache__")) for part in path.parts)
    ]
    if strays:
        sys.exit(f"The package holds what users do not need; extend build_ignore in galaxy.yml: {strays}")
    return tarball


def check_import(tarball: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:  # The importer writes its result into the cwd.
        if subprocess.run([sys.executable, "-m", "galaxy_importer.main", tarball], cwd=scratch).returncode:
            sys.exit("galaxy-importer rejected the package.")


def check_requirements(tarball: Path) -> None:
    """An execution environment that is built with the collection must get the SDK."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["ansible-galaxy", "collection", "install", "--force", "-p", scratch, tarball], check=True)
        found = Path(scratch, "found.txt")
        subprocess.run(["ansible-builder", "introspect", "--write-pip", found, scratch], check=True)
        if not found.exists() or not found.read_text().startswith("openstacksdk"):
            sys.exit("ansible-builder does not find openstacksdk through meta/execution-environment.yml.")


def main() -> None:
    shutil.rmtree(ROOT / "dist", ignore_errors=True)
    tarball = build(ROOT / "dist")
    check_import(tarball)
    check_requirements(tarball)
    print(f"Built and checked {tarball.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
