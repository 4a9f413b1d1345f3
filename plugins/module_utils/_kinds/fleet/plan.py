"""Plan a fleet: one server plan for each member, and the rules that hold between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._core.catalog import Catalog
from ..._core.kind import Item, TaskPlan
from ..._core.owner import entry_mark
from ..._core.plan import Plan
from ..._core.resource import Named
from ..._wording import some
from ..floating_ip.model import FLOATING_IP
from ..port.model import PORT
from ..server.delete.plan import plan_delete
from ..server.kind import SERVER_KIND
from ..server.model import Server
from ..server.plan import is_ambiguous, plan_server
from ..server.record.format import fleet_tag
from ..server.wanted import WantedServer
from ..volume.model import VOLUME
from .arguments import WantedFleet


def assign(fleet: WantedFleet, servers: Sequence[Server]) -> list[tuple[WantedServer, list[Server]]]:
    """Return each member with its servers, and then a deletion for each server or name that is to go.

    A server without the fleet's label is never deleted.
    """
    by_id = {server.id: server for server in servers}
    by_name: dict[str, list[Server]] = defaultdict(list)
    taken = {member.id for member in fleet.members}
    for server in servers:
        if server.id not in taken:
            by_name[server.name].append(server)
    assigned = [
        (
            member,
            [by_id[member.id]] if member.id in by_id else [] if member.id else by_name.pop(member.key, []),
        )
        for member in fleet.members
    ]
    assigned = _with_renamed(fleet, assigned, by_name)
    for name in sorted({*by_name, *(fleet.former_names or ())}):
        same_name = by_name[name]
        labelled = [server for server in same_name if server.record.fleet == fleet.label]
        unlisted = fleet.deletion(name)
        # Without a server, the name still finds what one that was deleted by hand has left behind.
        if len(labelled) == len(same_name) and not is_ambiguous(labelled):
            assigned.append((unlisted, labelled))
        else:
            assigned += [(replace(unlisted, id=server.id), [server]) for server in labelled]
    return assigned


def _with_renamed(
    fleet: WantedFleet, assigned: Sequence[tuple[WantedServer, list[Server]]], unlisted: dict[str, list[Server]]
) -> list[tuple[WantedServer, list[Server]]]:
    """Give each member the unlisted server that has its mark or a former name, and take that out of `unlisted`.

    If a server has the member's name, only the other half of its replace is added.
    """
    by_mark: dict[str, list[Server]] = defaultdict(list)
    for server in (each for alike in unlisted.values() for each in alike if each.record.fleet == fleet.label):
        for mark in {*server.owner_marks, entry_mark(server.name)}:
            by_mark[mark].append(server)
    completed = []
    for member, named in assigned:
        owner = None if member.id else member.owner
        marked = {each.id: each for mark in (owner.entries if owner else ()) for each in by_mark[mark]}
        renamed = [each for each in marked.values() if each in unlisted[each.name]]
        if owner and renamed and not (named and is_ambiguous([*named, *renamed])):
            for each in renamed:
                unlisted[each.name].remove(each)
            completed.append((replace(member, owner=replace(owner, renamed=tuple(marked))), [*named, *renamed]))
        else:
            completed.append((member, named))
    for name in [name for name, alike in unlisted.items() if not alike]:
        del unlisted[name]
    return completed


def plan_fleet(
    catalog: Catalog, fleet: WantedFleet, assigned: Sequence[tuple[WantedServer, Sequence[Server]]]
) -> TaskPlan:
    limit = fleet.limit
    planned = [
        (wanted, _sparing_others(catalog, fleet, wanted, plan_server(catalog, wanted, servers)))
        for wanted, servers in assigned
    ]
    members = tuple(
        Item(
            SERVER_KIND,
            wanted,
            plan,
            wanted.name or wanted.key,
            limit is not None and wanted.name not in limit,
            batch=(fleet.name, fleet.max_unavailable),
        )
        for wanted, plan in planned
        if wanted.present or not plan.is_settled
    )
    problems = [*contested(members), *_too_many_deleted(fleet, members), *_misnamed(assigned)]
    strangers = sorted((limit or frozenset()) - {member.name for member in members})
    warnings: list[str] = []
    if set(strangers) - {_leftovers(fleet).key}:
        may_have_been_deleted = not fleet.present or len(strangers) <= fleet.max_prune
        (warnings if may_have_been_deleted else problems).append(
            f"limit names {some(strangers)}, which the fleet does not have"
        )
    leftovers = _leftovers(fleet)
    if not (plan := plan_delete(catalog, leftovers, [])).is_settled:
        # A limit that names a member which is gone is being run again, and this is what is left of it.
        members += (Item(SERVER_KIND, leftovers, plan, leftovers.key, limit is not None and not strangers),)
    notes = tuple(f"Fleet {fleet.name}: {each}." for each in warnings)
    return TaskPlan(members, f"fleet {fleet.name}", tuple(problems), notes, fleet.parallelism)


def _misnamed(assigned: Sequence[tuple[WantedServer, Sequence[Server]]]) -> Iterator[str]:
    """Yield a problem for each server that has one member's name and another's mark."""
    names = {wanted.owner.entries[0]: wanted.key for wanted, found in assigned if wanted.owner and not wanted.id}
    for wanted, found in assigned:
        for server in found if wanted.owner and not wanted.id else ():
            for mark in server.owner_marks & names.keys():
                if wanted.owner and mark not in wanted.owner.entries:
                    yield (
                        f"the server {server} was made as {names[mark]}: give it that name again, "
                        f"or give its id in the entry {wanted.key}"
                    )


def _sparing_others(catalog: Catalog, fleet: WantedFleet, member: WantedServer, plan: Plan) -> Plan:
    """Return the plan, with a problem for each port, address or volume that it destroys and another member names."""
    removals = [each for change in plan.changes for each in change.removes] if fleet.present else []
    floating_ips = [catalog.get(FLOATING_IP, each[1]) for each in removals if each[0] == "floating_ip" and fleet.named]
    destroyed: list[Named | None] = [
        *(catalog.get(PORT, each[1]) for each in removals if each[0] == "port" and fleet.named),
        *(catalog.get(VOLUME, each[1]) for each in removals if each[0] == "volume" and catalog.version("cinder")),
        *(each for each in floating_ips if each and each.is_marked),
    ]
    problems = [
        f"it would delete {each}, which {other.key} names: take that out of one of the two entries, or move it by hand"
        for each in filter(None, destroyed)
        for other in fleet.naming.get(each.id, []) + fleet.naming.get(each.name, [])
        if other.key != member.key
    ]
    return replace(plan, problems=(*plan.problems, *problems)) if problems else plan


def _leftovers(fleet: WantedFleet) -> WantedServer:
    """Return the goal that removes the ports and floating IPs of members whose deletion was interrupted."""
    return WantedServer(name=fleet_tag(fleet.label), present=False, not_leftovers=fleet.named)


def _too_many_deleted(fleet: WantedFleet, members: Sequence[Item]) -> list[str]:
    if not fleet.present and fleet.former_names is None:
        return []
    pruned = [each for each in members if each.plan.action == "delete" and each.name not in (fleet.former_names or ())]
    if not fleet.present:  # A limit says which members are meant.
        pruned = [] if fleet.limit is not None else pruned
    if len(pruned) <= fleet.max_prune or not any(member.is_due for member in pruned):
        return []
    unlisted = "no longer lists" if fleet.present else "does not list"
    only_some = "" if fleet.present else ", or use limit to delete only some members"
    return [
        f"it would delete {len(pruned)} of its servers that it {unlisted} "
        f"({some([member.name for member in pruned])}), and max_prune is {fleet.max_prune}. "
        f"Set max_prune: {len(pruned)} to permit that{only_some}"
    ]


def contested(members: Sequence[Item]) -> list[str]:
    """Return a problem for each thing that several members ask for and only one can have."""
    claimants: dict[str, list[str]] = defaultdict(list)
    for member in members:
        for claim in member.plan.claims:
            claimants[claim].append(member.name)
    return [
        f"{some(names)} all ask for {claim}, which only one can have; {{name}} in a name stands for the member's"
        for claim, names in sorted(claimants.items())
        if len(names) > 1
    ]
