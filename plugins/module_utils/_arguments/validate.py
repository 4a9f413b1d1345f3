"""Turn arguments as users type them into one clean form, and collect every problem on the way.

Ansible's own validator stops at some errors, quotes secrets in others, and cannot treat "" as omitted.
"""

from __future__ import annotations

import datetime
import difflib
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable

from ansible.module_utils.common.validation import check_type_bool, check_type_dict, check_type_int

from .._unknown import has_placeholder
from .foreign_names import FOREIGN_NAMES
from .option import Arguments, Option, Options, spellings
from .refs import REF


def plain(value: Any) -> Any:
    """Copy into JSON's types, which decrypts vaulted text and spells dates out."""
    if value is None or isinstance(value, (bool, bytes)):
        return value
    if isinstance(value, Mapping):
        return {scalar_text(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set)):
        return [plain(item) for item in value]
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    return "".join(str(value))  # str() alone can return one of Ansible's marked subclasses.


def scalar_text(value: object) -> str:
    """Return a value as text, with booleans in lower case as YAML writes them."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def key_start(key: str) -> str:
    """Return the part of a key that a message may quote. The rest may be a secret value that is joined to it."""
    return re.split(r"[:=\s]", key)[0]


def clean(options: Options, given: Arguments, problems: list[str], path: str = "") -> Arguments:
    """Return the arguments under their canonical names, without omitted and invalid ones. Adds to `problems`."""
    known = spellings(options)
    problems += [_unknown(path, name, value, options) for name, value in given.items() if name not in known]
    cleaned = {}
    for name, option in options.items():
        count = len(problems)
        spelled = [spelling for spelling in (name, *option.aliases) if spelling in given]
        values = [_value(option, given[spelling], problems, path + spelling) for spelling in spelled]
        values = [value for value in values if value is not None]
        if any(value != values[0] for value in values):
            problems.append(f"{path}{' and '.join(spelled)} are one option, but have different values")
        if values or option.default is not None:
            cleaned[name] = values[0] if values else option.default
        elif option.required and len(problems) == count:
            problems.append(f"{path}{name} is required")
        elif option.selects and spelled and len(problems) == count and _is_blank(given.get(option.alternative)):
            problems.append(f"{path}{name} is blank: give it a value, or leave it out")
    return cleaned


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def follows_from(problem: str, invalid: str) -> bool:
    """Return whether a rule's problem only says that an invalid argument, which `clean` left out, is missing."""
    path = re.sub(r"^(defaults|instances\[[0-9]+\])\.", "", invalid.split()[0])
    parent, name = path.rpartition(".")[::2]
    words = set(re.split(r"[ ,.]", problem))
    is_named = problem.startswith(path) or (problem.startswith(parent) and name in words)
    return is_named and bool(words & {"required", "needs", "either"})


def _unknown(path: str, name: str, value: Any, options: Options) -> str:
    """Return the problem of an unknown key.

    It quotes little, since a typo in YAML's {...} turns a value, which may be secret, into a key or the end of one.
    """
    start = key_start(name)
    if value is None and start not in spellings(options) and start not in FOREIGN_NAMES:
        return (
            f"{path.rstrip('.') or 'the task'} has a key that is not an option and has no value: "
            "put a space after each colon, and quote text that holds a comma"
        )
    if start != name:
        return f"{path}{start} is joined to its value: put a colon and a space between them"
    ours = [option for option in FOREIGN_NAMES.get(name, ()) if option.split(".")[0] in options]
    if ours:
        return f"{path}{name} is not an option here: use {' or '.join(ours)}"
    close = difflib.get_close_matches(name, list(options), 1)
    return f"{path}{name} is not an option" + (f": did you mean {close[0]}?" if close else "")


def _value(option: Option, value: Any, problems: list[str], path: str) -> Any:
    if value is None or (_is_blank(value) and not option.verbatim):
        return option.when_blank
    try:
        if option.type == "list":
            return _list(option, value, problems, path)
        if isinstance(value, str) and REF.search(value):  # It is checked once its value is known.
            return value
        value = _CONVERTERS[option.type](option, value)
        if option.options is not None:
            value = clean(option.options, value, problems, f"{path}.")
        if option.choices:
            value = _choice(option, value)
        return option.convert(value) if option.convert and not has_placeholder(value) else value
    except ValueError as error:
        problems.append(f"{path} {error}")
        return None


def _list(option: Option, value: Any, problems: list[str], path: str) -> list[Any]:
    if isinstance(value, str) and option.elements == "str":
        value = value.strip().replace("\n", ",").removesuffix(",").split(",")
    if isinstance(value, list) and len(value) > option.at_most:
        raise ValueError(f"has {len(value)} entries, and the limit is {option.at_most}")
    element = replace(option, type=option.elements or "raw", when_blank=None)
    items = []
    for index, given in enumerate(value if isinstance(value, list) else [value]):
        count = len(problems)
        item = _value(element, given, problems, f"{path}[{index}]")
        if item is not None:
            items.append(item)
        elif option.selects and len(problems) == count:
            problems.append(f"{path}[{index}] is blank: give it a value, or leave it out")
        elif option.options and len(problems) > count:
            items.append({})  # So that later problems name the other entries by their right places.
    return list(dict.fromkeys(items)) if option.elements == "str" and not option.keeps_repeats else items


def _choice(option: Option, value: str) -> str:
    if value.lower() not in option.choices:
        raise ValueError(f"must be one of {', '.join(option.choices)}, not {value!r}")
    return value.lower()


def _text(option: Option, value: Any) -> str:
    if isinstance(value, (bool, float)):
        raise ValueError("was read as a boolean or a decimal number, which loses its spelling: quote it")
    if not isinstance(value, (str, int)):
        hint = " (if a template made it, end that with | string)" if option.verbatim else ""
        raise ValueError(f"must be text, not {type(value).__name__}{hint}")
    return str(value) if option.verbatim else str(value).strip()


def _integer(option: Option, value: Any) -> int:
    try:
        if not isinstance(value, bool):
            return int(check_type_int(int(value) if isinstance(value, float) and value % 1 == 0 else value))
    except (TypeError, ArithmeticError):
        pass
    raise ValueError(f"must be a whole number, not {value!r}")


def _boolean(option: Option, value: Any) -> bool:
    try:
        return bool(check_type_bool(value))
    except TypeError:
        raise ValueError(f"must be true or false, not {value!r}") from None


def _dictionary(option: Option, value: Any) -> Arguments:
    if isinstance(value, list) and len(value) <= 1:  # Terraform writes a block as a list.
        value = value[0] if value else {}
    try:
        if isinstance(value, str) and option.options and not value.lstrip().startswith("{"):
            raise TypeError  # Read as key=value, its text would be quoted as an unknown option, and may be secret.
        return dict(plain(check_type_dict(value)))
    except (TypeError, ValueError):
        example = ", such as {name: ...}" if "name" in (option.options or ()) else ""
        raise ValueError(f"must be a dictionary{example}, not {type(value).__name__}") from None


_CONVERTERS: dict[str, Callable[[Option, Any], Any]] = {
    "str": _text,
    "path": lambda option, value: str(Path(os.path.expandvars(_text(option, value))).expanduser()),
    "int": _integer,
    "bool": _boolean,
    "dict": _dictionary,
    "raw": lambda option, value: value,
}
