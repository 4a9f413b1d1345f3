"""Checks of single values. Each returns the clean form, or raises ValueError with the cause."""

from __future__ import annotations

import base64
import ipaddress
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, Callable

from .._json import without_nulls
from .._unknown import KNOWN_AFTER_APPLY, has_placeholder
from .option import Arguments
from .refs import REF
from .validate import key_start, scalar_text

MAX_USER_DATA = 49149  # Nova takes 65,535 characters of base64.
MAX_FILE_CONTENT = 7680  # And 10,240 of a personality file.
NONE = "none"  # Says that there is to be no such thing, where a blank would mean omitted.
GZIP_MAGIC = b"\x1f\x8b"

UUID_PATTERN = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PLACEHOLDER = re.escape(KNOWN_AFTER_APPLY) + r"( \[[^\]\n]*\])?"  # With its origin.
_CLOUD_INIT_STARTS = (
    b"#cloud-",
    b"#!/",
    b"#! /",
    b"#include",
    b"#part-handler",
    b"#ps1",
    b"## template:",
    b"Content-Type:",
    b"MIME-Version:",
)


def is_uuid(text: str) -> bool:
    return re.fullmatch(UUID_PATTERN, text, re.IGNORECASE) is not None


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def known_length(text: str) -> int:
    """Return the length without the placeholders of a preview, whose values may be shorter than they are."""
    return len(re.sub(f"{_PLACEHOLDER}|{REF.pattern}", "", text))


def label(text: str) -> str:
    """Check that text is at most 255 characters long and has no control characters."""
    if len(text) > 255:
        raise ValueError("is longer than 255 characters")
    if re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", text):
        raise ValueError("holds a line break or another control character")
    return text


def description(text: str) -> str:
    return label(text.rstrip("\r\n"))  # YAML's block styles end in a line break.


def reference(text: str) -> str:
    """Check a name or an id, and put an id in lower case."""
    return text.lower() if is_uuid(text) else label(text)


def uuid(text: str) -> str:
    if not is_uuid(text):
        raise ValueError(f"must be a UUID, not {text[:80]!r}")
    return text.lower()


def between(lowest: int, highest: int = 2**31 - 1) -> Callable[[int], int]:
    """Return a check that a number is in this range, both ends included."""

    def check(number: int) -> int:
        if not lowest <= number <= highest:
            raise ValueError(f"must be at least {lowest}" if number < lowest else f"must be at most {highest}")
        return number

    return check


def size(number: int) -> int | None:
    """Check that a size is not negative. 0 becomes None, which means omitted."""
    return between(0)(number) or None


def matching(pattern: str, expectation: str) -> Callable[[str], str]:
    """Return a check that the whole text matches a pattern. `expectation` describes it in the error."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"must be {expectation}, not {text[:80]!r}")
        return text

    return check


device_tag = matching(r"[^,/]{1,60}", "at most 60 characters, without / or a comma")


def absolute_path(text: str) -> str:
    return matching(r"(/|[A-Za-z]:\\).*", "an absolute path")(label(text))


def server_tag(text: str) -> str:
    if text.lower().startswith("sp1."):
        raise ValueError("starts with sp1., which is reserved for this collection's record")
    return device_tag(label(text))


def mac(text: str) -> str:
    return matching(r"[0-9a-f]{2}(:[0-9a-f]{2}){5}", "a MAC address")(text.lower().replace("-", ":"))


def address(version: int) -> Callable[[str], str]:
    """Return a check that text is an IP address of this version."""

    def check(text: str) -> str:
        try:
            parsed = ipaddress.ip_address(text.strip("[]"))
        except ValueError:
            parsed = None
        if parsed is None or parsed.version != version:
            raise ValueError(f"must be an IPv{version} address, not {text[:80]!r}")
        return str(parsed)

    return check


def address_or_range(text: str) -> str:
    try:
        parsed = ipaddress.ip_interface(text)
    except ValueError:
        raise ValueError(f"must be an IP address or a CIDR range, not {text[:80]!r}") from None
    return str(parsed if "/" in text else parsed.ip)


def free_form(mapping: Arguments) -> Arguments:
    """Check a dictionary whose keys the user chooses, and drop its nulls."""
    for key, value in mapping.items():
        if value is None and ":" in key:
            raise ValueError(f"has a key with no value that starts with {key_start(key)}: put a space after the colon")
    decimals = [key for key, value in mapping.items() if _holds_decimal(value)]
    if decimals:
        raise ValueError(f"has a decimal number in {', '.join(decimals)}, which loses its spelling: quote it")
    return without_nulls(mapping)


def _holds_decimal(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, float) or any(map(_holds_decimal, items))


def strings(mapping: Arguments) -> dict[str, str]:
    """Check that a dictionary is flat, and turn its values into text."""
    nested = [key for key, value in mapping.items() if isinstance(value, (dict, list, bytes))]
    if nested:
        raise ValueError(f"takes only text, numbers and booleans, unlike {', '.join(nested)}")
    return {key: scalar_text(value) for key, value in free_form(mapping).items()}


def metadata(mapping: Arguments) -> dict[str, str]:
    items = strings(mapping)
    spellings: dict[str, str] = {}
    faults = []
    for key, value in items.items():
        if not re.fullmatch(r"[a-zA-Z0-9_:. -]{1,255}", key):
            faults.append(f"key {key[:80]!r} must be 1 to 255 letters, digits, spaces or any of -_:.")
        elif key in (".", ".."):
            faults.append(f"key {key!r} could never be removed again")
        elif known_length(value) > 255:
            faults.append(f"value of {key} is longer than 255 characters")
        elif spellings.setdefault(key.lower(), key) != key:
            faults.append(f"keys {spellings[key.lower()]} and {key} are one key on most clouds")
    if faults:
        raise ValueError(", and ".join(faults))
    return items


def decode_base64(text: str) -> bytes:
    return base64.b64decode("".join(text.split()), validate=True)


def user_data(text: str) -> str:
    """Check that user data is within Nova's limit and is not already base64."""
    _within(to_bytes(text), MAX_USER_DATA)
    try:
        decoded = decode_base64(text)
    except ValueError:
        return text
    if decoded.startswith(GZIP_MAGIC) or decoded.lstrip().startswith(_CLOUD_INIT_STARTS):
        raise ValueError("is already base64, and would be encoded twice: pass it as user_data_base64")
    return text


def user_data_base64(text: str) -> str:
    try:
        decoded = decode_base64(text)
    except ValueError:
        raise ValueError("is not base64: pass plain text as user_data") from None
    _within(decoded, MAX_USER_DATA)
    return text


def file_content(text: str) -> str:
    _within(to_bytes(text), MAX_FILE_CONTENT)
    return text


def _within(data: bytes, limit: int) -> None:
    length = known_length(data.decode("latin-1"))
    if length > limit:
        raise ValueError(f"has {length} bytes, and Nova takes at most {limit}")


def repeated(items: Iterable[object]) -> list[object]:
    """Return the items that occur more than once, except empty ones and those with a placeholder."""
    return [item for item, count in Counter(items).items() if count > 1 and item and not has_placeholder(item)]


def any_address(text: str) -> str:
    return address(6 if ":" in text else 4)(text)


def cidr(text: str) -> str:
    if "/" not in text:
        raise ValueError(f"must be a CIDR range, such as 10.0.0.0/24, not {text[:80]!r}")
    return str(ipaddress.ip_network(address_or_range(text), strict=False))


def or_none(check: Callable[[str], str]) -> Callable[[str], str]:
    """Return a check that also takes the word none."""
    return lambda text: NONE if text.lower() == NONE else check(text)
