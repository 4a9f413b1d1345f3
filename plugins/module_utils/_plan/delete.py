"""Plan the end of a server, and of what goes with it."""

from __future__ import annotations

from collections.abc import Sequence

from .._state.catalog import VOLUME, Catalog
from .._state.nics import leftovers
from .._state.record import own_description
from .._state.resources import Volume
from .._state.server import Server
from .._state.wanted import WantedServer
from .change import Plan, change
from .draft import Draft
from .protection import refuse_if_locked_by_others, refuse_if_protected
from .steps import Delete, Sweep


def plan_delete(catalog: Catalog, wanted: WantedServer, servers: Sequence[Server]) -> Plan:
    draft = Draft(catalog, "server", servers[0].name if servers else wanted.key, wanted.key)
    for server in servers:
        _delete(draft, wanted, server)
    project_id = servers[0].project_id if servers else catalog.project_id
    ports, floating_ips = leftovers(catalog, own_description(project_id, wanted.key))
    cost = {"effect": "left over from the server", "erases": False, "is_routine": True}
    for field_name, idle in (("port", ports), ("floating_ip", floating_ips)):
        for each in idle:
            draft.add(change(field_name, str(each), None, "delete", each.id, **cost))
    holds_own = any(each.is_own for server in servers for each in (*server.ports, *server.floating_ips))
    if ports or floating_ips or holds_own:
        draft.steps.append(("network", Sweep()))
        return draft.finish(is_proved_by_steps=True)
    return draft.finish(is_proved_by_steps=True, optional_wait="state")


def _delete(draft: Draft, wanted: WantedServer, server: Server) -> None:
    refuse_if_protected(draft, server, "delete")
    refuse_if_locked_by_others(draft, server)
    doomed = tuple(sorted(volume_id for volume_id, flag in server.volumes.items() if flag))
    kept = tuple(volume_id for volume_id in server.volumes if volume_id not in doomed)
    shown = {each: str(_volume(draft, each) or each) for each in server.volumes}
    details = [
        *(f"volume {shown[volume_id]} is detached and kept" for volume_id in kept),
        *(f"floating IP {each.name} is {'released' if each.is_own else 'set free'}" for each in server.floating_ips),
    ]
    cost: dict[str, object] = {"effect": "its local disks are erased"}
    if not server.has_local_disks:
        cost = {"effect": "it has no local disk", "erases": False}
    deletion = change("instance", server.id, None, "delete", (server.id, doomed), details=tuple(details), **cost)
    draft.add(deletion, Delete(server, wanted.conduct, doomed, freed=kept, clears_ports_first=wanted.fleet is not None))
    for volume_id in doomed:
        effect = "the volume has delete_on_termination, so its data is erased"
        draft.add(change("volume", shown[volume_id], None, "delete", volume_id, effect=effect))


def _volume(draft: Draft, volume_id: str) -> Volume | None:
    return draft.catalog.get(VOLUME, volume_id) if draft.catalog.version("cinder") else None
