"""Values, lists and tables as text for people."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Callable

HIDDEN = "(hidden)"


def shown(value: Any) -> str:
    """Return a value as text for one line of a diff. Text is quoted only if it would be unclear otherwise."""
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
    """Escape unprintable characters, so that a name or a fault cannot add lines to a plan or control the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 server" or "2 servers"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return rows as lines whose columns line up."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def wrapped(text: str, width: int, indent: str = "") -> list[str]:
    """Wrap text into lines, without breaking names and ids."""
    return textwrap.wrap(text, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False)


def abridged(items: Iterable[str], limit: int, rest: Callable[[int], str]) -> list[str]:
    """Return the first `limit` items, and then what `rest` says about the number left out."""
    listed = list(items)
    return listed if len(listed) <= limit else [*listed[:limit], rest(len(listed) - limit)]


def some(names: Iterable[str], limit: int = 8) -> str:
    """Join the first `limit` names with commas, and say how many more there are."""
    listed = list(names)
    return ", ".join(listed[:limit]) + (f" and {len(listed) - limit} more" if len(listed) > limit else "")


def noun(kind: str) -> str:
    """Return the name of a kind as words, such as "floating IP" for floating_ip."""
    return kind.replace("_ip", " IP").replace("_", " ")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
