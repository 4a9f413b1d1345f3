"""Plan the entries that a deployment lists, in the order of their needs."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter
from typing import Any, cast

from ..._arguments.nested import placeholder_problems
from ..._arguments.option import Arguments
from ..._arguments.refs import has_ref
from ..._arguments.validate import clean
from ..._core.builder import PlanBuilder
from ..._core.kind import Item
from ..._core.named import Wanted
from ..._core.owner import check_owner
from ..._core.plan import Plan
from ..._core.resource import Ref
from ..._errors import ArgumentError, TaskError
from ..._json import Json, map_texts
from ..._unknown import Origin
from ..security_group.kind import SecurityGroupKind
from ..security_group.model import SecurityGroup
from ..server.disks.match import identity
from ..server.normalise import wanted_server
from ..server.record.format import fleet_label
from ..server.wanted import Disk
from .arguments import UNMARKED, Entry, module_options
from .draft import Draft, item_of, with_problems
from .order import empty_group, in_use, source_of
from .refs import UnusableRefError, attribute_of, filled, target_of
from .rules import entry_problems


class _EmptyGroupKind(SecurityGroupKind):
    """Makes or renames a group and leaves the rest to its entry, so that groups can name each other."""

    def plan_update(self, builder: PlanBuilder, goal: Wanted, resource: SecurityGroup) -> None:
        check_owner(builder, goal.owner, resource)
        self.compare_name(builder, goal, resource)


_EMPTY_GROUP_KIND = _EmptyGroupKind()


class ListedPlanner:
    """Adds an item to the draft for each entry."""

    def __init__(self, draft: Draft, within_limit: Collection[Hashable] | None) -> None:
        self._draft = draft
        self._entries = draft.deployment.entries
        self._within_limit = within_limit
        self._outcomes: dict[Hashable, Json] = {}  # For refs. One that is held back has it as it is.
        self._held_back: dict[Hashable, Json] = {}
        self._changing: set[Hashable] = {item.key for item in draft.items if item.is_due}
        self._refused: set[Hashable] = {item.key for item in draft.items if item.plan.problems}
        self._found_early: dict[str, Sequence[Any]] = {}
        self._attached: dict[str, list[Disk]] = defaultdict(list)
        for entry in draft.deployment.listed("attachments"):
            server, volume = entry.arguments["instance_id"], entry.arguments["volume_id"]
            self._attached[server].append(Disk("volume", Ref(volume)))

    def plan_all(self) -> None:
        needs = self._draft.needs
        named_in_rules = {each for key, own in needs.items() for each in own if each != empty_group(str(key))}
        for key in TopologicalSorter(needs).static_order():
            for marked in (self._changing, self._refused):
                marked.update([key] if not marked.isdisjoint(needs.get(key, ())) else [])
            if isinstance(key, str) and key in self._entries:
                self._plan(self._entries[key])
            elif isinstance(key, tuple) and key == empty_group(key[1]) and key in named_in_rules:
                self._plan_empty_group(self._entries[key[1]])
            elif isinstance(key, tuple) and key == in_use(key[1]):
                self._read_in_use(self._entries[key[1]])

    def _is_held_back(self, entry: Entry) -> bool:
        return self._within_limit is not None and entry.key not in self._within_limit

    def _plan_empty_group(self, entry: Entry) -> None:
        draft, own = (
            self._draft,
            {name: value for name, value in entry.arguments.items() if name in ("name", "id", "stateful")},
        )
        goal = self._goal(entry, {name: value for name, value in own.items() if not has_ref(value)})
        found = entry.kind.find(draft.catalog, goal)
        plan = _EMPTY_GROUP_KIND.plan(draft.catalog, goal, found)
        if plan.changes and not (plan.problems or self._is_held_back(entry)):
            self._found_early[entry.key] = found
            self._changing.add(empty_group(entry.key))
            draft.add(item_of(_EMPTY_GROUP_KIND, goal, plan, key=empty_group(entry.key), is_hidden=True))

    def _plan(self, entry: Entry) -> None:
        draft, kind, key, is_held_back = self._draft, entry.kind, entry.key, self._is_held_back(entry)
        placeholders, predicted = draft.trial.placeholders, None
        try:
            arguments = self._arguments(entry, self._outcomes, is_final=False)
        except TaskError as error:
            goal = self._goal(entry, {name: value for name, value in entry.arguments.items() if not has_ref(value)})
            plan = PlanBuilder(draft.catalog, kind.name, entry.name, entry.name).finish(
                problems=(str(error).rstrip("."),)
            )
        else:
            goal = self._goal(
                entry, map_texts(arguments, placeholders.parse) if arguments is not entry.arguments else arguments
            )
            plan = draft.plan(kind, goal)
            if key in self._found_early:
                predicted = plan
                whole = kind.plan(draft.catalog, goal, self._found_early[key])
                plan = replace(whole, outcome=plan.outcome)
        if key in self._refused:  # What it misses follows from that refusal.
            plan = replace(plan, missing=())
        plan = replace(plan, problems=draft.inventory.twin_problems(entry.list_name, entry.marks) or plan.problems)
        plan = with_problems(plan, self._problems(entry, plan))
        rests_on_predictions = key in self._changing
        self._changing.update([key] if plan.changes and not is_held_back else [])
        self._refused.update([key] if plan.problems else [])
        if is_held_back and plan.changes:
            self._held_back[key] = self._as_it_is(entry).plan.outcome or {}
        self._outcomes[key] = self._held_back.get(key, plan.outcome or {})
        item = item_of(
            kind, goal, plan, is_held_back=is_held_back, key=key, consents=entry.consents, batch=entry.fleet or ("", 1)
        )
        draft.add(replace(item, renew=partial(self._real_goal, entry)) if rests_on_predictions else item, predicted)

    def _read_in_use(self, entry: Entry) -> None:
        """Add an item that changes nothing, and gives refs the resource as the entries that name it leave it."""
        item = self._as_it_is(entry)
        self._outcomes[in_use(entry.key)] = item.plan.outcome or {}
        self._draft.add(replace(item, key=in_use(entry.key), is_hidden=True, renew=lambda outcomes: item.goal))

    def _as_it_is(self, entry: Entry) -> Item:
        """Return an item for an entry without its changes. It has no outcome if the resource does not exist."""
        found_by = {
            name: value
            for name, value in entry.arguments.items()
            if name in ("name", "id", "address", "instance_id", "volume_id")
        }
        goal = self._goal(entry, found_by)
        plan = self._draft.plan(entry.kind, goal)
        outcome = None if plan.action == "create" else plan.outcome
        return item_of(entry.kind, goal, replace(plan, changes=(), problems=(), missing=(), outcome=outcome))

    def _problems(self, entry: Entry, plan: Plan) -> Iterator[str]:
        if entry.list_name in UNMARKED and plan.before and plan.changes and not self._draft.deployment.owner.adopts:
            yield "it differs from its entry, and no mark can show whose it is. Set adopt: true if it is yours"

    def _real_goal(self, entry: Entry, outcomes: Mapping[Hashable, Json]) -> Any:
        return self._goal(entry, self._arguments(entry, ChainMap(self._held_back, cast(Any, outcomes)), is_final=True))

    def _arguments(self, entry: Entry, outcomes: Mapping[Hashable, Json], is_final: bool) -> Arguments:
        """Return the entry's arguments with the value of each ref, checked as its module would check them."""
        if not has_ref(entry.arguments):
            return entry.arguments

        def look_up(path: str) -> Any:
            key, parts = cast(tuple[str, list[str]], target_of(self._entries, path))
            if outcome := outcomes[source_of(key, parts[0])]:
                return map_texts(attribute_of(outcome, path, parts), self._draft.trial.placeholders.show)
            if key in self._held_back and not self._is_held_back(entry):
                raise UnusableRefError(f"the ref {path} has no value, since limit leaves {key} out")
            return Origin(self._entries[key].kind.name, self._entries[key].name, parts[0]).placeholder

        problems: list[str] = []
        arguments = clean(module_options(entry.kind.options), filled(entry.arguments, look_up), problems)
        problems += [] if problems else entry_problems(entry, arguments)
        problems += placeholder_problems(arguments) if is_final else []
        if problems:
            raise ArgumentError(problems)
        return arguments

    def _goal(self, entry: Entry, arguments: Arguments) -> Any:
        deployment = self._draft.deployment
        if entry.list_name == "attachments":
            holder = self._entries.get(f"instances.{arguments['instance_id']}")
            owner = replace(deployment.owner, entries=holder.marks if holder else ())
            return replace(entry.kind.goal(arguments), owner=owner, asks_cinder=True)
        marked = self._draft.inventory.with_marks(entry.list_name, entry.marks)
        is_plain = len(marked) == 1 and "id" not in arguments and marked[0].name == arguments.get("name")
        owner = replace(
            deployment.owner, entries=entry.marks, renamed=() if is_plain else tuple(each.id for each in marked)
        )
        if entry.list_name != "instances":
            return replace(entry.kind.goal(arguments), owner=owner if entry.can_be_owned else None)
        server = wanted_server(arguments, entry.fleet and fleet_label(entry.fleet[0]))
        listed = {str(ref) for disk in server.block_device or () if (ref := identity(disk))}
        attached = [
            disk for name in (entry.name, *(each.id for each in marked)) for disk in self._attached.get(name, ())
        ]
        return replace(
            server,
            owner=owner,
            attached=tuple(disk for disk in attached if str(disk.source) not in listed),
            previous_names=entry.previous_names,
            to_replace=deployment.to_replace,
            not_leftovers=self._draft.not_leftovers,
        )
