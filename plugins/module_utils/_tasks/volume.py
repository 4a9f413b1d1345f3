"""os_volume_v3."""

from __future__ import annotations

from .._arguments.option import Arguments
from .._arguments.volume import VOLUME, volume_problems
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._cloud.rivals import read_at_rest
from .._plan.change import Plan
from .._plan.volume import find_volumes, plan_volume
from .._state.normalise import wanted_volume
from .._state.resources import Json
from .._state.server import Server
from .._state.wanted import WantedVolume
from .outcome import conclude
from .runner import Context, Task


def _perform(cloud: Cloud, arguments: Arguments, context: Context) -> Json:
    def plan(cloud: Cloud, catalog: CloudCatalog, wanted: WantedVolume, fresh: Server | None = None) -> Plan:
        found = read_at_rest(
            cloud.clock,
            f"the volume {wanted.key}",
            lambda: find_volumes(catalog.renewed(cloud), wanted),
            lambda volumes: any(volume.is_busy for volume in volumes),
            lambda volumes: len(volumes) > 1,
            has_written=bool(cloud.journal.done),
        )
        return plan_volume(catalog, wanted, found)

    catalog, wanted = CloudCatalog(cloud), wanted_volume(arguments)
    return conclude(cloud, catalog, wanted, plan(cloud, catalog, wanted), plan, arguments, context)


TASK = Task(VOLUME, volume_problems, _perform)
