"""The task of os_secgroup_v2."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.registry import all_kinds
from .._kinds.security_group.kind import SECURITY_GROUP_KIND

TASK = resource_task(SECURITY_GROUP_KIND, all_kinds)
