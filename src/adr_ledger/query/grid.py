"""Rows and columns: aligned for a terminal, or as CSV or JSON."""

import json
from collections.abc import Sequence

from adr_ledger.formats.spreadsheet import csv_text
from adr_ledger.formats.text import counted, printable
from adr_ledger.query.tables import QueryResult, SqlValue
from adr_ledger.reports.style import Page, cells

_MAX_PADDED = 100  # a longer value is shown whole, and pushes the rest of its own row aside


def aligned(columns: Sequence[str], rows: Sequence[Sequence[SqlValue]]) -> list[str]:
    """Return the heading and then each row, padded into columns. Numbers are set to the right."""
    padded = []
    for index, name in enumerate(columns):
        values = [row[index] for row in rows]
        texts = [_cell_text(value) for value in (name, *values)]
        sizes = list(map(cells, texts))
        width = max([sizes[0], *(size for size in sizes if size <= _MAX_PADDED)])
        gaps = [" " * (width - size) for size in sizes]
        if not values or any(isinstance(value, str) for value in values):
            padded.append([text + gap for text, gap in zip(texts, gaps, strict=True)])
        else:
            padded.append([gap + text for text, gap in zip(texts, gaps, strict=True)])
    return ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]


def as_table(result: QueryResult, *, colour: bool) -> str:
    page = Page(colour=colour)
    heading, *lines = aligned(result.columns, result.rows)
    page.add(("bold", heading))
    for line in lines:
        page.add(line)
    page.add(("dim", f"({counted(len(lines), 'row')})"))
    return page.text()


def as_csv(result: QueryResult) -> str:
    """Return the result as CSV in which no text can run as a formula."""
    return csv_text((result.columns, *result.rows))


def as_json(result: QueryResult) -> str:
    return json.dumps(result.objects()) + "\n"


def _cell_text(value: SqlValue) -> str:
    return "" if value is None else printable(str(value).removesuffix("\n")).replace("\t", "\\t")
