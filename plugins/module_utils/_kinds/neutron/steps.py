"""The steps that Neutron's kinds share."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from ..._cloud.api import segment
from ..._core.job import Job, Prediction, id_origin
from ..._core.owner import DEPLOYMENT_MARK
from ..._core.plan import Step
from ..._core.resource import ResourceType
from ..._json import Json
from .model import MARK, NetworkResource

# In a path, Neutron misreads what is not ASCII, and takes .json for a format.
_SAFE_IN_PATH = re.compile(r"\w[\w .:=-]*(?<!\.json)", re.ASCII)


@dataclass(frozen=True)
class Update(Step):
    """Set attributes of a resource."""

    kind: Any  # Its NeutronKind.
    resource: NetworkResource
    attributes: Json

    def apply(self, job: Job) -> None:
        self.kind.send_update(job, self.resource, self.attributes)

    def predict(self, run: Prediction) -> None:
        if "name" in self.attributes:
            real = run.catalog.base.search(self.kind.of, name=self.attributes["name"])
            origin = id_origin(run.plan.kind, self.attributes["name"], real)
            run.placeholders.rename(self.resource.id, self.resource.name, origin)
        self.kind.predict_update(run, self.resource.id, self.attributes)


@dataclass(frozen=True)
class Retag(Step):
    """Add and remove tags of a resource, one by one if possible, so that those that others add meanwhile stay."""

    of: ResourceType[Any]
    resource_id: str
    added: frozenset[str]
    removed: frozenset[str]

    def apply(self, job: Job) -> None:
        path, subject = f"{self.of.path}/{self.resource_id}/tags", f"the {self.of.label} {job.name}"
        changed, neutron = self.added | self.removed, job.cloud.neutron
        if not all(map(_SAFE_IN_PATH.fullmatch, changed)):
            tags = sorted({*neutron.get(path)["tags"], *self.added} - self.removed)
            neutron.write("PUT", path, {"tags": tags}, f"set the tags of {subject}")
            return
        # Users' tags go first, since Neutron takes only 50. Old marks go last, so that it is always found.
        old_marks = frozenset(tag for tag in self.removed if tag.startswith(MARK))
        for method, verb, group in (
            ("DELETE", "remove", self.removed - old_marks),
            ("PUT", "add", self.added),
            ("DELETE", "remove", old_marks),
        ):
            # A deployment's mark goes last, since it is what makes the resource count as owned.
            for tag in sorted(group, key=lambda tag: (tag.startswith(DEPLOYMENT_MARK), tag)):
                neutron.write(method, f"{path}/{segment(tag)}", None, f"{verb} the tag {tag} of {subject}")

    def predict(self, run: Prediction) -> None:
        resource = run.catalog.get(self.of, self.resource_id)
        if resource:
            run.catalog.edit(self.of, resource.id, tags=tuple(sorted({*resource.tags, *self.added} - self.removed)))


def merged_updates(steps: Iterable[tuple[str, Step]]) -> list[tuple[str, Step]]:
    """Return the steps with each run of updates as one, since Neutron checks some attributes against each other."""
    merged: list[tuple[str, Step]] = []
    for field_name, step in steps:
        last = merged[-1][1] if merged else None
        if isinstance(step, Update) and isinstance(last, Update):
            merged[-1] = field_name, replace(last, attributes=last.attributes | step.attributes)
        else:
            merged.append((field_name, step))
    return merged
