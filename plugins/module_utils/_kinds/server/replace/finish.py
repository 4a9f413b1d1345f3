"""Work out what the new server still needs once it runs: floating IPs, power state and the rest of its task."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from ipaddress import ip_address

from ...._core.catalog import Catalog
from ...attachment.steps import Attach, FlagVolume
from ...floating_ip.model import FLOATING_IP, FloatingIp
from ...port.model import Port
from ...volume.model import Volume
from ..fields import EDITABLE_FIELDS, FIELDS, PLAIN_FIELDS
from ..model import Server
from ..network.floating_ip_steps import MoveFloatingIp
from ..network.match import match_nics, with_floating_ips
from ..network.port_steps import Plug
from ..network.spares import Spares, find_spares
from ..update.builder import ServerBuilder
from ..update.compare import compare
from ..update.pair import Pair
from ..update.rebuild import refuse_losses
from ..wanted import Nic, WantedServer, as_just_built

# What can change on the old server while the new one boots without changing the plan.
_PASSED_ON_SILENTLY = {"metadata", "tags", *EDITABLE_FIELDS}


def compare_successor(
    catalog: Catalog, task: WantedServer, whole: WantedServer, new: Server, old: Server | None
) -> tuple[list[MoveFloatingIp], ServerBuilder]:
    """Return the floating IP moves that are left, and the task's comparison with the new server after them."""
    nics = whole.network or ()
    ports = match_nics(catalog, nics, new.ports, new, whole.security_groups)
    inherited = [each for nic, port in zip(nics, ports) if port for each in _on_port(nic, port)]
    # Someone may have put another where an inherited one is to go. That one gives way only to one that is in use.
    others = [each for each in new.floating_ips if each.id not in [its.id for its in inherited]]
    in_use = [each for each in inherited if (now := catalog.get(FLOATING_IP, each.id)) and now.port_id]
    displaced = [each for each in others if each.id in whole.not_leftovers or _target(each) in map(_target, in_use)]
    taken = {_target(each) for each in others if each not in displaced}
    inherited = [each for each in inherited if _target(each) not in taken]
    moves = list(map(MoveFloatingIp, displaced))
    moves += [
        MoveFloatingIp(now, each.port_id, each.fixed_address)
        for each in inherited
        if (now := catalog.get(FLOATING_IP, each.id)) and now.port_id != each.port_id
    ]
    served = {
        port.id: port
        for port in with_floating_ips(new.ports, [*inherited, *(replace(each, port_id=None) for each in displaced)])
    }

    goal = as_just_built(replace(task, power_state=whole.power_state, block_device=whole.block_device))
    pair = Pair(catalog, goal, replace(new, ports=tuple(served.values())), old)
    pair.nic_ports = [port and served[port.id] for port in ports[: len(task.network or ())]]
    pair.dropped_ports = []
    pair.spares = _spares(catalog, whole, new, old)
    return moves, compare(pair)


def _target(floating_ip: FloatingIp) -> tuple[str | None, str | None]:
    return floating_ip.port_id, floating_ip.fixed_address


def is_as_designed(builder: ServerBuilder, whole: WantedServer, has_just_booted: bool) -> bool:
    """Return whether the changes in `builder` turn the new server into `whole`, with nothing worse than a resize.

    They may not, if the task or the old server has changed since the boot. A server that this run has booted is not
    judged by what the cloud has made of the request, since another boot would give the same.
    """
    ignored = frozenset(FIELDS.keys() - _PASSED_ON_SILENTLY if has_just_booted else ())
    pair = Pair(builder.catalog, replace(as_just_built(whole), ignored=ignored), builder.server, *builder.holders[1:])
    pair.spares = _spares(builder.catalog, whole, *builder.holders)
    probe = compare(pair)
    refuse_losses(probe, "replace")  # It must have no hidden value that the task omits.
    omitted = [name for name in PLAIN_FIELDS if name not in whole.plain]
    return (
        (
            has_just_booted
            or not (set(probe.problems) - set(builder.problems) or any(builder.server.plain[name] for name in omitted))
        )
        and not any(isinstance(step, (Attach, Plug)) for field_name, step in builder.steps)
        and not any(each.consent and each.action != "resize" for each in (*builder.changes, *probe.changes))
        and all(each in builder.steps for each in probe.steps)
        and set(probe.future.tags) == set(builder.future.tags)
    )


def compare_as_built(builder: ServerBuilder, made: Sequence[Volume]) -> ServerBuilder:
    """Compare only what the replace has yet to set: the power state, delete_on_termination and the volumes' record."""
    server, task = builder.server, builder.wanted
    goal = WantedServer(name=task.name, fleet=task.fleet, power_state=task.power_state, is_just_built=True)
    pair = Pair(builder.catalog, goal, server)
    pair.spares = builder.pair.spares
    rest = compare(pair)
    made = [volume for volume in made if volume.id in server.volumes]
    flags = {
        step.volume_id: step.delete_on_termination for field_name, step in builder.steps if isinstance(step, FlagVolume)
    }
    flags = {volume.id: True for volume in made if volume.goes_with_server and not server.volumes[volume.id]} | flags
    for volume_id, flag in flags.items():
        shown = [{volume_id: {"delete_on_termination": each}} for each in (not flag, flag)]
        step = FlagVolume(server.id, volume_id, flag)
        rest.differs("block_device", shown[0], shown[1], step, action="update", wanted=shown[1])
    if made and server.record.get("made_volumes") is None:
        rest.entries["made_volumes"] = rest.entry("made_volumes", [volume.id for volume in made])
    rest.becomes(volumes={**server.volumes, **flags})
    return rest


def _spares(catalog: Catalog, whole: WantedServer, new: Server, old: Server | None = None) -> Spares:
    in_use = [each.id for port in old.ports for each in (port, *port.floating_ips)] if old else []
    return find_spares(catalog, new.project_id, whole, in_use)


def _on_port(nic: Nic, port: Port) -> list[FloatingIp]:
    """Return the entry's inherited floating IPs as they will be on this port.

    Two of them share a fixed address only if they shared one before.
    """
    free = [address for address in port.addresses if ":" not in address]
    targets: dict[str | None, str | None] = {}
    stay_first = sorted(nic.inherited_floating_ips, key=lambda each: each.fixed_address not in free)
    for old_address in dict.fromkeys(each.fixed_address for each in stay_first):
        targets[old_address] = target = _nearest(old_address or "", free)
        free = [address for address in free if address != target]
    return [replace(each, port_id=port.id, fixed_address=targets[each.fixed_address]) for each in stay_first]


def _nearest(address: str, candidates: Collection[str]) -> str | None:
    """Return the candidate that is closest to the address, so probably in its subnet and behind the same router."""
    if not address:
        return next(iter(candidates), None)
    return min(candidates, key=lambda each: int(ip_address(each)) ^ int(ip_address(address)), default=None)
