"""Time whole commands beside openstack.cloud and OpenTofu on one devcloud, and print a Markdown table."""

from __future__ import annotations

import argparse
import dataclasses
import math
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

from benchmarks import report
from benchmarks.contenders import Contender, MissingPeerError, OurFleet, Ours
from benchmarks.measure import BenchError, Measurement, measure
from benchmarks.rows import ROWS, TOFU, Row
from benchmarks.work import Work
from tools.devcloud import ApiError, Devcloud, default_directory

FAILED = "FAILED"


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(
        f"  {row.name:18} {row.title.format(row.count)}{' (only when named)' * row.on_request}" for row in ROWS
    )
    parser = argparse.ArgumentParser(
        prog="make bench ARGS=",
        description=__doc__,
        epilog=f"rows:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--prepare", action="store_true", help="only make what the big rows need")
    parser.add_argument("--scale", type=float, default=1, help="multiply the numbers of servers and rules, for a trial")
    parser.add_argument("--no-peers", action="store_true", help="leave out openstack.cloud and OpenTofu")
    parser.add_argument(
        "--baseline",
        type=Path,
        metavar="PATH",
        help="time another checkout of this collection too",
    )
    arguments = parser.parse_args()
    if arguments.baseline and not (arguments.baseline / "galaxy.yml").exists():
        parser.error(f"{arguments.baseline} is not a checkout of this collection")
    if unknown := set(arguments.rows) - {row.name for row in ROWS}:
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    return arguments


def chosen_rows(arguments: argparse.Namespace) -> list[Row]:
    rows = [row for row in ROWS if (row.name in arguments.rows if arguments.rows else not row.on_request)]
    baselines = {kind: (kind(arguments.baseline),) if arguments.baseline else () for kind in (Ours, OurFleet)}
    return [
        dataclasses.replace(
            row,
            count=math.ceil(row.count * arguments.scale),
            peers=(
                *(baselines[type(row.ours)] if row.has_baseline else ()),
                *(() if arguments.no_peers else row.peers),
            ),
        )
        for row in rows
        if row.big or not arguments.prepare
    ]


def attempt(work: Work, row: Row, tool: Contender, *, prepare: bool) -> report.Outcome:
    """One failure should not cost the other rows their long run."""
    print(f"{row.name}: {tool.title}", end=" ... ", file=sys.stderr, flush=True)
    try:
        if prepare:
            row.set_up(work, tool, row.count)
            outcome: report.Outcome = "ready"
        else:
            repeat = bool(row.slowdown) and isinstance(tool, Ours)  # One run is too noisy for so close a target.
            outcome = measure(work.devcloud, lambda: row.set_up(work, tool, row.count), row.latency, repeat=repeat)
    except MissingPeerError:
        outcome = "not installed"
    except (BenchError, ApiError, AssertionError, TimeoutError) as error:
        print(error, file=sys.stderr)
        outcome = FAILED
    print(outcome, file=sys.stderr)
    return outcome


def describe(tool: Contender) -> str:
    try:
        return f"{tool.title} {tool.version}"
    except MissingPeerError as error:
        return f"{tool.title} is missing ({error})"


def main() -> int:
    arguments = parse_arguments()
    rows = chosen_rows(arguments)
    work = Work(Devcloud(default_directory()), TOFU)
    work.devcloud.set_faults({})
    setting = [
        f"{os.cpu_count()} cores, Python {platform.python_version()}",
        *(f"{package} {version(package)}" for package in ("ansible-core", "openstacksdk")),
        *map(describe, dict.fromkeys(peer for row in rows for peer in row.peers)),
    ]
    lines, failed = [], False
    requests: dict[str | None, int] = {}
    for row in rows:
        ours = attempt(work, row, row.ours, prepare=arguments.prepare)
        peers = {peer.title: attempt(work, row, peer, prepare=arguments.prepare) for peer in row.peers}
        failed |= FAILED in (ours, *peers.values())
        if isinstance(ours, Measurement):
            requests[row.name] = ours.requests
        limited = dataclasses.replace(row, requests=requests.get(row.requests_of, row.requests))
        for title, peer in (peers or {"": ""}).items():
            judged = arguments.scale == 1
            lines.append(report.line(row.title.format(row.count), limited, ours, title, peer, judged=judged))
    if not arguments.prepare:
        print("", report.HEADER, *lines, "", f"{report.METHOD} {'; '.join(setting)}.", sep="\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
