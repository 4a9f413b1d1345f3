"""The four services' HTTP APIs: addresses, microversions, paging, and a journal of writes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Union
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from .._errors import CloudError, LookAgainError, LostReplyError, TaskError
from .._json import Json
from .._versions import OLDEST_CINDER, OLDEST_NOVA, Version, version_text
from .clock import Clock
from .replies import describe_reply, document, request_id
from .session import Session

if TYPE_CHECKING:
    from requests import Response

Query = Mapping[str, Union[str, Sequence[str]]]

MAX_QUERY_BYTES = 6000  # Many proxies refuse a URL of 8192.

_VERSION_IN_PATH = re.compile(r"/v[0-9]+(?:\.[0-9]+)?(?=/|$)")
# Conflicts that come of another run, or of a server that is still at work.
_TEMPORARY_CONFLICT = re.compile(r"while it is in|is locked|not ready|in use|already|status", re.IGNORECASE)


@dataclass(frozen=True)
class Service:
    """What is fixed about one OpenStack service: its names, its API version and the wording of its 404."""

    name: str
    type: str
    major: str
    microversion_name: str = ""
    usual: Version | None = None
    not_found: str = ""  # In the service's own 404, unlike a proxy's.


NOVA = Service("nova", "compute", "v2.1", "compute", OLDEST_NOVA, "itemNotFound")
CINDER = Service("cinder", "block-storage", "v3", "volume", OLDEST_CINDER, "itemNotFound")
NEUTRON = Service("neutron", "network", "v2.0", not_found="NeutronError")
GLANCE = Service("glance", "image", "v2", not_found="No image found")


def segment(text: str) -> str:
    """Quote a user's text as one part of a path.

    `.` and `..` are refused: HTTP clients resolve them, so they would name another resource.
    """
    if text in (".", ".."):
        raise TaskError(f"The cloud's API cannot address something that is called {text!r}.")
    return quote(text, safe="")


def batches(name: str, values: Iterable[str]) -> Iterator[list[str]]:
    """Split the values of one query parameter into lists that each fit in a URL."""
    batch: list[str] = []
    size = 0
    for value in values:
        length = len(urlencode({name: value})) + 1
        if batch and size + length > MAX_QUERY_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(value)
        size += length
    if batch:
        yield batch


@dataclass(frozen=True)
class Written:
    """The reply to a write."""

    body: Any
    request_id: str


@dataclass
class Journal:
    """The list of writes that a failure reports."""

    done: list[str] = field(default_factory=list)  # Writes that took effect, or may have.


class Api:
    """A client for one service."""

    def __init__(
        self, service: Service, session: Session, facts: dict[str, Any], clock: Clock, journal: Journal
    ) -> None:
        self._service = service
        self._session = session
        self._facts = facts  # What the threads of a task have found out about the services.
        self._clock = clock
        self._journal = journal

    def _base(self) -> tuple[str, str] | None:
        """Return the versioned URL and the project's part after it, or None if the cloud lacks the service."""
        key = f"{self._service.name} url"
        if key not in self._facts:
            url = self._session.endpoint(self._service.type, self._clock)
            self._facts[key] = url and self._split(url.rstrip("/"))
        return self._facts[key] or None

    def _split(self, url: str) -> tuple[str, str]:
        start = len(url) - len(urlsplit(url).path)
        found = list(_VERSION_IN_PATH.finditer(url, start))
        root, project = (url[: found[-1].start()], url[found[-1].end() :]) if found else (url, "")
        if self._service is CINDER and not found:
            project = "/" + self._session.project_id(self._clock)
        return f"{root}/{self._service.major}", project

    def _required_base(self) -> tuple[str, str]:
        base = self._base()
        if base is None:
            region = f" in the region {self._session.region.region_name}" if self._session.region.region_name else ""
            raise TaskError(f"The cloud's catalog has no {self._service.type} service{region}, and this task needs it.")
        return base

    @property
    def is_offered(self) -> bool:
        """Return whether the cloud has this service."""
        return self._base() is not None

    @property
    def version(self) -> Version:
        """Return the highest microversion that the service offers."""
        key = f"{self._service.name} version"
        if key not in self._facts:
            url = self._required_base()[0] + "/"
            text = self._session.shared.get(url)
            if text is None:
                doing = f"find {self._service.name.capitalize()}'s version"
                body = self._parsed(self._session.request("GET", url, {}, None, self._clock, doing), doing)
                offers = [body["version"]] if "version" in body else body["versions"]
                text = max(offer.get("version") or "0.0" for offer in offers)
                self._session.shared.put(url, text)
            major, minor = map(int, text.split("."))
            if self._service is NOVA and (major, minor) < OLDEST_NOVA:
                raise TaskError(
                    f"This cloud's Nova stops at microversion {text}, and 2.60 (Queens) is the oldest supported."
                )
            self._facts[key] = major, minor
        version: Version = self._facts[key]
        return version

    def address(self, path: str, query: Query | None = None) -> str:
        """Return the full URL of a path and a query."""
        return (
            "".join(self._required_base())
            + path
            + (f"?{urlencode(query, doseq=True, quote_via=quote)}" if query else "")
        )

    def _request(self, method: str, url: str, body: object, version: Version | None, doing: str) -> Response:
        version = version or self._service.usual
        name = self._service.microversion_name
        headers = {"OpenStack-API-Version": f"{name} {version_text(version)}"} if version else {}
        return self._session.request(method, url, headers, body, self._clock, doing)

    def _failure(self, reply: Response, doing: str) -> CloudError:
        return CloudError(f"Could not {doing}: {describe_reply(reply, self._session.scrub)}.", reply.status_code)

    def _parsed(self, reply: Response, doing: str) -> Json:
        body = document(reply)
        if reply.status_code > 300 or not isinstance(body, dict):
            raise self._failure(reply, doing)
        return body

    def _reading(self, path: str) -> str:
        return f"read {path} from {self._service.name.capitalize()}"

    def _is_gone(self, reply: Response) -> bool:
        return reply.status_code == 404 and self._service.not_found in reply.text

    def find(self, path: str, query: Query | None = None, version: Version | None = None) -> Json | None:
        """Read a path. Return None only if the service itself says that there is no such thing."""
        reply = self._request("GET", self.address(path, query), None, version, self._reading(path))
        return None if self._is_gone(reply) else self._parsed(reply, self._reading(path))

    def get(self, path: str, query: Query | None = None, version: Version | None = None) -> Json:
        """Read a path that must exist."""
        reply = self._request("GET", self.address(path, query), None, version, self._reading(path))
        return self._parsed(reply, self._reading(path))

    def list(self, path: str, key: str, query: Query | None = None, version: Version | None = None) -> Sequence[Json]:
        """Return the rows of all pages. Paging uses the markers, since the links often name a host behind a proxy."""
        rows = []
        page_query = dict(query or {})
        while True:
            page = self.get(path, page_query, version)
            rows += page[key]
            links = [link["href"] for link in page.get(f"{key}_links", ()) if link["rel"] == "next"]
            following = parse_qs(urlsplit(page.get("next") or next(iter(links), "")).query)
            if not page[key] or "marker" not in following:
                return rows
            page_query |= {name: following[name] for name in ("marker", "limit") if name in following}

    def _collection(self, path: str) -> tuple[str, str]:
        return self._service.name, path.split("/")[1]

    def revision(self, path: str) -> int:
        """Return a number that grows with each write of this task to the collection that the path is in, from 0."""
        return len(self._facts.get("written", {}).get(self._collection(path), ()))

    def write(self, method: str, path: str, body: object, doing: str, version: Version | None = None) -> Written:
        """Send one write. Deleting what is already gone succeeds."""
        writes = self._facts.setdefault("written", {}).setdefault(self._collection(path), [])
        try:
            reply = self._request(method, self.address(path), body, version, doing)
        except LostReplyError:
            self._journal.done.append(f"{doing} (no clear reply)")
            raise
        finally:  # Only now, or another thread could keep a reading from before the write.
            writes.append(method)
        if reply.status_code < 300:
            self._journal.done.append(doing)
        elif not (method == "DELETE" and self._is_gone(reply)):
            failure = self._failure(reply, doing)
            if self._is_gone(reply) or (reply.status_code in (400, 409) and _TEMPORARY_CONFLICT.search(reply.text)):
                raise LookAgainError(str(failure), failure.status)
            raise failure
        return Written(document(reply), request_id(reply))
