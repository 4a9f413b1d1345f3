"""Find the entries that refs point to, and fill in their values."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, Callable

from ..._arguments.refs import REF, ref_path
from ..._arguments.validate import scalar_text
from ..._errors import TaskError
from ..._json import Json
from ..._wording import some
from .arguments import Entry


def paths_in(value: object) -> list[str]:
    """Return the path of each ref in a value, at any depth."""
    return [ref_path(token) or "" for token in REF.finditer(str(value))]


def target_of(entries: Mapping[str, Entry], path: str) -> tuple[str, list[str]] | None:
    """Return the key of the entry that a path means and the rest of the path, or None. The longest name wins."""
    parts = path.split(".")
    keys = ((".".join(parts[:end]), parts[end:]) for end in range(len(parts) - 1, 1, -1))
    return next((each for each in keys if each[0] in entries), None)


class UnusableRefError(TaskError):
    """A ref whose attribute does not exist, or whose value does not fit its place."""


def filled(value: Any, look_up: Callable[[str], Any]) -> Any:
    """Copy a value with each ref replaced. One that stands alone keeps its type, and a list in a list is spread out."""
    if isinstance(value, dict):
        return {key: filled(item, look_up) for key, item in value.items()}
    if isinstance(value, list):
        items = [(item, filled(item, look_up)) for item in value]
        return [
            each for item, new in items for each in (new if isinstance(item, str) and isinstance(new, list) else [new])
        ]
    if not isinstance(value, str):
        return value

    def as_text(token: re.Match[str]) -> str:
        found = look_up(path := ref_path(token) or "")
        if isinstance(found, (dict, list)):
            raise UnusableRefError(f"the ref {path} is not a single value, so it cannot be part of a text")
        return scalar_text(found)

    alone = REF.fullmatch(value)
    return look_up(ref_path(alone) or "") if alone else REF.sub(as_text, value)


def attribute_of(result: Json, path: str, parts: Sequence[str]) -> Any:
    """Return the part of a result that the rest of a path names."""
    value: Any = result
    for position, part in enumerate(parts):
        rest = ".".join(parts[position:])
        if isinstance(value, dict) and rest in value:  # A key may hold dots.
            value = value[rest]
            break
        choices = (
            dict(zip(map(str, count()), value)) if isinstance(value, list) else value if isinstance(value, dict) else {}
        )
        if part not in choices:
            raise UnusableRefError(f"the ref {path} names no attribute; there is {some(choices, 30) or 'none'}")
        value = choices[part]
    if value is None:
        raise UnusableRefError(f"the ref {path} has no value")
    return value
