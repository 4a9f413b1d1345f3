"""The questions put to a finished plan before anything is written."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .._fields import CONSENTS
from .approval import Approval, Resolver
from .change import Change, Plan
from .diff import in_words


@dataclass(frozen=True)
class Permission:
    consents: frozenset[str] = frozenset()
    is_preview: bool = False
    approval: Approval | None = None


def permission_of(
    arguments: Mapping[str, object], check_mode: bool, resolve: Resolver = lambda origin: ()
) -> Permission:
    grade = max((index + 1 for index, name in enumerate(CONSENTS) if arguments.get(name)), default=0)
    reviewed = arguments.get("expect_plan")
    approval = Approval(reviewed, resolve) if isinstance(reviewed, list) and not check_mode else None
    return Permission(frozenset(CONSENTS[:grade]), check_mode, approval)


def objections(plan: Plan, permission: Permission) -> list[str]:
    """Why the plan may not be applied. A preview objects to all that the real run would, bar what may yet be made."""
    found = [*plan.problems, *(() if permission.is_preview else plan.missing)]
    unpermitted = [each for each in plan.changes if each.consent and each.consent not in permission.consents]
    found += map(_needs_consent, unpermitted)
    named = {"record", *(each.field for each in unpermitted)}
    others = dict.fromkeys(each.field for each in plan.changes if each.field not in named)
    if unpermitted and others:
        found[-1] += f". The task would also change {', '.join(others)}"
    approval = permission.approval
    if approval and not found:
        unreviewed = [in_words(each) for each in plan.changes if not approval.covers(plan, each)]
        if unreviewed:
            found.append(f"the plan is not the one in expect_plan, and needs a new review: {'; '.join(unreviewed)}")
    return found


def _needs_consent(change: Change) -> str:
    details = f" ({'; '.join(change.details)})" if change.details else ""
    return f"{in_words(change)}: {change.effect}{details}. Set {change.consent}: true to permit that"


def refusal(subject: str, reasons: list[str]) -> str:
    if len(reasons) == 1:
        return f"Refused for {subject}, and nothing was changed: {reasons[0]}."
    listed = " ".join(f"({number}) {reason}." for number, reason in enumerate(reasons, 1))
    return f"Refused for {subject}, and nothing was changed: {listed}"
