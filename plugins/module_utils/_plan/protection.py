"""deletion_protection: a mark in the record, plus a Nova lock that the modules lift for each of their requests."""

from __future__ import annotations

from .._state.server import EDITABLE, Server
from .._state.wanted import WantedServer
from .._versions import HAS_LOCK_REASONS
from .change import change
from .draft import Draft
from .server_draft import ServerDraft
from .steps import Lock, Step, Unlock


def compare_protection(draft: ServerDraft) -> bool:
    """Whether the server is to be protected."""
    server = draft.server
    can_be_marked = bool(EDITABLE.intersection(draft.route.states))
    wanted = bool(draft.wanted.deletion_protection) if draft.manages("deletion_protection") else server.is_protected
    if server.record.protected and not (wanted or can_be_marked):
        draft.unverified.append("deletion_protection")
        draft.warn(
            f"its protection mark cannot be removed while it is {server.status}, "
            "so the task that wakes, replaces or deletes it must set deletion_protection to false too"
        )
        if server.has_own_lock:
            draft.differs("deletion_protection", True, False, effect="unlocked")
    elif wanted != server.is_protected:
        draft.differs("deletion_protection", not wanted, wanted, effect="locked" if wanted else "unlocked")
        if wanted and not can_be_marked:
            draft.require("nova", HAS_LOCK_REASONS, f"deletion_protection on a server that is {server.status}")
    elif wanted:
        restore_lock(draft, server)
    return wanted


def restore_lock(draft: Draft, server: Server) -> None:
    if not server.locked:
        effect = "locked again"
        draft.add(change("deletion_protection", "(unlocked)", True, "update", True, effect=effect, is_routine=True))


def with_lock_steps(steps: tuple[Step, ...], server: Server, ends_protected: bool) -> tuple[Step, ...]:
    """Lock a server as soon as it has the mark, and unlock it before that goes: old clouds know our lock by it."""
    if ends_protected and not server.locked:
        return (Lock(), *steps) if server.is_protected else (*steps, Lock())
    return (Unlock(), *steps) if server.has_own_lock and not ends_protected else steps


def refuse_if_locked_by_others(draft: Draft, server: Server) -> None:
    if server.locked and not server.has_own_lock:
        reason = f" ({server.lock_reason})" if server.lock_reason else ""
        draft.refuse(f"someone else has locked the server {server}{reason}, and must unlock it first")


def refuse_if_protected(draft: Draft, server: Server, action: str, wanted: WantedServer) -> None:
    """Where the mark cannot be removed, an earlier task's unlocking and the word of this one stand in for that."""
    is_mark_stuck = server.state not in EDITABLE and not server.is_busy
    if not server.is_protected or (is_mark_stuck and not server.locked and wanted.deletion_protection is False):
        return
    here = f", and in this one too, since the server is {server.status}" if is_mark_stuck else ""
    draft.refuse(f"deletion_protection forbids a {action}: set it to false in an earlier task{here}")
