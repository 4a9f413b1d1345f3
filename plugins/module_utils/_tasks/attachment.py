"""The task of os_volume_attach_v2."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.attachment.kind import ATTACHMENT_KIND
from .._kinds.registry import all_kinds

TASK = resource_task(ATTACHMENT_KIND, all_kinds)
