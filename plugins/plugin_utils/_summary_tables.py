"""A run's summary as a table for the terminal, and as one in Markdown."""

from __future__ import annotations

import re
from itertools import zip_longest

from ..module_utils._core.diff import ERASES
from ..module_utils._wording import aligned, counted, some, wrapped
from ._summary import Row, Summary

_HEADINGS = ("Status", "Action", "Resource", "Change")
_RESOURCE_WIDTH = 30
_CHANGE_WIDTH = 90


def _subject(row: Row) -> str:
    return row.kind if len(row.names) == 1 else counted(len(row.names), row.kind) + ":"


def as_text(summary: Summary) -> list[tuple[str, Row | None]]:
    """Return the lines of the table, each with the row that it belongs to."""
    cells: list[tuple[str, ...]] = [("", *map(str.upper, _HEADINGS))]
    owners: list[Row | None] = [None]
    for row in summary.rows():
        names = ", ".join(row.names) if row.erases else some(row.names)
        columns = (
            ["!!" if row.erases else ""],
            [row.status.value],
            [row.action or ""],
            wrapped(f"{_subject(row)} {names}", _RESOURCE_WIDTH),
            [part for line in row.lines for part in wrapped(line, _CHANGE_WIDTH, " " * 6)],
        )
        lines = list(zip_longest(*columns, fillvalue=""))
        cells += lines
        owners += [row] * len(lines)
    return list(zip(aligned(cells), owners)) if len(cells) > 1 else []


def as_markdown(summary: Summary) -> str:
    rows = [_cells(row) for row in summary.rows()]
    table = [f"| {' | '.join(cells)} |" for cells in (_HEADINGS, ["---"] * len(_HEADINGS), *rows)]
    paragraphs = [
        "## OpenStack changes",
        summary.notice,
        summary.erasure and f"**{summary.erasure}**",
        "\n".join(f"- {total}" for total in summary.totals()),
        "\n".join(table) if rows else None,
        *(
            "\n".join([f"{heading}:", "", *(f"- {_code(line)}" for line in lines)])
            for heading, lines in summary.sections().items()
        ),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _cells(row: Row) -> tuple[str, ...]:
    return (
        row.status.value,
        f"**{row.action}**<br>**{ERASES}**" if row.erases else row.action or "",
        f"{_subject(row)} {', '.join(map(_code, row.names))}",
        "<br>".join(_code(line.strip()) for line in row.lines),
    )


def _code(text: str) -> str:
    """Return text as a code span, in which it makes no markup, link or mention. Only the table's bar is escaped."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 else ""
    return fence + padding + text.replace("|", r"\|") + padding + fence
