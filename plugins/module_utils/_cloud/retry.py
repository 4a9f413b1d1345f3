"""Which failures are temporary, and how long a request is repeated in spite of them."""

from __future__ import annotations

import re
import time
from typing import TYPE_CHECKING, Callable, TypeVar

from .._errors import CloudError
from . import sdk
from .clock import Clock

if TYPE_CHECKING:
    from requests import Response

T = TypeVar("T")

RETRY_TIMEOUT = 60.0  # How long a read may keep failing.
FIRST_CONTACT_TIMEOUT = 1.0  # An address that never answered is more likely wrong than down.
TRANSIENT = (408, 429, 500, 502, 503, 504)


class TransientError(CloudError):
    """A temporary fault, after which the request can safely be sent again."""

    def __init__(self, message: str, reply: Response | None = None, was_connected: bool = True) -> None:
        super().__init__(message, None if reply is None else reply.status_code)
        self.was_connected = was_connected
        asked = "" if reply is None else reply.headers.get("Retry-After", "")
        self.retry_after = float(asked) if asked.isdigit() else None


class Retrier:
    def __init__(self) -> None:
        self.has_been_reached = False

    def retry(self, attempt: Callable[[], T], clock: Clock, doing: str) -> T:
        """Call `attempt` again after each temporary fault, with growing pauses, until it works or the time is up."""
        started, pause = time.monotonic(), 0.2
        while True:
            try:
                return attempt()
            except TransientError as error:
                self.has_been_reached |= error.was_connected
                patience = RETRY_TIMEOUT if self.has_been_reached else FIRST_CONTACT_TIMEOUT
                delay = max(error.retry_after or 0, pause)
                is_worth_it = error.retry_after is not None or time.monotonic() - started + delay < patience
                if not is_worth_it or delay >= clock.remaining:
                    raise CloudError(str(error), error.status) from None
                clock.sleep(delay, doing)
                pause = min(pause * 2, 5.0)


def connection_failure(error: Exception, doing: str, url: str) -> CloudError:
    """Return the error for a failed connection. It is a temporary fault unless the cause is TLS."""
    origin = re.sub(r"(?<=//)([^/]*@)?([^/]*).*", r"\2", url)
    cause = re.search(r"\[(?:Errno -?\d+|SSL[^\]]*)\] ([^'\"()]+)|timed out", str(error))
    message = f"Could not {doing}: {origin} cannot be reached ({(cause[1] or cause[0]).strip() if cause else error})."
    if isinstance(error, sdk.auth_errors.SSLError) or "SSL" in str(error):
        return CloudError(f"{message} If the cloud has its own certificate authority, give ca_cert.")
    return TransientError(message, was_connected="Read timed out" in str(error.__context__))
