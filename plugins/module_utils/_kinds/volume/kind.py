"""The volume as a kind of the engine."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from ..._core.builder import candidates
from ..._core.catalog import Catalog
from ..._core.kind import Kind
from ..._core.observer import Observer
from ..._core.owner import with_renamed
from ..._core.plan import Plan
from ..._core.resource import Ref
from ..._unknown import Origin
from .arguments import VOLUME_OPTIONS, WantedVolume, volume_problems, wanted_volume
from .model import VOLUME, Volume, describe_volume
from .plan import plan_volume


class VolumeKind(Kind[WantedVolume, Volume]):
    name = result_key = "volume"
    options = VOLUME_OPTIONS
    problems = staticmethod(volume_problems)
    goal = staticmethod(wanted_volume)

    def find(self, catalog: Catalog, goal: WantedVolume) -> Sequence[Volume]:
        return with_renamed(
            catalog, VOLUME, goal.owner, candidates(catalog, VOLUME, Ref(goal.key, "id" if goal.id else "name"))
        )

    def observe(self, observer: Observer, goal: WantedVolume) -> Sequence[Volume]:
        read = partial(self.find, observer.catalog, goal)
        return observer.at_rest(
            f"the volume {goal.key}",
            read,
            lambda found: any(each.is_busy for each in found),
            lambda found: len(found) > 1,
        )

    def plan(self, catalog: Catalog, goal: WantedVolume, found: Sequence[Volume]) -> Plan:
        return plan_volume(catalog, goal, found)

    def resolve(self, catalog: Catalog, origin: Origin) -> Iterable[object]:
        found = candidates(catalog, VOLUME, Ref(origin.name))
        return [describe_volume(catalog, found[0]).get(origin.attribute)] if len(found) == 1 else []


VOLUME_KIND = VolumeKind()
