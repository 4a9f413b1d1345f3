"""Values that a preview cannot know, and where each will come from."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple
from urllib.parse import quote, unquote

from ._json import Json


class Unknown(str):
    """A value of which all or a part is only known after apply. Its text is what Ansible and the user see."""


KNOWN_AFTER_APPLY = Unknown("(known after apply)")

_PLACEHOLDER = re.compile(re.escape(KNOWN_AFTER_APPLY) + r" \[(\w+) (\S+): (\w+)(?: on ([^\s\]]+))?\]")

NEW_ID = "new_id"  # In place of an attribute: the id of a resource with that name other than the one in `scope`.
SUCCESSOR = "successor"  # The same, but only if that one is to be removed.


def is_unknown(value: object) -> bool:
    return isinstance(value, Unknown)


def has_placeholder(value: object) -> bool:
    """Return whether text from outside the planner spells an unknown value."""
    return isinstance(value, str) and KNOWN_AFTER_APPLY in value


def parse_unknown(text: str) -> str:
    """Return the text, as an `Unknown` if it has a placeholder."""
    return Unknown(text) if has_placeholder(text) else text


@dataclass(frozen=True, order=True)
class Origin:
    """Where an unknown value will come from: one attribute of one resource's result."""

    kind: str
    name: str
    attribute: str
    scope: str = ""  # The part of the resource that has the attribute, such as the NIC on a network.

    @property
    def placeholder(self) -> Unknown:
        """Return what stands for the value in a preview."""
        scope = f" on {quote(self.scope, safe='')}" if self.scope else ""
        return Unknown(f"{KNOWN_AFTER_APPLY} [{self.kind} {quote(self.name)}: {self.attribute}{scope}]")

    @property
    def token(self) -> str:
        """Return its form in a change id."""
        return ":".join(quote(part, safe="") for part in astuple(self) if part)


class Place(NamedTuple):
    """Where a placeholder stands among the texts that a change id covers."""

    text: int
    offset: int
    origin: Origin


def places_in(number: int, text: str) -> list[Place]:
    """Return the place of each placeholder with an origin in a text. `number` is that text's position."""
    found = _PLACEHOLDER.finditer(text)
    return [Place(number, each.start(), Origin(*map(unquote, each.groups("")))) for each in found]


def as_tokens(places: Sequence[Place]) -> list[str]:
    """Return places in the form that a change id has: each origin, and then its places."""
    return [
        origin.token + "".join(f"={each.text}.{each.offset}" for each in places if each.origin == origin)
        for origin in sorted({each.origin for each in places})
    ]


def parse_origin(token: str) -> Origin | None:
    """Return the origin in a token of a change id, or None if it is malformed."""
    parts = token.partition("=")[0].split(":")
    return Origin(*map(unquote, parts)) if len(parts) in (3, 4) else None


def parse_token(token: str) -> list[Place]:
    """Return the places in a token of a change id."""
    origin, places = parse_origin(token), re.findall(r"=([0-9]{1,9})\.([0-9]{1,9})", token)
    return [Place(int(text), int(offset), origin) for text, offset in places] if origin else []


def with_origins(result: Json, kind: str, name: str, scope: str = "") -> Json:
    """Add its origin to each value of a result that is unknown."""
    return {
        attribute: Origin(kind, name, attribute, scope).placeholder if value == KNOWN_AFTER_APPLY else value
        for attribute, value in result.items()
    }
