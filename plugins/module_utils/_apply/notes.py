"""The steps that write and erase the note of a replace."""

from __future__ import annotations

from .._plan import steps
from .._state.catalog import PORT
from .._state.note import as_marks, as_tags, encode, is_note_tag
from .._state.record import replaces_tag
from .._state.resources import OWN_KEYS, SERVER_MARK, Port, Volume
from .job import Job


def write(job: Job, step: steps.WriteNote) -> None:
    holder_id = job.made.get(step.holder, step.holder)
    parts, doing = encode(step.content, step.kind, holder_id), f"note what {job.name} is like on {holder_id}"
    if step.kind is Volume:
        metadata = {OWN_KEYS + key: value for key, value in (as_marks(parts) | {SERVER_MARK: step.mark}).items()}
        job.cloud.cinder.write("POST", f"/volumes/{holder_id}/metadata", {"metadata": metadata}, doing)
    elif step.kind is Port:
        _set_port_note(job, holder_id, as_tags(parts), doing)
    else:
        for tag in as_tags({number: part for number, part in parts.items() if number not in step.written}):
            job.cloud.nova.write("PUT", f"/servers/{holder_id}/tags/{tag}", None, doing)


def erase(job: Job, step: steps.EraseNote) -> None:
    holder, doing = step.note.holder, f"erase the note on {step.note.holder.id}"
    if isinstance(holder, Volume):
        for key in sorted(holder.marks, key=SERVER_MARK.__eq__):  # That one is what it is found by.
            job.cloud.cinder.write("DELETE", f"/volumes/{holder.id}/metadata/{OWN_KEYS}{key}", None, doing)
    elif isinstance(holder, Port):
        _set_port_note(job, holder.id, [], doing)
    else:
        for tag in as_tags(step.note.parts):
            job.cloud.nova.write("DELETE", f"/servers/{holder.id}/tags/{tag}", None, doing)


def end_replace(job: Job, step: steps.EndReplace) -> None:
    job.write("DELETE", f"/tags/{replaces_tag(step.mark)}", None, f"mark the replace of {job.name} as finished")


def _set_port_note(job: Job, port_id: str, note_tags: list[str], doing: str) -> None:
    port = job.now().get(PORT, port_id)
    if port or note_tags:
        others = [tag for tag in (port.tags if port else ()) if not is_note_tag(tag)]
        job.cloud.neutron.write("PUT", f"/ports/{port_id}/tags", {"tags": [*others, *note_tags]}, doing)
