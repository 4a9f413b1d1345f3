"""The mark of a deployment's attachment, which its volume keeps. See docs/record.md."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..._core.builder import PlanBuilder
from ..._core.owner import ENTRY_MARK, Owner, check_owner, marking
from ..._core.plan import Step
from ..._core.resource import Named
from ..server.model import Server
from ..volume.model import ATTACHMENT_KEY, Volume
from ..volume.steps import MarkVolume


def attachment_keys(owner: Owner, server: Server) -> list[str]:
    """Return the keys that may hold the mark, the right one first.

    A deployment's own server goes by its entry, so the mark outlives a replace. Any other goes by its id.
    """
    entries = sorted(mark for mark in server.owner_marks if mark.startswith(ENTRY_MARK))
    names = [*entries, server.id] if owner.owns(server) else [server.id, *entries]
    return [ATTACHMENT_KEY + name for name in dict.fromkeys([*names, *owner.entries])]


def mark_steps(owner: Owner, server: Server, volume: Volume) -> list[Step]:
    """Return the steps that leave the volume with just the right mark for this attachment."""
    (key, *others), marks = attachment_keys(owner, server), frozenset(owner.deployments[:1])
    stale = [MarkVolume(volume.id, each) for each in others if volume.marks_under(each).intersection(owner.deployments)]
    return [*([MarkVolume(volume.id, key, marks)] if volume.marks_under(key) != marks else []), *stale]


def compare_marks(builder: PlanBuilder, owner: Owner, server: Server, volume: Volume) -> None:
    """Refuse an attachment that is not the deployment's, unless it may be adopted, and plan to mark it."""
    marks = frozenset().union(*map(volume.marks_under, attachment_keys(owner, server)))
    attachment = Marked(volume.id, "", marks)
    check_owner(builder, replace(owner, entries=()), attachment)
    if steps := mark_steps(owner, server, volume):
        builder.add(marking(replace(owner, entries=()), attachment), *steps)


@dataclass(frozen=True)
class Marked(Named):
    marks: frozenset[str]

    @property
    def owner_marks(self) -> frozenset[str]:
        return self.marks
