"""The task of os_network_v2."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.network.kind import NETWORK_KIND
from .._kinds.registry import all_kinds

TASK = resource_task(NETWORK_KIND, all_kinds)
