"""The task of os_subnet_v2."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.registry import all_kinds
from .._kinds.subnet.kind import SUBNET_KIND

TASK = resource_task(SUBNET_KIND, all_kinds)
