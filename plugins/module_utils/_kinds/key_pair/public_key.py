"""Check and compare OpenSSH public keys. No message quotes one, since a user may give a private key by mistake."""

from __future__ import annotations

import hashlib

from ..._arguments.values import decode_base64
from ..._unknown import KNOWN_AFTER_APPLY, has_placeholder


def public_key(text: str) -> str:
    """Check that text is one public key in OpenSSH's form, and return it on one line."""
    if "PRIVATE KEY" in text or text.startswith("PuTTY-User-Key-File"):
        raise ValueError("is a private key, which must never leave its owner: give the content of its .pub file")
    if "BEGIN " in text:
        raise ValueError("is not in OpenSSH's form: convert it with ssh-keygen -i")
    lines = text.lstrip("\ufeff").strip().splitlines()
    if len(lines) > 1:
        raise ValueError("has several lines, and a key pair holds one key")
    words = lines[0].split() if lines else []
    if len(words) < 2:
        raise ValueError("must be the key itself, such as ssh-ed25519 AAAA..., and not a path: use lookup('file', ...)")
    if _fields(words[1])[:1] != [words[0].encode()]:
        raise ValueError("is not a whole OpenSSH public key, which is its type, a space and then its data")
    return " ".join(words)


def _fields(encoded: str) -> list[bytes]:
    """Return the fields of a key's data, or nothing if it is cut short or is no base64."""
    try:
        data = decode_base64(encoded)
    except ValueError:
        return []
    fields = []
    while data:
        end = 4 + int.from_bytes(data[:4], "big")
        if end > len(data):
            return []
        fields.append(data[4:end])
        data = data[end:]
    return fields if len(fields) > 1 else []


def key_itself(text: str) -> list[str]:
    """Return the type and the data of a key, without its comment."""
    return text.split() if has_placeholder(text) else text.split()[:2]


def fingerprint(text: str) -> str:
    """Return the fingerprint as Nova shows it."""
    if has_placeholder(text):
        return KNOWN_AFTER_APPLY
    return hashlib.md5(decode_base64(text.split()[1]), usedforsecurity=False).digest().hex(":")
