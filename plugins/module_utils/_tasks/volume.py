"""The task of os_volume_v3."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.registry import KINDS
from .._kinds.volume.kind import VOLUME_KIND

TASK = resource_task(VOLUME_KIND, KINDS)
