"""The task of os_instance_v2."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.registry import all_kinds
from .._kinds.server.kind import SERVER_KIND

TASK = resource_task(SERVER_KIND, all_kinds)
