"""The step that writes a server's tags."""

from __future__ import annotations

from .._plan import steps
from .._state.record import is_record_tag
from .job import Job


def write_tags(job: Job, step: steps.WriteTags) -> None:
    """One request, so that the record is never half written. It replaces all, so others' tags are read just before."""
    present = job.cloud.nova.get(f"/servers/{job.server.id}/tags")["tags"]
    kept = [tag for tag in present if not is_record_tag(tag) and tag not in step.remove]
    job.write(
        "PUT",
        "/tags",
        {"tags": list(dict.fromkeys((*kept, *step.add, *step.record)))},
        f"write the tags of {job.name}",
    )
