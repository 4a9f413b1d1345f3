"""One login, and requests that are repeated only when that is safe."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, TypeVar, cast

from .._arguments.option import Arguments
from .._errors import CloudError, LostReplyError, TaskError
from . import sdk
from .clock import Clock
from .replies import describe_reply, request_id
from .secrecy import Scrubber
from .shared import SharedStore

if TYPE_CHECKING:
    from requests import Response

T = TypeVar("T")

REQUEST_TIMEOUT = 60.0
PATIENCE = 60.0  # How long a read may keep failing.
FIRST_CONTACT_PATIENCE = 1.0  # An address that never answered is more likely wrong than down.

_TRANSIENT = (408, 429, 500, 502, 503, 504)


class _TransientError(CloudError):
    def __init__(self, message: str, reply: Response | None = None, was_connected: bool = True) -> None:
        super().__init__(message, None if reply is None else reply.status_code)
        self.was_connected = was_connected
        asked = "" if reply is None else reply.headers.get("Retry-After", "")
        self.retry_after = float(asked) if asked.isdigit() else None


class Session:
    def __init__(self, arguments: Arguments, shared_dir: str | None, scrub: Scrubber) -> None:
        self.region = sdk.load_region(arguments)
        self.scrub = scrub
        scrub.learn(self.region.config.get("auth") or {})
        self._http = self.region.get_session()
        if not self.region.config["auth"].get("auth_url", "https://").lower().startswith(("http://", "https://")):
            raise TaskError(
                f"Could not log in: auth_url ({self.region.config['auth']['auth_url']}) must start with https://."
            )
        _check_files(self._http.verify, self._http.cert)
        self._timeout = float(self.region.config.get("api_timeout") or REQUEST_TIMEOUT)
        self._auth = cast(Any, self._http.auth)
        credentials = self._auth.get_cache_id()
        identity = credentials and [credentials, self.region.region_name, self._http.verify, self._http.cert]
        self.shared = SharedStore(shared_dir, identity)
        self._login_lock = threading.Lock()
        self._token: str | None = None
        self._has_been_reached = False
        self._clock_offset = 0.0

    def cloud_time(self) -> float:
        return time.time() + self._clock_offset

    def project_id(self, clock: Clock) -> str:
        self._persist(lambda: self._log_in(clock), clock, "log in")
        project_id = self._http.get_project_id() or self.region.config["auth"].get("project_id")
        if not project_id:
            raise TaskError("The credentials name no project: add project_name or project_id to them.")
        return str(project_id)

    def endpoint(self, service_type: str, clock: Clock) -> str | None:
        override = self.region.get_endpoint(service_type)
        if override:
            return str(override)
        self._persist(lambda: self._log_in(clock), clock, "log in")
        try:
            return self._http.get_endpoint(
                service_type=self.region.get_service_type(service_type),
                service_name=self.region.get_service_name(service_type),
                interface=self.region.get_interface(service_type),
                region_name=self.region.get_region_name(service_type),
            )
        except (sdk.auth_errors.CatalogException, ValueError):  # The latter: a service without endpoints.
            return None

    def request(
        self, method: str, url: str, headers: Mapping[str, str], body: object, clock: Clock, doing: str
    ) -> Response:
        """A reply that is not a passing fault. A write is only sent again if the cloud said that it refused it."""

        def attempt() -> Response:
            reply = self._send(method, url, headers, body, clock, doing)
            if reply.status_code == 401:
                self._log_in(clock, rejected=reply.request.headers.get("X-Auth-Token"))
                reply = self._send(method, url, headers, body, clock, doing)
            if reply.status_code not in _TRANSIENT:
                return reply
            message = f"Could not {doing}: {describe_reply(reply, self.scrub)}."
            if method == "GET" or reply.status_code == 429:
                raise _TransientError(message, reply)
            raise LostReplyError(message, reply.status_code, request_id(reply))

        return self._persist(attempt, clock, doing)

    def _persist(self, attempt: Callable[[], T], clock: Clock, doing: str) -> T:
        started, pause = time.monotonic(), 0.2
        while True:
            try:
                return attempt()
            except _TransientError as error:
                self._has_been_reached |= error.was_connected
                patience = PATIENCE if self._has_been_reached else FIRST_CONTACT_PATIENCE
                delay = max(error.retry_after or 0, pause)
                is_worth_it = error.retry_after is not None or time.monotonic() - started + delay < patience
                if not is_worth_it or delay >= clock.remaining:
                    raise CloudError(str(error), error.status) from None
                clock.sleep(delay, doing)
                pause = min(pause * 2, 5.0)

    def _time_limit(self, clock: Clock) -> float:
        return max(min(self._timeout, clock.remaining), 1.0)

    def _send(
        self, method: str, url: str, headers: Mapping[str, str], body: object, clock: Clock, doing: str
    ) -> Response:
        self._log_in(clock)
        clock.check(doing)
        try:
            reply = self._http.request(
                url,
                method,
                json=body,
                headers={"Accept": "application/json", **headers},
                timeout=self._time_limit(clock),
                raise_exc=False,
                allow_reauth=False,
                connect_retries=0,
                redirect=method == "GET",
                log=False,
            )
        except sdk.auth_errors.ConnectionError as error:
            failure = _connection_failure(error, doing, url)
            raise (failure if method == "GET" else LostReplyError(str(failure))) from None
        self._has_been_reached = True
        if date := reply.headers.get("Date"):
            self._clock_offset = parsedate_to_datetime(date).timestamp() - time.time()
        return reply

    def _log_in(self, clock: Clock, rejected: str | bytes | None = None) -> None:
        """Make sure of a token. The auth plugin renews one that is about to expire."""
        with self._login_lock:
            if self._token is not None and self._token != rejected:
                self._take_token(clock)
                return
            with self.shared.turn("login"):
                state = self.shared.get("login")
                if state and not (rejected and str(rejected) in state):
                    self._auth.set_auth_state(state)
                    self._has_been_reached = True
                elif rejected:
                    self._auth.invalidate()
                self._take_token(clock)

    def _take_token(self, clock: Clock) -> None:
        self._http.timeout = self._time_limit(clock)
        url = self.region.config["auth"].get("auth_url", "")
        known = getattr(self._auth, "auth_ref", None)
        try:
            token = (self._http.get_auth_headers() or {}).get("X-Auth-Token", "")
        except sdk.auth_errors.HttpError as error:
            if error.response is None:
                raise CloudError(f"Could not log in: {error}.") from None
            message = f"Could not log in: {describe_reply(error.response, self.scrub)}."
            if error.http_status in _TRANSIENT:
                raise _TransientError(message, error.response) from None
            raise CloudError(f"{message} Check the credentials.", error.http_status) from None
        except sdk.auth_errors.ConnectionError as error:
            raise _connection_failure(error, "log in", url) from None
        except sdk.auth_errors.DiscoveryFailure as error:
            raise _connection_failure(error, "log in", url) from None
        except sdk.auth_errors.ClientException as error:
            raise CloudError(f"Could not log in: {error}") from None
        if token != self._token:
            self._token = token
            self.scrub.learn({"token": token})
        if getattr(self._auth, "auth_ref", None) is not known:
            self.shared.put("login", self._auth.get_auth_state())


def _check_files(authority: object, certificate: object) -> None:
    certificate, key = certificate if isinstance(certificate, tuple) else (certificate, None)
    for option, path in (("ca_cert", authority), ("client_cert", certificate), ("client_key", key)):
        if isinstance(path, str) and not Path(path).exists():
            raise TaskError(f"{option}: the file {path} does not exist.")


def _connection_failure(error: Exception, doing: str, url: str) -> CloudError:
    origin = re.sub(r"(?<=//)([^/]*@)?([^/]*).*", r"\2", url)
    cause = re.search(r"\[(?:Errno -?\d+|SSL[^\]]*)\] ([^'\"()]+)|timed out", str(error))
    message = f"Could not {doing}: {origin} cannot be reached ({(cause[1] or cause[0]).strip() if cause else error})."
    if isinstance(error, sdk.auth_errors.SSLError) or "SSL" in str(error):
        return CloudError(f"{message} If the cloud has its own certificate authority, give ca_cert.")
    return _TransientError(message, was_connected="Read timed out" in str(error.__context__))
