"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

from adr_ledger.formats.text import printable_lines

# What a spreadsheet takes for a formula. Where the comma is the decimal mark, `;` also starts a cell.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]{0,200}[-=+@－＝＋＠]|\s{201})|^(?=[\t\n])""")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Return the rows as CSV in which no text can run as a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_escape_formula, row) for row in rows)
    return text.getvalue()


def _escape_formula(value: object) -> object:
    """Return a CSV cell that a spreadsheet will not run, and that holds no control but the newline."""
    if not isinstance(value, str):
        return value
    if not value.isprintable():
        value = printable_lines(value)
    return _FORMULA.sub("'", value)
