"""Encode, decode and find the note that a replace keeps of the old server. A stored format: see docs/record.md."""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Union

from ...._core.catalog import Catalog
from ...._digest import digest
from ...._errors import CloudError
from ...._json import Json
from ...port.model import Port
from ...volume.model import DISK_MARK, SERVER_MARK, TO_DELETE, VOLUME, Volume
from ..model import EDITABLE, Server
from ..network.match import leftovers
from ..record.format import own_description
from ..wanted import WantedServer

Holder = Union[Server, Port, Volume]


_TAG = re.compile(r"sp1\.n([0-9]{2})\.([\w-]+)")
_KEY = re.compile(r"n([0-9]{2})")
_PART_LENGTH = {Server: 52, Port: 52, Volume: 255}


@dataclass(frozen=True)
class Note:
    """The parts of a note that one server, port or volume holds. An interrupted run may have left only some."""

    holder: Holder
    parts: Mapping[int, str]

    @property
    def content(self) -> Json | None:
        """Return the decoded note, or None if it is incomplete or was written for another holder."""
        text = "".join(part for number, part in sorted(self.parts.items()))
        try:
            content = json.loads(zlib.decompress(base64.urlsafe_b64decode(text + "==")))
        except (ValueError, zlib.error):
            return None
        # A volume that was restored from a backup has a copy of another's metadata.
        return dict(content) if content.get("holder", self.holder.id) == self.holder.id else None

    @property
    def can_be_erased(self) -> bool:
        return not isinstance(self.holder, Server) or self.holder.state in EDITABLE


def encode(content: Json, kind: type, holder_id: str) -> dict[int, str]:
    """Compress `content` and split it into numbered parts that fit a holder of this kind."""
    whole = content | ({"holder": holder_id} if kind is Volume else {})
    data = zlib.compress(json.dumps(whole, separators=(",", ":"), sort_keys=True).encode(), 9)
    text, length = base64.urlsafe_b64encode(data).decode().rstrip("="), _PART_LENGTH[kind]
    return dict(enumerate(text[start : start + length] for start in range(0, len(text), length)))


def as_tags(parts: Mapping[int, str]) -> list[str]:
    """Return the parts of a note as tags for a server or a port."""
    return [f"sp1.n{number:02d}.{part}" for number, part in sorted(parts.items())]


def as_marks(parts: Mapping[int, str]) -> dict[str, str]:
    """Return the parts of a note as marks for a volume's metadata."""
    return {f"n{number:02d}": part for number, part in parts.items()}


def is_note_tag(tag: str) -> bool:
    return _TAG.fullmatch(tag) is not None


def note_on(holder: Holder) -> Note:
    """Read the note on a server, port or volume. It has no parts if there is none."""
    if isinstance(holder, Volume):
        return Note(holder, {int(key[1:]): part for key, part in holder.marks.items() if _KEY.fullmatch(key)})
    tags = holder.record.unrecognised if isinstance(holder, Server) else holder.tags
    return Note(holder, {int(found[1]): found[2] for found in map(_TAG.fullmatch, tags) if found})


def volume_mark(project_id: str, server_key: str) -> str:
    """Return the mark by which a later run finds the volumes that a replace of this server made or wrote on."""
    return digest(16, "sp1", project_id, "server", server_key)


def find_notes(catalog: Catalog, wanted: WantedServer, servers: Sequence[Server]) -> list[Note]:
    """Return the notes that a replace of this server has left, those on servers first, and one per marked volume."""
    notes = [note for server in servers if (note := note_on(server)).parts]
    # A server that can take tags has one whenever there is more to find, which spares other runs the search.
    if servers and not notes and all(each.state in EDITABLE and not each.record.replaces for each in servers):
        return []
    project_id = servers[0].project_id if servers else catalog.project_id
    ports = [port for server in servers for port in server.ports]
    ports += leftovers(catalog, own_description(project_id, wanted.key))[0]
    notes += [note for port in ports if (note := note_on(port)).parts]
    try:
        volumes = _marked_volumes(catalog, volume_mark(project_id, wanted.key))
    except CloudError as error:  # A plain create does not need Cinder.
        if servers or wanted.block_device or error.status not in (403, 404):
            raise
        return notes
    keeps_any = any(each.is_made_at_boot and each.delete_on_termination is False for each in wanted.block_device or ())
    kept = [
        each for each in volumes if each.is_abandoned and (wanted.needs(each) or (keeps_any and not wanted.present))
    ]
    return notes + [note_on(_to_be_kept(each) if each in kept else each) for each in volumes]


def _marked_volumes(catalog: Catalog, mark: str) -> list[Volume]:
    found = catalog.search(VOLUME, server_mark=mark) if catalog.version("cinder") else ()
    return [each for each in found if each.marks.get(SERVER_MARK) == mark]


def _to_be_kept(volume: Volume) -> Volume:
    return replace(volume, marks={**volume.marks, DISK_MARK: volume.marks[DISK_MARK].removesuffix(TO_DELETE)})
