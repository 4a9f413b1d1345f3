"""Values, lists and tables as text for people."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Callable


def shown(value: Any) -> str:
    if value is None:
        return "(none)"
    if isinstance(value, str) and value and value.isprintable() and value == value.strip():
        return value
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{shown(key)}: {shown(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(shown, value)) + "]"
    return json.dumps(value)


def one_line(text: str) -> str:
    """So that a name or a fault cannot pose as further lines of a plan, or steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def wrapped(text: str, width: int, indent: str = "") -> list[str]:
    """Names and ids stay whole."""
    return textwrap.wrap(text, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False)


def abridged(items: Iterable[str], limit: int, rest: Callable[[int], str]) -> list[str]:
    """The first few, and then a word on how many were left out."""
    listed = list(items)
    return listed if len(listed) <= limit else [*listed[:limit], rest(len(listed) - limit)]


def some(names: Iterable[str], limit: int = 8) -> str:
    listed = list(names)
    return ", ".join(listed[:limit]) + (f" and {len(listed) - limit} more" if len(listed) > limit else "")
