"""Made-up ids and addresses for what a preview would create, and the placeholders that users see in their place.

With them, a later task is planned just as it will be in the real run. No made-up value leaves the task.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from .._unknown import NEW_ID, Origin, is_unknown, parse_unknown
from .resource import PLANNED_ID

# Each has a fixed length, in a range that no cloud uses.
_MADE_UP = re.compile(
    PLANNED_ID
    + r"[0-9a-f]{12}|250(?:\.[12][0-9]{2}){3}/32|100::2:1[0-9a-f]{3}:1[0-9a-f]{3}/128"
    + r"|2[45][0-9](?:\.[12][0-9]{2}){3}|100::1:1[0-9a-f]{3}:1[0-9a-f]{3}|fe:ed(?::[0-9a-f]{2}){4}"
)


def is_real(value: str) -> bool:
    """Return whether a value is neither unknown nor made up."""
    return not (is_unknown(value) or _MADE_UP.search(value))


class Placeholders:
    """The values that a preview has made up, each with its placeholder."""

    def __init__(self, first: int = 0) -> None:
        self._first = first  # The number of its first value.
        self._origins: dict[str, Origin] = {}  # By made-up value.
        self._values: dict[str, str | None] = {}  # By placeholder. None where it stands for several.
        self.added: list[tuple[str, Origin, Origin]] = []  # The entries that `load` did not bring.

    def load(self, entries: Sequence[tuple[str, Origin, Origin]]) -> None:
        """Take over what one earlier task has added."""
        self._origins.update({value: origin for value, origin, in_result in entries})
        pairs = {(origin.placeholder, value) for value, *origins in entries for origin in origins}
        counts = Counter(text for text, value in pairs)
        self._values.update({text: value if counts[text] == 1 else None for text, value in pairs})

    def fork(self) -> Placeholders:
        """Return a copy, whose new values stay its own until this one calls `join`."""
        other = Placeholders(self._first)
        other.join(self)
        return other

    def join(self, other: Placeholders) -> None:
        self._origins, self._values, self.added = dict(other._origins), dict(other._values), list(other.added)

    def rename(self, resource_id: str, old_name: str, new: Origin) -> None:
        """Let later tasks know a resource's values by its new name. `new` is the new origin of its id."""
        for value, origin in self._origins.items():
            if value == resource_id:
                self.added.append((value, new, new))
            elif (origin.kind, origin.name) == (new.kind, old_name) and origin.attribute not in ("id", NEW_ID):
                self.added.append((value, replace(origin, name=new.name), replace(origin, name=new.name)))

    def new_id(self, origin: Origin, in_result: Origin | None = None) -> str:
        """Make up an id. `in_result` is its origin in the result of the task that creates it, if that differs."""
        return self._add(f"{PLANNED_ID}{self._number:012x}", origin, in_result)

    def new_address(self, origin: Origin, cidr: str) -> str:
        """Make up an address of the same IP version as `cidr`."""
        return self._add(f"100::1:{self._as_groups()}" if ":" in cidr else f"240{self._as_octets()}", origin)

    def new_cidr(self, origin: Origin, version: int) -> str:
        """Make up a range of addresses."""
        if version == 6:
            return self._add(f"100::2:{self._as_groups()}/128", origin)
        return self._add(f"250{self._as_octets()}/32", origin)

    def new_mac(self, origin: Origin) -> str:
        """Make up a MAC address."""
        return self._add("fe:ed:" + self._number.to_bytes(4, "big").hex(":"), origin)

    def now(self) -> str:
        """Return a time that is later than any real one, and than any from before the last new value."""
        return (datetime(9000, 1, 1) + timedelta(seconds=self._number)).isoformat()

    def parse(self, text: str) -> str:
        """Return the made-up value that an argument stands for, or else the argument, typed if it is unknown."""
        return self._values.get(text) or parse_unknown(text)

    def show(self, text: str) -> str:
        """Return plain text with a placeholder for each made-up value."""
        return str(_MADE_UP.sub(lambda found: self._placeholder(found[0]), text) if self._origins else text)

    @property
    def _number(self) -> int:
        return self._first + len(self._origins)

    def _as_groups(self) -> str:
        return f"1{self._number >> 12:03x}:1{self._number & 4095:03x}"

    def _as_octets(self) -> str:
        return "".join(f".{100 + (self._number >> bits & 127)}" for bits in (14, 7, 0))

    def _placeholder(self, value: str) -> str:
        return self._origins[value].placeholder if value in self._origins else value

    def _add(self, value: str, origin: Origin, in_result: Origin | None = None) -> str:
        self._origins[value] = origin
        self.added.append((value, origin, in_result or origin))
        return value
