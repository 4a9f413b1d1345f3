"""Read Neutron's resources."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Callable, TypeVar

from ..._cloud.api import Query, batches
from ..._cloud.cloud import Cloud
from ..._core.owner import owner_marks
from ..._core.resource import Filters, Named, ResourceType, T, timestamp
from ..._errors import CloudError
from ..._json import Json

KEPT_DESCRIPTION = "Made by stackplan.compute, and now yours"  # A port without one could be taken for Nova's own.
OWN_DESCRIPTION = "Made by stackplan.compute for server "

UNFINISHED = "Being made by stackplan.compute:"  # The marks follow.
MARK = "sp1."


@dataclass(frozen=True)
class NetworkResource(Named):
    """What all of Neutron's resources have."""

    description: str = ""
    tags: Sequence[str] = ()
    created: str = ""
    project_id: str = field(default="", compare=False)  # Empty for the task's own, if it was not read from Neutron.

    is_busy = False

    @property
    def is_running(self) -> bool:
        return True

    @property
    def is_own(self) -> bool:
        """Return whether this collection made it for a server, so that it is deleted with that."""
        return self.description.startswith(OWN_DESCRIPTION)

    @property
    def is_unfinished(self) -> bool:
        """Return whether a run has created it, and has yet to give it its tags and its real description."""
        return self.description.startswith(UNFINISHED)

    @property
    def marks(self) -> frozenset[str]:
        """Return this collection's tags. Neutron takes none with a create, so they start in the description."""
        early = self.description.removeprefix(UNFINISHED).split() if self.is_unfinished else ()
        return frozenset(tag for tag in (*self.tags, *early) if tag.startswith(MARK))

    @property
    def owner_marks(self) -> frozenset[str]:
        return owner_marks(self.marks)

    @property
    def users_tags(self) -> list[str]:
        return sorted(tag for tag in self.tags if not tag.startswith(MARK))


N = TypeVar("N", bound=NetworkResource)


def common_fields(raw: Json) -> Json:
    """Return the fields of a `NetworkResource`, other than its id and name."""
    return {
        "description": raw.get("description") or "",
        "tags": tuple(raw.get("tags") or ()),
        "created": timestamp(raw.get("created_at")),
        "project_id": raw.get("project_id") or raw.get("tenant_id") or "",
    }


def with_attributes(resource: N, attributes: Json) -> N:
    """Return the resource with those of Neutron's attributes that it has a field for."""
    return replace(resource, **{name: value for name, value in attributes.items() if name in vars(resource)})


def parse_plain(blank: Callable[[str, str], N], raw: Json) -> N:
    """Parse a resource whose fields have the names and values of Neutron's attributes."""
    return with_attributes(blank(raw["id"], raw["name"]), raw | common_fields(raw))


def _passes(row: Json, name: str, asked: str | Sequence[str]) -> bool:
    if name == "fixed_ips":
        return any(f"ip_address={each['ip_address']}" == asked for each in row[name])
    if name == "security_groups":
        return asked in (row.get(name) or ())
    value = str(row[name]).lower() if isinstance(row.get(name), bool) else row.get(name)
    return name == "fields" or (value == asked if isinstance(asked, str) else value in asked)


@dataclass(frozen=True, eq=False)
class NeutronType(ResourceType[T]):
    """A type of Neutron resource. Its rows are checked against the query, since some clouds ignore some filters."""

    name_filter: str = "name"
    is_optional: bool = False  # A cloud may lack the extension, and then has none.
    lists_other_projects = True

    def read(self, cloud: Cloud, filters: Filters) -> Sequence[Json]:
        queries: list[Query] = [self.query]
        for name, asked in filters.items():
            key = self.name_filter if name == "name" else name
            queries = [
                {**query, key: each}
                for query in queries
                for each in ([asked] if isinstance(asked, str) else batches(key, asked))
            ]
        rows = [row for query in queries for row in self._read_checked(cloud, query)]
        if "description" in filters or "name" in filters:  # An admin sees those of every project.
            own = [row for row in rows if common_fields(row)["project_id"] == cloud.project_id]
            return own if own or "description" in filters else self.shared_among(cloud, rows)
        return rows

    def shared_among(self, cloud: Cloud, rows: Sequence[Json]) -> Sequence[Json]:
        """Return those of other projects' rows that are shared with this project."""
        return [row for row in rows if row.get("shared") or row.get("router:external")]

    def values(self, resource: T, name: str) -> Iterable[str] | None:
        is_planned = name == "project_id" and not getattr(resource, name, "")
        return None if is_planned else super().values(resource, name)

    def read_one(self, cloud: Cloud, resource_id: str) -> Sequence[Json]:
        return self.read(cloud, {"id": resource_id})

    def _read_checked(self, cloud: Cloud, query: Query) -> list[Json]:
        try:
            rows = cloud.neutron.list(self.path, self.key, query)
        except CloudError as error:
            if self.is_optional and error.status == 404 and "could not be found" in str(error):
                return []
            raise
        return [row for row in rows if all(_passes(row, name, asked) for name, asked in query.items())]


BULK_FROM = 5  # Look-ups of one type, after which a list of all is cheaper.
