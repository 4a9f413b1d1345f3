"""os_volume_attach_v2."""

from __future__ import annotations

from .._arguments.option import Arguments
from .._arguments.volume import ATTACHMENT, attachment_problems
from .._cloud.catalog import CloudCatalog
from .._cloud.cloud import Cloud
from .._plan.attachment import is_in_flux, plan_attachment
from .._plan.change import Plan
from .._state.normalise import wanted_attachment
from .._state.resources import Json
from .._state.server import Server
from .._state.wanted import WantedAttachment
from .outcome import conclude
from .runner import Context, Task


def _perform(cloud: Cloud, arguments: Arguments, context: Context) -> Json:
    def plan(cloud: Cloud, catalog: CloudCatalog, wanted: WantedAttachment, fresh: Server | None = None) -> Plan:
        at_rest = cloud.clock.once_at_rest(
            f"the server {wanted.server} and the volume {wanted.volume} to finish what they are doing",
            lambda: catalog.renewed(cloud),
            lambda renewed: is_in_flux(renewed, wanted),
        )
        return plan_attachment(at_rest, wanted)

    catalog, wanted = CloudCatalog(cloud), wanted_attachment(arguments)
    return conclude(cloud, catalog, wanted, plan(cloud, catalog, wanted), plan, arguments, context)


TASK = Task(ATTACHMENT, attachment_problems, _perform)
