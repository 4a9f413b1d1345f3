"""Read Neutron's resources."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .._cloud.api import Query, batches
from .._cloud.cloud import Cloud
from .._core.resource import Filters, Named, ResourceType, T
from .._errors import CloudError
from .._json import Json

KEPT_DESCRIPTION = "Made by stackplan.compute, and now yours"  # A port without one could be taken for Nova's own.
OWN_DESCRIPTION = "Made by stackplan.compute for server "


@dataclass(frozen=True)
class NetworkResource(Named):
    """A port or a floating IP, whose description says whether this collection made it."""

    description: str = ""

    @property
    def is_own(self) -> bool:
        """Return whether this collection made it, so that it is deleted with its server."""
        return self.description.startswith(OWN_DESCRIPTION)


def _passes(row: Json, name: str, asked: str | Sequence[str]) -> bool:
    if name == "fixed_ips":
        return any(f"ip_address={each['ip_address']}" == asked for each in row[name])
    value = str(row[name]).lower() if isinstance(row.get(name), bool) else row.get(name)
    return name == "fields" or (value == asked if isinstance(asked, str) else value in asked)


@dataclass(frozen=True, eq=False)
class NeutronType(ResourceType[T]):
    """A type of Neutron resource. Its rows are checked against the query, since some clouds ignore some filters."""

    name_filter: str = "name"
    prefers_own: bool = False  # A name means the project's own. An admin sees every project's "default".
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
        if "description" in filters or ("name" in filters and self.prefers_own):
            own = [row for row in rows if row.get("project_id") == cloud.project_id]
            return own if own or "description" in filters else rows
        return rows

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
