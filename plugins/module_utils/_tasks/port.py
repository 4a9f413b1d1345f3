"""The task of os_port_v2."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.port.kind import PORT_KIND
from .._kinds.registry import all_kinds

TASK = resource_task(PORT_KIND, all_kinds)
