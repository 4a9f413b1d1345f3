"""Pair the entries of a list with the things that they describe, by content and not by order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable, TypeVar

A = TypeVar("A")
B = TypeVar("B")


def match(entries: Sequence[A], things: Sequence[B], tiers: Sequence[Callable[[A, B], bool]]) -> list[B | None]:
    """Each entry's thing. Every tier is looser than the last, and only serves entries still without one.

    An entry gives its thing up only if it can have another, so as many as possible are paired.
    """
    holder: dict[int, int] = {}

    def place(entry: int, fits: Callable[[A, B], bool], tried: set[int]) -> bool:
        fitting = [index for index, thing in enumerate(things) if fits(entries[entry], thing)]
        for index in sorted(fitting, key=lambda index: index in holder):
            if index not in tried:
                tried.add(index)
                if index not in holder or place(holder[index], fits, tried):
                    holder[index] = entry
                    return True
        return False

    for fits in tiers:
        for entry in range(len(entries)):
            if entry not in holder.values():
                place(entry, fits, set())
    found = {entry: things[index] for index, entry in holder.items()}
    return [found.get(entry) for entry in range(len(entries))]
