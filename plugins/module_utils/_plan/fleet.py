"""Plan a fleet: one server plan for each member, and the rules that hold between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._state.catalog import Catalog
from .._state.record import fleet_tag
from .._state.server import Server
from .._state.wanted import WantedFleet, WantedServer
from .._wording import abridged, some
from .change import Plan
from .delete import plan_delete
from .guard import Permission, objections
from .server import is_ambiguous, plan_server


@dataclass(frozen=True)
class Member:
    wanted: WantedServer
    plan: Plan
    is_held_back: bool  # Outside the limit.

    @property
    def name(self) -> str:
        return self.wanted.name or self.wanted.key

    @property
    def is_due(self) -> bool:
        return bool(self.plan.changes) and not self.is_held_back


@dataclass(frozen=True)
class FleetPlan:
    members: tuple[Member, ...]  # The listed ones in order, then those to be deleted.
    problems: tuple[str, ...]
    warnings: tuple[str, ...]


def assign(fleet: WantedFleet, servers: Sequence[Server]) -> list[tuple[WantedServer, list[Server]]]:
    """Each member with the servers that answer to it. A server without the label is never deleted."""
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
    for name in sorted({*by_name, *(fleet.former_names or ())}):
        namesakes = by_name[name]
        labelled = [server for server in namesakes if server.record.fleet == fleet.label]
        unlisted = fleet.deletion(name)
        # Without a server, the name still finds what one that was deleted by hand has left behind.
        if len(labelled) == len(namesakes) and not is_ambiguous(labelled):
            assigned.append((unlisted, labelled))
        else:
            assigned += [(replace(unlisted, id=server.id), [server]) for server in labelled]
    return assigned


def plan_fleet(
    catalog: Catalog, fleet: WantedFleet, assigned: Sequence[tuple[WantedServer, Sequence[Server]]]
) -> FleetPlan:
    limit = fleet.limit
    planned = [(wanted, plan_server(catalog, wanted, servers)) for wanted, servers in assigned]
    members = tuple(
        Member(wanted, plan, limit is not None and wanted.name not in limit)
        for wanted, plan in planned
        if wanted.present or not plan.is_settled
    )
    problems = [*_contested(members), *_too_many_deleted(fleet, members)]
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
        members += (Member(leftovers, plan, limit is not None and not strangers),)
    return FleetPlan(members, tuple(problems), tuple(f"Fleet {fleet.name}: {each}." for each in warnings))


def _leftovers(fleet: WantedFleet) -> WantedServer:
    """Stands for the ports and floating IPs of members whose deletion was interrupted."""
    return WantedServer(name=fleet_tag(fleet.label), present=False)


def _too_many_deleted(fleet: WantedFleet, members: Sequence[Member]) -> list[str]:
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


def fleet_objections(plan: FleetPlan, permission: Permission) -> list[str]:
    affected: dict[str, list[str]] = defaultdict(list)
    for member in plan.members:
        for reason in () if member.is_held_back else objections(member.plan, permission):
            affected[reason].append(member.name)
    reasons = [f"{some(names)}: {reason}" for reason, names in affected.items()]
    return [*plan.problems, *abridged(reasons, 10, "{} more reasons are in the members' results".format)]


def _contested(members: Sequence[Member]) -> list[str]:
    claimants: dict[str, list[str]] = defaultdict(list)
    for member in members:
        for claim in member.plan.claims:
            claimants[claim].append(member.name)
    return [
        f"{some(names)} all ask for {claim}, which only one can have; {{name}} in a name stands for the member's"
        for claim, names in sorted(claimants.items())
        if len(names) > 1
    ]
