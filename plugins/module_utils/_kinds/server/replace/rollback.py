"""Run the steps that undo a failed replace."""

from __future__ import annotations

from dataclasses import replace

from ...._core.converge import Attempt
from ...._errors import LookAgainError, TaskError
from .rollback_plan import Rollback


def roll_back(attempt: Attempt, rollback: Rollback) -> str:
    """Undo a failed replace, with a second try after an error. Return a message that says how it went."""
    goal, old_id = replace(rollback, made=attempt.made), rollback.old.server.id
    failures: list[TaskError] = []
    while len(failures) < 2:
        try:
            try:
                plan = attempt.plan_again(goal)
                if plan.problems:
                    return f"The replace was not undone: {'; '.join(plan.problems)}. Run the task again to go on."
                attempt.job(plan).take_steps(plan.steps)
            except LookAgainError as cause:
                attempt.pause_after(cause)
                continue
        except TaskError as error:
            failures.append(error)
            goal = replace(goal, deletes_last=True)
            continue
        if plan.next_goal is None and plan.before:
            return f"The replace was undone, and the old server ({old_id}) is as it was."
        if plan.next_goal is None:
            return f"The old server ({old_id}) is gone, and what it passes on is kept. Run the task again to go on."
    return (
        f"Undoing the replace stopped too: {failures[-1]} Run the task again, or its earlier version to finish undoing."
    )
