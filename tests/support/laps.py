"""Go round a story once undisturbed, and then again until each write of that lap has been disturbed."""

import dataclasses
import itertools
import re

from tests.support.census import outcome
from tests.support.tasks import Task


@dataclasses.dataclass(frozen=True)
class Move:
    """Moves with one label are mirror images, which share their writes between them. No label: never disturbed."""

    label: str
    task: Task


def shape(request):
    """A regex for this request's path in any run."""
    path = re.sub(r"(req-)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[^/]+", request.path.partition("?")[0])
    return rf"^{path}(\?|$)"


def each_write(undisturbed):
    return range(1, len(undisturbed.writes) + 1)


def go_round(census, moves, disturb, points=each_write):
    """`disturb(task, undisturbed, point)` must bring the task to its end. The task holds its preview's approval."""
    state, expected, waiting = census.take(), [], {}
    for move in moves:
        result = move.task()
        assert result.writes, f"{move.label} had nothing to do"
        before, state = state, census.take()
        expected.append((result, outcome(before, state)))
        if move.label:
            mine = list(points(result))
            assert waiting.setdefault(move.label, mine) == mine, f"the moves called {move.label} are not alike"

    for move, (undisturbed, its_outcome) in itertools.cycle(zip(moves, expected)):
        if not any(waiting.values()):
            return
        if waiting.get(move.label):
            point = waiting[move.label].pop(0)
            print(f"{move.label}, at {point} of {undisturbed.writes}")
            disturb(move.task.using(expect_plan=move.task.check().plan), undisturbed, point)
            move.task.ok()
        else:
            move.task()
        before, state = state, census.take()
        assert outcome(before, state) == its_outcome
