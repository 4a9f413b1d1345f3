"""The arguments that select servers to describe."""

from __future__ import annotations

from . import values
from .common import CONNECTION
from .option import Option
from .server import SERVER

INFO = {
    **CONNECTION,
    "name": SERVER["name"],
    "id": SERVER["id"],
    "tags": SERVER["tags"],
    "fleet": Option(convert=values.label),
}
