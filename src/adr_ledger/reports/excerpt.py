"""A source line, split at the match and cut to fit."""

import unicodedata
from typing import NamedTuple

from adr_ledger.formats.text import printable
from adr_ledger.model.outcome import Finding

_DEFAULT_EXCERPT_CELLS = 120
_MIN_EXCERPT_CELLS = 30
_ELLIPSIS = "..."


class Excerpt(NamedTuple):
    """A source line in three parts, ready to print."""

    before: str
    match: str
    after: str

    @property
    def carets(self) -> str:
        return " " * cells(self.before) + "^" * max(1, cells(self.match))


def excerpt_of(line: str, finding: Finding, room: int = 0) -> Excerpt:
    """Split a line at a finding, and cut it to `room` terminal cells around the match.

    A finding with no column is about all of its line.
    """
    room = max(_MIN_EXCERPT_CELLS, room) if room else _DEFAULT_EXCERPT_CELLS
    start = finding.column - 1 if finding.column else len(line) - len(line.lstrip())
    end = start + finding.width if finding.width else max(start, len(line.rstrip()))
    # A minified file is one huge line, so only what could be shown is looked at.
    before = _expand_tabs(line[max(0, start - room - 1) : start])
    match = _expand_tabs(line[start : min(end, start + room + 1)])
    after = _expand_tabs(line[end : end + room + 1])
    if cells(before + match + after) <= room:
        return Excerpt(before, match, after)
    room -= len(_ELLIPSIS)
    if cells(before + match) > room and cells(before) > room // 3:
        before = _ELLIPSIS + _truncate_to_cells(before[::-1], room // 3)[::-1]
    rest = _truncate_to_cells(match + after, room - cells(before))
    ending = "" if rest == match + after else _ELLIPSIS
    return Excerpt(before, rest[: len(match)], rest[len(match) :] + ending)


def _expand_tabs(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _truncate_to_cells(text: str, room: int) -> str:
    text = text[:room]
    while (excess := cells(text) - room) > 0:
        text = text[: -((excess + 1) // 2)]
    return text


def cells(text: str) -> int:
    """Return how many terminal cells the text takes: two for a wide character, none for a combining one."""
    if text.isascii():
        return len(text)
    spacing = [character for character in text if not unicodedata.combining(character)]
    wide = [character for character in spacing if unicodedata.east_asian_width(character) in ("W", "F")]
    return len(spacing) + len(wide)
