"""A Python file without the definitions that cannot hold a match, since parsing is most of a search.

`def` and `class` stand only at the start of a statement. So the text from one of them to the next, if it
stays in its block, is a run of whole statements, and what is left without it parses as it did.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from adr_ledger.checks.languages.python_strings import blanked

MIN_LENGTH = 2000  # a shorter file is as quickly parsed whole
# Deeper ones stay with what holds them, since a search for pieces goes through each level again.
_DEFINITION = re.compile(r"\n([ \t]{0,16}+)(?:async[ \t]++def|def|class)[ \t]")
# The end of a block: it must not be left empty, nor a decorator with nothing below it.
_STAND_IN = "class _definitions_left_out: pass"


class _Definition(NamedTuple):
    start: int  # of its line
    indent: str


class Pieces:
    """A Python file, cut where each definition starts. A short or broken file is not cut."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._code = ""  # the text with its strings and comments blanked
        self._cuts: list[_Definition] = []
        if len(text) >= MIN_LENGTH and "\r" not in text:
            self._code, has_open_string = blanked(text, len(text))
            if not has_open_string:
                found = (_Definition(match.start(1), match[1]) for match in _DEFINITION.finditer(self._code))
                self._cuts = [_Definition(0, ""), *found, _Definition(len(text), "")]

    def only(self, may_match: Callable[[str], bool]) -> str | None:
        """Return the text without the pieces that cannot match, or None if nothing can go.

        Everything that is kept stays on its line and in its column.
        """
        kept: list[str] = []
        done = 0
        for start, end, stand_in in self._removable(may_match):
            kept += self.text[done:start], stand_in, "\n" * self.text.count("\n", start, end)
            done = end
        if not kept:
            return None
        return "".join(kept) + self.text[done:]

    def _removable(self, may_match: Callable[[str], bool]) -> Iterator[tuple[int, int, str]]:
        """Yield the start and end of each span that can go, and the text that takes its place."""
        index = 0
        while index < len(self._cuts) - 1:
            start, indent = self._cuts[index]
            after = index + 1
            while len(self._cuts[after].indent) > len(indent):
                after += 1
            end, next_indent = self._cuts[after]
            if may_match(self.text[start:end]) or self._dedents(start, end, indent):
                index += 1
                continue
            ends_its_block = next_indent != indent or end == len(self._code)
            yield start, end, indent + _STAND_IN if ends_its_block else ""
            index = after

    def _dedents(self, start: int, end: int, indent: str) -> bool:
        """Return whether a span leaves its block, as it does where an `else:` follows a definition."""
        return bool(indent and re.compile(rf"\n(?!{indent}|[ \t]*+(?:\n|\Z))").search(self._code, start, end))
