"""The arguments that select servers to describe."""

from __future__ import annotations

from dataclasses import replace

from ..._arguments.common import CONNECTION, ID, NAME
from .arguments import SERVER_OPTIONS

_SELECTORS = {"name": NAME, "id": ID, "tags": SERVER_OPTIONS["tags"], "fleet": NAME}

INFO_OPTIONS = CONNECTION | {name: replace(option, selects=True) for name, option in _SELECTORS.items()}
