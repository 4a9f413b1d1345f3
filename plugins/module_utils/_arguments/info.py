"""The arguments that select servers to describe."""

from __future__ import annotations

from dataclasses import replace

from .common import CONNECTION, ID, NAME
from .server import SERVER

_SELECTORS = {"name": NAME, "id": ID, "tags": SERVER["tags"], "fleet": NAME}

INFO = CONNECTION | {name: replace(option, selects=True) for name, option in _SELECTORS.items()}
