"""deletion_protection: a mark in the record, plus a Nova lock that the modules lift around their work."""

from __future__ import annotations

from .._state.server import EDITABLE, Server
from .._versions import HAS_LOCK_REASONS
from .change import change
from .draft import Draft
from .server_draft import ServerDraft


def compare_protection(draft: ServerDraft) -> bool:
    """Whether the server ends up protected."""
    server = draft.server
    can_be_marked = bool(EDITABLE.intersection(draft.route.states))
    is_protected = server.is_protected or (server.record.protected and can_be_marked)
    wanted = bool(draft.wanted.deletion_protection) if draft.manages("deletion_protection") else is_protected
    if wanted != is_protected:
        draft.differs("deletion_protection", is_protected, wanted, effect="locked" if wanted else "unlocked")
        if wanted and not can_be_marked:
            draft.require("nova", HAS_LOCK_REASONS, f"deletion_protection on a server that is {server.status}")
        if server.record.protected and not (wanted or can_be_marked):
            draft.warn(
                f"its mark cannot be removed while it is {server.status}, "
                "so deletion_protection returns unless the task that wakes it says false too"
            )
    elif wanted:
        restore_lock(draft, server)
    return wanted


def restore_lock(draft: Draft, server: Server) -> None:
    if not server.locked:
        effect = "locked again"
        draft.add(change("deletion_protection", "(unlocked)", True, "update", True, effect=effect, is_routine=True))


def refuse_if_locked_by_others(draft: Draft, server: Server) -> None:
    if server.locked and not server.has_own_lock:
        reason = f" ({server.lock_reason})" if server.lock_reason else ""
        draft.refuse(f"someone else has locked the server {server}{reason}, and must unlock it first")


def refuse_if_protected(draft: Draft, server: Server, action: str) -> None:
    if server.is_protected:
        draft.refuse(f"deletion_protection forbids a {action}: set it to false in an earlier task")
