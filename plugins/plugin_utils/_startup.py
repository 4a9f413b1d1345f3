"""Load the collection and the SDK into the controller without work for its garbage collector."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def long_lived() -> Iterator[None]:
    """Turn the garbage collector off for the block, and then freeze all objects so that it skips them.

    Modules are never garbage, yet each collection would walk them: while they load, in each fork, and at exit.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
