"""The record that a server keeps in its tags. This is a stored format: see docs/record.md."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_

from ...._core.owner import owner_marks, tag_label
from ...._digest import Secret, digest
from ...neutron.model import OWN_DESCRIPTION

PREFIX = "sp1."

CODES = {
    "admin_pass": "pw",
    "availability_zone": "az",
    "block_device": "bd",
    "config_drive": "cd",
    "hypervisor_hostname": "hv",
    "image": "im",
    "local_disks": "ld",
    "made_volumes": "mv",
    "metadata": "md",
    "network": "nw",
    "network_mode": "nm",
    "nic_groups": "ng",
    "personality": "pf",
    "rebuild_trigger": "rt",
    "scheduler_hints": "sh",
    "security_groups": "sg",
    "tags": "tg",
    "user_data": "ud",
}

# How a subject is read while it has two versions. The others are only ever rewritten under a rebuild's mark.
_READ_AS_UNION = frozenset({"bd", "md", "mv", "ng", "nw", "pw", "sg", "tg"})  # No password matches a union.
_READ_AS_EITHER = frozenset({"az", "hv", "im", "nm", "rt"})  # Each version is one tag.

_DIGEST_LENGTH = 8
_DIGESTS_PER_TAG = 6
_CODES_PER_TAG = 15
_PENDING = "next-"

_ENTRY = re.compile(r"sp1\.(next-)?([a-z]{2})\.([0-9]{1,3})(a?)\.((?:[0-9a-f]{8})+)")
_EMPTY = re.compile(r"sp1\.(next-)?none\.([a-z]{2}(?:-[a-z]{2})*)")
_MARK = re.compile(r"sp1\.(?:(protected|unfinished)|(fleet)\.(.+)|(replaces)\.([0-9a-f]{32})|(rebuild)\.([0-9a-f]{8}))")
_PADDING = re.compile(r"sp1\.pad\.[0-9]+")
_FORMS = _ENTRY, _EMPTY, _MARK, _PADDING


@dataclass(frozen=True)
class Entry:
    """The digests of the facts known about one subject. An empty entry says "none"."""

    digests: frozenset[str] = frozenset()
    assumed: bool = False

    def __or__(self, other: Entry) -> Entry:
        return Entry(self.digests | other.digests, self.assumed or other.assumed)


@dataclass(frozen=True)
class Record:
    """What a server's tags say: the entries of its subjects, and its marks."""

    entries: Mapping[str, Entry] = field(default_factory=dict)  # By code. A missing one is unknown.
    pending: Mapping[str, Entry] = field(default_factory=dict)  # What the rebuild under way will make true.
    rebuild_after: str | None = None  # Names the last rebuild before that one.
    protected: bool = False
    unfinished: bool = False  # Ports or floating IPs may be left over.
    replaces: str | None = None
    fleet: str | None = None
    owner: frozenset[str] = frozenset()  # The marks of its deployment and its entry.
    unrecognised: tuple[str, ...] = ()
    untidy_tags: tuple[str, ...] = field(default=(), compare=False)  # All that it was read from, if not `tags()`.

    @property
    def is_half_written(self) -> bool:
        """Return whether an interrupted write left tags to tidy. Parts of an unknown subject are not worth a write."""
        surplus = set(self.untidy_tags).difference(self.tags())
        return any(_PADDING.fullmatch(tag) or current_codes(tag).intersection(self.entries) for tag in surplus)

    def get(self, subject: str) -> Entry | None:
        """Return the entry of a subject, or None if it is unknown."""
        return self.entries.get(CODES[subject])

    def with_entries(self, entries: Mapping[str, Entry]) -> Record:
        """Return the record with these entries, which are given by subject, in place of its own for those subjects."""
        return replace(self, entries={**self.entries, **by_code(entries)})

    def tags(self) -> list[str]:
        """Return the sorted tags that store the record."""
        marks = {
            "protected": self.protected,
            "unfinished": self.unfinished,
            f"fleet.{self.fleet}": self.fleet,
            f"replaces.{self.replaces}": self.replaces,
            f"rebuild.{self.rebuild_after}": self.rebuild_after,
        }
        own = [
            *_entry_tags(self.entries, _DIGESTS_PER_TAG),
            *(_PENDING + tag for tag in _entry_tags(self.pending, _DIGESTS_PER_TAG - 1)),
            *(mark for mark, value in marks.items() if value),
        ]
        return sorted({*(PREFIX + tag for tag in own), *self.owner, *self.unrecognised})


def by_code(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """Return the entries under their subjects' two-letter codes."""
    return {CODES[subject]: entry for subject, entry in entries.items()}


def is_record_tag(tag: str) -> bool:
    return tag.startswith(PREFIX)


def fact_digest(project_id: str, subject: str, fact: object) -> str:
    """Return the digest that the record keeps of a fact. A secret is stretched first."""
    if isinstance(fact, Secret):
        fact = fact.stretched(project_id)
    return digest(_DIGEST_LENGTH, "sp1", project_id, CODES[subject], fact)


def entry_of(project_id: str, subject: str, facts: Iterable[object], assumed: bool = False) -> Entry:
    """Return the entry that records these facts."""
    digests = frozenset(fact_digest(project_id, subject, fact) for fact in facts)
    return Entry(digests, assumed and bool(digests))


def fleet_label(name: str) -> str:
    """Return what stands for a fleet in a tag: its name if that fits, and otherwise a digest of it."""
    return tag_label("fleet", name, 50)


def fleet_tag(label: str) -> str:
    return f"{PREFIX}fleet.{label}"


def replaces_tag(mark: str) -> str:
    return f"{PREFIX}replaces.{mark}"


def server_mark(server_id: str) -> str:
    """Return a server's id as a mark has it, without hyphens."""
    return server_id.replace("-", "")


def rebuild_mark(request_id: str | None) -> str:
    """Return the digest that names a rebuild by its request id. None stands for no rebuild."""
    return digest(_DIGEST_LENGTH, "sp1", "rebuild", request_id)


def own_description(project_id: str, server_key: str) -> str:
    """Return the description of a server's own ports and floating IPs, which finds them while no server has them."""
    return OWN_DESCRIPTION + digest(16, "sp1", project_id, "server", server_key)


def _entry_tags(entries: Mapping[str, Entry], per_tag: int) -> Iterator[str]:
    for code, entry in entries.items():
        heading = f"{code}.{len(entry.digests)}{'a' if entry.assumed else ''}."
        for digests in _chunks(entry.digests, per_tag):
            yield heading + "".join(digests)
    for codes in _chunks((code for code, entry in entries.items() if not entry.digests), _CODES_PER_TAG):
        yield "none." + "-".join(codes)


def _chunks(items: Iterable[str], size: int) -> list[list[str]]:
    ordered = sorted(items)
    return [ordered[start : start + size] for start in range(0, len(ordered), size)]


@dataclass(frozen=True)
class _Piece:
    """What one tag says about one subject."""

    tag: str
    count: int = 0
    assumed: bool = False
    digests: frozenset[str] = frozenset()


def _pieces(tags: Iterable[str]) -> dict[tuple[bool, str], list[_Piece]]:
    """Return what the tags say, grouped by whether it is pending and by its subject's code."""
    pieces = defaultdict(list)
    for tag in sorted(tags):
        if match := _ENTRY.fullmatch(tag):
            digests = frozenset(re.findall("." * _DIGEST_LENGTH, match[5]))
            pieces[bool(match[1]), match[2]].append(_Piece(tag, int(match[3]), bool(match[4]), digests))
        elif match := _EMPTY.fullmatch(tag):
            for code in match[2].split("-"):
                pieces[bool(match[1]), code].append(_Piece(tag))
    return pieces


def _united(pieces: Iterable[_Piece]) -> Entry:
    return reduce(or_, (Entry(piece.digests, piece.assumed) for piece in pieces), Entry())


def _that_count(is_pending: bool, code: str, pieces: list[_Piece]) -> list[_Piece]:
    """Return the pieces that a subject is read from. While it is rewritten, it has both old and new ones."""
    versions = defaultdict(list)
    for piece in pieces:
        versions[piece.count, piece.assumed].append(piece)
    sizes = {heading: len(_united(version).digests) for heading, version in versions.items()}
    if list(sizes.values()) == [pieces[0].count]:
        return pieces
    if code in _READ_AS_UNION and not is_pending:
        return [piece for piece in pieces if sizes[piece.count, piece.assumed] >= piece.count]
    if code in _READ_AS_EITHER and not is_pending:
        whole = [piece for piece in pieces if len(piece.digests) == piece.count]
        return sorted(whole, key=lambda piece: not piece.digests)[:1]
    return []


def current_codes(tag: str) -> set[str]:
    """Return the codes of the subjects whose present facts, not pending ones, a tag holds."""
    return {code for is_pending, code in _pieces([tag]) if not is_pending}


def is_assumed_tag(tag: str) -> bool:
    return any(piece.assumed for pieces in _pieces([tag]).values() for piece in pieces)


def is_pending_tag(tag: str) -> bool:
    return any(is_pending for is_pending, code in _pieces([tag]))


def is_rebuild_tag(tag: str) -> bool:
    return bool((match := _MARK.fullmatch(tag)) and match[6])


def padding_tag(number: int) -> str:
    """Return a tag that means nothing and only takes up room."""
    return f"{PREFIX}pad.{number}"


def idle_tags(tags: Collection[str]) -> set[str]:
    """Return the tags that an interrupted write left and that a reader ignores."""
    idle = set(filter(_PADDING.fullmatch, tags))
    for (is_pending, code), pieces in _pieces(tags).items():
        if code in _READ_AS_UNION | _READ_AS_EITHER and not is_pending:
            counted = _that_count(is_pending, code, pieces)
            idle.update(piece.tag for piece in pieces if piece.digests and piece not in counted)
    return idle


def parse_record(tags: Iterable[str]) -> Record:
    """Return the record in a server's tags, which may be half written."""
    own = sorted(set(filter(is_record_tag, tags)))
    sections: dict[bool, dict[str, Entry]] = {False: {}, True: {}}
    for (is_pending, code), pieces in _pieces(own).items():
        if counted := _that_count(is_pending, code, pieces):
            sections[is_pending][code] = _united(counted)

    marks: dict[str, list[str]] = defaultdict(list)
    for match in filter(None, map(_MARK.fullmatch, own)):
        parts = [part for part in match.groups() if part]
        marks[parts[0]].append(parts[-1])
    single = {name: found[0] for name, found in marks.items() if len(found) == 1}
    record = Record(
        entries=sections[False],
        pending=sections[True],
        rebuild_after=single.get("rebuild"),
        protected="protected" in marks,
        unfinished="unfinished" in marks,
        replaces=single.get("replaces"),
        fleet=single.get("fleet"),
        owner=owner_marks(own),
        unrecognised=tuple(
            tag for tag in own if not (owner_marks([tag]) or any(form.fullmatch(tag) for form in _FORMS))
        ),
    )
    return record if record.tags() == own else replace(record, untidy_tags=tuple(own))
