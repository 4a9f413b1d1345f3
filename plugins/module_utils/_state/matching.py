"""Pair what a task names with what the cloud has: a reference with its resource, and a list's entries by content."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable, TypeVar

from .catalog import Catalog, Kind, T
from .wanted import Ref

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


def refers_to(catalog: Catalog, kind: Kind[T], ref: Ref, resource_id: str) -> bool:
    """Asks what the resource is called, not what the name means now, so namesakes cannot interfere."""
    if ref.by == "id" or ref.value == resource_id:
        return ref.value == resource_id
    resource = catalog.get(kind, resource_id)
    return resource is not None and resource.name == ref.value
