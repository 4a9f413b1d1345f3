"""The one function behind every module, whether it runs in the controller's process or its own."""

from __future__ import annotations

import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from .._arguments.common import DEFAULT_TIMEOUT
from .._arguments.nested import misread, placeholders
from .._arguments.option import Arguments, Options
from .._arguments.validate import clean, follows_from, plain
from .._cloud.clock import Clock
from .._cloud.cloud import Cloud
from .._cloud.secrecy import Scrubber
from .._cloud.session import Session
from .._errors import ArgumentError, CloudError, TaskError
from .._state.resources import Json


@dataclass(frozen=True)
class Context:
    check_mode: bool = False
    diff: bool = False
    shared_dir: str | None = None  # Private to one run, whose tasks share their login through it.
    progress: Callable[[str], None] | None = None


@dataclass(frozen=True)
class Task:
    options: Options
    rules: Callable[[Arguments], Iterable[str]]
    perform: Callable[[Cloud, Arguments, Context], Json]

    def validated(self, given: Arguments) -> Arguments:
        problems = list(misread(given))
        arguments = clean(self.options, plain(given), problems)
        invalid = list(problems)
        problems += [each for each in self.rules(arguments) if not any(follows_from(each, cause) for cause in invalid)]
        if problems:
            raise ArgumentError(problems)
        return arguments

    def failure(self, message: str) -> Json:
        nothing: Json = {"action": "noop", "changes": [], "unverified": []} if "state" in self.options else {}
        return {"failed": True, "changed": False, "msg": message, **nothing}


def explain(error: Exception, scrub: Scrubber) -> str:
    if isinstance(error, TaskError):
        return scrub(str(error)) if isinstance(error, CloudError) else str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return scrub(f"Unexpected {type(error).__name__} in {Path(place.filename).name}, line {place.lineno}: {error}")


def run(task: Task, given: Arguments, context: Context) -> Json:
    scrub = Scrubber()
    cloud = None
    try:
        arguments = task.validated(given)
        if not context.check_mode and (problems := placeholders(arguments)):
            raise ArgumentError(problems)
        scrub.learn(arguments)
        clock = Clock(arguments.get("timeout", DEFAULT_TIMEOUT), context.progress)
        cloud = Cloud(Session(arguments, context.shared_dir, scrub), clock)
        return task.perform(cloud, arguments, context)
    except Exception as error:  # A traceback could quote a secret, and helps no user.
        return task.failure(explain(error, scrub)) | {"changed": bool(cloud and cloud.journal.done)}
