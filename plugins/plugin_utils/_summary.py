"""What a run did, or would do: from its tasks' results to the rows and totals of one table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import takewhile
from typing import Any

from ..module_utils._core.diff import ERASES, PARTICIPLES, change_lines
from ..module_utils._core.folding import fold_texts
from ..module_utils._core.plan import ACTIONS, Action, Change, most_disruptive
from ..module_utils._wording import counted, noun, one_line, some


class Status(Enum):
    DONE = "done"
    PLANNED = "planned"
    PENDING = "pending"
    NOT_STARTED = "not started"
    REFUSED = "REFUSED"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Entry:
    """One resource's changes. Where they are hidden or unknown, the task stands in for the resource."""

    status: Status
    kind: str
    name: str
    action: Action | None = None
    lines: tuple[str, ...] = ()
    erases: bool = False
    change_ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class Row:
    """One row of the table: the resources that have the same status and changes."""

    status: Status
    kind: str
    names: list[str]
    action: Action | None
    lines: list[str]
    erases: bool


class Summary:
    def __init__(self) -> None:
        self._all: list[Entry] = []
        self._seen: set[Entry] = set()
        self._check_modes: set[bool] = set()
        self._targets: dict[str, None] = {}
        self._unverified: dict[str, dict[str, None]] = {}  # The arguments of each resource.
        self._uncovered: dict[str, None] = {}

    def add(self, task: str, result: Mapping[str, Any], *, check_mode: bool, failed: bool = False) -> None:
        """Add one result of a task or of a loop's item. `failed` is whether Ansible counts it as failed."""
        self._check_modes.add(check_mode)
        if "target" in result:
            parts = [
                f"{key} {result['target'][key]}" for key in ("cloud", "project", "region") if result["target"][key]
            ]
            self._targets[one_line(", ".join(parts))] = None
        for subject, arguments in _unverified(task, result):
            self._unverified.setdefault(one_line(subject), {}).update(dict.fromkeys(arguments))
        for entry in _read(one_line(task), result, Status.PLANNED if check_mode else Status.DONE, failed):
            # Several hosts or retries may plan the same change, which can only happen once.
            if entry.status is Status.DONE or not entry.change_ids or entry not in self._seen:
                self._all.append(entry)
                self._seen.add(entry)

    def add_uncovered(self, task: str, module: str, fate: str) -> None:
        """Add a task of another module, which changed something or was skipped."""
        self._uncovered[one_line(f"{task} ({module}): {fate}")] = None

    def sections(self) -> dict[str, list[str]]:
        """Return the lists beside the table by their headings, without the empty ones."""
        by_arguments: dict[str, list[str]] = {}
        for resource, arguments in self._unverified.items():
            by_arguments.setdefault(", ".join(sorted(arguments)), []).append(resource)
        sections = {
            "Target": list(self._targets),
            "Unverified": [f"{some(resources)}: {arguments}" for arguments, resources in by_arguments.items()],
            "Not covered by this plan": list(self._uncovered),
        }
        return {heading: lines for heading, lines in sections.items() if lines}

    def _entries(self) -> list[Entry]:
        """Return the entries to show. A pending or planned change that went further is shown only as it ended."""
        stages = {Status.PENDING: 0, Status.PLANNED: 1}
        furthest: dict[tuple[str, ...], int] = {}
        for each in self._all:
            furthest[each.change_ids] = max(furthest.get(each.change_ids, 0), stages.get(each.status, 2))
        return [
            each for each in self._all if not each.change_ids or stages.get(each.status, 2) == furthest[each.change_ids]
        ]

    @property
    def notice(self) -> str | None:
        """Return the sentence that says that check mode left changes unapplied, or None."""
        if True not in self._check_modes:
            return None
        if False not in self._check_modes:
            return "Check mode: this is a plan, and none of it was applied."
        if any(each.status is Status.PLANNED for each in self._entries()):
            return "Some tasks ran in check mode: what is marked as planned was not applied."
        return None

    def rows(self) -> list[Row]:
        entries = self._entries()
        texts = [((each.status, each.kind, each.action), each.name, each.lines) for each in entries]
        rows = []
        for group in fold_texts(texts):
            first = entries[group.positions[0]]
            names = [entries[position].name for position in group.positions]
            rows.append(Row(first.status, first.kind, names, first.action, group.lines, first.erases))
        return rows

    def totals(self) -> list[str]:
        """Return a line of totals for each status, or one that says that nothing changes."""
        nothing = "The tasks of stackplan.compute change nothing, but others may." if self._uncovered else "No changes."
        found = {status: [each for each in self._entries() if each.status is status] for status in Status}
        return [_total(status, entries) for status, entries in found.items() if entries] or [nothing]

    @property
    def erasure(self) -> str | None:
        """Return the line that counts the resources whose data is erased, or None.

        Failed ones count, since the failure may have come after the erasing.
        """
        erasing = Counter(each.status for each in self._entries() if each.erases)
        parts = [
            f"{erasing[status]} {status.value.lower()}"
            for status in (Status.DONE, Status.PLANNED, Status.FAILED)
            if erasing[status]
        ]
        return f"{ERASES}: {', '.join(parts)}." if parts else None


def _total(status: Status, entries: Sequence[Entry]) -> str:
    counts = Counter(each.action for each in entries)
    parts = [
        f"{counts[action]} {PARTICIPLES[action] if status is Status.DONE else f'to {action}'}"
        for action in ACTIONS
        if counts[action]
    ]
    parts += [counted(counts[None], "task") + " with no plan to show"] if counts[None] else []
    return f"{status.value.capitalize()}: {', '.join(parts)}."


def kind_and_name(result: Mapping[str, Any]) -> tuple[str, str]:
    """Return the kind, in words, and the name of a result's resource."""
    kind, name = result["resource"].split(" ", 1)
    return noun(kind), name


def _unverified(task: str, result: Mapping[str, Any]) -> Iterator[tuple[str, Sequence[str]]]:
    """Yield each resource with what is unverified of it, and then the task with the rest, such as the quota."""
    members = [each for each in result.get("members", [result]) if each.get("unverified") and "resource" in each]
    yield from ((" ".join(kind_and_name(each)), each["unverified"]) for each in members)
    if rest := set(result.get("unverified", ())).difference(*(each["unverified"] for each in members)):
        yield f"task {task}", sorted(rest)


def _read(task: str, result: Mapping[str, Any], success: Status, failed: bool) -> Iterator[Entry]:
    """Yield the entries of one result.

    The result itself decides the status where it can, since failed_when and changed_when alter only Ansible's view.
    """
    if "censored" in result:
        if failed or result.get("changed"):
            yield Entry(Status.FAILED if failed else success, "task", task, lines=("(hidden by no_log)",))
    elif "members" in result:
        for member in result["members"]:
            status = _status(member, success)
            is_refused_with_task = status is Status.NOT_STARTED and result.get("refused")
            yield from _resource(member, Status.REFUSED if is_refused_with_task else status)
        if result.get("refused"):
            if reasons := _own_reasons(result):
                yield Entry(Status.REFUSED, "task", task, lines=reasons)
        elif "msg" in result and not any("done" in member for member in result["members"]):
            yield Entry(Status.FAILED, "task", task, lines=_message(result))
    elif "resource" in result:
        yield from _resource(result, _status(result, success))
    elif failed or "msg" in result:
        yield Entry(Status.FAILED, "task", task, lines=_message(result))


def _own_reasons(result: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the lines of a group's refusal that are about no one member, such as max_prune. They come first."""
    lines = {line for member in result["members"] if member.get("refused") for line in _message(member)}
    of_members = tuple(f": {line[2:].rstrip(':.')}" for line in lines if line.startswith("- "))
    return tuple(takewhile(lambda line: not line.rstrip(":.").endswith(of_members), _message(result)))


def _status(result: Mapping[str, Any], success: Status) -> Status:
    # Ansible removes "failed" from a task's result, but only a failure lists the requests that were "done".
    marks = {"refused": Status.REFUSED, "done": Status.FAILED, "pending": Status.PENDING, "skipped": Status.NOT_STARTED}
    return next((status for key, status in marks.items() if result.get(key, False) is not False), success)


def _resource(result: Mapping[str, Any], status: Status) -> Iterator[Entry]:
    listed = result["pending_changes" if status is Status.PENDING else "changes"]
    changes = [_change(each) for each in listed]
    message = _message(result) if status is Status.FAILED or result.get("refused") else ()
    if changes or message:
        kind, name = kind_and_name(result)
        yield Entry(
            status,
            kind,
            one_line(name),
            most_disruptive(each.action for each in changes) if changes else None,
            (*change_lines(changes), *message),
            any(each.erases for each in changes),
            tuple(each["id"] for each in listed),
        )


def _change(listed: Mapping[str, Any]) -> Change:
    shown = {name: listed[name] for name in ("field", "before", "after", "action", "effect")}
    return Change(**shown, wanted=None, erases=listed["erases_data"], details=tuple(listed["details"]))


def _message(result: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the lines of a refusal, in which the cloud's text is escaped already, or any other message as one line."""
    message = str(result.get("msg") or "Ansible gives no reason.")
    return tuple(map(one_line, message.split("\n")[1:] if result.get("refused") and "\n" in message else [message]))
