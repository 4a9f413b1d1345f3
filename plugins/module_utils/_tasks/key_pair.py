"""The task of os_keypair_v2."""

from __future__ import annotations

from .._core.engine import resource_task
from .._kinds.key_pair.kind import KEY_PAIR_KIND
from .._kinds.registry import all_kinds

TASK = resource_task(KEY_PAIR_KIND, all_kinds)
