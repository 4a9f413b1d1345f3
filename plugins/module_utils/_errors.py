"""The ways in which a task fails. Each message is a sentence for the user."""

from __future__ import annotations

from collections.abc import Iterable

from ._wording import abridged


class TaskError(Exception):
    """A failure whose text is this collection's own, so it holds no secret."""


class ArgumentError(TaskError):
    def __init__(self, problems: Iterable[str]) -> None:
        listed = abridged(dict.fromkeys(problems), 40, "and {} more".format)
        super().__init__(f"Invalid arguments: {'; '.join(listed)}.")


class WaitTimeoutError(TaskError):
    """The task's time ran out, or the run was interrupted."""


class CloudError(TaskError):
    """A failure that quotes the cloud, which may in turn quote the request."""

    def __init__(self, message: str, status: int | None = None, request_id: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.request_id = request_id


class LookAgainError(CloudError):
    """A failure after which the cloud may not be as the plan assumed. Read it again before writing any more."""


class LostReplyError(LookAgainError):
    """A write got no clear reply, so it may or may not have taken effect."""

    @property
    def patience(self) -> float:
        """Return how many seconds to look for the write's effect. After a timeout the service may still be at work."""
        return 15 if self.status in (None, 504) else 3
