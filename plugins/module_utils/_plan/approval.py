"""Change ids, and whether a list of reviewed ids covers a change. docs/approving-plans.md has their format.

Users keep ids between a review and a run, so they are made only of argument names, values and resource ids.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any, Callable

from .._fields import ALLOW_STOPPING, is_unknown
from .._state.digest import Secret, digest
from .._state.origin import SUCCESSOR, Origin, Place, as_tokens, parse_token, places_in
from .._state.wanted import Given
from .change import Change, Plan, Removal

Resolver = Callable[[Origin], Iterable[str]]  # Finds what a value that was unknown at review has turned out to be.

_ID = re.compile(r"([0-9a-f]{8})([0-9a-f]{20})((?:-[0-9a-f]{12})*)((?:@[^@]+)*)")


def change_id(plan: Plan, change: Change) -> str:
    places: list[Place] = []

    def note_origins(number: int, text: str) -> str:
        places.extend(places_in(number, text))
        return text

    main = _resource_digest(plan, _name(plan)) + _change_digest(plan, change, change.consent, note_origins)
    removals = sorted({_removal_digest(plan, each) for each in change.removes})
    return "@".join(["-".join([main, *removals]), *as_tokens(places)])


def plan_ids(plan: Plan) -> list[str]:
    return list(dict.fromkeys(change_id(plan, change) for change in (*plan.changes, *plan.follow_ups)))


class Approval:
    """The ids of a reviewed plan."""

    def __init__(self, ids: Iterable[str], resolve: Resolver = lambda origin: ()) -> None:
        self._resolve = resolve
        self._changes: dict[str, dict[tuple[str, ...], set[str]]] = defaultdict(lambda: defaultdict(set))
        self._removals: set[str] = set()
        for found in filter(None, map(_ID.fullmatch, ids)):
            resource, change, removals, origins = found.groups()
            self._changes[resource][tuple(origins.split("@")[1:])].add(change)
            self._removals.update(removals.split("-")[1:])

    def covers(self, plan: Plan, change: Change) -> bool:
        may_remove = all(_removal_digest(plan, each) in self._removals for each in change.removes)
        if change.is_routine and change.removes:
            return may_remove or self._has(plan, change.part_of)
        if change.is_routine:
            return _resource_digest(plan, _name(plan)) in self._changes
        return may_remove and (self._has(plan, change) or self._has(plan, change.part_of))

    def _has(self, plan: Plan, change: Change | None) -> bool:
        if change is None:
            return False
        # What was approved on a running server may also be done while it is off.
        consents = [change.consent] if change.consent else [None, ALLOW_STOPPING]
        for name in (_name(plan), None):
            for tokens, digests in sorted(self._changes.get(_resource_digest(plan, name), {}).items()):
                as_reviewed = self._mask(plan, tokens)
                if any(_change_digest(plan, change, consent, as_reviewed) in digests for consent in consents):
                    return True
        return False

    def _mask(self, plan: Plan, tokens: Iterable[str]) -> Callable[[int, str], str]:
        """A function that puts a review's placeholders back, where a text has the values that they stood for."""
        places = sorted(place for token in tokens for place in parse_token(token))

        def values(origin: Origin) -> Iterable[str]:
            is_gone = _removal_digest(plan, ("server", origin.scope)) in self._removals
            return self._resolve(origin) if origin.attribute != SUCCESSOR or is_gone else ()

        def as_reviewed(number: int, text: str) -> str:
            for place in (each for each in places if each.text == number):
                fitting = [value for value in values(place.origin) if text.startswith(value, place.offset)]
                if fitting:
                    rest = text[place.offset + max(map(len, fitting)) :]
                    text = text[: place.offset] + place.origin.placeholder + rest
            return text

        return as_reviewed


def _name(plan: Plan) -> str:
    return plan.review_name or plan.name


def _resource_digest(plan: Plan, name: str | None) -> str:
    return digest(8, "resource", *plan.place, plan.kind, None if is_unknown(name) else name)


def _removal_digest(plan: Plan, removal: Removal) -> str:
    return digest(12, "removal", *plan.place, *removal)


def _change_digest(plan: Plan, change: Change, consent: str | None, edit_nth: Callable[[int, str], str]) -> str:
    numbers = count()

    def edit(text: str) -> str:
        return edit_nth(next(numbers), text)

    def public(value: Any) -> Any:
        if isinstance(value, Given):
            return public(value.arguments)
        if isinstance(value, Secret):
            return value.edited(edit).stretched(plan.place[0])
        if isinstance(value, Mapping):
            return {edit(key): public(item) for key, item in sorted(value.items()) if item is not None}
        if isinstance(value, (list, tuple)):
            return list(map(public, value))
        return edit(value) if isinstance(value, str) else value

    covered = {
        "name": _name(plan),
        "id": change.resource_id,
        "field": change.field,
        "action": change.action,
        "erases_data": change.erases,
        "wanted": change.wanted,
    }
    return digest(20, "change", *plan.place, plan.kind, public(covered) | ({"consent": consent} if consent else {}))
