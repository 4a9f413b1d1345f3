"""A plan as text that a person can read at a glance."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._fields import ACTIONS, Action
from .change import Change, Plan

_SIGNS: dict[Action, str] = {"create": "+", "replace": "-/+", "delete": "-"}
_DONE: dict[Action, str] = {
    "create": "created",
    "update": "updated in place",
    "resize": "resized",
    "rebuild": "REBUILT",
    "replace": "REPLACED",
    "delete": "deleted",
}
_WHOLE = ("instance", "volume")  # Fields that stand for the resource itself.
ERASES = "!! ERASES DATA"


def shown(value: Any) -> str:
    if value is None:
        return "(none)"
    if isinstance(value, str) and value and value.isprintable():
        return value
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {shown(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(shown, value)) + "]"
    return json.dumps(value)


def in_words(change: Change) -> str:
    if change.action == "create":
        return f"{change.field} {shown(change.after)} would be created"
    return f"{change.field} would change from {shown(change.before)} to {shown(change.after)} ({change.action})"


def _lines(label: str, before: Any, after: Any) -> Iterator[str]:
    if isinstance(before or after, Mapping) and isinstance(after or before, Mapping):
        old, new = before or {}, after or {}
        for key in {**old, **new}:
            yield from _lines(f"{label}.{key}" if label else key, old.get(key), new.get(key))
    elif isinstance(before or after, list) and isinstance(after or before, list):
        yield from (f"- {label}: {shown(item)}" for item in before or () if item not in (after or ()))
        yield from (f"+ {label}: {shown(item)}" for item in after or () if item not in (before or ()))
    elif before == after:
        yield f"  {label}: {shown(after)}"
    elif before is None or after is None:
        yield f"+ {label}: {shown(after)}" if before is None else f"- {label}: {shown(before)}"
    else:
        yield f"~ {label}: {shown(before)} -> {shown(after)}"


def _change_lines(change: Change) -> list[str]:
    is_whole = change.field in _WHOLE and change.action == "create"
    lines = list(_lines("" if is_whole else change.field, change.before, change.after))
    lines = lines or [f"~ {change.field}: {shown(change.before)} -> {shown(change.after)}"]
    effect = f"{ERASES}: {change.effect}" if change.erases else change.effect
    return [line if line.startswith(" ") or not effect else f"{line}   # {effect}" for line in lines]


def _heading(plan: Plan, subject: str) -> str:
    return f"{_SIGNS.get(plan.action, '~')} {subject} will be {_DONE[plan.action]}"


def render(plan: Plan) -> str:
    lines = [_heading(plan, f"{plan.kind} {shown(plan.name)}")]
    for change in plan.changes:
        lines += [f"    {line}" for line in _change_lines(change)]
        lines += [f"        {detail}" for detail in change.details]
    return "\n".join(lines) + "\n"


def render_many(plans: Sequence[Plan]) -> str:
    """Servers with the same changes share one block, and the blocks that erase data come first."""
    groups: dict[tuple[object, ...], list[Plan]] = {}
    for plan in plans:
        if plan.changes:
            groups.setdefault((plan.action, *_common_lines(plan)), []).append(plan)

    def severity(group: list[Plan]) -> tuple[bool, int]:
        return any(change.erases for change in group[0].changes), ACTIONS.index(group[0].action)

    blocks = [
        render(group[0]) if len(group) == 1 else _block(group)
        for group in sorted(groups.values(), key=severity, reverse=True)
    ]
    counts = {action: sum(plan.action == action for plan in plans) for action in ACTIONS}
    totals = [f"{count} to {action}" for action, count in counts.items() if count and action != "noop"]
    return "\n".join([*blocks, f"Plan: {', '.join(totals)}; {counts['noop']} unchanged.\n"])


def _common_lines(plan: Plan) -> list[str]:
    """Without what must differ between members: the name, and the ids of what is deleted."""
    own_name = re.compile(rf"(?<= ){re.escape(plan.name)}(?![0-9A-Za-z])|(?<=-){re.escape(plan.name)}(?![0-9A-Za-z])")
    lines = []
    for change in plan.changes:
        for line in _change_lines(change):
            if change.action == "delete":
                line = line.replace(shown(change.before), "(see below)")
            lines.append(own_name.sub("{name}", line) if line.startswith(("+ block_device", "+ network")) else line)
    return lines


def _block(group: list[Plan]) -> str:
    names = ", ".join(shown(plan.name) for plan in group)
    lines = [_heading(group[0], f"{len(group)} servers") + ":"]
    lines += textwrap.wrap(names, 110, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    lines += [f"    {line}" for line in _common_lines(group[0])]
    details = [
        [
            *(f"{change.field} {change.before}" for change in plan.changes if change.action == "delete"),
            *(detail for change in plan.changes for detail in change.details),
        ]
        for plan in group
    ]
    shared = [detail for detail in details[0] if all(detail in others for others in details)]
    lines += [f"        {detail}" for detail in shared]
    for plan, own in zip(group, details):
        if own := [detail for detail in own if detail not in shared]:
            lines.append(f"        {shown(plan.name)}: {'; '.join(own)}")
    return "\n".join(lines) + "\n"
