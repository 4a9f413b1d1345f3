"""How one argument is declared, and its translation into an Ansible argument spec."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Callable

Arguments = dict[str, Any]


@dataclass(frozen=True)
class Option:
    """The declaration of one argument: its type, its default and its checks."""

    type: str = "str"
    elements: str | None = None
    options: Mapping[str, Option] | None = None
    aliases: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    default: Any = None
    required: bool = False
    verbatim: bool = False  # Free text: not stripped, and "" is a value.
    convert: Callable[[Any], Any] | None = None  # Checks a value or element; raises ValueError.
    when_blank: Any = None  # What null and "" mean, where that is not "omitted".
    selects: bool = False  # Omitting it selects everything, so a blank in it or in its place is an error.
    alternative: str = ""  # The option beside which it may be blank all the same.
    keeps_repeats: bool = False  # In a list of text.
    at_most: int = 1000  # Entries of a list.
    opaque: bool = False  # Its suboptions are documented elsewhere, so Ansible is not told of them.


Options = Mapping[str, Option]


def spellings(options: Options) -> set[str]:
    """Return all names and aliases of the options."""
    return {spelling for name, option in options.items() for spelling in (name, *option.aliases)}


def argument_spec(options: Options) -> dict[str, dict[str, Any]]:
    """Return the options as an Ansible argument spec."""
    return {name: _entry(option) for name, option in options.items()}


def _entry(option: Option) -> dict[str, Any]:
    entry = {
        "type": option.type,
        "elements": option.elements,
        "aliases": list(option.aliases) or None,
        "choices": list(option.choices) or None,
        "default": option.default,
        "required": option.required or None,
        "no_log": False,  # No argument is ever logged or echoed: see _core/module.py.
        "options": argument_spec(option.options) if option.options and not option.opaque else None,
    }
    return {key: value for key, value in entry.items() if value is not None}
