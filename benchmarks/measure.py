"""Time a whole command, and make sure that it did its work."""

from __future__ import annotations

import os
import re
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tools.devcloud import Devcloud, Request

RUNS = 3
CHEAP_SECONDS = 5  # A command that takes longer runs once, unless it is to be repeated.


class BenchError(Exception):
    pass


def require(condition: object, problem: str) -> None:
    if not condition:
        raise BenchError(problem)


def had_nothing_to_do(output: str, requests: list[Request], *, may_skip: bool = False, service: str = "nova") -> None:
    writes = [request for request in requests if request.is_write]
    require(not writes, f"it wrote: {writes[:5]}")
    require(any(request.service == service for request in requests), f"it never asked {service.title()}")
    recap = "changed=0 " if may_skip else "changed=0 .*skipped=0 "
    require(re.search(rf"{recap}|No changes\.", output), "it did not report `nothing to do`")


@dataclass(frozen=True)
class Command:
    words: list[str]
    directory: Path
    variables: dict[str, str]

    def run(self, *launcher: str) -> str:
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("OS_")}
        log = self.directory / "output.log"
        with log.open("w") as file:
            status = subprocess.run(
                [*launcher, *self.words],
                cwd=self.directory,
                env=inherited | self.variables,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
            ).returncode
        output = log.read_text()
        require(status == 0, f"{Path(self.words[0]).name} exited with {status}; {log} ends:\n{output[-1500:]}")
        return output


@dataclass(frozen=True)
class Trial:
    """A command whose set-up is done. `verify` gets its output and requests, and raises BenchError."""

    command: Command
    verify: Callable[[str, list[Request]], None]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    requests: int
    megabytes: float
    runs: int = 1


def measure(devcloud: Devcloud, set_up: Callable[[], Trial], latency: float, *, repeat: bool = False) -> Measurement:
    """The median time of the runs, with their highest request count and memory."""
    runs = [_once(devcloud, set_up(), latency)]
    if repeat or runs[0].seconds < CHEAP_SECONDS:
        runs += [_once(devcloud, set_up(), latency) for _run in range(RUNS - 1)]
    return Measurement(
        statistics.median(run.seconds for run in runs),
        max(run.requests for run in runs),
        max(run.megabytes for run in runs),
        len(runs),
    )


def _once(devcloud: Devcloud, trial: Trial, latency: float) -> Measurement:
    figures = trial.command.directory / "figures"
    devcloud.set_faults({"latency": latency})
    mark = devcloud.mark()
    try:
        stopwatch = Path(__file__).with_name("stopwatch.py")
        output = trial.command.run(sys.executable, "-I", str(stopwatch), str(figures))
    finally:
        devcloud.set_faults({})
    requests = devcloud.requests_since(mark)
    trial.verify(output, requests)
    seconds, megabytes = map(float, figures.read_text().split())
    return Measurement(seconds, len(requests), megabytes)
