"""What the readers of manifests give, and the plumbing that they share."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from adr_ledger.formats.documents import parse_document
from adr_ledger.formats.locations import line_finder

Place = tuple[str | int, ...]

PACKAGE = "package"
INCLUDE = "include"  # the name is the path of a requirements file
INHERITED = "inherited"  # the name is a key of the Cargo workspace's table, which may rename it
SETUP = "setup"  # the manifest leaves its dependencies to a setup.py or setup.cfg, if one declares any
UNKNOWN = "unknown"  # the manifest leaves these groups to a program


class Entry(NamedTuple):
    name: str
    line: int | None
    groups: tuple[str, ...]
    role: str = PACKAGE
    key: str = ""  # what a Cargo workspace's members call it


class Document:
    """A parsed manifest. Raises ValueError where a part is not of the shape that its format gives it."""

    def __init__(self, text: str, format_name: str) -> None:
        self.root = parse_document(text, format_name)
        self._line_of = line_finder(text, format_name)
        self.table()

    def line(self, *place: str | int) -> int | None:
        return self._line_of((0, *place))

    def value(self, *place: str | int) -> Any:
        value = self.root
        for step in place:
            if isinstance(step, str) and not isinstance(value, dict):
                return None
            value = value[step] if isinstance(step, int) else value.get(step)
        return value

    def table(self, *place: str | int) -> dict[str, Any]:
        return dict(self._shaped(place, dict, "a table of names"))

    def array(self, *place: str | int) -> list[Any]:
        return list(self._shaped(place, list, "a list"))

    def _shaped(self, place: Place, shape: type, called: str) -> Any:
        value = self.value(*place)
        if value and not isinstance(value, shape):
            raise ValueError(f"expected {called} at `{'.'.join(map(str, place)) or 'the top'}`")
        return value or shape()

    def elements(self) -> Iterator[tuple[Place, Any]]:
        """Every XML element below the root; its place ends with its name and its index."""
        pending: list[tuple[Place, Any]] = [((name,), root) for name, root in self.root.items()]
        while pending:
            place, element = pending.pop()
            for name, children in element.items() if isinstance(element, dict) else ():
                if isinstance(children, list):
                    found = [((*place, name, index), child) for index, child in enumerate(children)]
                    yield from found
                    pending += found


def text_of(element: Any, name: str) -> str:
    """An XML element's attribute or child of this name, in any letter case."""
    for key, value in element.items() if isinstance(element, dict) else ():
        if key.lstrip("@").lower() == name.lower():
            value = value[0] if isinstance(value, list) else value
            return str(value.get("#text", "") if isinstance(value, dict) else value).strip()
    return ""
