"""The existing ports, floating IPs and volumes that a new server can use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...port.model import Port
from ...volume.model import Volume
from ..model import Server
from ..network.spares import Spares


@dataclass(frozen=True)
class Available:
    spares: Spares
    holders: Sequence[Server] = ()  # What these hold is free for it.
    moved_ports: Sequence[Port | None] = ()  # For each network entry, a port that comes over from the old server.
    makes_all_first: bool = False  # No port or volume is left for Nova to make, or to refuse.
    spare_volumes: Sequence[Volume] = ()  # Made for it by a run that died.
