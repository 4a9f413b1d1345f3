"""The steps that write and erase the note of a replace."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...._core.job import Prediction
from ...._core.plan import Step
from ...._json import Json
from ...port.model import PORT, Port
from ...volume.model import OWN_KEYS, SERVER_MARK, VOLUME, Volume
from ..job import ServerJob
from ..model import EDITABLE, Server
from ..record.format import replaces_tag
from ..record.steps import predict_tags
from .note_format import Note, as_marks, as_tags, encode, is_note_tag


@dataclass(frozen=True)
class WriteNote(Step):
    """Write a note to the tags of a server or a port, or to the metadata of a volume."""

    kind: type  # Server, Port or Volume
    holder: str  # Its id, or the key of one that an earlier step makes.
    content: Json = field(repr=False)
    mark: str = ""  # By which a volume that holds it is found.
    written: frozenset[int] = frozenset()  # The parts that are there already.

    def apply(self, job: ServerJob) -> None:
        holder_id = job.made.get(self.holder, self.holder)
        parts, doing = encode(self.content, self.kind, holder_id), f"note what {job.name} is like on {holder_id}"
        if self.kind is Volume:
            metadata = {OWN_KEYS + key: value for key, value in (as_marks(parts) | {SERVER_MARK: self.mark}).items()}
            job.cloud.cinder.write("POST", f"/volumes/{holder_id}/metadata", {"metadata": metadata}, doing)
        elif self.kind is Port:
            _set_port_note(job, holder_id, as_tags(parts), doing)
        else:
            for tag in as_tags({number: part for number, part in parts.items() if number not in self.written}):
                job.cloud.nova.write("PUT", f"/servers/{holder_id}/tags/{tag}", None, doing)

    def predict(self, run: Prediction) -> None:
        holder_id = run.made.get(self.holder, self.holder)
        parts = encode(self.content, self.kind, holder_id)
        if self.kind is Server:
            predict_tags(run, holder_id, as_tags(parts))
        elif self.kind is Port:
            _predict_port_note(run, holder_id, as_tags(parts))
        elif volume := run.catalog.get(VOLUME, holder_id):
            run.catalog.edit(VOLUME, holder_id, marks={**volume.marks, **as_marks(parts), SERVER_MARK: self.mark})


@dataclass(frozen=True)
class EraseNote(Step):
    """Remove a note from its holder. A volume loses all its marks."""

    note: Note

    def apply(self, job: ServerJob) -> None:
        holder, doing = self.note.holder, f"erase the note on {self.note.holder.id}"
        if isinstance(holder, Volume):
            for key in sorted(holder.marks, key=SERVER_MARK.__eq__):  # That one is what it is found by.
                job.cloud.cinder.write("DELETE", f"/volumes/{holder.id}/metadata/{OWN_KEYS}{key}", None, doing)
        elif isinstance(holder, Port):
            _set_port_note(job, holder.id, [], doing)
        else:
            for tag in as_tags(self.note.parts):
                job.cloud.nova.write("DELETE", f"/servers/{holder.id}/tags/{tag}", None, doing)

    def predict(self, run: Prediction) -> None:
        holder = self.note.holder
        if isinstance(holder, Server):
            predict_tags(run, holder.id, removed=as_tags(self.note.parts))
        elif isinstance(holder, Port):
            _predict_port_note(run, holder.id, [])
        else:
            run.catalog.edit(VOLUME, holder.id, marks={})


@dataclass(frozen=True)
class EndReplace(Step):
    """Take the mark of a replace off the new server."""

    states = EDITABLE
    mark: str

    def apply(self, job: ServerJob) -> None:
        job.write("DELETE", f"/tags/{replaces_tag(self.mark)}", None, f"mark the replace of {job.name} as finished")

    def predict(self, run: Prediction) -> None:
        predict_tags(run, run.resource_id, removed=[replaces_tag(self.mark)])


def _set_port_note(job: ServerJob, port_id: str, note_tags: list[str], doing: str) -> None:
    port = job.now().get(PORT, port_id)
    if port or note_tags:
        others = [tag for tag in (port.tags if port else ()) if not is_note_tag(tag)]
        job.cloud.neutron.write("PUT", f"/ports/{port_id}/tags", {"tags": [*others, *note_tags]}, doing)


def _predict_port_note(run: Prediction, port_id: str, note_tags: list[str]) -> None:
    if port := run.catalog.get(PORT, port_id):
        run.catalog.edit(PORT, port_id, tags=(*(tag for tag in port.tags if not is_note_tag(tag)), *note_tags))
