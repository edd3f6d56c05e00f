"""Rows and columns: aligned for a terminal, or as CSV or JSON."""

import csv
import io
import json
import re
from collections.abc import Sequence

from adr_ledger.formats.text import counted, printable
from adr_ledger.query.tables import QueryResult, SqlValue
from adr_ledger.reports.style import Page, cells

_MAX_PADDED = 100  # a longer value is shown whole, and pushes the rest of its own row aside
# What a spreadsheet takes for a formula. Where the comma is the decimal mark, `;` also starts a cell.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]{0,200}[-=+@－＝＋＠]|\s{201})|^(?=[\t\n])""")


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
    text = io.StringIO()
    rows = (result.columns, *result.rows)
    csv.writer(text, lineterminator="\n").writerows(map(_escape_formula, row) for row in rows)
    return text.getvalue()


def as_json(result: QueryResult) -> str:
    return json.dumps(result.objects()) + "\n"


def _cell_text(value: SqlValue) -> str:
    return "" if value is None else printable(str(value).removesuffix("\n")).replace("\t", "\\t")


def _escape_formula(value: SqlValue) -> SqlValue:
    """Return a CSV cell that a spreadsheet will not run, and that holds no control but the newline."""
    if not isinstance(value, str):
        return value
    if not value.isprintable():
        value = "\n".join(map(printable, value.split("\n")))
    return _FORMULA.sub("'", value)
