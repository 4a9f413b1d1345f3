"""A plan as text that a person can read at a glance."""

from __future__ import annotations

import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._fields import ACTIONS, Action
from .change import Change, Plan

ERASES = "!! ERASES DATA"

_SIGNS: dict[Action, str] = {"create": "+", "replace": "-/+", "delete": "-"}
PARTICIPLES: dict[Action, str] = {
    "create": "created",
    "update": "updated",
    "resize": "resized",
    "rebuild": "rebuilt",
    "replace": "replaced",
    "delete": "deleted",
}
_WHOLE = ("instance", "volume")  # Fields that stand for the resource itself.
_INDENT = "    "

# Besides its name, what sets a server apart from others that undergo the same change.
_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ADDRESS = r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}|(?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{1,4}"


def shown(value: Any) -> str:
    if value is None:
        return "(none)"
    if isinstance(value, str) and value and value.isprintable() and value == value.strip():
        return value
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{shown(key)}: {shown(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(shown, value)) + "]"
    return json.dumps(value)


def one_line(text: str) -> str:
    """So that a name or a fault cannot pose as further lines of a plan, or steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def in_words(change: Change) -> str:
    if change.action in ("create", "delete"):
        subject = change.after if change.action == "create" else change.before
        return f"{change.field} {shown(subject)} would be {PARTICIPLES[change.action]}"
    return f"{change.field} would change from {shown(change.before)} to {shown(change.after)} ({change.action})"


def change_lines(changes: Iterable[Change]) -> list[str]:
    """What differs, each line with its consequence, and the details beneath."""
    lines = []
    for change in changes:
        is_whole = change.field in _WHOLE and change.action == "create"
        edits = list(_edits("" if is_whole else change.field, change.before, change.after))
        effect = f"{ERASES}: {change.effect}" if change.erases else change.effect
        for edit in edits or [f"~ {change.field}: {shown(change.before)} -> {shown(change.after)}"]:
            lines.append(edit if edit.startswith(" ") or not effect else f"{edit}   # {effect}")
        lines += [_INDENT + detail for detail in change.details]
    return list(map(one_line, lines))


def _edits(label: str, before: Any, after: Any) -> Iterator[str]:
    if isinstance(before or after, Mapping) and isinstance(after or before, Mapping):
        old, new = before or {}, after or {}
        for key in {**old, **new}:
            yield from _edits(f"{label}.{key}" if label else key, old.get(key), new.get(key))
    elif isinstance(before or after, list) and isinstance(after or before, list):
        yield from (f"- {label}: {shown(item)}" for item in before or () if item not in (after or ()))
        yield from (f"+ {label}: {shown(item)}" for item in after or () if item not in (before or ()))
    elif before == after:
        yield f"  {label}: {shown(after)}"
    elif before is None or after is None:
        yield f"+ {label}: {shown(after)}" if before is None else f"- {label}: {shown(before)}"
    else:
        yield f"~ {label}: {shown(before)} -> {shown(after)}"


@dataclass(frozen=True)
class Alike:
    """Texts that differ only in their resources' own names, ids and addresses."""

    positions: list[int]
    lines: list[str]  # With a placeholder wherever they differ.
    values: dict[str, tuple[str, ...]]  # What each placeholder but {name} stands for, in the order of `positions`.


def group_alike(texts: Sequence[tuple[object, str, Sequence[str]]]) -> list[Alike]:
    """Each text is a key that must be equal within a group, a resource's name, and lines."""
    groups: dict[object, dict[int, list[str]]] = {}
    for position, (key, name, lines) in enumerate(texts):
        particular = rf"(?<![^\W_])({_ID}|{_ADDRESS}|{re.escape(name)})(?![^\W_])"
        parts = re.split(particular, "\n".join(lines))
        kinds = ["name" if part == name else _kind(part) for part in parts[1::2]]
        groups.setdefault((key, *parts[::2], *kinds), {})[position] = parts
    return [_merged(group, tuple(texts[position][1] for position in group)) for group in groups.values()]


def _kind(particular: str) -> str:
    return "id" if re.fullmatch(_ID, particular) else "address"


def _merged(group: Mapping[int, list[str]], names: tuple[str, ...]) -> Alike:
    placeholders: dict[tuple[str, ...], str] = {}
    counts: Counter[str] = Counter()
    text = ""
    for column in zip(*group.values()):
        if len(set(column)) > 1 and column != names and column not in placeholders:
            kind = _kind(column[0])
            counts[kind] += 1
            placeholders[column] = f"{{{kind}{counts[kind]}}}"
        text += column[0] if len(set(column)) == 1 else placeholders.get(column, "{name}")
    return Alike(list(group), text.split("\n"), {name: column for column, name in placeholders.items()})


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def wrapped(text: str, width: int, indent: str = "") -> list[str]:
    """Names and ids stay whole."""
    return textwrap.wrap(text, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False)


def _erases(plan: Plan) -> bool:
    return any(change.erases for change in plan.changes)


def _heading(plan: Plan, subject: str) -> str:
    fate = PARTICIPLES[plan.action]
    fate = fate.upper() if _erases(plan) else f"{fate} in place" if plan.action == "update" else fate
    return f"{_SIGNS.get(plan.action, '~')} {subject} will be {fate}"


def render(plan: Plan) -> str:
    lines = [_INDENT + line for line in change_lines(plan.changes)]
    return "\n".join([_heading(plan, f"{plan.kind} {shown(plan.name)}"), *lines, ""])


def render_many(plans: Sequence[Plan]) -> str:
    """Servers with the same changes share one block. What erases data comes first, and is named again at the end."""
    changing = [plan for plan in plans if plan.changes]
    changing.sort(key=lambda plan: (_erases(plan), ACTIONS.index(plan.action)), reverse=True)
    groups = group_alike([(plan.action, plan.name, change_lines(plan.changes)) for plan in changing])
    blocks = [_block([changing[position] for position in group.positions], group) for group in groups]

    counts = Counter(plan.action for plan in changing)
    totals = ", ".join(f"{counts[action]} to {action}" for action in ACTIONS if counts[action])
    ending = [f"Plan: {totals or 'no changes'}; {len(plans) - len(changing)} unchanged."]
    if erased := [shown(plan.name) for plan in plans if _erases(plan)]:
        ending += wrapped(f"{ERASES} on {counted(len(erased), 'server')}: {', '.join(erased)}", 110, "  ")
    return "\n".join([*blocks, *ending, ""])


def _block(plans: Sequence[Plan], alike: Alike) -> str:
    if len(plans) == 1:
        return render(plans[0])
    names = [shown(plan.name) for plan in plans]
    lines = [_heading(plans[0], f"{len(plans)} servers") + ":"]
    lines += [f"  {line}" for line in wrapped(", ".join(names), 108)]
    lines += [_INDENT + line for line in alike.lines]
    if alike.values:
        rows = [("{name}", *alike.values), *zip(names, *alike.values.values())]
        lines += ["  where", *(_INDENT + row for row in aligned(rows))]
    return "\n".join([*lines, ""])
