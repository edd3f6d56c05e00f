"""A tree as the languages see it. Whatever they learn from it is noted, to become the claim's inputs.

A file that is not there needs no note: it is not in an auditor's slice either, and once it exists it is
found, and noted, in place of whatever was found before.
"""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from adr_ledger.checks.languages.registry import requests
from adr_ledger.checks.scanner import Scanner
from adr_ledger.model.outcome import Unread
from adr_ledger.tree.base import Unreadable

T = TypeVar("T")

# A path whose existence mattered, (path,) for one that was read, or one that could not be understood.
Need = str | tuple[str] | Unread

_NOTHING = ((), None, False)


class Files:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.tree = scanner.tree
        self.needs: set[Need] = set()
        self.scans: dict[str, Any] = {}

    def has(self, path: str) -> bool:
        if found := path in self.tree:
            self.needs.add(path)
        return found

    def first(self, paths: Iterable[str]) -> str | None:
        """The first of these that exists."""
        return next(filter(self.has, paths), None)

    def called(self, *names: str) -> list[str]:
        """Every file with one of these names, in any folder."""
        found = [p for p in self.tree.paths if p.endswith(names) and p.rpartition("/")[2] in names]
        self.needs.update(found)
        return found

    def load(self, paths: Iterable[str]) -> None:
        """Scan these source files together, which is quicker than one by one."""
        wanted = requests(sorted({path for path in paths if path not in self.scans}))
        self.scanner.prefetch(wanted)
        for group, (probe,) in wanted:
            self.scans |= dict.fromkeys(group, _NOTHING) | self.scanner.answers(group, probe)

    def scan(self, path: str) -> Any:
        if path not in self.scans:
            self.load([path])
        self.needs.add((path,))
        return self.scans[path]

    def parsed(self, path: str, parse: Callable[[str], Any]) -> dict[str, Any] | None:
        """A settings file's content; None if it cannot be read, or `parse` raises ValueError."""
        self.needs.add((path,))
        try:
            value = parse(self.tree.text(path))
        except (Unreadable, ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else None

    def refuse(self, path: str, cause: str, detail: str = "") -> None:
        """Note that imports cannot be resolved without this file, which makes the check unevaluable."""
        self.needs.add(Unread(path, cause, detail))

    def noting(self, work: Callable[..., T], *arguments: Any) -> tuple[T, set[Need]]:
        """The result, with what it took to reach it."""
        outer, self.needs = self.needs, set()
        try:
            return work(*arguments), self.needs
        finally:
            self.needs = outer


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def located(folder: str, relative: str) -> str:
    path = posixpath.normpath(joined(folder, relative) or ".")
    return "" if path == "." else path


def below(folder: str, path: str) -> str:
    return path[len(folder) + 1 :] if folder else path


def upwards(folder: str) -> Iterator[str]:
    """The folder and those above it, ending with the root, which is ""."""
    while folder:
        yield folder
        folder = folder_of(folder)
    yield ""


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The table below these keys of a settings file; an empty one for anything else."""
    for key in keys:
        value = table(value).get(key)
    return value if isinstance(value, dict) else {}


def texts(value: Any) -> list[str]:
    """Every string in a value, in order: a list's items, or the targets under each condition."""
    if isinstance(value, list | dict):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in texts(item)
        ]
    return [value] if isinstance(value, str) else []
