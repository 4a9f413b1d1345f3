"""What a replacement gets once it runs: the old server's floating IPs and power state, and the rest of its task."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from ipaddress import ip_address

from ..._state.catalog import FLOATING_IP, Catalog
from ..._state.nics import match_nics, with_floating_ips
from ..._state.resources import FloatingIp, Port
from ..._state.server import Server
from ..._state.wanted import Nic, WantedServer, as_newborn
from ..server_draft import ServerDraft
from ..spares import find_spares
from ..steps import MoveFloatingIp
from ..update import compare


def compare_successor(
    catalog: Catalog, task: WantedServer, whole: WantedServer, new: Server, old: Server | None
) -> tuple[list[MoveFloatingIp], ServerDraft]:
    """The floating IPs that have yet to move, and how the new server will differ from the task once they have."""
    nics = whole.network or ()
    ports = match_nics(catalog, nics, new.ports, new, whole.security_groups)
    inherited = [each for nic, port in zip(nics, ports) if port for each in _on_port(nic, port)]
    moves = [
        MoveFloatingIp(now, each.port_id, each.fixed_address)
        for each in inherited
        if (now := catalog.get(FLOATING_IP, each.id)) and now.port_id != each.port_id
    ]
    served = {port.id: port for port in with_floating_ips(new.ports, inherited)}

    goal = as_newborn(replace(task, power_state=whole.power_state, block_device=whole.block_device))
    draft = ServerDraft(catalog, goal, replace(new, ports=tuple(served.values())), old)
    draft.nic_ports = [port and served[port.id] for port in ports[: len(task.network or ())]]
    draft.dropped_ports = []
    in_use = [each.id for port in old.ports for each in (port, *port.floating_ips)] if old else []
    draft.spares = find_spares(catalog, new.project_id, whole, in_use)
    return moves, compare(draft)


def _on_port(nic: Nic, port: Port) -> list[FloatingIp]:
    """The entry's inherited floating IPs as they will be. Those that led to one address still do, and no others."""
    free = [address for address in port.addresses if ":" not in address]
    targets: dict[str | None, str | None] = {}
    stay_first = sorted(nic.inherited_floating_ips, key=lambda each: each.fixed_address not in free)
    for old_address in dict.fromkeys(each.fixed_address for each in stay_first):
        targets[old_address] = target = _nearest(old_address or "", free)
        free = [address for address in free if address != target]
    return [replace(each, port_id=port.id, fixed_address=targets[each.fixed_address]) for each in stay_first]


def _nearest(address: str, candidates: Collection[str]) -> str | None:
    """The same address, or else one that is likely to be in its subnet, and so behind the same router."""
    if not address:
        return next(iter(candidates), None)
    return min(candidates, key=lambda each: int(ip_address(each)) ^ int(ip_address(address)), default=None)
