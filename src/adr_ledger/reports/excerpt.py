"""A source line with a row of carets under the match."""

import unicodedata

from adr_ledger.formats.text import printable

_MAX_SHOWN = 120
_CONTEXT = 40


def excerpt(line: str, column: int, width: int) -> tuple[str, str]:
    """A long line is cut to the part around the match."""
    start = column - 1
    left = max(0, start - _CONTEXT) if len(line) > _MAX_SHOWN and start + width > _MAX_SHOWN else 0
    right = left + _MAX_SHOWN
    before = "..." * bool(left) + _shown(line[left:start])
    marked = _shown(line[start : min(start + width, right)])
    after = _shown(line[start + width : right]) + "..." * (len(line) > right)
    return before + marked + after, " " * _cells(before) + "^" * max(1, _cells(marked))


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
