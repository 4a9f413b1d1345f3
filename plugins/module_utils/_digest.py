"""Salted digests, which stand for values in the record and in change ids. See docs/record.md."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Callable

PASSWORD_ROUNDS = 600_000
DOCUMENT_ROUNDS = 10_000


@dataclass(frozen=True)
class Secret:
    """A value that only ever leaves the task as a request body or a stretched digest."""

    field_name: str
    rounds: int
    compared: bytes = field(repr=False)  # Empty means "none".
    sent: Any = field(repr=False, compare=False)

    def __bool__(self) -> bool:
        return bool(self.compared)

    def edited(self, edit: Callable[[str], str]) -> Secret:
        """Return the secret with `edit` applied to the text that is compared."""
        text = edit(self.compared.decode("utf-8", "surrogateescape"))
        return replace(self, compared=text.encode("utf-8", "surrogateescape"))

    def stretched(self, project_id: str) -> str:
        """Return its PBKDF2 digest, salted with the project and the field's name."""
        return _stretch(self.compared, f"sp1:{project_id}:{self.field_name}".encode(), self.rounds)


@lru_cache(maxsize=8192)
def _stretch(value: bytes, salt: bytes, rounds: int) -> str:
    return hashlib.pbkdf2_hmac("sha256", value, salt, rounds).hex()


def digest(length: int, *parts: object) -> str:
    """Return the first `length` hex digits of the SHA-256 of the parts as JSON."""
    text = json.dumps(parts, separators=(",", ":"), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:length]
