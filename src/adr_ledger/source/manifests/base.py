"""The entries that a manifest's reader returns, and ways to take values from a parsed manifest."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from adr_ledger.formats.documents import line_finder, parse_document

ManifestKeys = tuple[str | int, ...]  # the keys and indexes that lead to a value

# What an entry's name is.
EntryRole = Literal[
    "package",
    "dynamic",  # something that only the build can compute
    "include",  # the path of a file whose declarations count too
    "inherited",  # a key of the Cargo workspace's table, which may rename it
    "setup",  # a key that a setup.py or setup.cfg beside the manifest may give
    "parent",  # the path of a Cargo workspace or of a parent POM, whose artifact is the `key`
    "property",  # the value of the Maven property `key`
    "projects",  # a path with wildcards, less those in `key`
    "reference",  # a Gradle variable, or an accessor of a version catalog
    "catalog",  # the path of the version catalog `key`
    "plugin",  # the class of the Gradle plugin `key`
    "function",  # a function that Gradle build code defines
    "call",  # a function that it calls
]

_GROUP_BY_MAVEN_SCOPE = {"test": "dev", "provided": "peer"}


class ManifestEntry(NamedTuple):
    """One thing that a manifest says, before references to other files are followed."""

    name: str
    line: int | None
    groups: tuple[str, ...]
    role: EntryRole = "package"
    key: str = ""  # the name by which others refer to it; for a Maven dependency, its scope
    owner: str = ""  # in Gradle, whom it is for: `*` for all subprojects, a `:project` or a `function()`


class Dependency(NamedTuple):
    """A package or project that a manifest declares."""

    name: str
    line: int | None  # in the manifest; for an included dependency, the line of the include
    groups: tuple[str, ...]  # empty if it could be in any
    origin: tuple[str, int | None] | None = None  # the file and line where an included dependency is written
    is_dynamic: bool = False  # the name is that of something whose value only a build can tell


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


def normalize_python_name(name: str) -> str:
    """Return the form in which Python's packaging compares the names of packages, extras and groups."""
    return re.sub(r"[-_.]+", "-", name).lower()


def maven_groups(scope: str, default: str) -> tuple[str, str]:
    """Return the groups of a dependency in a Maven scope. `default` is `runtime` or `optional`."""
    return _GROUP_BY_MAVEN_SCOPE.get(scope, default), scope


def project_name(path: str) -> str:
    """Return the name of an MSBuild project, which is its file's stem."""
    return re.sub(r"(?i)\.\w*proj$", "", re.split(r"[\\/]", path)[-1])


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
