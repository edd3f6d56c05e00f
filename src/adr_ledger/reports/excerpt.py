"""A source line, split at the match and cut to fit."""

import unicodedata
from typing import NamedTuple

from adr_ledger.formats.text import printable
from adr_ledger.model.outcome import Finding

_MAX_SHOWN = 120
_MIN_SHOWN = 30
_CUT = "..."


class Excerpt(NamedTuple):
    before: str
    match: str
    after: str

    @property
    def carets(self) -> str:
        return " " * cells(self.before) + "^" * max(1, cells(self.match))


def marked(line: str, finding: Finding, room: int = 0) -> Excerpt:
    """A finding with no column is about all of its line. `room` is in terminal cells."""
    room = max(_MIN_SHOWN, room) if room else _MAX_SHOWN
    start = finding.column - 1 if finding.column else len(line) - len(line.lstrip())
    end = start + finding.width if finding.width else max(start, len(line.rstrip()))
    # A minified file is one huge line, so only what could be shown is looked at.
    before = _shown(line[max(0, start - room - 1) : start])
    match, after = _shown(line[start : min(end, start + room + 1)]), _shown(line[end : end + room + 1])
    if cells(before + match + after) <= room:
        return Excerpt(before, match, after)
    room -= len(_CUT)
    if cells(before + match) > room and cells(before) > room // 3:
        before = _CUT + _fitted(before[::-1], room // 3)[::-1]
    rest = _fitted(match + after, room - cells(before))
    return Excerpt(before, rest[: len(match)], rest[len(match) :] + _CUT * (rest != match + after))


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _fitted(text: str, room: int) -> str:
    text = text[:room]
    while (excess := cells(text) - room) > 0:
        text = text[: -((excess + 1) // 2)]
    return text


def cells(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
