"""A plan as text that a person can read at a glance."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._wording import aligned, counted, noun, one_line, shown, some, wrapped
from .folding import Fold, fold_texts
from .kind import TaskPlan
from .plan import ACTIONS, Action, Change, Plan

ERASES = "!! ERASES DATA"
REFUSED = "!! REFUSED"
OPENS = "!! OPEN TO EVERYONE"

_SIGNS: dict[Action, str] = {"create": "+", "replace": "-/+", "delete": "-"}
PARTICIPLES: dict[Action, str] = {
    "create": "created",
    "update": "updated",
    "resize": "resized",
    "rebuild": "rebuilt",
    "replace": "replaced",
    "delete": "deleted",
}
_INDENT = "    "


def in_words(change: Change) -> str:
    """Return a change as a phrase for a message."""
    if change.action in ("create", "delete"):
        subject = change.after if change.action == "create" else change.before
        return f"{noun(change.field)} {shown(subject)} would be {PARTICIPLES[change.action]}"
    return f"{change.field} would change from {shown(change.before)} to {shown(change.after)} ({change.action})"


def change_lines(changes: Iterable[Change]) -> list[str]:
    """Return a line for each difference, with its effect, and the details below it."""
    lines = []
    for change in changes:
        is_whole = change.action == "create" and isinstance(change.after, Mapping)  # It stands for the resource.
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


def _erases(plan: Plan) -> bool:
    return any(change.erases for change in plan.changes)


def _heading(plan: Plan, subject: str) -> str:
    if not plan.changes:
        return f"! {subject} cannot be planned"
    fate = PARTICIPLES[plan.action]
    fate = fate.upper() if _erases(plan) else f"{fate} in place" if plan.action == "update" else fate
    return f"{_SIGNS.get(plan.action, '~')} {subject} will be {fate}"


def _lines(plan: Plan, reasons: Sequence[str] = ()) -> list[str]:
    """Return the lines of a plan. A change that a reason names is marked, and any other reason gets a line."""
    named = {line for reason in reasons for line in reason.splitlines()[1:]}
    changes = [
        replace(each, effect=f"{each.effect} {REFUSED}".strip())
        if named and one_line(in_words(each)) in named
        else each
        for each in plan.changes
    ]
    problems = [f"{REFUSED}: {reason}" for reason in reasons if "\n" not in reason]
    return [*change_lines(changes), *(problems or (one_line(f"? {doubt}") for doubt in plan.doubts))]


def render(plan: Plan) -> str:
    """Return the diff of one plan."""
    lines = [_INDENT + line for line in _lines(plan)]
    return "\n".join([_heading(plan, f"{noun(plan.kind)} {shown(plan.name)}"), *lines, ""])


def render_group(planned: TaskPlan, reasons: Sequence[Sequence[str]] = ()) -> str:
    """Return the diff of a group. `reasons` has those against each item, if they are to be shown."""
    plans = [item.plan for item in planned.shown if item.plan.is_settled or not item.is_held_back]
    pending = [item.name for item in planned.shown if item.is_held_back and not item.plan.is_settled]
    refused = {id(item.plan): own for item, own in zip(planned.items, reasons) if own}
    return render_many(plans, refused) + (f"Left for later by limit: {some(pending)}.\n" if pending else "")


def render_many(plans: Sequence[Plan], refused: Mapping[int, Sequence[str]] | None = None) -> str:
    """Return the diff of several plans, in which resources with the same changes share one block.

    What erases data comes first, and is named again at the end. Then comes what opens to everyone, and then the rest,
    kind by kind. `refused` has the reasons against a plan by its `id()`.
    """
    reasons, order = refused or {}, list(dict.fromkeys(plan.kind for plan in plans))

    def weight(plan: Plan) -> tuple[object, ...]:
        return (
            _erases(plan),
            any(each.opens for each in plan.changes),
            -order.index(plan.kind),
            ACTIONS.index(plan.action),
        )

    changing = sorted((plan for plan in plans if plan.changes or id(plan) in reasons), key=weight, reverse=True)
    groups = fold_texts(
        [((plan.kind, plan.action), plan.name, _lines(plan, reasons.get(id(plan), ()))) for plan in changing]
    )
    blocks = [_block([changing[position] for position in group.positions], group) for group in groups]

    counts = Counter(plan.action for plan in changing)
    totals = ", ".join(f"{counts[action]} to {action}" for action in ACTIONS[1:] if counts[action])
    ending = [f"Plan: {totals or 'no changes'}; {len(plans) - len(changing)} unchanged."]
    if erased := [plan for plan in plans if _erases(plan)]:
        kinds = " and ".join(
            counted(count, noun(kind)) for kind, count in Counter(plan.kind for plan in erased).items()
        )
        ending += wrapped(f"{ERASES} on {kinds}: {', '.join(shown(plan.name) for plan in erased)}", 110, "  ")
    return "\n".join([*blocks, *ending, ""])


def _block(plans: Sequence[Plan], fold: Fold) -> str:
    if len(plans) == 1:
        heading = _heading(plans[0], f"{noun(plans[0].kind)} {shown(plans[0].name)}")
        return "\n".join([heading, *(_INDENT + line for line in fold.lines), ""])
    names = [shown(plan.name) for plan in plans]
    lines = [_heading(plans[0], counted(len(plans), noun(plans[0].kind))) + ":"]
    lines += [f"  {line}" for line in wrapped(", ".join(names), 108)]
    lines += [_INDENT + line for line in fold.lines]
    if fold.values:
        rows = [("{name}", *fold.values), *zip(names, *fold.values.values())]
        lines += ["  where", *(_INDENT + row for row in aligned(rows))]
    return "\n".join([*lines, ""])
