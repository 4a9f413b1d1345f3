"""Build the collection's tarball, and check it as Galaxy would: python -m tools.dist"""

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


def main() -> None:
    shutil.rmtree(ROOT / "dist", ignore_errors=True)
    tarball = build(ROOT / "dist")
    check_import(tarball)
    print(f"Built and checked {tarball.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
