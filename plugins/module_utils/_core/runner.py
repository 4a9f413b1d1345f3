"""The one function behind every module, whether it runs in the controller's process or its own."""

from __future__ import annotations

import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, cast

from .._arguments.common import DEFAULT_TIMEOUT
from .._arguments.nested import misread, placeholder_problems, ref_problems
from .._arguments.option import Arguments, Options
from .._arguments.validate import clean, follows_from, plain
from .._cloud.clock import Clock
from .._cloud.cloud import Cloud
from .._cloud.secrecy import Scrubber
from .._cloud.session import Session
from .._errors import ArgumentError, CloudError, TaskError
from .._json import Json, map_texts
from .forecast import Forecast
from .placeholders import Placeholders


@dataclass(frozen=True)
class Context:
    """How Ansible runs a task, apart from its arguments."""

    check_mode: bool = False
    diff: bool = False
    shared_dir: str | None = None  # Private to one run, whose tasks share their login through it.
    progress: Callable[[str], None] | None = None
    forecast_dir: str | None = None  # Where the tasks of a preview keep what they would change.
    is_review: bool = False  # A preview that goes on past refusals, and fails at its end.
    is_trial: bool = False  # The real run only previews this task too, so later tasks do not see its changes.


@dataclass(frozen=True)
class Run:
    """One execution of a task."""

    cloud: Cloud
    forecast: Forecast
    arguments: Arguments
    context: Context


@dataclass(frozen=True)
class Task:
    """What defines a module: its options, the rules between them, and the function that does its work."""

    options: Options
    rules: Callable[[Arguments], Iterable[str]]
    perform: Callable[[Run], Json]
    takes_refs: bool = False

    def validated(self, given: Arguments) -> Arguments:
        """Return the clean arguments, or raise ArgumentError with all their problems."""
        problems = list(misread(given))
        given = plain(given)
        if unusable := list(ref_problems(given, self.takes_refs)):
            raise ArgumentError(unusable)
        arguments = clean(self.options, given, problems)
        invalid = list(problems)
        problems += [each for each in self.rules(arguments) if not any(follows_from(each, cause) for cause in invalid)]
        if problems:
            raise ArgumentError(problems)
        return arguments

    def failure(self, message: str) -> Json:
        """Return the result of a task that failed and changed nothing."""
        nothing: Json = {"action": "noop", "changes": [], "unverified": []} if "state" in self.options else {}
        return {"failed": True, "changed": False, "msg": message, **nothing}


def explain(error: Exception, scrub: Scrubber) -> str:
    """Return the message for an error, without secrets. That of an unexpected error says where it was raised."""
    if isinstance(error, TaskError):
        return scrub(str(error)) if isinstance(error, CloudError) else str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return scrub(f"Unexpected {type(error).__name__} in {Path(place.filename).name}, line {place.lineno}: {error}")


def run(task: Task, given: Arguments, context: Context) -> Json:
    """Validate the arguments, perform the task and return its result. An error becomes a failed result."""
    scrub = Scrubber()
    cloud, placeholders = None, Placeholders()
    try:
        arguments = task.validated(given)
        if not context.check_mode and (problems := placeholder_problems(arguments)):
            raise ArgumentError(problems)
        scrub.learn(arguments)
        clock = Clock(arguments.get("timeout", DEFAULT_TIMEOUT), context.progress)
        cloud = Cloud(Session(arguments, context.shared_dir, scrub), clock)
        forecast = Forecast(cloud, context.forecast_dir, placeholders)
        result = task.perform(
            Run(cloud, forecast, map_texts(arguments, placeholders.parse) if context.check_mode else arguments, context)
        )
    except Exception as error:  # A traceback could quote a secret, and helps no user.
        result = task.failure(explain(error, scrub)) | {"changed": bool(cloud and cloud.has_written)}
    return cast(Json, map_texts(result, placeholders.show, placeholders.show))
