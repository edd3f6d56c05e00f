"""A Python file without the definitions that cannot hold a match, since parsing is most of a search.

`def` and `class` stand only at the start of a statement. So the text from one of them to the next, if it
stays in its block, is a run of whole statements, and what is left without it parses as it did.
"""

import re
from collections.abc import Callable, Iterator

from adr_ledger.checks.languages.python_strings import blanked

MIN_LENGTH = 2000  # a shorter file is as quickly parsed whole
# Deeper ones stay with what holds them, since a search for pieces goes through each level again.
_DEFINITION = re.compile(r"\n([ \t]{0,16}+)(?:async[ \t]++def|def|class)[ \t]")
# The end of a block: it must not be left empty, nor a decorator with nothing below it.
_STAND_IN = "class _definitions_left_out: pass"

Cut = tuple[int, str]  # where a line with a definition starts, and its indentation


class Pieces:
    def __init__(self, text: str) -> None:
        self.text = text
        self._code, self._cuts = "", list[Cut]()
        if len(text) >= MIN_LENGTH and "\r" not in text:
            self._code, has_open_string = blanked(text, len(text))
            if not has_open_string:
                starts = ((found.start(1), found[1]) for found in _DEFINITION.finditer(self._code))
                self._cuts = [(0, ""), *starts, (len(text), "")]

    def only(self, may_match: Callable[[str], bool]) -> str | None:
        """None if nothing can go. Everything that is kept stays on its line and in its column."""
        text, kept, done = self.text, list[str](), 0
        for start, end, stand_in in _spare(self._code, self._cuts, lambda a, b: may_match(text[a:b])):
            kept += text[done:start], stand_in, "\n" * text.count("\n", start, end)
            done = end
        return "".join([*kept, text[done:]]) if kept else None


def _spare(
    code: str, cuts: list[Cut], may_match: Callable[[int, int], bool]
) -> Iterator[tuple[int, int, str]]:
    """Each span that can go, and what takes its place."""
    index = 0
    while index < len(cuts) - 1:
        (start, indent), after = cuts[index], index + 1
        while len(cuts[after][1]) > len(indent):
            after += 1
        end, next_indent = cuts[after]
        if may_match(start, end) or _leaves_its_block(code, start, end, indent):
            index += 1
        else:
            yield start, end, indent + _STAND_IN if next_indent != indent or end == len(code) else ""
            index = after


def _leaves_its_block(code: str, start: int, end: int, indent: str) -> bool:
    """As where an `else:` stands between two definitions."""
    return bool(indent and re.compile(rf"\n(?!{indent}|[ \t]*+(?:\n|\Z))").search(code, start, end))
