"""Fold the texts of resources that undergo the same change into one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._arguments.values import UUID_PATTERN

# Besides its name and id, what sets a resource apart from others that undergo the same change.
_ADDRESS = r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}|(?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{1,4}"


@dataclass(frozen=True)
class Fold:
    """Texts that differ only in their resources' own names, ids and addresses."""

    positions: list[int]
    lines: list[str]  # With a placeholder wherever they differ.
    values: dict[str, tuple[str, ...]]  # What each placeholder but {name} stands for, in the order of `positions`.


def fold_texts(texts: Sequence[tuple[object, str, Sequence[str]]]) -> list[Fold]:
    """Group the texts that differ only in their resources' names, ids and addresses.

    Each text is a key that must be equal within a group, a resource's name, and lines.
    """
    groups: dict[object, dict[int, list[str]]] = {}
    for position, (key, name, lines) in enumerate(texts):
        particular = rf"(?<![^\W_])({UUID_PATTERN}|{_ADDRESS}|{re.escape(name)})(?![^\W_])"
        parts = re.split(particular, "\n".join(lines))
        kinds = ["name" if part == name else _kind(part) for part in parts[1::2]]
        groups.setdefault((key, *parts[::2], *kinds), {})[position] = parts
    return [_merged(group, tuple(texts[position][1] for position in group)) for group in groups.values()]


def _kind(particular: str) -> str:
    return "id" if re.fullmatch(UUID_PATTERN, particular) else "address"


def _merged(group: Mapping[int, list[str]], names: tuple[str, ...]) -> Fold:
    placeholders: dict[tuple[str, ...], str] = {}
    counts: Counter[str] = Counter()
    text = ""
    for column in zip(*group.values()):
        if len(set(column)) > 1 and column != names and column not in placeholders:
            kind = _kind(column[0])
            counts[kind] += 1
            placeholders[column] = f"{{{kind}{counts[kind]}}}"
        text += column[0] if len(set(column)) == 1 else placeholders.get(column, "{name}")
    return Fold(list(group), text.split("\n"), {name: column for column, name in placeholders.items()})
