"""Rust with its macros written as calls, since the grammar takes a macro's arguments for mere tokens."""

import re
from bisect import bisect_right
from functools import cached_property

from adr_ledger.checks.code.spellings import macro_brackets
from adr_ledger.source.names import PlaceFinder
from adr_ledger.source.probes import Hit, Source
from adr_ledger.source.syntax import nodes, parsed, span

_BANG = "\u01c3"  # looks like `!` and is a letter, so that `name!` becomes one name of the same length
_MACRO_NAME = re.compile(r"(?<![\w:])(?!(?:if|while|return|match)\b)[\w:]++!( *)\Z")
_SEPARATORS = (";", "=>", ":")  # which macros put between their arguments, where a call has commas


def as_calls(pattern: str) -> str:
    """Return a pattern with its macros written as they are in `OpenedMacros.text`."""
    return re.sub(r"(?<=\w)!(?=\()", _BANG, macro_brackets(pattern)[0])


class OpenedMacros:
    """A file's text with each macro as a call, and everything in its place."""

    def __init__(self, source: Source) -> None:
        self._source = source
        macros = nodes(parsed(source, "rust"), ["macro_invocation"])
        self._outermost = [macro.children()[-1] for macro in macros]
        self.arguments = "\n".join(node.text() for node in self._outermost)

    @cached_property
    def text(self) -> str:
        source = self._source
        characters = list(source.text)
        for arguments in self._outermost:
            for tree in arguments.find_all(kind="token_tree"):
                start, end = span(tree)
                name = _MACRO_NAME.search(source.text[max(0, start - 100) : start])
                if not name:
                    continue
                tokens = tree.children()
                if source.text[start] == "{" and any(token.text() in (";", "fn") for token in tokens):
                    # Statements or items, which stay a block once the macro's name is gone.
                    characters[start - len(name[0]) : start] = " " * len(name[0])
                    continue
                characters[start - 1 - len(name[1])] = _BANG
                characters[start], characters[end - 1] = "()"
                for token in tokens:
                    if token.kind() in _SEPARATORS:
                        first, last = span(token)
                        characters[first:last] = ",".ljust(last - first)
        return "".join(characters)

    @cached_property
    def _bounds(self) -> list[tuple[int, int]]:
        """The line and column at which each outermost macro's arguments start, and then end."""
        places = PlaceFinder(self._source.text)
        return [places.find(offset, offset)[:2] for node in self._outermost for offset in span(node)]

    def overlaps(self, hit: Hit) -> bool:
        """Return whether a hit starts in a macro's arguments, or holds some and is more than that macro."""
        line, column, _, text = hit
        if bisect_right(self._bounds, (line, column)) % 2:
            return True
        return bool(re.search(r"\w!\s*[(\[{]", text)) and not re.match(r"[\w:]+!", text)
