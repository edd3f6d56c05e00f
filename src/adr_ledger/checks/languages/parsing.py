"""What the readers that use a syntax tree share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from adr_ledger.checks.languages.statements import Place

if TYPE_CHECKING:
    from ast_grep_py import SgNode


def nodes(root: "SgNode", kinds: Iterable[str]) -> list["SgNode"]:
    return root.find_all(any=[{"kind": kind} for kind in kinds])


def span(node: "SgNode") -> tuple[int, int]:
    where = node.range()
    return where.start.index, where.end.index


def without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with spaces in these spans, which are in order. Line breaks stay."""
    pieces, done = list[str](), 0
    for start, end in spans:
        if start >= done:
            pieces += text[done:start], "\n".join(" " * len(line) for line in text[start:end].split("\n"))
            done = end
    return "".join([*pieces, text[done:]])


class Places:
    """Lines and columns for offsets; quick when they are asked for in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at, self._line, self._line_start = 0, 1, 0

    def of(self, start: int, end: int) -> Place:
        text = self._text
        if start < self._at:
            self._at, self._line, self._line_start = 0, 1, 0
        if passed := text.count("\n", self._at, start):
            self._line += passed
            self._line_start = text.rfind("\n", self._at, start) + 1
        self._at = start
        return self._line, start - self._line_start + 1, len(text[start:end].partition("\n")[0].rstrip())
