"""What a planner may ask about the cloud. Each question has one answer throughout a plan."""

from __future__ import annotations

import contextlib
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Callable, Protocol, cast

from .._cloud.cloud import Cloud
from .._json import Json
from .._unknown import is_unknown
from .._versions import Version
from .resource import PLANNED_ID, A, Question, ResourceType, S, T


class Catalog(Protocol):
    """The read-only view of the cloud that plans are made from."""

    @property
    def project_id(self) -> str:
        """Return the project of the credentials."""

    @property
    def user_id(self) -> str | None:
        """Return the user of the credentials, or None if they are a bare token."""

    @property
    def region(self) -> str | None:
        """Return the region, or None if the configuration names none."""

    def version(self, service: str) -> Version | None:
        """Return the highest microversion of a service, or None if the cloud lacks it."""

    def get(self, of: ResourceType[T], resource_id: str) -> T | None:
        """Return the resource with this id, or None if there is none. A failed read raises an error."""

    def search(self, of: ResourceType[T], **filters: str) -> Sequence[T]:
        """Return the resources that match all filters. A name is matched exactly."""

    def search_any(self, of: ResourceType[T], name: str, values: Sequence[str]) -> Sequence[T]:
        """Return the resources that match one filter with any of these values, in few requests."""

    def ask(self, question: Question[S, A], subject: S) -> A:
        """Return the answer about one subject."""

    def edits(self, of: ResourceType[T]) -> Sequence[tuple[T | None, T | None]]:
        """Return each resource that earlier tasks of a preview would change, as it is and as it would be."""

    def is_stand_in(self, resource_id: str) -> bool:
        """Return whether a preview only assumes that another collection's task makes this resource."""


def _is_made_up(value: object) -> bool:
    return is_unknown(value) or (isinstance(value, str) and value.startswith(PLANNED_ID))


class CloudCatalog:
    """A catalog that answers from the cloud, and asks it each question once."""

    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._stable: dict[object, Any] = {}
        self._lock = threading.Lock()
        self._volatile: dict[object, Any] = {}
        self._asked: Counter[object] = Counter()
        self.expected: dict[str, frozenset[str]] = {}  # By filter: if one of these values is searched for, all are.
        self.in_bulk = False
        self._may_share: bool | None = None  # None until it is decided.
        self.has_shared = False  # Whether any answer came from an earlier task.

    def renewed(self, cloud: Cloud) -> CloudCatalog:
        """Return a catalog for after a write, which remembers only stable ids and names."""
        catalog = CloudCatalog(cloud)
        catalog._stable, catalog._lock, catalog._may_share = self._stable, self._lock, False
        return catalog

    def forget(self) -> None:
        """Drop all but the stable ids and names."""
        self._volatile.clear()

    def start_sharing(self) -> None:
        """Take stable look-ups from earlier tasks, unless those have already led to a change."""
        self._may_share = self._may_share is not False

    def stop_sharing(self) -> None:
        """Drop what earlier tasks have read, and take no more from them."""
        self._stable.clear()
        self._may_share = self.has_shared = False

    @property
    def project_id(self) -> str:
        return self._cloud.project_id

    @property
    def user_id(self) -> str | None:
        return self._cloud.session.user_id(self._cloud.clock)

    @property
    def region(self) -> str | None:
        return self._cloud.session.region.region_name or None

    def version(self, service: str) -> Version | None:
        return self._cloud.api(service).version if service == "nova" or self._cloud.api(service).is_offered else None

    def get(self, of: ResourceType[T], resource_id: str) -> T | None:
        if _is_made_up(resource_id):
            return None
        if (of, resource_id) not in self._memory(of):
            if of.is_short_list:
                self._list(of, {})
            else:
                self._index(of, "id")
        return next(iter(self._rows(of, resource_id, lambda: of.read_one(self._cloud, resource_id))), None)

    def search(self, of: ResourceType[T], **filters: str) -> Sequence[T]:
        if any(map(_is_made_up, filters.values())):
            return []
        for name, value in filters.items():
            if len(filters) == 1 and (of, name, value) in self._memory(of):
                return list(self._memory(of)[of, name, value])
            index = self._index(of, name) if len(filters) == 1 and name in of.bulk_filters else None
            if index is not None and (value in index or not of.lists_other_projects):
                return index.get(value, [])
        found = self._list(of, {} if of.is_short_list else filters)
        return [each for each in found if filters.get("name") in (None, each.name)]

    def search_any(self, of: ResourceType[T], name: str, values: Sequence[str]) -> Sequence[T]:
        memory, expected = self._memory(of), self.expected.get(name, frozenset())
        unread = {value for value in values if (of, name, value) not in memory and not _is_made_up(value)}
        if unread:
            unread |= expected if unread & expected else set()
            self.remember(of, name, unread, _parsed(memory, of, of.read(self._cloud, {name: sorted(unread)})))
        return [each for value in dict.fromkeys(values) for each in memory.get((of, name, value), ())]

    def remember(self, of: ResourceType[T], name: str, values: Iterable[str], found: Iterable[T]) -> None:
        """Let the searches answer for these values from resources that are known to include all that match."""
        index = _indexed(of, name, found)
        self._memory(of).update({(of, each.id): [each] for alike in index.values() for each in alike})
        self._memory(of).update({(of, name, value): index.get(value, []) for value in values})

    def read_in_bulk(self, types: Iterable[ResourceType[Any]]) -> None:
        """Answer even the first look-up of these types from a list of all that the project has."""
        self.in_bulk = True
        self._asked.update({of: of.bulk_from or 0 for of in types})

    def ask(self, question: Question[S, A], subject: S) -> A:
        if _is_made_up(subject):
            return question.blank
        return _once(self._volatile, (question, question.key(subject)), lambda: question.read(self._cloud, subject))

    def edits(self, of: ResourceType[T]) -> Sequence[tuple[T | None, T | None]]:
        return ()

    def is_stand_in(self, resource_id: str) -> bool:
        return False

    def _revision(self, of: ResourceType[Any]) -> int:
        return sum(map(self._cloud.api(of.service).revision, (of.path, *of.outdated_by)))

    def _memory(self, of: ResourceType[Any]) -> dict[object, Any]:
        """Return where answers are kept. Those of a stable type hold until the task writes to it."""
        if not of.is_stable:
            return self._volatile
        memory: dict[object, Any] = self._stable.setdefault((of, self._revision(of)), {})
        return memory

    def _rows(self, of: ResourceType[T], key: object, read: Callable[[], Sequence[Json]]) -> list[T]:
        def read_or_share() -> Sequence[Json]:
            store, shared_key = self._cloud.session.shared, [self._cloud.api(of.service).address(of.path), key]
            rows: Sequence[Json] | None = store.get(shared_key) if self._may_share else None
            self.has_shared |= rows is not None
            if rows is None:
                rows = read()
                store.put(shared_key, rows or None)
            return rows

        memory, reader = self._memory(of), read_or_share if of.is_stable and not self._revision(of) else read
        with self._lock if of.is_stable else contextlib.nullcontext():  # So that threads do not all ask the same.
            return list(_once(memory, (of, key), lambda: _parsed(memory, of, reader())))

    def _list(self, of: ResourceType[T], filters: Mapping[str, str]) -> list[T]:
        return self._rows(of, tuple(sorted(filters.items())), lambda: of.read(self._cloud, filters))

    def _index(self, of: ResourceType[T], name: str) -> dict[str, list[T]] | None:
        """Return all of the project by one filter, once so many were asked for that a list is cheaper."""
        self._asked[of] += 1
        if not self.in_bulk or of.bulk_from is None or self._asked[of] <= of.bulk_from:
            return None
        filters = {"project_id": self.project_id} if of.lists_other_projects else {}
        return _once(self._memory(of), ("index", of, name), lambda: _indexed(of, name, self._list(of, filters)))


def _parsed(memory: dict[object, Any], of: ResourceType[T], rows: Iterable[Json]) -> list[T]:
    found = {each.id: each for each in map(of.parse, rows)}
    memory.update({(of, each.id): [each] for each in found.values()})
    return list(found.values())


def _once(memory: dict[object, Any], key: object, read: Callable[[], A]) -> A:
    if key not in memory:
        memory[key] = read()
    return cast(A, memory[key])


def _indexed(of: ResourceType[T], name: str, resources: Iterable[T]) -> dict[str, list[T]]:
    index: dict[str, list[T]] = {}
    for each in resources:
        for value in of.values(each, name) or ():
            index.setdefault(value, []).append(each)
    return index


def name_of(catalog: Catalog, of: ResourceType[T], resource_id: str | None) -> str | None:
    """Return the name that an id has now, or None if there is no such resource."""
    if resource_id is None or is_unknown(resource_id):
        return resource_id
    resource = catalog.get(of, resource_id)
    return resource.name if resource else None
