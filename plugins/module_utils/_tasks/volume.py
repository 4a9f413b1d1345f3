"""os_volume_v3."""

from __future__ import annotations

from collections.abc import Sequence

from .._arguments.option import Arguments
from .._arguments.volume import VOLUME, volume_problems
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._plan.change import Plan
from .._plan.volume import find_volumes, plan_volume
from .._state.normalise import wanted_volume
from .._state.resources import Json, Volume
from .._state.server import Server
from .._state.wanted import WantedVolume
from .outcome import conclude
from .runner import Context, Task


def _perform(cloud: Cloud, arguments: Arguments, context: Context) -> Json:
    def plan(catalog: CloudCatalog, wanted: WantedVolume, fresh: Server | None = None) -> Plan:
        def at_rest() -> tuple[Sequence[Volume]] | None:
            found = find_volumes(catalog.renewed(cloud), wanted)
            return None if any(volume.is_busy for volume in found) else (found,)

        found = (at_rest() or cloud.clock.wait(f"the volume {wanted.key} to finish what it is doing", at_rest))[0]
        return plan_volume(catalog, wanted, found)

    catalog, wanted = CloudCatalog(cloud), wanted_volume(arguments)
    return conclude(cloud, catalog, wanted, plan(catalog, wanted), plan, arguments, context)


TASK = Task(VOLUME, volume_problems, _perform)
