"""Where a value that a preview cannot know will come from."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple
from urllib.parse import quote, unquote

from .._fields import KNOWN_AFTER_APPLY
from .resources import Json

_PLACEHOLDER = re.compile(re.escape(KNOWN_AFTER_APPLY) + r" \[(\w+) (\S+): (\w+)(?: on ([^\s\]]+))?\]")

SUCCESSOR = "successor"  # In place of an attribute: the id of the server that replaces the one in `scope`.


@dataclass(frozen=True, order=True)
class Origin:
    """One attribute of one resource's result."""

    kind: str
    name: str
    attribute: str
    scope: str = ""  # For an attribute of a NIC, the name of its network.

    @property
    def placeholder(self) -> str:
        """The text that stands for the value in a preview."""
        scope = f" on {quote(self.scope, safe='')}" if self.scope else ""
        return f"{KNOWN_AFTER_APPLY} [{self.kind} {quote(self.name, safe='')}: {self.attribute}{scope}]"


class Place(NamedTuple):
    """Where a placeholder stands among the texts that a change id covers."""

    text: int
    offset: int
    origin: Origin


def places_in(number: int, text: str) -> list[Place]:
    found = _PLACEHOLDER.finditer(text)
    return [Place(number, each.start(), Origin(*map(unquote, each.groups("")))) for each in found]


def as_tokens(places: Sequence[Place]) -> list[str]:
    """Their form in a change id: each origin, and then its places."""
    return [
        ":".join(quote(part, safe="") for part in astuple(origin) if part)
        + "".join(f"={each.text}.{each.offset}" for each in places if each.origin == origin)
        for origin in sorted({each.origin for each in places})
    ]


def parse_token(token: str) -> list[Place]:
    parts = token.partition("=")[0].split(":")
    places = re.findall(r"=([0-9]{1,9})\.([0-9]{1,9})", token) if len(parts) in (3, 4) else []
    return [Place(int(text), int(offset), Origin(*map(unquote, parts))) for text, offset in places]


def with_origins(result: Json, kind: str, name: str, scope: str = "") -> Json:
    """Add its origin to each value of a result that is unknown."""
    return {
        attribute: Origin(kind, name, attribute, scope).placeholder if value == KNOWN_AFTER_APPLY else value
        for attribute, value in result.items()
    }
