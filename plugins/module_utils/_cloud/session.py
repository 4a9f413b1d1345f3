"""One cloud's endpoints, and requests that are repeated only when that is safe."""

from __future__ import annotations

import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import urlsplit

from .._arguments.option import Arguments
from .._errors import LostReplyError, TaskError
from . import sdk
from .clock import Clock
from .login import Login
from .replies import describe_reply, request_id
from .retry import TRANSIENT, Retrier, TransientError, connection_failure
from .secrecy import Scrubber
from .shared import SharedStore

if TYPE_CHECKING:
    from requests import Response


REQUEST_TIMEOUT = 60.0


class Session:
    def __init__(self, arguments: Arguments, shared_dir: str | None, scrub: Scrubber) -> None:
        self.region = sdk.load_region(arguments)
        self.scrub = scrub
        scrub.learn(self.region.config.get("auth") or {})
        self._http = self.region.get_session()
        auth_url = self.region.config["auth"].get("auth_url", "https://")
        if not auth_url.lower().startswith(("http://", "https://")):
            raise TaskError(f"Could not log in: auth_url ({auth_url}) must start with https://.")
        _check_files(self._http.verify, self._http.cert)
        self._timeout = float(self.region.config.get("api_timeout") or REQUEST_TIMEOUT)
        credentials = cast(Any, self._http.auth).get_cache_id()
        identity = credentials and [credentials, self.region.region_name, self._http.verify, self._http.cert]
        self.shared = SharedStore(shared_dir, identity)
        self._retrier = Retrier()
        self._login = Login(self._http, auth_url, self.shared, scrub, self._retrier)
        self._clock_offset = 0.0

    def cloud_time(self) -> float:
        """Return the present time by the cloud's clock, as its last reply showed it."""
        return time.time() + self._clock_offset

    def project_id(self, clock: Clock) -> str:
        self._log_in(clock)
        project_id = self._http.get_project_id() or self.region.config["auth"].get("project_id")
        if not project_id:
            raise TaskError("The credentials name no project: add project_name or project_id to them.")
        return str(project_id)

    def target(self, clock: Clock) -> dict[str, str | None]:
        """Return the cloud, project and region by the names that a reviewer knows."""
        project_id, auth = self.project_id(clock), self.region.config["auth"]
        is_named = self.region.name not in ("", "defaults", "envvars")
        return {
            "cloud": self.region.name if is_named else urlsplit(auth.get("auth_url") or "").hostname,
            "project": getattr(getattr(self._http.auth, "auth_ref", None), "project_name", None) or project_id,
            "region": self.region.region_name or None,
        }

    def user_id(self, clock: Clock) -> str | None:
        self._log_in(clock)
        return self._http.get_user_id()

    def endpoint(self, service_type: str, clock: Clock) -> str | None:
        """Return the URL of a service, or None if the cloud lacks it."""
        override = self.region.get_endpoint(service_type)
        if override:
            return str(override)
        self._log_in(clock)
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
        """Send a request, and repeat it after a temporary fault.

        A write is only sent again if the cloud said that it refused it. Otherwise this raises LostReplyError.
        """

        def attempt() -> Response:
            reply = self._send(method, url, headers, body, clock, doing)
            if reply.status_code == 401:
                self._login.ensure(self._time_limit(clock), rejected=reply.request.headers.get("X-Auth-Token"))
                reply = self._send(method, url, headers, body, clock, doing)
            if reply.status_code not in TRANSIENT:
                return reply
            message = f"Could not {doing}: {describe_reply(reply, self.scrub)}."
            if method == "GET" or reply.status_code == 429:
                raise TransientError(message, reply)
            raise LostReplyError(message, reply.status_code, request_id(reply))

        return self._retrier.retry(attempt, clock, doing)

    def _time_limit(self, clock: Clock) -> float:
        return max(min(self._timeout, clock.remaining), 1.0)

    def _send(
        self, method: str, url: str, headers: Mapping[str, str], body: object, clock: Clock, doing: str
    ) -> Response:
        self._login.ensure(self._time_limit(clock))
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
            failure = connection_failure(error, doing, url)
            raise (failure if method == "GET" else LostReplyError(str(failure))) from None
        self._retrier.has_been_reached = True
        if date := reply.headers.get("Date"):
            self._clock_offset = parsedate_to_datetime(date).timestamp() - time.time()
        return reply

    def _log_in(self, clock: Clock) -> None:
        self._retrier.retry(lambda: self._login.ensure(self._time_limit(clock)), clock, "log in")


def _check_files(authority: object, certificate: object) -> None:
    certificate, key = certificate if isinstance(certificate, tuple) else (certificate, None)
    for option, path in (("ca_cert", authority), ("client_cert", certificate), ("client_key", key)):
        if isinstance(path, str) and not Path(path).exists():
            raise TaskError(f"{option}: the file {path} does not exist.")
