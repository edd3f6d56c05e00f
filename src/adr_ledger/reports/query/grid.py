"""Rows and columns: aligned for a terminal, or as CSV or JSON."""

import csv
import io
import json
import re
from collections.abc import Sequence

from adr_ledger.formats.text import counted, printable
from adr_ledger.model.tables import Answer, Value
from adr_ledger.reports.excerpt import cells
from adr_ledger.reports.style import Page

_MAX_PADDED = 100  # a longer value is shown whole, and pushes the rest of its own row aside
# What a spreadsheet takes for a formula. Where the comma is the decimal mark, `;` also starts a cell.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]{0,200}[-=+@－＝＋＠]|\s{201})|^(?=[\t\n])""")


def aligned(columns: Sequence[str], rows: Sequence[Sequence[Value]]) -> list[str]:
    """The heading and then each row. A column of numbers is set to the right."""
    padded = []
    for index, name in enumerate(columns):
        values = [row[index] for row in rows]
        texts = [_shown(value) for value in (name, *values)]
        sizes = list(map(cells, texts))
        width = max(sizes[0], *(size if size <= _MAX_PADDED else 0 for size in sizes))
        is_text = any(isinstance(value, str) for value in values) or not values
        gaps = zip(texts, (" " * (width - size) for size in sizes), strict=True)
        padded.append([text + gap if is_text else gap + text for text, gap in gaps])
    return ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]


def as_table(answer: Answer, *, colour: bool) -> str:
    page = Page(colour=colour)
    heading, *lines = aligned(answer.columns, answer.rows)
    page.add(("bold", heading))
    for line in lines:
        page.add(line)
    page.add(("dim", f"({counted(len(lines), 'row')})"))
    return page.text()


def as_csv(answer: Answer) -> str:
    text = io.StringIO()
    rows = (answer.columns, *answer.rows)
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def as_json(answer: Answer) -> str:
    return json.dumps(answer.objects()) + "\n"


def _shown(value: Value) -> str:
    return "" if value is None else printable(str(value).removesuffix("\n")).replace("\t", "\\t")


def _inert(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    return _FORMULA.sub("'", value if value.isprintable() else "\n".join(map(printable, value.split("\n"))))
