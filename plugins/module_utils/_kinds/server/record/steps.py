"""The step that writes a server's tags."""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass

from ...._cloud.api import segment
from ...._core.job import Prediction
from ...._core.plan import Step
from ...._errors import CloudError, LookAgainError
from ..job import ServerJob, predicted_server
from ..model import EDITABLE
from ..read import FULL_SERVER
from ..rules import MAX_TAGS
from .format import is_record_tag, parse_record
from .tag_order import tag_requests


@dataclass(frozen=True)
class WriteTags(Step):
    """Change the server's tags, the record's included, from `present` to `wanted`."""

    states = EDITABLE
    present: frozenset[str] = frozenset()  # Both with the record. Only the tags that they differ in are touched.
    wanted: frozenset[str] = frozenset()

    def apply(self, job: ServerJob) -> None:
        tags = set(self.present)
        for verb, tag in tag_requests(self.present, self.wanted):
            if verb == "add":
                _add(job, tag)
                tags.add(tag)
            elif verb == "remove":
                job.write("DELETE", f"/tags/{segment(tag)}", None, f"remove {_shown(tag)} from {job.name}")
                tags.remove(tag)
            else:
                _replace_all(job, tags, self.wanted)

    def predict(self, run: Prediction) -> None:
        predict_tags(run, run.resource_id, self.wanted - self.present, self.present - self.wanted)


def predict_tags(run: Prediction, server_id: str, added: Iterable[str] = (), removed: Iterable[str] = ()) -> None:
    """Add and remove tags of a server in the preview, the record's included."""
    server = predicted_server(run, server_id)
    tags = {*server.tags, *(server.record.untidy_tags or server.record.tags())}.difference(removed).union(added)
    own = tuple(sorted(tag for tag in tags if not is_record_tag(tag)))
    run.catalog.edit(FULL_SERVER, server_id, tags=own, record=parse_record(tags))


def _add(job: ServerJob, tag: str) -> None:
    try:
        job.write("PUT", f"/tags/{segment(tag)}", None, f"add {_shown(tag)} to {job.name}")
    except CloudError as error:
        if error.status == 400 and len(_read(job)) >= MAX_TAGS:  # Someone has taken the room.
            raise LookAgainError(str(error), error.status) from None
        raise


def _replace_all(job: ServerJob, expected: Set[str], wanted: Set[str]) -> None:
    doing = f"write the tags of {job.name}"
    if _read(job) != expected:
        raise LookAgainError(f"Could not {doing}: someone else is changing them.")
    job.write("PUT", "/tags", {"tags": sorted(wanted)}, doing)


def _read(job: ServerJob) -> set[str]:
    return set(job.cloud.nova.get(f"/servers/{job.server.id}/tags")["tags"])


def _shown(tag: str) -> str:
    """Return how a message names a tag. The record's are not quoted, since they hold digests of secrets."""
    return "a tag of the record" if is_record_tag(tag) else f"the tag {tag}"
