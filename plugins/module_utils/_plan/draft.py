"""A plan under construction, and the look-ups whose failures become its problems."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._arguments.values import is_uuid
from .._fields import KNOWN_AFTER_APPLY, is_unknown
from .._state.catalog import Catalog, Kind, T
from .._state.resources import Named
from .._state.wanted import Ref
from .._versions import Version, version_text
from .change import Change, Plan, Removal
from .steps import Step


def ambiguity(label: str, name: object, found: Sequence[Named]) -> str:
    ids = ", ".join(sorted(each.id for each in found))
    return f"the name {name} matches {len(found)} {label}s ({ids}): use an id"


class Draft:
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
        self.missing: dict[str, str] = {}
        self.unverified: list[str] = []
        self.warnings: list[str] = []
        self.claims: set[str] = set()

    def add(self, change: Change, *steps: Step) -> None:
        self.changes.append(replace(change, resource_id=self.resource_id))
        self.steps += [(change.field, step) for step in steps]

    def refuse(self, problem: str) -> None:
        self.problems.append(problem)

    def warn(self, warning: str) -> None:
        self.warnings.append(f"{self.kind.capitalize()} {self.name}: {warning}.")

    def supports(self, service: str, version: Version) -> bool:
        return (self.catalog.version(service) or (0, 0)) >= version

    def require(self, service: str, version: Version, what: str) -> None:
        if not self.supports(service, version):
            offered = self.catalog.version(service)
            cloud = f"stops at {version_text(offered)}" if offered else "has no such service"
            self.refuse(f"{what} needs {service.capitalize()} {version_text(version)}, and this cloud {cloud}")

    def candidates(self, kind: Kind[T], ref: Ref) -> Sequence[T]:
        if ref.is_unknown:
            return []
        if ref.by == "id" or (ref.by == "either" and is_uuid(ref.value)):
            found = self.catalog.get(kind, ref.value)
            if found or ref.by == "id":
                return [found] if found else []
        return self.catalog.search(kind, name=ref.value)

    def find_optional(self, kind: Kind[T], ref: Ref) -> T | None:
        found = self.candidates(kind, ref)
        if len(found) > 1:
            self.refuse(ambiguity(kind.label, ref, found))
        return found[0] if found else None

    def find(self, kind: Kind[T], ref: Ref, argument: str) -> T | None:
        found = self.find_optional(kind, ref)
        if found is None:
            problem = f"{argument}: there is no {kind.label} {ref}"
            if kind.made_by_tasks or ref.is_unknown:
                self.missing[problem] = argument
            else:
                self.refuse(problem)
        return found

    def report_unknown_id(self, resource_id: str) -> None:
        """No earlier task can make a resource with a given id."""
        problem = f"id: there is no {self.kind} {resource_id}, and one that is found by id is never created"
        if is_unknown(resource_id):
            self.missing[problem] = "id"
            self.warn("it does not exist yet, so this preview cannot show what the task would change")
        else:
            self.refuse(problem)

    def refuse_id_as_name(self, kind: Kind[T], name: str) -> None:
        """Refuse a name that no resource has and that is the id of one, as other collections allow."""
        if is_uuid(name) and self.catalog.get(kind, name.lower()):
            self.refuse(f"name: {name} is the id of a {kind.label}, and not its name: give it as id")

    def find_id(self, kind: Kind[T], ref: Ref, argument: str) -> str:
        found = self.find(kind, ref, argument)
        return found.id if found else KNOWN_AFTER_APPLY

    def finish(self, **rest: Any) -> Plan:
        changes = [
            replace(first, details=(*first.details, *self.details), removes=(*first.removes, *self.removes))
            for first in self.changes[:1]
        ]
        parts: dict[str, Any] = {
            "changes": (*changes, *self.changes[1:]),
            "steps": tuple(step for field_name, step in self.steps),
            "follow_ups": tuple(self.follow_ups),
            "problems": tuple(dict.fromkeys(self.problems)),
            "missing": self.missing,
            "unverified": tuple(sorted(set(self.unverified))),
            "warnings": tuple(dict.fromkeys(self.warnings)),
            "claims": frozenset(self.claims),
        }
        place = self.catalog.project_id, self.catalog.region
        return Plan(self.kind, self.name, place, self.key, **(parts | rest))
