"""One task and the server that it is compared with: all that a comparator reads."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from ...._core.catalog import Catalog
from ...port.model import Port
from ...volume.model import Volume
from ..disks.match import match_disks
from ..model import Server
from ..network.match import listed_ports, match_nics
from ..network.spares import Spares, find_spares
from ..power import power_path
from ..read import REBUILDS
from ..record.format import rebuild_mark
from ..wanted import WantedServer


class Pair:
    """A task and its server. What several comparators need is matched or looked up once."""

    def __init__(self, catalog: Catalog, wanted: WantedServer, server: Server, successor: Server | None = None) -> None:
        self.catalog = catalog
        self.wanted = wanted
        self.stored_record = server.record
        self.server = _with_rebuild_settled(catalog, server)
        self.holders = [server, successor] if successor else [server]  # What these hold is free for the task.
        self.power_path = power_path(server, wanted.power_state if self.manages("power_state") else None)

    def manages(self, field_name: str) -> bool:
        """Return whether the task gives a field and does not ignore its changes."""
        return self.wanted.value(field_name) is not None and field_name not in self.wanted.ignored

    @cached_property
    def nic_ports(self) -> list[Port | None]:
        """Return the port of each network entry."""
        wanted, server = self.wanted, self.server
        return match_nics(self.catalog, wanted.network or (), server.ports, server, wanted.security_groups)

    @cached_property
    def dropped_ports(self) -> list[Port]:
        """Return the ports that a task listed, and that this one's list leaves out."""
        listed = listed_ports(self.server) if self.wanted.network is not None else set()
        return [port for port in self.server.ports if port.id in listed and port not in self.nic_ports]

    @cached_property
    def spares(self) -> Spares:
        """Return the ports and floating IPs that earlier runs have left for this server."""
        return find_spares(self.catalog, self.server.project_id, self.wanted)

    @cached_property
    def disk_volumes(self) -> list[Volume | None]:
        """Return the volume of each block_device entry, or None for one that has none."""
        return match_disks(self.catalog, self.wanted.block_device or (), self.server)


def _with_rebuild_settled(catalog: Catalog, server: Server) -> Server:
    """Return the server with its record's pending values taken over or dropped, unless it is in ERROR.

    If a run died around a rebuild, Nova's action log tells whether they came true.
    """
    record = server.record
    if record.rebuild_after is None:  # Pending values count only under a mark, which comes last and goes first.
        return replace(server, record=replace(record, pending={}))
    if server.state == "error":
        return server
    since = rebuilds_since_mark(catalog, server)
    entries = dict(record.entries)
    if since == [True]:
        entries |= record.pending
    elif any(since):  # A retry cannot write tags first, so it may have carried other values.
        entries = {code: entry for code, entry in entries.items() if code not in record.pending}
    return replace(server, record=replace(record, entries=entries, pending={}, rebuild_after=None))


def rebuilds_since_mark(catalog: Catalog, server: Server) -> list[bool]:
    """Return whether each rebuild since the record's mark succeeded, newest first."""
    outcomes = []
    for request_id, succeeded in catalog.ask(REBUILDS, server.id):
        if rebuild_mark(request_id) == server.record.rebuild_after:
            break
        outcomes.append(succeeded)
    return outcomes
