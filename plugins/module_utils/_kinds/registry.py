"""Every kind of resource that the engine manages."""

from __future__ import annotations

from typing import Any

from .._core.kind import Kind
from .attachment.kind import ATTACHMENT_KIND
from .server.kind import SERVER_KIND
from .volume.kind import VOLUME_KIND

KINDS: tuple[Kind[Any, Any], ...] = (SERVER_KIND, VOLUME_KIND, ATTACHMENT_KIND)
