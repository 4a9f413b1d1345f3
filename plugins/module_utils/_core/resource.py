"""What every kind of resource has: an id and a name, references to it, and a way to read it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Callable, ClassVar, Generic, Literal, TypeVar, Union

from .._cloud.api import Query, segment
from .._cloud.cloud import Cloud
from .._json import Json
from .._unknown import is_unknown

PLANNED_ID = "00000000-feed-4000-8000-"  # Starts the ids that a preview makes up for what it would create.

Filters = Mapping[str, Union[str, Sequence[str]]]


@dataclass(frozen=True)
class Named:
    """The base of every resource: an id and a name."""

    id: str
    name: str

    def __str__(self) -> str:
        if self.name and self.is_planned:
            return self.name
        return f"{self.name} ({self.id})" if self.name and self.name != self.id else self.id

    @property
    def is_planned(self) -> bool:
        """Return whether it exists only in this preview, because an earlier task would create it."""
        return self.id.startswith(PLANNED_ID)

    @property
    def is_running(self) -> bool:
        """Return whether it does work that a change could interrupt."""
        return False

    @property
    def owner_marks(self) -> frozenset[str]:
        """Return the marks that say which deployment and entry it belongs to."""
        return frozenset()


T = TypeVar("T", bound=Named)
S = TypeVar("S")
A = TypeVar("A")


def id_of(resource: Named | None) -> str | None:
    return resource.id if resource else None


def parse_named(raw: Json) -> Named:
    return Named(raw["id"], raw.get("name") or "")


def timestamp(text: str | None) -> str:
    """Return a UTC time to the second, in a form that sorts, whichever service wrote it."""
    return (text or "")[:19]


class Given:
    """A value that keeps the arguments it was made from, which are what a change id covers."""

    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Ref:
    """A reference to a resource, as a task gives it."""

    value: str
    by: Literal["id", "name", "either", "family"] = "either"

    def __str__(self) -> str:
        return self.value

    @property
    def is_unknown(self) -> bool:
        return is_unknown(self.value)

    def names(self, resource_id: str | None, name: str | None) -> bool:
        """Return whether it refers to a resource with this id and name."""
        return (self.by != "name" and self.value == resource_id) or (self.by != "id" and self.value == name)


@dataclass(frozen=True, eq=False)
class ResourceType(Generic[T]):
    """Where one type of resource is read. A subclass handles what is special about its API."""

    label: str
    parse: Callable[[Json], T]
    service: str
    path: str
    key: str
    item_key: str | None = None  # Where a read by id has the resource. "" means at the top.
    query: Query = field(default_factory=dict)
    is_short_list: bool = False  # Listed whole, and filtered here.
    is_stable: bool = False  # Only ids and names matter, so the tasks of one run may share them.
    outdated_by: tuple[str, ...] = ()  # The other paths at which a write changes it.
    made_by_tasks: bool = True  # If one is missing from a preview, another collection's task may yet make it.
    stand_in: Callable[[str, str, str], T] | None = None  # Makes such a one from an id, a name and a project.
    bulk_from: int | None = None  # A large task lists them all after this many look-ups.
    bulk_filters: tuple[str, ...] = ()  # The searches that such a list can answer.
    filters: Mapping[str, Callable[[T], Iterable[str] | None]] = field(default_factory=dict)  # For `values`.
    lists_other_projects: ClassVar[bool] = False

    def read(self, cloud: Cloud, filters: Filters) -> Sequence[Json]:
        """Return the cloud's rows for these filters."""
        return cloud.api(self.service).list(self.path, self.key, {**self.query, **filters})

    def read_one(self, cloud: Cloud, resource_id: str) -> Sequence[Json]:
        """Return the row with this id in a list, which is empty if there is none or the type has no read by id."""
        if self.item_key is None:
            return []
        body = cloud.api(self.service).find(f"{self.path.removesuffix('/detail')}/{segment(resource_id)}")
        rows = [body.get(self.item_key, body)] if body else []
        return [row for row in rows if row.get("id") == resource_id]

    def values(self, resource: T, name: str) -> Iterable[str] | None:
        """Return the values of a filter that find this resource, or None if only the cloud can tell."""
        if name in self.filters:
            return self.filters[name](resource)
        return [getattr(resource, name)] if hasattr(resource, name) else None


@dataclass(frozen=True, eq=False)
class Question(Generic[S, A]):
    """Something that the cloud tells about a subject, and that is no resource."""

    label: str
    read: Callable[[Cloud, S], A]
    blank: A  # The answer for a subject that does not exist yet.
    key: Callable[[S], Hashable] = lambda subject: subject  # Subjects with one key share an answer.


def ref_of(value: str | None) -> Ref | None:
    return Ref(value) if value else None


def id_or_name(resource_id: str | None, name: str | None) -> Ref | None:
    """Return a reference by id if there is one, or else by name, or None."""
    if resource_id:
        return Ref(resource_id, "id")
    return Ref(name, "name") if name else None
