"""Lines for a terminal: users' text made harmless, with or without colour."""

from collections.abc import Sequence
from typing import TypeVar

from adr_ledger.formats.text import printable

T = TypeVar("T")

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "1;32", "yellow": "1;33", "blue": "1;34"}
DIRECTIVE_COLOURS = {"stop": "red", "rectify": "yellow", "continue": "green"}


class Page:
    def __init__(self, *, colour: bool, in_full: bool = False) -> None:
        self.colour = colour
        self.in_full = in_full
        self._lines: list[str] = []

    def add(self, *parts: str | tuple[str, str]) -> None:
        """One line, from plain text and (style, text) pairs."""
        self._lines.append("".join(map(self._painted, parts)).rstrip())

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def first(self, items: Sequence[T], limit: int) -> Sequence[T]:
        return items if self.in_full or len(items) <= limit + 1 else items[:limit]

    def rest(self, items: Sequence[object], limit: int, noun: str, indent: str = "  ") -> None:
        """Say how many `first` left out."""
        if left := len(items) - len(self.first(items, limit)):
            self.add(("dim", f"{indent}... and {left:,} more {noun} (--all shows them)"))

    def text(self) -> str:
        return "".join(line + "\n" for line in self._lines)

    def _painted(self, part: str | tuple[str, str]) -> str:
        if isinstance(part, str):
            return printable(part)
        style, text = part
        return f"\x1b[{_CODES[style]}m{printable(text)}\x1b[0m" if self.colour else printable(text)
