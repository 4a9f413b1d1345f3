"""os_instance_v2."""

from __future__ import annotations

from .._arguments.option import Arguments
from .._arguments.server import INSTANCE
from .._arguments.server_rules import instance_problems
from .._cloud.cloud import Cloud
from .._plan.server import plan_server
from .._state.normalise import wanted_server
from .._state.resources import Json
from .observe import observe_server, plan_again
from .outcome import conclude, plan_afresh_if_needed
from .runner import Context, Task


def _perform(cloud: Cloud, arguments: Arguments, context: Context) -> Json:
    wanted = wanted_server(arguments)
    found = observe_server(cloud, wanted)
    catalog, plan = plan_afresh_if_needed(
        cloud,
        lambda catalog: plan_server(catalog, wanted, found),
        lambda plan: plan.is_settled,
        may_share=bool(found),
    )
    return conclude(cloud, catalog, wanted, plan, plan_again, arguments, context)


TASK = Task(INSTANCE, instance_problems, _perform)
