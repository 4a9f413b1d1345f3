"""Plan a fleet: one server plan for each member, and the rules that hold between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._state.catalog import Catalog
from .._state.server import Server
from .._state.wanted import WantedFleet, WantedServer
from .._wording import abridged, some
from .change import Plan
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
    for name in sorted({*by_name, *fleet.former_names}):
        namesakes = by_name[name]
        labelled = [server for server in namesakes if server.record.fleet == fleet.label]
        unlisted = WantedServer(name=name, present=False, fleet=fleet.label, conduct=fleet.conduct)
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
    problems = list(_contested(members))
    strangers = sorted((limit or frozenset()) - {member.name for member in members})
    warnings: list[str] = []
    if strangers:
        may_have_been_deleted = not fleet.present or len(strangers) <= fleet.max_prune
        (warnings if may_have_been_deleted else problems).append(
            f"limit names {some(strangers)}, which the fleet does not have"
        )
    pruned = [member for member in members if not member.wanted.present and member.plan.action == "delete"]
    if fleet.present and len(pruned) > fleet.max_prune and any(member.is_due for member in pruned):
        problems.append(
            f"it would delete {len(pruned)} of its servers that it no longer lists "
            f"({some([member.name for member in pruned])}), and max_prune is {fleet.max_prune}. "
            f"Set max_prune: {len(pruned)} to permit that"
        )
    return FleetPlan(members, tuple(problems), tuple(f"Fleet {fleet.name}: {each}." for each in warnings))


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
