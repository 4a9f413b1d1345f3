"""A plan under construction, and the look-ups whose failures become its problems."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._arguments.values import is_uuid
from .._unknown import KNOWN_AFTER_APPLY, is_unknown
from .._versions import Version, version_text
from .._wording import capitalised, noun
from .catalog import Catalog
from .plan import Change, Missing, Plan, Removal, Step
from .resource import Named, Ref, ResourceType, T


class Ambiguity(str):
    """The problem of a name that matches several resources. It passes if another run is about to delete its copy."""


def ambiguity(label: str, name: object, found: Sequence[Named]) -> str:
    """Return the problem of a name that matches several resources."""
    ids = ", ".join(sorted(each.id for each in found))
    return Ambiguity(f"the name {name} matches {len(found)} {label}s ({ids}): use an id")


def candidates(catalog: Catalog, of: ResourceType[T], ref: Ref) -> Sequence[T]:
    """Return the resources that a reference could mean."""
    if ref.by == "id" or (ref.by == "either" and is_uuid(ref.value)):
        found = catalog.get(of, ref.value)
        if found or ref.by == "id":
            return [found] if found else []
    return catalog.search(of, name=ref.value)


class PlanBuilder:
    def __init__(self, catalog: Catalog, kind: str, name: str, key: str, resource_id: str | None = None) -> None:
        self.catalog = catalog
        self.kind = kind
        self.name = name
        self.key = key
        self.resource_id = resource_id
        self.changes: list[Change] = []
        self.steps: list[tuple[str, Step]] = []  # Each with the field that needs it.
        self.follow_ups: list[Change] = []
        self.details: list[str] = []  # What the steps do on the way. The first change shows and covers both.
        self.removes: list[Removal] = []
        self.problems: list[str] = []
        self.missing: list[Missing] = []
        self.unverified: list[str] = []
        self.warnings: list[str] = []
        self.claims: set[str] = set()

    def add(self, change: Change, *steps: Step) -> None:
        """Add a change, and the steps that make it."""
        self.changes.append(replace(change, resource_id=self.resource_id))
        self.steps += [(change.field, step) for step in steps]

    def refuse(self, problem: str) -> None:
        """Note a problem that no option permits. Planning goes on, so that all problems are found."""
        self.problems.append(problem)

    def note_missing(self, argument: str, problem: str, is_expected: bool = False) -> None:
        """Note a problem that a task before this one may solve."""
        self.missing.append(Missing(argument, problem, is_expected))

    def warn(self, warning: str) -> None:
        self.warnings.append(f"{capitalised(noun(self.kind))} {self.name}: {warning}.")

    def supports(self, service: str, version: Version) -> bool:
        return (self.catalog.version(service) or (0, 0)) >= version

    def require(self, service: str, version: Version, what: str) -> None:
        """Refuse the plan unless the service offers this microversion."""
        if not self.supports(service, version):
            offered = self.catalog.version(service)
            cloud = f"stops at {version_text(offered)}" if offered else "has no such service"
            self.refuse(f"{what} needs {service.capitalize()} {version_text(version)}, and this cloud {cloud}")

    def find_optional(self, of: ResourceType[T], ref: Ref) -> T | None:
        """Return the resource that a reference means, or None. Refuse a name that matches several."""
        found = candidates(self.catalog, of, ref)
        if len(found) > 1:
            self.refuse(ambiguity(of.label, ref, found))
        return found[0] if found else None

    def find(self, of: ResourceType[T], ref: Ref, argument: str) -> T | None:
        """Return the resource that a reference means. If there is none, note a problem and return None."""
        found = self.find_optional(of, ref)
        if found is None or self.catalog.is_stand_in(found.id):
            problem = f"{argument}: there is no {of.label} {ref}"
            if of.made_by_tasks or ref.is_unknown:
                lookup = (
                    (of, ref.value) if of.stand_in and not (found or ref.is_unknown or is_uuid(ref.value)) else None
                )
                self.missing.append(Missing(argument, problem, ref.is_unknown, lookup))
            else:
                self.refuse(problem)
        return found

    def report_unknown_id(self, resource_id: str) -> None:
        """Refuse an id that no resource has, since no task can create it. For a placeholder, a preview only warns."""
        problem = f"id: there is no {noun(self.kind)} {resource_id}, and one that is found by id is never created"
        if is_unknown(resource_id):
            self.note_missing("id", problem, is_expected=True)
            self.warn("it does not exist yet, so this preview cannot show what the task would change")
        else:
            self.refuse(problem)

    def refuse_id_as_name(self, of: ResourceType[T], name: str) -> None:
        """Refuse a name that no resource has and that is the id of one, as other collections allow."""
        if is_uuid(name) and self.catalog.get(of, name.lower()):
            self.refuse(f"name: {name} is the id of a {of.label}, and not its name: give it as id")

    def find_id(self, of: ResourceType[T], ref: Ref, argument: str) -> str:
        """Return the id of what `find` finds, or KNOWN_AFTER_APPLY."""
        found = self.find(of, ref, argument)
        return found.id if found else KNOWN_AFTER_APPLY

    def include(self, other: PlanBuilder) -> None:
        """Add all that another builder has found."""
        for name in (
            "changes",
            "steps",
            "follow_ups",
            "details",
            "removes",
            "problems",
            "missing",
            "unverified",
            "warnings",
        ):
            getattr(self, name).extend(getattr(other, name))
        self.claims |= other.claims

    def finish(self, **rest: Any) -> Plan:
        """Return the plan. `rest` sets or overrides its fields."""
        changes = [
            replace(first, details=(*first.details, *self.details), removes=(*first.removes, *self.removes))
            for first in self.changes[:1]
        ]
        parts: dict[str, Any] = {
            "changes": (*changes, *self.changes[1:]),
            "steps": tuple(step for field_name, step in self.steps),
            "follow_ups": tuple(self.follow_ups),
            "problems": tuple(dict.fromkeys(self.problems)),
            "missing": tuple(dict.fromkeys(self.missing)),
            "unverified": tuple(sorted(set(self.unverified))),
            "warnings": tuple(dict.fromkeys(self.warnings)),
            "claims": frozenset(self.claims),
        }
        place = self.catalog.project_id, self.catalog.region
        return Plan(self.kind, self.name, place, self.key, **(parts | rest))
