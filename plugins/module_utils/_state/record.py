"""The record that a server keeps in its tags. This is a stored format: see docs/record.md."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from .digest import Secret, digest
from .resources import OWN_DESCRIPTION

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

_DIGEST_LENGTH = 8
_DIGESTS_PER_TAG = 6
_CODES_PER_TAG = 15
_PENDING = "next-"

_ENTRY = re.compile(r"sp1\.(next-)?([a-z]{2})\.([0-9]{1,3})(a?)\.((?:[0-9a-f]{8})+)")
_EMPTY = re.compile(r"sp1\.(next-)?none\.([a-z]{2}(?:-[a-z]{2})*)")
_MARK = re.compile(r"sp1\.(?:(protected|unfinished)|(fleet)\.(.+)|(replaces)\.([0-9a-f]{32})|(rebuild)\.([0-9a-f]{8}))")


@dataclass(frozen=True)
class Entry:
    """The digests of the facts known about one subject. An empty entry says "none"."""

    digests: frozenset[str] = frozenset()
    assumed: bool = False

    def __or__(self, other: Entry) -> Entry:
        return Entry(self.digests | other.digests, self.assumed or other.assumed)


@dataclass(frozen=True)
class Record:
    entries: Mapping[str, Entry] = field(default_factory=dict)  # By code. A missing one is unknown.
    pending: Mapping[str, Entry] = field(default_factory=dict)  # What the rebuild under way will make true.
    rebuild_after: str | None = None  # Names the last rebuild before that one.
    protected: bool = False
    unfinished: bool = False  # Ports or floating IPs may be left over.
    replaces: str | None = None
    fleet: str | None = None
    unrecognised: tuple[str, ...] = ()

    def get(self, subject: str) -> Entry | None:
        return self.entries.get(CODES[subject])

    def with_entries(self, entries: Mapping[str, Entry]) -> Record:
        return replace(self, entries={**self.entries, **by_code(entries)})

    def tags(self) -> list[str]:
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
        return sorted({*(PREFIX + tag for tag in own), *self.unrecognised})


def by_code(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    return {CODES[subject]: entry for subject, entry in entries.items()}


def is_record_tag(tag: str) -> bool:
    return tag.startswith(PREFIX)


def fact_digest(project_id: str, subject: str, fact: object) -> str:
    if isinstance(fact, Secret):
        fact = fact.stretched(project_id)
    return digest(_DIGEST_LENGTH, "sp1", project_id, CODES[subject], fact)


def entry_of(project_id: str, subject: str, facts: Iterable[object], assumed: bool = False) -> Entry:
    digests = frozenset(fact_digest(project_id, subject, fact) for fact in facts)
    return Entry(digests, assumed and bool(digests))


def fleet_label(name: str) -> str:
    return name if re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,49}", name) else "-" + digest(24, "sp1", "fleet", name)


def fleet_tag(label: str) -> str:
    return f"{PREFIX}fleet.{label}"


def replaces_tag(mark: str) -> str:
    return f"{PREFIX}replaces.{mark}"


def server_mark(server_id: str) -> str:
    return server_id.replace("-", "")


def rebuild_mark(request_id: str | None) -> str:
    return digest(_DIGEST_LENGTH, "sp1", "rebuild", request_id)


def own_description(project_id: str, server_key: str) -> str:
    """What a port or floating IP says, so that it can be found while no server holds it."""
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


def parse_record(tags: Iterable[str]) -> Record:
    headings: dict[tuple[bool, str], set[tuple[int, bool]]] = defaultdict(set)
    digests: dict[tuple[bool, str], set[str]] = defaultdict(set)
    marks: dict[str, list[tuple[str, str]]] = defaultdict(list)
    unrecognised = []
    for tag in filter(is_record_tag, tags):
        if match := _ENTRY.fullmatch(tag):
            key = bool(match[1]), match[2]
            headings[key].add((int(match[3]), bool(match[4])))
            digests[key].update(re.findall("." * _DIGEST_LENGTH, match[5]))
        elif match := _EMPTY.fullmatch(tag):
            for code in match[2].split("-"):
                headings[bool(match[1]), code].add((0, False))
        elif match := _MARK.fullmatch(tag):
            parts = [part for part in match.groups() if part]
            marks[parts[0]].append((parts[-1], tag))
        else:
            unrecognised.append(tag)

    sections: dict[bool, dict[str, Entry]] = {False: {}, True: {}}
    for key, seen in headings.items():
        count, assumed = min(seen)
        if len(seen) == 1 and count == len(digests[key]):  # Otherwise tags are missing or conflict.
            sections[key[0]][key[1]] = Entry(frozenset(digests[key]), assumed)
    single = {name: found[0][0] for name, found in marks.items() if len(found) == 1}
    return Record(
        entries=sections[False],
        pending=sections[True],
        rebuild_after=single.get("rebuild"),
        protected="protected" in marks,
        unfinished="unfinished" in marks,
        replaces=single.get("replaces"),
        fleet=single.get("fleet"),
        unrecognised=tuple(sorted(unrecognised)),
    )
