"""Pair what a task names with what the cloud has: a reference with its resource, and a list's entries by content."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Callable, TypeVar

from .catalog import Catalog
from .resource import Ref, ResourceType, T

A = TypeVar("A")
B = TypeVar("B")
_Chain = tuple[int, tuple[tuple[int, int], ...]]  # Its cost, and the new entry of each thing on it.


def match(entries: Sequence[A], things: Sequence[B], tiers: Sequence[Callable[[A, B], bool]]) -> list[B | None]:
    """Return the thing that each entry is paired with, or None.

    Each tier is looser than the last, and only serves entries still without a thing. An entry gives its thing up only
    if it can have another, so as many as possible are paired.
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


def match_cheapest(costs: Sequence[Mapping[int, int]]) -> dict[int, int]:
    """Pair as many entries with things as possible, at the lowest total cost. Returns the thing of each paired entry.

    `costs` has, for each entry, the cost of each thing that it could have.
    """
    holder: dict[int, int] = {}
    while True:
        # Each round pairs one more entry, by the cheapest chain of entries that give up their thing for another.
        chains: dict[int, _Chain] = dict.fromkeys(set(range(len(costs))) - set(holder.values()), (0, ()))
        waiting, complete = deque(sorted(chains)), []
        while waiting:
            entry = waiting.popleft()
            for thing, cost in costs[entry].items():
                total, moves = chains[entry][0] + cost, (*chains[entry][1], (thing, entry))
                other = holder.get(thing)
                if other is None:
                    complete.append((total, moves))
                elif other not in chains or total - costs[other][thing] < chains[other][0]:
                    chains[other] = total - costs[other][thing], moves
                    waiting.append(other)
        if not complete:
            return {entry: thing for thing, entry in holder.items()}
        holder.update(min(complete)[1])


def refers_to(catalog: Catalog, of: ResourceType[T], ref: Ref, resource_id: str) -> bool:
    """Return whether a reference means the resource with this id.

    It reads that resource's name and does not search by name, so others with the same name cannot interfere.
    """
    if ref.by == "id" or ref.value == resource_id:
        return ref.value == resource_id
    resource = catalog.get(of, resource_id)
    return resource is not None and resource.name == ref.value
