"""Text for a terminal: lines with users' text made harmless, and source excerpts cut to fit."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from adr_ledger.formats.text import printable
from adr_ledger.model.outcome import Finding
from adr_ledger.model.verdict import Directive

T = TypeVar("T")

Span = str | tuple[str, str]  # plain text, or the name of a style and the text to show in it

_ANSI_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "1;32", "yellow": "1;33", "blue": "1;34"}
DIRECTIVE_COLOURS: dict[Directive, str] = {"stop": "red", "rectify": "yellow", "continue": "green"}
_FALLBACK_INDENT = 14  # for prose whose label takes most of the line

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


class Page:
    """Collects lines for a terminal, and escapes the control characters in all that is added."""

    def __init__(self, *, colour: bool, in_full: bool = False, width: int = 0) -> None:
        self.colour = colour
        self.in_full = in_full
        self.width = width
        self._lines: list[str] = []

    def add(self, *parts: Span) -> None:
        """Add one line."""
        self._lines.append("".join(map(self._styled, parts)).rstrip())

    def hanging(self, *head: Span, text: str, indent: int | None = None) -> None:
        """Add a label and prose that wraps below itself. No word is broken, so a path can be copied."""
        start = sum(len(part if isinstance(part, str) else part[1]) for part in head)
        text = printable(text)
        if not self.width or start + len(text) <= self.width:
            self.add(*head, text)
            return
        import textwrap

        if indent is None:
            indent = start if start <= self.width // 2 else _FALLBACK_INDENT
        first, *rest = textwrap.wrap(
            text,
            self.width,
            initial_indent=" " * start,
            subsequent_indent=" " * indent,
            break_long_words=False,
            break_on_hyphens=False,
        ) or [""]
        self.add(*head, first[start:])
        self._lines += rest

    def gap(self) -> None:
        """Add an empty line, unless the page is empty or already ends with one."""
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def first(self, items: Sequence[T], limit: int) -> Sequence[T]:
        """Return the items to show. A list is not cut by one item, since saying so takes a line too."""
        return items if self.in_full or len(items) <= limit + 1 else items[:limit]

    def rest(self, items: Sequence[object], limit: int, noun: str, indent: str = "  ") -> None:
        """Add a line that says how many items `first` left out, if it left out any."""
        if left := len(items) - len(self.first(items, limit)):
            self.add(("dim", f"{indent}... and {left:,} more {noun} (--all shows them)"))

    def text(self) -> str:
        return "".join(line + "\n" for line in self._lines)

    def _styled(self, part: Span) -> str:
        if isinstance(part, str):
            return printable(part)
        style, text = part
        return f"\x1b[{_ANSI_CODES[style]}m{printable(text)}\x1b[0m" if self.colour else printable(text)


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
