"""Keep secrets out of text that others wrote: the cloud's errors and libraries' exceptions."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Mapping

from .._arguments.values import to_bytes

_SECRET_NAME = re.compile(r"pass(word|code)?$|secret$|token$|^user_data|^content$")


class Scrubber:
    """A function that masks the secrets it has learned in any text."""

    def __init__(self) -> None:
        self._forms: set[str] = set()

    def learn(self, value: object, is_secret: bool = False) -> None:
        """Remember the secrets among nested arguments, in each form that a reply could quote them."""
        if isinstance(value, Mapping):
            for name, item in value.items():
                self.learn(item, _SECRET_NAME.search(name) is not None)
        elif isinstance(value, list):
            for item in value:
                self.learn(item, is_secret)
        elif is_secret and value and not isinstance(value, bool):
            text = str(value)
            encoded = base64.b64encode(to_bytes(text)).decode()
            self._forms = self._forms | {
                text,
                encoded,
                "".join(text.split()),
                repr(text)[1:-1],
                json.dumps(text)[1:-1],
            }

    def __call__(self, text: str) -> str:
        for form in sorted(filter(None, self._forms), key=len, reverse=True):
            text = text.replace(form, "********")
        return text
