"""A deployment's plan under construction, in which each resource is planned on what those before it would leave."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..._arguments.refs import has_ref
from ..._arguments.values import NONE
from ..._core.catalog import Catalog
from ..._core.kind import Item, Kind, Trial
from ..._core.overlay import Overlay
from ..._core.placeholders import Placeholders
from ..._core.plan import Plan
from ..._core.resource import Named
from ..._json import Json
from ..._wording import noun
from ..floating_ip.model import named_floating_ips
from .arguments import Entry, WantedDeployment
from .observe import Inventory
from .order import mentions, needs_of


class Draft:
    def __init__(
        self, catalog: Catalog, placeholders: Placeholders, deployment: WantedDeployment, inventory: Inventory
    ) -> None:
        self.deployment = deployment
        self.inventory = inventory
        self.real = catalog
        self.trial = Trial(Overlay(catalog), placeholders.fork())
        self.catalog = self.trial.overlay
        self.needs = needs_of(deployment.entries) if deployment.present else defaultdict(dict)
        self.items: list[Item] = []
        self.problems: list[str] = []
        self.remaining: list[Json] = []

    @cached_property
    def mentioned(self) -> dict[tuple[str, str], list[Entry]]:
        """Return the entries that name each resource, by its list and the name or id that they use."""
        found = defaultdict(list)
        for entry in self.deployment.entries.values():
            for mention in mentions(entry):
                found[mention].append(entry)
        return dict(found)

    @cached_property
    def not_leftovers(self) -> frozenset[str]:
        """Return the ports, floating IPs and volumes that entries name, which no server's plan may tidy away."""
        return frozenset(name for kind, name in self.mentioned if kind in ("ports", "floating_ips", "volumes"))

    def naming(self, list_name: str, resource: Named) -> list[Entry]:
        """Return the entries that name a resource, by any of its names."""
        names = [resource.id, resource.name, *self._names.get((list_name, resource.id), ())]
        return [entry for name in dict.fromkeys(names) for entry in self.mentioned.get((list_name, name), ())]

    @cached_property
    def _names(self) -> dict[tuple[str, str], list[str]]:
        found = defaultdict(list)
        for entry in self.deployment.entries.values():
            for resource in self.inventory.with_marks(entry.list_name, entry.marks):
                found[entry.list_name, resource.id].append(entry.name)
        for list_name, name in self.mentioned:
            for each in (
                named_floating_ips(self.real, name)
                if list_name == "floating_ips" and name != NONE and not has_ref(name)
                else ()
            ):
                found[list_name, each.id].append(name)
        return found

    def plan(self, kind: Kind[Any, Any], goal: Any) -> Plan:
        return kind.plan(self.catalog, goal, kind.find(self.catalog, goal))

    def add(self, item: Item, predicted: Plan | None = None) -> None:
        """Add an item, and show its outcome to those that follow. `predicted` is its plan less a hidden part."""
        self.items.append(item)
        if item.is_due:
            placeholders = self.trial.placeholders
            start = len(placeholders.added)
            self.trial.add(replace(item, plan=predicted or item.plan))
            placeholders.load(placeholders.added[start:])


def item_of(kind: Kind[Any, Any], goal: Any, plan: Plan, **rest: Any) -> Item:
    return Item(kind, goal, plan, f"{noun(plan.kind)} {plan.name}", **rest)


def with_problems(plan: Plan, problems: Iterable[str]) -> Plan:
    return replace(plan, problems=tuple(dict.fromkeys((*plan.problems, *problems))))
