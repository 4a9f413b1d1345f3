"""The task of os_router_v2."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.registry import all_kinds
from .._kinds.router.kind import ROUTER_KIND

TASK = resource_task(ROUTER_KIND, all_kinds)
