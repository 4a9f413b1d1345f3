"""What the tasks of one run share through its private temporary directory: the login and look-ups."""

from __future__ import annotations

import contextlib
import fcntl
import hmac
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Workers inherit it from the controller. It never reaches the disk, so a file's name says nothing of a password.
_RUN_KEY = os.urandom(32)


class SharedStore:
    """JSON values in files, for the tasks with one identity. Without a directory or an identity, it keeps nothing."""

    def __init__(self, directory: str | None, identity: object) -> None:
        self._directory = Path(directory) if directory and identity else None
        self._identity = identity

    def _name(self, key: object) -> str:
        return "stackplan-" + hmac.new(_RUN_KEY, json.dumps([self._identity, key]).encode(), "sha256").hexdigest()

    def get(self, key: object) -> Any:
        if self._directory is None:
            return None
        try:
            return json.loads((self._directory / self._name(key)).read_bytes())
        except FileNotFoundError:
            return None

    def put(self, key: object, value: object) -> None:
        if self._directory is not None:
            write_privately(self._directory / self._name(key), json.dumps(value).encode())

    def turn(self, key: object) -> contextlib.AbstractContextManager[None]:
        """Let one worker at a time make a value, so that forks do not all log in."""
        return locked(self._directory / f"{self._name(key)}.lock") if self._directory else contextlib.nullcontext()


def write_privately(path: Path, data: bytes) -> None:
    """Write a file that only its owner can read, and that others see whole or not at all."""
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(data)
    Path(file.name).replace(path)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock that other processes wait for."""
    descriptor = os.open(path, os.O_CREAT | os.O_WRONLY, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
