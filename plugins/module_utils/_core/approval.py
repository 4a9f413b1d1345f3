"""Change ids, and whether a list of reviewed ids covers a change. docs/approving-plans.md has their format.

Users keep ids between a review and a run, so they are made only of argument names, values and resource ids.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count, product
from typing import Any, Callable

from .._arguments.common import ALLOW_STOPPING
from .._digest import Secret, digest
from .._unknown import SUCCESSOR, Origin, Place, as_tokens, has_placeholder, parse_origin, parse_token, places_in
from .plan import Change, Plan, Removal
from .resource import Given

Resolver = Callable[[Origin], Iterable[str]]  # Finds what a value that was unknown at review has turned out to be.

_ID = re.compile(r"([0-9a-f]{8})([0-9a-f]{20})((?:-[0-9a-f]{12})*)((?:@[^@]+)*)")


def change_id(plan: Plan, change: Change, show: Callable[[str], str] = str) -> str:
    """Return the id of a change. In a preview, `show` puts placeholders in place of made-up values."""
    places: list[Place] = []

    def note_origins(number: int, text: str) -> str:
        places.extend(places_in(number, show(text)))
        return show(text)

    main = _resource_digest(plan, show(_name(plan))) + _change_digest(plan, change, change.consent, note_origins)
    removes = [tuple(map(show, each)) for each in change.removes]
    unknown = {place.origin.token for each in removes for part in each for place in places_in(0, part)}
    removals = sorted({_removal_digest(plan, each) for each in removes})
    return "@".join(["-".join([main, *removals]), *as_tokens(places), *sorted(unknown)])


def plan_ids(plan: Plan, show: Callable[[str], str] = str) -> list[str]:
    """Return the ids of a plan's changes and follow-ups, each once."""
    return list(dict.fromkeys(change_id(plan, change, show) for change in (*plan.changes, *plan.follow_ups)))


class Approval:
    """The ids of a reviewed plan."""

    def __init__(
        self, ids: Iterable[str], resolve: Resolver = lambda origin: (), show: Callable[[str], str] = str
    ) -> None:
        """Read the ids. `show` is as for `change_id`, for plans that rest on predictions."""
        self._show = show
        self._resolve = resolve
        self._changes: dict[str, dict[tuple[str, ...], set[str]]] = defaultdict(lambda: defaultdict(set))
        self._removals: set[str] = set()
        for found in filter(None, map(_ID.fullmatch, ids)):
            resource, change, removals, origins = found.groups()
            self._changes[resource][tuple(origins.split("@")[1:])].add(change)
            self._removals.update(removals.split("-")[1:])

    def covers(self, plan: Plan, change: Change) -> bool:
        """Return whether the reviewed ids approve this change and all that it removes."""
        may_remove = all(self._may_remove(plan, tuple(map(self._show, each))) for each in change.removes)
        if change.is_routine and change.removes:
            return may_remove or self._has(plan, change.part_of)
        if change.is_routine:
            return _resource_digest(plan, _name(plan)) in self._changes
        return may_remove and self._has(plan, change)

    def _may_remove(self, plan: Plan, removal: Removal) -> bool:
        if _removal_digest(plan, removal) in self._removals:
            return True
        reviewed = self._changes.get(_resource_digest(plan, _name(plan)), {})
        origins = {origin for tokens in reviewed for token in tokens if (origin := parse_origin(token))}
        spellings = [
            [part, *(each.placeholder for each in origins if part in self._values(plan, each))] for part in removal
        ]
        return any(_removal_digest(plan, each) in self._removals for each in product(*spellings))

    def _values(self, plan: Plan, origin: Origin) -> Iterable[str]:
        """Return what an unknown value may have become. A successor counts only if the old one was to be deleted."""
        is_gone = _removal_digest(plan, (origin.kind, origin.scope)) in self._removals
        return self._resolve(origin) if origin.attribute != SUCCESSOR or is_gone else ()

    def _has(self, plan: Plan, change: Change | None) -> bool:
        """Return whether this change, or one that it is part of, was reviewed."""
        if change is None:
            return False
        # What was approved on a running resource may also be done while it is off.
        consents = [change.consent] if change.consent else [None, ALLOW_STOPPING]
        for name in (_name(plan), None):
            for tokens, digests in sorted(self._changes.get(_resource_digest(plan, name), {}).items()):
                as_reviewed = self._mask(plan, tokens)
                if any(_change_digest(plan, change, consent, as_reviewed) in digests for consent in consents):
                    return True
        return self._has(plan, change.part_of)

    def _mask(self, plan: Plan, tokens: Iterable[str]) -> Callable[[int, str], str]:
        """Return a function that puts a review's placeholders back where a text has the values that they stood for."""
        places = sorted(place for token in tokens for place in parse_token(token))

        def as_reviewed(number: int, text: str) -> str:
            text = self._show(text)
            for place in (each for each in places if each.text == number):
                fitting = [value for value in self._values(plan, place.origin) if text.startswith(value, place.offset)]
                if fitting:
                    rest = text[place.offset + max(map(len, fitting)) :]
                    text = text[: place.offset] + place.origin.placeholder + rest
            return text

        return as_reviewed


def _name(plan: Plan) -> str:
    return plan.review_name or plan.name


def _resource_digest(plan: Plan, name: str | None) -> str:
    return digest(8, "resource", *plan.place, plan.kind, None if has_placeholder(name) else name)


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
