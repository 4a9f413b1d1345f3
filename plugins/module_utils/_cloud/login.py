"""A token, which a task's threads and a run's tasks share."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any, cast

from .._errors import CloudError
from . import sdk
from .replies import describe_reply
from .retry import TRANSIENT, Retrier, TransientError, connection_failure
from .secrecy import Scrubber
from .shared import SharedStore

if TYPE_CHECKING:
    from keystoneauth1.session import Session as Http


class Login:
    def __init__(self, http: Http, url: str, shared: SharedStore, scrub: Scrubber, retrier: Retrier) -> None:
        self._http = http
        self._auth = cast(Any, http.auth)
        self._url = url
        self._shared = shared
        self._scrub = scrub
        self._retrier = retrier
        self._lock = threading.Lock()
        self._token: str | None = None

    def ensure(self, time_limit: float, rejected: str | bytes | None = None) -> None:
        """Log in unless there is a token other than `rejected`. The auth plugin renews one that is about to expire."""
        with self._lock:
            self._http.timeout = time_limit
            if self._token is not None and self._token != rejected:
                self._take_token()
                return
            with self._shared.turn("login"):
                state = self._shared.get("login")
                if state and not (rejected and str(rejected) in state):
                    self._auth.set_auth_state(state)
                    self._retrier.has_been_reached = True
                elif rejected:
                    self._auth.invalidate()
                self._take_token()

    def _take_token(self) -> None:
        known = getattr(self._auth, "auth_ref", None)
        try:
            token = (self._http.get_auth_headers() or {}).get("X-Auth-Token", "")
        except sdk.auth_errors.HttpError as error:
            if error.response is None:
                raise CloudError(f"Could not log in: {error}.") from None
            message = f"Could not log in: {describe_reply(error.response, self._scrub)}."
            if error.http_status in TRANSIENT:
                raise TransientError(message, error.response) from None
            raise CloudError(f"{message} Check the credentials.", error.http_status) from None
        except (sdk.auth_errors.ConnectionError, sdk.auth_errors.DiscoveryFailure) as error:
            raise connection_failure(error, "log in", self._url) from None
        except sdk.auth_errors.ClientException as error:
            raise CloudError(f"Could not log in: {error}") from None
        if token != self._token:
            self._token = token
            self._scrub.learn({"token": token})
        if getattr(self._auth, "auth_ref", None) is not known:
            self._shared.put("login", self._auth.get_auth_state())
