"""What the steps of one plan share while they are applied or predicted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Callable

from .._cloud.cloud import Cloud
from .._errors import CloudError, LostReplyError
from .._json import Json
from .._unknown import NEW_ID, Origin
from .catalog import Catalog, CloudCatalog
from .overlay import Overlay
from .placeholders import Placeholders
from .plan import Plan, Step
from .resource import PLANNED_ID, Named, id_of

_TRIAL = 2**20  # The first number of the values that `tried` makes up, beyond those of any preview.


@dataclass
class Job:
    """What the steps of one plan share while they are applied."""

    cloud: Cloud
    catalog: CloudCatalog
    name: str
    remaining: list[Json]  # What a delete could not remove.
    skips_wait: bool = False
    made: dict[str, str] = field(default_factory=dict)  # The ids of what the steps so far have made, by key.
    learned: Json = field(default_factory=dict)  # Parts of the outcome that only applying reveals.

    def now(self) -> CloudCatalog:
        """Return a catalog that shows what the steps so far have done."""
        return self.catalog.renewed(self.cloud)

    def take_steps(self, steps: Sequence[Step], skips_last_wait: bool = False) -> None:
        """Apply the steps in order. With `skips_last_wait`, the last one that can skip its wait does so."""
        last = next((step for step in reversed(steps) if step.can_skip_wait), None)
        for step in steps:
            self.skips_wait = skips_last_wait and step is last
            self.take(step)

    def take(self, step: Step) -> None:
        step.apply(self)


@dataclass
class Prediction:
    """What the steps of one plan share while a preview predicts them."""

    catalog: Overlay
    placeholders: Placeholders
    plan: Plan
    resource_id: str  # Of the resource that the steps act on. Empty until it exists.
    made: dict[str, str] = field(default_factory=dict)

    def origin(self, attribute: str, scope: str = "") -> Origin:
        """Return the origin of a value that the plan's resource is about to get."""
        name = self.plan.name if self.plan.key.startswith(PLANNED_ID) else self.plan.key
        return Origin(self.plan.kind, name, attribute, scope)


def tried(catalog: Catalog, plan: Plan) -> Prediction:
    """Predict a plan's steps on an overlay of their own, which nothing else sees."""
    run = Prediction(Overlay(catalog), Placeholders(_TRIAL), plan, id_of(plan.before) or "")
    for step in plan.steps:
        step.predict(run)
    return run


def despite_lost_replies(attempt: Callable[[], None]) -> None:
    """Call `attempt` again after a lost reply, up to three times in all. It must read before it writes.

    This is for a step after which a new plan might no longer know whom the resource belonged to.
    """
    for remaining in (2, 1, 0):
        try:
            return attempt()
        except LostReplyError as lost:
            if not remaining:
                raise CloudError(str(lost), lost.status) from None


def id_origin(kind: str, name: str, real: Sequence[Named]) -> Origin:
    """Return the origin of a planned resource's id. It never stands for one of the `real` ones that have that name."""
    return Origin(kind, name, NEW_ID, real[0].id) if real else Origin(kind, name, "id")
