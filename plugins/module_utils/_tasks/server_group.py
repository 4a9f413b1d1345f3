"""The task of os_servergroup_v2."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.registry import all_kinds
from .._kinds.server_group.kind import SERVER_GROUP_KIND

TASK = resource_task(SERVER_GROUP_KIND, all_kinds)
