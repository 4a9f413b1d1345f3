"""Change ids, and whether a list of reviewed ids covers a change.

An id is a digest of the leaves of what a change wants. If some were "(known after apply)" at review,
the id ends in their positions, so that the real run can blank the same leaves and arrive at the same id.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass

from .._fields import KNOWN_AFTER_APPLY, is_unknown
from .._state.digest import Secret, digest
from .change import Change, Plan

_Leaf = tuple[str, object]


def change_id(plan: Plan, change: Change) -> str:
    leaves = _leaves_of(plan, change)
    return _id(leaves, [position for position, leaf in enumerate(leaves) if is_unknown(leaf[1])])


def plan_ids(plan: Plan) -> list[str]:
    return list(dict.fromkeys(change_id(plan, change) for change in (*plan.changes, *plan.sequels)))


class Approval:
    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = frozenset(ids)
        endings = {each.partition("-")[2] for each in self._ids if re.fullmatch(r"[0-9a-f]+-[0-9]+(\.[0-9]+)*", each)}
        self._blanks = [[], *([int(position) for position in ending.split(".")] for ending in endings)]

    def covers(self, plan: Plan, change: Change) -> bool:
        if change.is_routine and self._ids:
            return True
        leaves = _leaves_of(plan, change)
        if any(_id(leaves, blanks) in self._ids for blanks in self._blanks):
            return True
        return change.repeats is not None and self.covers(plan, change.repeats)


def _id(leaves: list[_Leaf], blanks: list[int]) -> str:
    blanked = [(path, None if position in blanks else value) for position, (path, value) in enumerate(leaves)]
    return digest(20, blanks, blanked) + ("-" + ".".join(map(str, blanks)) if blanks else "")


def _leaves_of(plan: Plan, change: Change) -> list[_Leaf]:
    covered = plan.kind, plan.target, change.field, change.action, change.wanted
    return list(_leaves(covered, "", str(plan.target[0])))


def _leaves(value: object, path: str, project_id: str) -> Iterator[_Leaf]:
    parts: list[tuple[object, object]]
    if isinstance(value, Secret):
        yield path, KNOWN_AFTER_APPLY if value.is_unknown else value.stretched(project_id)
        return
    if is_dataclass(value):
        parts = [(field.name, getattr(value, field.name)) for field in fields(value)]
    elif isinstance(value, Mapping):
        parts = sorted(value.items())
    elif isinstance(value, (list, tuple, frozenset)):
        parts = list(enumerate(sorted(value) if isinstance(value, frozenset) else value))
    else:
        yield path, value
        return
    if not parts:
        yield path, []
    for key, part in parts:
        yield from _leaves(part, f"{path}/{key}", project_id)
