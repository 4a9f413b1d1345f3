"""deletion_protection: a mark in the record, plus a Nova lock that the modules lift for each of their requests."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.builder import PlanBuilder
from ..._core.job import Prediction
from ..._core.plan import Step, change
from ..._versions import HAS_LOCK_REASONS
from .job import ServerJob, predict_edit, predicted_server
from .lock import lock_server, unlock_server
from .model import EDITABLE, LOCK_REASON, Server
from .update.builder import ServerBuilder
from .wanted import WantedServer


@dataclass(frozen=True)
class Lock(Step):
    """Set the Nova lock of deletion_protection."""

    can_skip_wait = False

    def apply(self, job: ServerJob) -> None:
        lock_server(job.cloud, job.server)
        job.is_locked = True

    def predict(self, run: Prediction) -> None:
        has_reasons = (run.catalog.version("nova") or (0, 0)) >= HAS_LOCK_REASONS
        predict_edit(run, locked=True, lock_reason=LOCK_REASON if has_reasons else None)


@dataclass(frozen=True)
class Unlock(Step):
    """Remove the Nova lock of deletion_protection."""

    def apply(self, job: ServerJob) -> None:
        unlock_server(job.cloud, job.server)
        job.is_locked = False

    def predict(self, run: Prediction) -> None:
        predict_edit(run, locked=False, lock_reason=predicted_server(run).lock_reason and "")


def compare_protection(builder: ServerBuilder) -> bool:
    """Add any change of deletion_protection. Return whether the server is to be protected."""
    server = builder.server
    can_be_marked = bool(EDITABLE.intersection(builder.power_path.states))
    wanted = bool(builder.wanted.deletion_protection) if builder.manages("deletion_protection") else server.is_protected
    if server.record.protected and not (wanted or can_be_marked):
        builder.unverified.append("deletion_protection")
        builder.warn(
            f"its protection mark cannot be removed while it is {server.status}, "
            "so the task that wakes, replaces or deletes it must set deletion_protection to false too"
        )
        if server.has_own_lock:
            builder.differs("deletion_protection", True, False, effect="unlocked")
    elif wanted != server.is_protected:
        builder.differs("deletion_protection", not wanted, wanted, effect="locked" if wanted else "unlocked")
        if wanted and not can_be_marked:
            builder.require("nova", HAS_LOCK_REASONS, f"deletion_protection on a server that is {server.status}")
    elif wanted:
        restore_lock(builder, server)
    return wanted


def restore_lock(builder: PlanBuilder, server: Server) -> None:
    """Add the change that locks a protected server again, if it is unlocked."""
    if not server.locked:
        effect = "locked again"
        builder.add(change("deletion_protection", "(unlocked)", True, "update", True, effect=effect, is_routine=True))


def with_lock_steps(steps: tuple[Step, ...], server: Server, ends_protected: bool) -> tuple[Step, ...]:
    """Return the steps with any Lock or Unlock that they need.

    A server is locked as soon as it has the mark, and unlocked before that goes: old clouds know our lock by it.
    """
    if ends_protected and not server.locked:
        return (Lock(), *steps) if server.is_protected else (*steps, Lock())
    return (Unlock(), *steps) if server.has_own_lock and not ends_protected else steps


def refuse_if_locked_by_others(builder: PlanBuilder, server: Server) -> None:
    if server.locked and not server.has_own_lock:
        reason = f" ({server.lock_reason})" if server.lock_reason else ""
        builder.refuse(f"someone else has locked the server {server}{reason}, and must unlock it first")


def refuse_if_protected(builder: PlanBuilder, server: Server, action: str, wanted: WantedServer) -> None:
    """Refuse an action on a protected server.

    Where the mark cannot be removed, it is enough that the server is unlocked and this task turns protection off.
    """
    is_mark_stuck = server.state not in EDITABLE and not server.is_busy
    if not server.is_protected or (is_mark_stuck and not server.locked and wanted.deletion_protection is False):
        return
    here = f", and in this one too, since the server is {server.status}" if is_mark_stuck else ""
    builder.refuse(f"deletion_protection forbids a {action}: set it to false in an earlier task{here}")
