"""The arguments that select servers to describe."""

from __future__ import annotations

from .common import CONNECTION, ID, NAME
from .server import SERVER

INFO = {
    **CONNECTION,
    "name": NAME,
    "id": ID,
    "tags": SERVER["tags"],
    "fleet": NAME,
}
