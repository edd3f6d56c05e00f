"""From offsets in a file's text to the places of its import statements."""

from adr_ledger.checks.languages.statements import Place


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
