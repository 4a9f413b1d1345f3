"""A server group as the cloud shows it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..._cloud.cloud import Cloud
from ..._core.resource import Filters, Named, ResourceType
from ..._json import Json
from ..._versions import HAS_GROUP_RULES


@dataclass(frozen=True)
class ServerGroup(Named):
    members: tuple[str, ...] = ()
    policy: str = ""
    max_server_per_host: int | None = None

    created = ""  # Nova does not show it.
    is_busy = False


def parse_server_group(raw: Json) -> ServerGroup:
    policy, limit = raw.get("policy") or raw["policies"][0], (raw.get("rules") or {}).get("max_server_per_host")
    return ServerGroup(raw["id"], raw["name"], tuple(raw["members"]), policy, limit and int(limit))


class _ServerGroups(ResourceType[ServerGroup]):
    def read(self, cloud: Cloud, filters: Filters) -> Sequence[Json]:
        return cloud.nova.list(self.path, self.key, None, min(cloud.nova.version, HAS_GROUP_RULES))


SERVER_GROUP = _ServerGroups(
    "server group",
    parse_server_group,
    "nova",
    "/os-server-groups",
    "server_groups",
    is_short_list=True,
    stand_in=lambda group_id, name, project_id: ServerGroup(group_id, name),
)
