"""A tree as the languages see it, with a record of the files that each answer depended on."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from adr_ledger.checks.languages.statements import EMPTY_SCAN, ImportScan
from adr_ledger.checks.probes import Probe
from adr_ledger.checks.scanner import Paths, Scanner
from adr_ledger.formats.documents import parse_document
from adr_ledger.model.outcome import Cause, Unread
from adr_ledger.tree.base import Unreadable

T = TypeVar("T")


class FileRead(NamedTuple):
    """A file whose content mattered, and not only its existence."""

    path: str


# A path whose existence mattered, a file that was read, or a file that could not be understood.
FileInput = str | FileRead | Unread


class TrackedFiles:
    """Answers questions about a tree, and collects in `inputs` the files that become a claim's inputs.

    A file that is absent needs no record. It is not in an auditor's slice either, and once it exists it is
    found, and recorded, in place of whatever was found before.
    """

    def __init__(
        self, scanner: Scanner, requests: Callable[[Iterable[str]], Sequence[tuple[Paths, tuple[Probe]]]]
    ) -> None:
        """`requests` groups source files by the probe that scans their imports."""
        self.scanner = scanner
        self.tree = scanner.tree
        self.inputs: set[FileInput] = set()
        self.scans: dict[str, ImportScan] = {}
        self._requests = requests

    def exists(self, path: str) -> bool:
        if path not in self.tree:
            return False
        self.inputs.add(path)
        return True

    def first_existing(self, paths: Iterable[str]) -> str | None:
        return next(filter(self.exists, paths), None)

    def find_named(self, *names: str) -> list[str]:
        """Return every file with one of these names, in any folder."""
        found = [p for p in self.tree.paths if p.endswith(names) and p.rpartition("/")[2] in names]
        self.inputs.update(found)
        return found

    def load(self, paths: Iterable[str]) -> None:
        """Scan these source files together, which is quicker than one by one."""
        requests = self._requests(sorted({path for path in paths if path not in self.scans}))
        self.scanner.prefetch(requests)
        for group, (probe,) in requests:
            self.scans |= dict.fromkeys(group, EMPTY_SCAN) | self.scanner.answers(group, probe)

    def statements(self, path: str) -> Sequence[Any]:
        """Return a source file's import statements, in the shape of its language."""
        return self._scan(path)[0]

    def declarations(self, path: str) -> Any:
        """Return what a source file declares, in the shape of its language, or None."""
        return self._scan(path)[1]

    def is_partial(self, path: str) -> bool:
        """Return whether a file was scanned and has a syntax error that may hide an import."""
        return self.scans.get(path, EMPTY_SCAN)[2]

    def _scan(self, path: str) -> ImportScan:
        if path not in self.scans:
            self.load([path])
        self.inputs.add(FileRead(path))
        return self.scans[path]

    def parse(self, path: str, parser: Callable[[str], T]) -> T | None:
        """Return what the parser makes of a file, or None if it is unreadable or raises ValueError."""
        self.inputs.add(FileRead(path))
        try:
            return parser(self.tree.text(path))
        except (Unreadable, ValueError, RecursionError):
            return None

    def parse_table(self, path: str, format_name: str) -> dict[str, Any] | None:
        """Return the table in a JSON, YAML or TOML file, or None if the file holds none."""
        value = self.parse(path, lambda text: parse_document(text, format_name))
        return value if isinstance(value, dict) else None

    def mark_unreadable(self, path: str, cause: Cause, detail: str = "") -> None:
        """Record that imports cannot be resolved without this file, which makes the check unevaluable."""
        self.inputs.add(Unread(path, cause, detail))

    def track(self, function: Callable[..., T], *arguments: object) -> tuple[T, set[FileInput]]:
        """Call a function, and return its result with the inputs of that call alone."""
        outer, self.inputs = self.inputs, set()
        try:
            return function(*arguments), self.inputs
        finally:
            self.inputs = outer


# Paths are relative to the project's root, which is the folder "".


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def join_path(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def resolve_path(folder: str, relative: str) -> str:
    """Return the path that a relative one leads to from a folder, without `.` and `..`."""
    path = posixpath.normpath(join_path(folder, relative))
    return "" if path == "." else path


def path_below(folder: str, path: str) -> str:
    """Return a path relative to a folder that holds it."""
    return path[len(folder) + 1 :] if folder else path


def walk_up(folder: str) -> Iterator[str]:
    """Yield the folder and those above it, ending with the root."""
    while folder:
        yield folder
        folder = folder_of(folder)
    yield ""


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
