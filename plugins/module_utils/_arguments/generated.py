"""For code that writes arguments: a cloud holds values that a task would reject, or read as something else."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .._fields import is_secret_key
from .nested import placeholders
from .option import Arguments, Options
from .server import SERVER
from .validate import clean
from .values import repeated, without_unset


def expressible(options: Options, **arguments: Any) -> Arguments:
    """Those that are set, and that a task would take exactly as they are."""
    given = without_unset(arguments)
    cleaned = clean({name: options[name] for name in given}, given, [])
    return {
        name: value for name, value in given.items() if cleaned.get(name) == value and not placeholders({name: value})
    }


def expressible_metadata(metadata: Mapping[str, str]) -> dict[str, str]:
    """The entries that a task can give, and that are not known to be secret."""
    keys = [key for key in _distinct(metadata) if not is_secret_key(key)]
    return {key: metadata[key] for key in keys if expressible(SERVER, metadata={key: metadata[key]})}


def expressible_tags(tags: Iterable[str]) -> list[str]:
    return [tag for tag in _distinct(tags) if expressible(SERVER, tags=[tag])]


def _distinct(items: Iterable[str]) -> list[str]:
    """A task cannot list two that differ only in case."""
    ordered = sorted(items)
    clashing = repeated(item.lower() for item in ordered)
    return [item for item in ordered if item.lower() not in clashing]


def server_identity(server_id: str, name: str | None, name_is_unique: bool) -> Arguments:
    """The name alone where that will do, since a server found by id can never be replaced."""
    named = expressible(SERVER, name=name)
    return named if named and name_is_unique else named | {"id": server_id}
