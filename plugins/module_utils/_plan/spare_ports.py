"""Ports that this collection made earlier for the same server, which new NICs use again where they fit."""

from __future__ import annotations

from collections.abc import Sequence

from .._state.catalog import Catalog
from .._state.nics import has_addresses
from .._state.resources import Port
from .._state.wanted import Nic
from .steps import Step, Sweep


class SparePorts:
    def __init__(self, ports: Sequence[Port], nics: Sequence[Nic]) -> None:
        named = [nic.port for nic in nics if nic.port]
        self.unclaimed = [port for port in ports if not any(ref.names(port.id, port.name) for ref in named)]
        self._all = ports
        self._followed = {nic.follows for nic in nics}
        self._asked_for = {address for nic in nics for address in nic.addresses}

    def claim(self, catalog: Catalog, nic: Nic, network_id: str) -> Port | None:
        others_addresses = self._asked_for - set(nic.addresses)
        for port in self.unclaimed:
            fits = port.network_id == network_id and port.vnic_type == (nic.vnic_type or "normal")
            is_free = port.id == nic.follows or port.id not in self._followed
            if fits and is_free and others_addresses.isdisjoint(port.addresses) and has_addresses(catalog, nic, port):
                self.unclaimed.remove(port)
                return port
        return None

    def clearance(self) -> tuple[Step, ...]:
        """The rest go first, since one may hold an address that is needed."""
        kept = frozenset(port.id for port in self._all if port not in self.unclaimed)
        return (Sweep(is_before_plugging=True, keep=kept),) if self.unclaimed else ()
