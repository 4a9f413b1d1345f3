"""What a replacement gets once it runs: the old server's floating IPs and power state, and the rest of its task."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from ipaddress import ip_address

from ..._fields import FIELDS
from ..._state.catalog import FLOATING_IP, Catalog
from ..._state.nics import match_nics, with_floating_ips
from ..._state.resources import FloatingIp, Port, Volume
from ..._state.server import Server
from ..._state.wanted import Nic, WantedServer, as_newborn
from ..rebuild import refuse_losses
from ..server_draft import ServerDraft
from ..spares import Spares, find_spares
from ..steps import Attach, FlagVolume, MoveFloatingIp, Plug
from ..update import compare

# What can change on the old server while the new one boots without changing the plan.
_PASSED_ON_SILENTLY = {"description", "metadata", "tags"}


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
    draft.spares = _spares(catalog, whole, new, old)
    return moves, compare(draft)


def is_as_designed(draft: ServerDraft, whole: WantedServer, has_just_booted: bool) -> bool:
    """Whether the task's comparison with the new server leads to `whole`, at no cost beyond a resize.

    It may not, if the task or the old server has changed since the boot. A server that this run has booted is not
    judged by what the cloud has made of the request, since another boot would give the same.
    """
    ignored = frozenset(FIELDS.keys() - _PASSED_ON_SILENTLY if has_just_booted else ())
    probe = ServerDraft(draft.catalog, replace(as_newborn(whole), ignored=ignored), draft.server, *draft.holders[1:])
    probe.spares = _spares(draft.catalog, whole, *draft.holders)
    refuse_losses(compare(probe), "replace")  # It must have no hidden value that the task omits.
    omitted = [name for name in ("description", "key_pair", "config_drive") if getattr(whole, name) is None]
    return (
        (
            has_just_booted
            or not (set(probe.problems) - set(draft.problems) or any(getattr(draft.server, name) for name in omitted))
        )
        and not any(isinstance(step, (Attach, Plug)) for field_name, step in draft.steps)
        and not any(each.consent and each.action != "resize" for each in (*draft.changes, *probe.changes))
        and all(each in draft.steps for each in probe.steps)
        and set(probe.future.tags) == set(draft.future.tags)
    )


def compare_as_built(draft: ServerDraft, made: Sequence[Volume]) -> ServerDraft:
    """Only what the replace still owes its new server: the power state, the volumes' flags, and their record."""
    server, task = draft.server, draft.wanted
    goal = WantedServer(name=task.name, fleet=task.fleet, power_state=task.power_state, is_newborn=True)
    rest = compare(ServerDraft(draft.catalog, goal, server))
    made = [volume for volume in made if volume.id in server.volumes]
    flags = {
        step.volume_id: step.delete_on_termination for field_name, step in draft.steps if isinstance(step, FlagVolume)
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
