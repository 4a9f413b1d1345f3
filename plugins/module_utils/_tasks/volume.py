"""The task of os_volume_v3."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.registry import all_kinds
from .._kinds.volume.kind import VOLUME_KIND

TASK = resource_task(VOLUME_KIND, all_kinds)
