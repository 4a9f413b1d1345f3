"""The Markdown table, with one line for each row and peer."""

from __future__ import annotations

from benchmarks.contenders import BASELINE
from benchmarks.measure import Measurement
from benchmarks.rows import Row

Outcome = Measurement | str  # The text says why there is no measurement.

HEADER = (
    "| Work | Seconds | Requests | Peak MB | Peer | Its seconds | Its requests | Its peak MB "
    "| Ratio | Target | Result |\n|---|--:|--:|--:|---|--:|--:|--:|--:|---|---|"
)
METHOD = (
    "Whole commands, in wall time. A time marked * is of one run, and the others are medians of three. "
    "Peak MB is the resident memory of the largest process. "
    "For another image, OpenTofu's provider replaces the server, where the other two rebuild it."
)


def line(title: str, row: Row, ours: Outcome, peer_title: str, peer: Outcome, *, judged: bool) -> str:
    mine = ours if isinstance(ours, Measurement) else None
    ratio = peer.seconds / mine.seconds if mine and isinstance(peer, Measurement) else None
    met: dict[str, bool | None] = {}
    shown_ratio = f"{ratio:.2f}x" if ratio else ""
    if peer_title == BASELINE:
        if row.slowdown:
            met[f"at most {row.slowdown:g} times as long"] = 1 / ratio <= row.slowdown if ratio else None
        shown_ratio = f"{1 / ratio:.2f} times as long" if ratio else ""
    elif least := row.ratios.get(peer_title, row.ratio):
        met[f"{least:g}x"] = ratio >= least if ratio else None
    if row.requests:
        met[f"{row.requests} requests"] = mine.requests <= row.requests if mine else None
    elif row.requests_of:
        met[f"the requests of {row.requests_of}"] = None
    if row.megabytes:
        met[f"{row.megabytes} MB"] = mine.megabytes <= row.megabytes if mine else None

    missed = [target for target, outcome in met.items() if outcome is False]
    unknown = [target for target, outcome in met.items() if outcome is None]
    if not judged:
        result = "not judged at this scale"
    elif missed:
        result = f"**missed**: {', '.join(missed)}"
    else:
        result = f"not measured: {', '.join(unknown)}" if unknown else "met"
    figures = [*_cells(ours), peer_title, *_cells(peer), shown_ratio]
    return f"| {' | '.join([title, *figures, ', '.join(met), result])} |"


def _cells(outcome: Outcome) -> list[str]:
    if isinstance(outcome, str):
        return [outcome, "", ""]
    once = "*" if outcome.runs == 1 else ""
    return [f"{outcome.seconds:.2f}{once}", str(outcome.requests), f"{outcome.megabytes:.0f}"]
