"""The text that the filter `ref` returns, which stands for an attribute of a deployment's resource."""

from __future__ import annotations

import base64
import re

from .._digest import digest

_WORD = "StackplanRef"
# A filter that changes case or punctuation, or that cuts text apart, leaves the word behind without the whole token.
_START, _END = f"{_WORD}.-_:/", f"/{_WORD}"
REF = re.compile(re.escape(_START) + r"([0-9a-f]{8})((?:[0-9a-f]{2})+)" + re.escape(_END))
_IN_BASE64 = [base64.b64encode(_WORD[skip:][:9].encode()).decode() for skip in range(3)]
_TRACE = re.compile("|".join([f"(?i:{_WORD})", *map(re.escape, _IN_BASE64)]))


def ref_token(path: str) -> str:
    return f"{_START}{digest(8, path)}{path.encode().hex()}{_END}"


def ref_path(token: re.Match[str]) -> str | None:
    """Return the path in a token, or None if it was altered."""
    path = bytes.fromhex(token[2]).decode(errors="replace")
    return path if digest(8, path) == token[1] else None


def has_ref(value: object) -> bool:
    """Return whether a value holds a ref at any depth, or what a filter has left of one."""
    return _TRACE.search(str(value)) is not None


def is_mangled(text: str) -> bool:
    return has_ref(REF.sub(lambda token: "" if ref_path(token) else _WORD, text))
