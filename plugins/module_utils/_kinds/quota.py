"""What is left of a project's quotas."""

from __future__ import annotations

from collections import Counter

from .._core.catalog import Catalog
from .._core.resource import Named, Question
from .._json import Json
from .server.model import Server
from .server.read import SERVER
from .server_group.model import SERVER_GROUP, ServerGroup
from .volume.model import VOLUME, Volume

QUOTAS = {  # The keys of each one's limit and use.
    "nova": {
        "instances": ("maxTotalInstances", "totalInstancesUsed"),
        "cores": ("maxTotalCores", "totalCoresUsed"),
        "ram": ("maxTotalRAMSize", "totalRAMUsed"),
        "server groups": ("maxServerGroups", "totalServerGroupsUsed"),
        "metadata items": ("maxServerMeta", ""),  # For each server.
        "server group members": ("maxServerGroupMembers", ""),  # For each group.
    },
    "cinder": {
        "volumes": ("maxTotalVolumes", "totalVolumesUsed"),
        "gigabytes": ("maxTotalVolumeGigabytes", "totalGigabytesUsed"),
    },
}
LIMITS: Question[str, Json] = Question(
    "limits", lambda cloud, service: cloud.api(service).get("/limits")["limits"]["absolute"], {}
)


def headroom(catalog: Catalog, service: str) -> dict[str, int]:
    """Return what is left of each limited quota of nova or cinder, after the earlier tasks of a preview."""
    taken, limits = taken_by_edits(catalog), catalog.ask(LIMITS, service)
    return {
        name: limits[limit] - limits.get(used, 0) - taken[name]
        for name, (limit, used) in QUOTAS[service].items()
        if limits.get(limit, -1) >= 0
    }


def taken_by_edits(catalog: Catalog) -> Counter[str]:
    """Return how much more of each quota the predicted servers, volumes and server groups take."""
    taken: Counter[str] = Counter()
    for before, after in (*catalog.edits(SERVER), *catalog.edits(VOLUME), *catalog.edits(SERVER_GROUP)):
        taken.update(_use(after))
        taken.subtract(_use(before))
    return taken


def _use(resource: Named | None) -> dict[str, int]:
    if isinstance(resource, Server):
        return {"instances": 1, "cores": resource.flavor.vcpus, "ram": resource.flavor.ram}
    if isinstance(resource, ServerGroup):
        return {"server groups": 1}
    return {"volumes": 1, "gigabytes": resource.size} if isinstance(resource, Volume) else {}
