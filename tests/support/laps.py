"""Go round a story once undisturbed, and then again until each write of that lap has been disturbed.

SOAK_POINTS='DELETE .*/servers' disturbs only the points in whose printed name that regex is found.
"""

import dataclasses
import itertools
import os
import re
from typing import Callable

from tests.support.census import notes
from tests.support.outcomes import outcome
from tests.support.writes import writes_of

UNDONE = object()


@dataclasses.dataclass(frozen=True)
class Move:
    """Moves with one label are mirror images, which share their writes between them.

    One with no label is never disturbed, and may be any function.
    """

    label: str
    task: Callable

    def verify(self, before, after):
        """Judge an undisturbed run, which the disturbed ones are then compared with."""


def chosen(points):
    return [each for each in points if re.search(os.environ.get("SOAK_POINTS", ""), str(each))]


def approved(task):
    return task.using(expect_plan=task.check().plan)


@dataclasses.dataclass(frozen=True)
class Turn:
    """A move that is to be disturbed at one point. Its `task` holds the approval of its preview."""

    move: Move
    task: Callable
    point: object
    undisturbed: dict
    before: dict


def go_round(census, moves, disturb, points=lambda undisturbed: writes_of(undisturbed.writes)):
    """`disturb(turn)` must bring the task to its end, or return UNDONE once all is as it was before."""
    state, lap = census.take(), []
    for move in moves:
        result = move.task()
        before, state = state, census.take()
        assert notes(state) == []
        if move.label:
            print(f"{move.label}, undisturbed: {move.task.arguments}", *result.writes, sep="\n    ")
            assert result.writes, f"{move.label} had nothing to do"
            move.verify(before, state)
        lap.append((move, result, outcome(before, state), chosen(points(result)) if move.label else []))

    waiting = {(move.label, point) for move, _result, _outcome, its_points in lap for point in its_points}
    for move, undisturbed, its_outcome, its_points in itertools.cycle(lap):
        mine, task = [point for point in its_points if (move.label, point) in waiting], None
        for point in mine:
            waiting.remove((move.label, point))
            print(f"{move.label}, at {point}")
            task = task or approved(move.task)
            if disturb(Turn(move, task, point, undisturbed, state)) is not UNDONE:
                move.task.ok()
                break
        else:
            if not waiting:
                return
            move.task()
        before, state = state, census.take()
        assert outcome(before, state) == its_outcome
