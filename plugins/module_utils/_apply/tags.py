"""The step that writes a server's tags."""

from __future__ import annotations

from collections.abc import Set

from .._arguments.server_rules import MAX_TAGS
from .._cloud.api import segment
from .._errors import CloudError, LookAgainError
from .._plan import steps
from .._plan.tag_order import tag_requests
from .._state.record import is_record_tag
from .job import Job


def write_tags(job: Job, step: steps.WriteTags) -> None:
    tags = set(step.present)
    for verb, tag in tag_requests(step.present, step.wanted):
        if verb == "add":
            _add(job, tag)
            tags.add(tag)
        elif verb == "remove":
            job.write("DELETE", f"/tags/{segment(tag)}", None, f"remove {_shown(tag)} from {job.name}")
            tags.remove(tag)
        else:
            _replace_all(job, tags, step.wanted)


def _add(job: Job, tag: str) -> None:
    try:
        job.write("PUT", f"/tags/{segment(tag)}", None, f"add {_shown(tag)} to {job.name}")
    except CloudError as error:
        if error.status == 400 and len(_read(job)) >= MAX_TAGS:  # Someone has taken the room.
            raise LookAgainError(str(error), error.status) from None
        raise


def _replace_all(job: Job, expected: Set[str], wanted: Set[str]) -> None:
    doing = f"write the tags of {job.name}"
    if _read(job) != expected:
        raise LookAgainError(f"Could not {doing}: someone else is changing them.")
    job.write("PUT", "/tags", {"tags": sorted(wanted)}, doing)


def _read(job: Job) -> set[str]:
    return set(job.cloud.nova.get(f"/servers/{job.server.id}/tags")["tags"])


def _shown(tag: str) -> str:
    """The record holds digests of secrets, which stay out of results."""
    return "a tag of the record" if is_record_tag(tag) else f"the tag {tag}"
