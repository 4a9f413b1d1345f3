"""A catalog that shows the cloud with changes that are only predicted."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from .._versions import Version
from .catalog import Catalog
from .resource import A, Question, ResourceType, S, T

Tables = dict[str, dict[Any, Any]]


class Overlay:
    """A catalog that answers from its own tables where they have an entry, and otherwise from the one below it."""

    def __init__(self, base: Catalog) -> None:
        self.base = base
        self._tables: Tables = defaultdict(dict)
        self._indexes: dict[str, dict[str, dict[str | None, dict[str, None]]]] = defaultdict(dict)  # Of ids.
        self.added: Tables = defaultdict(dict)  # The entries that `load` did not bring.

    def load(self, tables: Tables) -> None:
        """Take over what another overlay has added."""
        self._indexes.clear()
        for name, entries in tables.items():
            self._tables[name].update(entries)

    def absorb(self, upper: Overlay) -> None:
        """Add the changes of an overlay that lies over this one."""
        self._indexes.clear()
        for name, entries in upper.added.items():
            for key, value in entries.items():
                if not (name.endswith(" before") and key in self._tables[name]):
                    self._set(name, key, value)

    def put(self, of: ResourceType[T], resource: T, is_stand_in: bool = False) -> T:
        """Add a resource, or replace the one with its id, and return it."""
        self._change(of, resource.id, resource)
        for name, index in self._indexes[of.label].items():
            _enter(index, of, name, resource)
        if is_stand_in:
            self._set("stand-ins", resource.id, True)
        return resource

    def edit(self, of: ResourceType[T], resource_id: str, **fields: Any) -> T | None:
        """Change attributes of a resource, if it exists."""
        found = self._get(of, resource_id)
        return found and self.put(of, replace(found, **fields))

    def remove(self, of: ResourceType[T], resource_id: str) -> None:
        self._change(of, resource_id, None)

    def answer(self, question: Question[S, A], subject: S, answer: A) -> None:
        """Set the answer that `ask` gives about a subject."""
        self._set(question.label, question.key(subject), answer)

    @property
    def project_id(self) -> str:
        return self.base.project_id

    @property
    def user_id(self) -> str | None:
        return self.base.user_id

    @property
    def region(self) -> str | None:
        return self.base.region

    def version(self, service: str) -> Version | None:
        return self.base.version(service)

    def get(self, of: ResourceType[T], resource_id: str) -> T | None:
        return self._get(of, resource_id)

    def search(self, of: ResourceType[T], **filters: str) -> Sequence[T]:
        return self._merged(of, self.base.search(of, **filters), {name: [value] for name, value in filters.items()})

    def search_any(self, of: ResourceType[T], name: str, values: Sequence[str]) -> Sequence[T]:
        return self._merged(of, self.base.search_any(of, name, values), {name: values})

    def ask(self, question: Question[S, A], subject: S) -> A:
        answers, key = self._tables[question.label], question.key(subject)
        return cast(A, answers[key]) if key in answers else self.base.ask(question, subject)

    def edits(self, of: ResourceType[T]) -> Sequence[tuple[T | None, T | None]]:
        before = self._tables[f"{of.label} before"]
        return [*self.base.edits(of), *((before[key], after) for key, after in self._tables[of.label].items())]

    def is_stand_in(self, resource_id: str) -> bool:
        return resource_id in self._tables["stand-ins"] or self.base.is_stand_in(resource_id)

    def _get(self, of: ResourceType[T], resource_id: str) -> T | None:
        own = self._tables[of.label]
        return own[resource_id] if resource_id in own else self.base.get(of, resource_id)

    def _set(self, table: str, key: object, value: object) -> None:
        self._tables[table][key] = self.added[table][key] = value

    def _change(self, of: ResourceType[T], resource_id: str, resource: T | None) -> None:
        if resource_id not in self._tables[of.label]:
            self._set(f"{of.label} before", resource_id, self.base.get(of, resource_id))
        self._set(of.label, resource_id, resource)

    def _merged(self, of: ResourceType[T], below: Sequence[T], filters: Mapping[str, Sequence[str]]) -> Sequence[T]:
        own = self._tables[of.label]
        if not own:
            return below
        asked = {name: set(values) for name, values in filters.items()}

        def matches(resource: T) -> bool:
            values = {name: of.values(resource, name) for name in asked}
            return all(found is None or not asked[name].isdisjoint(found) for name, found in values.items())

        ids = dict.fromkeys(own if not filters else self._candidates(of, *next(iter(filters.items()))))
        return [
            *(each for each in below if each.id not in own),
            *(each for key in ids if (each := own[key]) and matches(each)),
        ]

    def _candidates(self, of: ResourceType[T], name: str, values: Sequence[str]) -> list[str]:
        """Return the ids of the own resources that have, or once had, one of these values."""
        indexes = self._indexes[of.label]
        if name not in indexes:
            indexes[name] = {}
            for each in filter(None, self._tables[of.label].values()):
                _enter(indexes[name], of, name, each)
        return [key for value in (*values, _ANY) for key in indexes[name].get(value, ())]


_ANY = "\0"  # Files the resources for which only the cloud could check a filter.


def _enter(index: dict[str | None, dict[str, None]], of: ResourceType[T], name: str, resource: T) -> None:
    values = of.values(resource, name)
    for value in [_ANY] if values is None else values:
        index.setdefault(value, {})[resource.id] = None
