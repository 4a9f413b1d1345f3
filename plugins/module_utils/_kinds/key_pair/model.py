"""A key pair as the cloud shows it."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.resource import Named, ResourceType
from ..._json import Json


@dataclass(frozen=True)
class KeyPair(Named):
    """A key pair of the task's user. Its name is its id."""

    public_key: str = ""
    fingerprint: str = ""

    created = ""
    is_busy = False


def _parse_key_pair(raw: Json) -> KeyPair:
    pair = raw["keypair"]
    return KeyPair(pair["name"], pair["name"], pair["public_key"], pair["fingerprint"])


KEY_PAIR = ResourceType(
    "key pair", _parse_key_pair, "nova", "/os-keypairs", "keypairs", is_short_list=True, is_stable=True
)
