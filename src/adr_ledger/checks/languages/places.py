"""From offsets in a file's text to the places of its import statements."""

from adr_ledger.checks.languages.statements import ImportPlace


class PlaceFinder:
    """Turns offsets into lines and columns. It is quickest when they are asked for in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset, self._line, self._line_start = 0, 1, 0

    def find(self, start: int, end: int) -> ImportPlace:
        """Return the place of a span. Only the part on its first line is underlined."""
        text = self._text
        if start < self._offset:
            self._offset, self._line, self._line_start = 0, 1, 0
        if line_breaks := text.count("\n", self._offset, start):
            self._line += line_breaks
            self._line_start = text.rfind("\n", self._offset, start) + 1
        self._offset = start
        return self._line, start - self._line_start + 1, len(text[start:end].partition("\n")[0].rstrip())
