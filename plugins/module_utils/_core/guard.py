"""Decide whether a finished plan may be applied, before anything is written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Callable

from .._arguments.common import CONSENTS
from .._wording import abridged, one_line, some
from .approval import Approval, Resolver
from .diff import in_words
from .plan import Plan


@dataclass(frozen=True)
class Permission:
    """What a task allows its plans to do."""

    consents: frozenset[str] = frozenset()
    is_preview: bool = False
    approval: Approval | None = None


def consents_of(arguments: Mapping[str, object]) -> frozenset[str]:
    """Return the consents that the arguments give. Each includes the weaker ones."""
    return frozenset(
        CONSENTS[: max((index + 1 for index, name in enumerate(CONSENTS) if arguments.get(name)), default=0)]
    )


def permission_of(
    arguments: Mapping[str, object],
    check_mode: bool,
    resolve: Resolver = lambda origin: (),
    show: Callable[[str], str] = str,
) -> Permission:
    """Return what the arguments allow. A preview ignores expect_plan."""
    reviewed = arguments.get("expect_plan")
    approval = Approval(reviewed, resolve, show) if isinstance(reviewed, list) and not check_mode else None
    return Permission(consents_of(arguments), check_mode, approval)


def objections(plan: Plan, permission: Permission) -> list[str]:
    """Return why the plan may not be applied. Each reason is a line, with any details on further lines.

    A preview objects to all that the real run would, except to what another task may yet make.
    """
    found = [*plan.problems, *(() if permission.is_preview else (each.problem for each in plan.missing))]
    unpermitted = [each for each in plan.changes if each.consent and each.consent not in permission.consents]
    named = {"record", *(each.field for each in unpermitted)}
    others = dict.fromkeys(each.field for each in plan.changes if each.field not in named)
    reasons = [[problem] for problem in found]
    for consent in dict.fromkeys(each.consent for each in unpermitted):
        changes = [each for each in unpermitted if each.consent == consent]
        effects = "; ".join(dict.fromkeys(each.effect for each in changes))
        details = (detail for each in changes for detail in each.details)
        reasons.append([f"{effects}. Set {consent}: true to permit that", *map(in_words, changes), *details])
    if unpermitted and others:
        reasons[-1].append(f"the task would also change {', '.join(others)}")
    approval = permission.approval
    if approval and not reasons:
        unreviewed = [in_words(each) for each in plan.changes if not approval.covers(plan, each)]
        if unreviewed:
            reasons.append(["the plan is not the one in expect_plan, and needs a new review", *unreviewed])
    return ["\n".join(dict.fromkeys(map(one_line, lines))) for lines in reasons]


def merged_objections(by_name: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """Return each reason once, with the resources that it holds for and the details that they share."""
    groups: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    for name, reasons in by_name:
        for first, *particulars in map(str.splitlines, reasons):
            groups[first].append((one_line(name), particulars))
    merged = []
    for first, group in groups.items():
        shared = [line for line in group[0][1] if all(line in particulars for name, particulars in group)]
        merged.append("\n".join([f"{some(name for name, particulars in group)}: {first}", *shared]))
    return abridged(merged, 10, "{} more reasons are in the members' results".format)


def refusal(subject: str, reasons: Sequence[str]) -> str:
    """Return the message of a refused task."""
    lines = [f"Refused for {one_line(subject)}, and nothing was changed:"]
    for first, *particulars in map(str.splitlines, reasons):
        lines += [f"- {first}{':' if particulars else '.'}", *(f"    {line}" for line in particulars)]
    return "\n".join(lines)
