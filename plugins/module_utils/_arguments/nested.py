"""Checks that hold at any depth of the arguments, whatever the option."""

from __future__ import annotations

import datetime
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from .._unknown import KNOWN_AFTER_APPLY, has_placeholder
from .refs import has_ref, is_mangled
from .validate import key_start
from .values import GZIP_MAGIC, decode_base64

_MAX_UNPACKED = 2**24


def _entries(value: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yield the path, key and value of everything inside a dictionary or list. A list's keys are its indexes."""
    if isinstance(value, Mapping):
        inside = [(f"{path}.{key_start(str(key))}".lstrip("."), key, item) for key, item in value.items()]
    elif isinstance(value, (list, tuple)):
        inside = [(f"{path}[{index}]", index, item) for index, item in enumerate(value)]
    else:
        return
    for place, key, item in inside:
        yield place, key, item
        yield from _entries(item, place)


def misread(given: Mapping[str, Any]) -> Iterator[str]:
    """Yield a problem for each key or time that YAML did not read as text. Call it before `plain` hides them."""
    for path, key, value in _entries(given):
        if key is None or isinstance(key, (bool, float, datetime.datetime)):
            yield f"{path} is a key that was not read as text, which loses its spelling: quote it"
        # A trigger is only compared with itself, and another spelling would rebuild the server.
        if isinstance(value, datetime.datetime) and key != "rebuild_trigger":
            yield f"{path} was read as a time, which loses its spelling: quote it, or end its template with | string"


def placeholder_problems(arguments: Mapping[str, Any]) -> list[str]:
    """Return a problem for each clean argument that holds a placeholder, which only a preview accepts."""
    checked = {name: value for name, value in arguments.items() if name != "expect_plan"}
    return [
        f"{path} holds {KNOWN_AFTER_APPLY}, which only check mode accepts: use the result of a task that really ran"
        for path, key, value in _entries(checked)
        if has_placeholder(key)
        or has_placeholder(value)
        or (key == "user_data_base64" and has_placeholder(_decoded(value)))
    ]


def ref_problems(given: Mapping[str, Any], takes_refs: bool) -> Iterator[str]:
    """Yield a problem for each ref that cannot be filled in."""
    for path, key, value in _entries(given) if has_ref(given) or "user_data_base64" in str(given) else ():
        is_encoded = key == "user_data_base64" and has_ref(_decoded(value))
        if is_encoded or has_ref(key) or (isinstance(value, str) and has_ref(value)):
            if not takes_refs:
                yield f"{path} holds a ref, which only os_deployment takes: use the result of an earlier task"
            elif is_encoded or has_ref(key) or is_mangled(value):
                yield f"{path} holds a ref that another filter has changed, or that is a key, and it has no value yet"


def _decoded(encoded: Any) -> str:
    """Return the text of base64 user data, which may be compressed, or "" if it cannot be decoded."""
    try:
        data = decode_base64(str(encoded))
        if data.startswith(GZIP_MAGIC):
            data = zlib.decompressobj(wbits=31).decompress(data, _MAX_UNPACKED)
    except (ValueError, zlib.error):
        return ""
    return data.decode("latin-1")
