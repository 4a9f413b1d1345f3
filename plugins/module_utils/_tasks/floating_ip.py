"""The task of os_floatingip_v2."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.floating_ip.kind import FLOATING_IP_KIND
from .._kinds.registry import all_kinds

TASK = resource_task(FLOATING_IP_KIND, all_kinds)
