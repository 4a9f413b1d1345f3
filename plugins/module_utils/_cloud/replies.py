"""Read the services' replies, each of which words its errors in its own way."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, Callable

if TYPE_CHECKING:
    from requests import Response


def request_id(reply: Response) -> str:
    return reply.headers.get("X-OpenStack-Request-Id") or reply.headers.get("X-Compute-Request-Id") or ""


def document(reply: Response) -> Any:
    """Return the JSON body of a reply, or None if it is not JSON."""
    try:
        return reply.json()
    except ValueError:
        return None


def describe_reply(reply: Response, scrub: Callable[[str], str]) -> str:
    """Return a reply's message as one line without secrets, with its HTTP status and request id."""
    body = document(reply)
    parts = [body, *body.values()] if isinstance(body, dict) else []
    message = next((part["message"] for part in parts if isinstance(part, dict) and part.get("message")), reply.text)
    text = " ".join(re.sub(r"</?(?:html|head|title|body|h1|br|p|hr|center)\b[^>]*>", " ", scrub(str(message))).split())
    identified = f", request id {request_id(reply)}" if request_id(reply) else ""
    return f"{text[:600].rstrip('. ') or reply.reason} (HTTP {reply.status_code}{identified})"
