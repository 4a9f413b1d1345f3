"""Filter the values for generated arguments. A cloud holds some that a task would reject, or read as something else."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ..._arguments.nested import placeholder_problems
from ..._arguments.option import Arguments, Options
from ..._arguments.validate import clean
from ..._arguments.values import repeated
from ..._json import without_unset
from .arguments import SERVER_OPTIONS
from .fields import is_secret_key


def expressible(options: Options, **arguments: Any) -> Arguments:
    """Return the arguments that are set, and that a task would take exactly as they are."""
    given = without_unset(arguments)
    cleaned = clean({name: options[name] for name in given}, given, [])
    return {
        name: value
        for name, value in given.items()
        if cleaned.get(name) == value and not placeholder_problems({name: value})
    }


def expressible_metadata(metadata: Mapping[str, str]) -> dict[str, str]:
    """Return the entries that a task can give, and that are not known to be secret."""
    keys = [key for key in _distinct(metadata) if not is_secret_key(key)]
    return {key: metadata[key] for key in keys if expressible(SERVER_OPTIONS, metadata={key: metadata[key]})}


def expressible_tags(tags: Iterable[str]) -> list[str]:
    """Return the tags that a task can give."""
    return [tag for tag in _distinct(tags) if expressible(SERVER_OPTIONS, tags=[tag])]


def _distinct(items: Iterable[str]) -> list[str]:
    """Return the items in order, without any that differ only in case, which a task cannot list together."""
    ordered = sorted(items)
    clashing = repeated(item.lower() for item in ordered)
    return [item for item in ordered if item.lower() not in clashing]


def server_identity(server_id: str, name: str | None, name_is_unique: bool) -> Arguments:
    """Return the name, with the id only if the name is not enough. A server found by id can never be replaced."""
    named = expressible(SERVER_OPTIONS, name=name)
    return named if named and name_is_unique else named | {"id": server_id}
