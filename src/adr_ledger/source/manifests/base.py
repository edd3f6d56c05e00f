"""The entries that a manifest's reader returns, and ways to take values from a parsed manifest."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from adr_ledger.formats.documents import line_finder, parse_document

ManifestKeys = tuple[str | int, ...]  # the keys and indexes that lead to a value

EntryRole = Literal[
    "package",
    "include",  # the name is the path of a requirements file
    "inherited",  # the name is a key of the Cargo workspace's table, which may rename it
    "setup",  # the name is a key that a setup.py or setup.cfg beside the manifest may give
    "dynamic",  # the name is a key whose value the build computes
]


class ManifestEntry(NamedTuple):
    """One dependency as a manifest writes it, before references to other files are followed."""

    name: str
    line: int | None
    groups: tuple[str, ...]
    role: EntryRole = "package"
    workspace_key: str = ""  # what the members of a Cargo workspace call it


class ManifestDocument:
    """A parsed manifest. Its methods raise ValueError where a value has the wrong shape."""

    def __init__(self, text: str, format_name: Literal["toml", "json", "xml"]) -> None:
        self.root = parse_document(text, format_name)
        self._line_of = line_finder(text, format_name)
        self.table()  # refuses a document that is no table

    def line(self, *keys: str | int) -> int | None:
        """Return the line on which the value at these keys starts."""
        return self._line_of((0, *keys))

    def value(self, *keys: str | int) -> Any:
        """Return the value at these keys, or None if there is none."""
        value = self.root
        for key in keys:
            if isinstance(key, int):
                value = value[key]
            elif isinstance(value, dict):
                value = value.get(key)
            else:
                return None
        return value

    def table(self, *keys: str | int) -> dict[str, Any]:
        """Return the table at these keys, or an empty one if there is none."""
        return dict(self._expect(keys, dict, "a table of names"))

    def array(self, *keys: str | int) -> list[Any]:
        """Return the list at these keys, or an empty one if there is none."""
        return list(self._expect(keys, list, "a list"))

    def _expect(self, keys: ManifestKeys, shape: type, description: str) -> Any:
        value = self.value(*keys) or shape()
        if not isinstance(value, shape):
            raise ValueError(f"expected {description} at `{'.'.join(map(str, keys)) or 'the top'}`")
        return value

    def elements(self) -> Iterator[tuple[ManifestKeys, Any]]:
        """Yield every XML element below the root, with keys that end in its name and its index."""
        pending: list[tuple[ManifestKeys, Any]] = [((name,), root) for name, root in self.root.items()]
        while pending:
            keys, element = pending.pop()
            if not isinstance(element, dict):
                continue
            for name, children in element.items():
                if isinstance(children, list):
                    found = [((*keys, name, index), child) for index, child in enumerate(children)]
                    yield from found
                    pending += found


def table_at(value: object, *keys: str) -> dict[str, Any]:
    """Return the table below these keys of a settings file, or an empty one if something else is there."""
    for key in keys:
        value = table_at(value).get(key)
    return value if isinstance(value, dict) else {}


def strings_in(value: object) -> list[str]:
    """Return every string in a value of a settings file, in order and at any depth."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


def xml_text(element: object, name: str) -> str:
    """Return the text of an XML element's attribute or child with this name, in any letter case."""
    if not isinstance(element, dict):
        return ""
    for key, value in element.items():
        if key.lstrip("@").lower() == name.lower():
            if isinstance(value, list):
                value = value[0]
            if isinstance(value, dict):
                value = value.get("#text", "")
            return str(value).strip()
    return ""
