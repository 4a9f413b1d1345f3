"""The marks by which a deployment knows its resources. They are a stored format: see docs/record.md."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .._digest import digest
from .builder import PlanBuilder
from .catalog import Catalog
from .plan import Change, change
from .resource import Named, ResourceType, T

DEPLOYMENT_MARK = "sp1.deployment."
ENTRY_MARK = "sp1.entry."


def tag_label(subject: str, name: str, room: int) -> str:
    """Return what stands for a name in a tag: the name if it fits, and otherwise a digest of it."""
    is_plain = len(name) <= room and re.fullmatch(r"[a-z0-9][a-z0-9_.-]*", name)
    return name if is_plain else "-" + digest(24, "sp1", subject, name)


def deployment_mark(name: str) -> str:
    return DEPLOYMENT_MARK + tag_label("deployment", name, 45)


def entry_mark(name: str) -> str:
    return ENTRY_MARK + digest(16, "sp1", "entry", name)


def owner_marks(tags: Iterable[str]) -> frozenset[str]:
    """Return those of the tags that are marks of a deployment or an entry."""
    return frozenset(tag for tag in tags if tag.startswith((DEPLOYMENT_MARK, ENTRY_MARK)))


def deployments_of(marks: Iterable[str]) -> list[str]:
    """Return the labels of the deployments that these marks name."""
    return sorted(mark.removeprefix(DEPLOYMENT_MARK) for mark in marks if mark.startswith(DEPLOYMENT_MARK))


@dataclass(frozen=True)
class Owner:
    """The deployment and the entry that a resource belongs to. In each list of marks, the former ones come last."""

    deployments: tuple[str, ...]  # Empty where only an entry's mark is kept.
    entries: tuple[str, ...] = ()
    adopts: bool = False
    renamed: tuple[str, ...] = ()  # The ids of the resources that have its marks and another name.
    only_its_own: bool = False  # Another's resource with the same name is passed over, and not refused.

    @property
    def marks(self) -> frozenset[str]:
        """Return the marks that its resource is to have."""
        return frozenset(self.deployments[:1] + self.entries[:1])

    def owns(self, resource: Named) -> bool:
        """Return whether the resource belongs to the deployment, for whichever entry."""
        return not (self.deployments and resource.owner_marks.isdisjoint(self.deployments))

    def is_entry_of(self, resource: Named) -> bool:
        return self.owns(resource) and (
            resource.id in self.renamed or not resource.owner_marks.isdisjoint(self.entries)
        )

    def is_sibling(self, resource: Named) -> bool:
        """Return whether the resource belongs to another entry of the deployment."""
        has_entry = any(mark.startswith(ENTRY_MARK) for mark in resource.owner_marks)
        return bool(self.entries) and self.owns(resource) and has_entry and not self.is_entry_of(resource)


def with_renamed(catalog: Catalog, of: ResourceType[T], owner: Owner | None, named: Sequence[T]) -> Sequence[T]:
    """Return the resources that have an entry's name or its marks. If it has one, another entry's does not count."""
    if owner is None:
        return named
    renamed = (each for each in (catalog.get(of, key) for key in owner.renamed) if each and owner.is_entry_of(each))
    found = list({each.id: each for each in (*named, *renamed)}.values())
    if owner.only_its_own:
        return list(filter(owner.is_entry_of, found))
    has_own = owner.deployments and any(map(owner.is_entry_of, found))
    return [each for each in found if not owner.is_sibling(each)] if has_own else found


def check_owner(builder: PlanBuilder, owner: Owner | None, resource: Named) -> None:
    """Refuse a resource that is not the entry's, unless it is nobody's and may be adopted."""
    if owner is None or not owner.deployments:
        return
    others = deployments_of(resource.owner_marks)
    if others and not owner.owns(resource):
        builder.refuse(f"it belongs to the deployment {others[0]}, and is never taken from that")
    elif owner.is_sibling(resource):
        builder.refuse("the one with that name was made for another entry: give that entry's name in previous_names")
    elif not (others or owner.adopts):
        builder.refuse("it exists, and does not have this deployment's mark. Set adopt: true to take it over")


def marking(owner: Owner, resource: Named) -> Change:
    """Return the change that gives a resource the marks of its entry."""
    before, (after,) = deployments_of(resource.owner_marks), deployments_of(owner.marks)
    effect = ("" if before else "adopted: ") + "only its marks are written"
    return change("deployment", next(iter(before), None), after, "update", sorted(owner.marks), effect=effect)
