"""The cloud as the earlier tasks of a preview would leave it.

Each task that would change something adds a numbered file to a directory that is private to the run. So the forecast
passes from task to task, and between hosts and forks, and ends with the run.
"""

from __future__ import annotations

import contextlib
import pickle
from collections.abc import Iterator
from pathlib import Path

from .._cloud.cloud import Cloud
from .._cloud.shared import locked, write_privately
from .._digest import digest
from .catalog import Catalog, CloudCatalog
from .kind import TaskPlan, Trial
from .observer import Observer
from .overlay import Overlay
from .placeholders import Placeholders

_GAP = "gap"


class Forecast:
    """The predicted changes of a preview. Without a directory, it shows the cloud as it is and keeps nothing."""

    def __init__(self, cloud: Cloud, directory: str | None, placeholders: Placeholders) -> None:
        self._cloud = cloud
        self._directory = Path(directory) if directory else None
        self._count = 0
        self.source = CloudCatalog(cloud)
        self.placeholders = placeholders
        self._overlay = Overlay(self.source)
        self.catalog: Catalog = self._overlay if directory else self.source
        if self._directory:
            self._place = digest(16, self.source.project_id, self.source.region, cloud.nova.address(""))
            self._catch_up(self._directory)

    def observer(self) -> Observer:
        return Observer(self.catalog, self.source, self._cloud.clock)

    @contextlib.contextmanager
    def turn(self) -> Iterator[bool]:
        """Keep other workers from adding to the forecast. Yields whether they have since it was last read."""
        if self._directory is None:
            yield False
            return
        self._directory.mkdir(mode=0o700, exist_ok=True)
        with locked(self._directory / "lock"):
            yield self._catch_up(self._directory)

    def add(self, planned: TaskPlan) -> None:
        """Predict the outcome of these plans, for the tasks that follow. Only during a `turn`."""
        if self._directory is None:
            return
        try:
            if planned.trial:
                self._overlay.absorb(planned.trial.overlay)
            for item in () if planned.trial else planned.due:
                Trial(self._overlay, self.placeholders).add(item)
        except Exception:  # This task's own plan is right all the same, and later tasks say that they cannot see it.
            note_gap(self._directory)
        else:
            added = dict(self._overlay.added), self.placeholders.added
            write_privately(self._directory / f"{self._place}.{self._count}", pickle.dumps(added, protocol=4))

    def _catch_up(self, directory: Path) -> bool:
        """Load the files that tasks have added since the last call. Return whether there were any."""
        start = self._count
        while (path := directory / f"{self._place}.{self._count}").exists():
            tables, placeholders = pickle.loads(path.read_bytes())
            self._overlay.load(tables)
            self.placeholders.load(placeholders)
            self._count += 1
        return self._count > start


def is_started(directory: Path) -> bool:
    """Return whether an earlier task of the preview would change something."""
    return any(directory.glob("*.*")) or has_gap(directory)


def discard(directory: Path) -> None:
    """Forget what was previewed, since a real task may change the cloud."""
    for path in (*directory.glob("*.*"), directory / _GAP):
        path.unlink(missing_ok=True)


def note_gap(directory: Path) -> None:
    """Record that a task would change something which the forecast does not show."""
    directory.mkdir(mode=0o700, exist_ok=True)
    (directory / _GAP).touch()


def has_gap(directory: Path) -> bool:
    """Return whether an earlier task would change something which the forecast does not show."""
    return (directory / _GAP).exists()
