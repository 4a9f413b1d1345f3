"""Helpers for the plain data that arguments, requests and results are made of."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

Json = dict[str, Any]


def without_nulls(mapping: Json) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if value is not None}


def without_unset(arguments: Mapping[str, Any]) -> Json:
    """Return the entries whose values are not None, False, 0 or empty."""
    return {name: value for name, value in arguments.items() if value}


def map_texts(value: Any, edit: Callable[[str], Any], edit_key: Callable[[str], str] = str) -> Any:
    """Copy nested data, with `edit` applied to each text that is a value."""
    if isinstance(value, dict):
        return {edit_key(key): map_texts(item, edit, edit_key) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [map_texts(item, edit, edit_key) for item in value]
    return edit(value) if isinstance(value, str) else value
