"""Keeps what the files of Java, Kotlin and C# resolve to from one run to the next.

What a file resolves to depends on itself and the files that its names lead to, at any distance: on their
bytes, and on where the top-level names that they spell are declared. It is kept until one of those changes,
or something that all files share, such as the list of namespaces.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from adr_ledger.source.languages.base import Edge
from adr_ledger.source.names import ImportPlace
from adr_ledger.source.table.model import as_named
from adr_ledger.source.table.namespaces import NamespaceTable

_MIN_FILES_TO_SAVE = 50  # fewer are resolved in no time, as an example's are
_SAVED_PER_FILE_RESOLVED = 15  # saving so many files takes about as long as resolving one
_MAX_MOVED_NAMES = 50  # to search every file for more takes longer than to resolve them all

_Offered = list[tuple[str, ...]]  # the namespace, name and kind of each top-level name of a file


class ResolvedFile(NamedTuple):
    """What one file imports and uses."""

    edges: list[Edge]
    opened: dict[str, ImportPlace]  # the namespaces that its imports open
    whole_modules: list[tuple[int, str]]  # the line and name of each `import module`
    words: str  # the names that it uses and its edges do not show, to tell quickly that it lacks one
    holders: set[str]  # the types that it uses, and the namespaces that the others may be in
    partly_parsed: set[str]  # the files that it depends on, and that have a syntax error after their head
    finer: dict[str, list[Edge]]  # for a name in a rule, the uses of it that the edges do not show


class ResolvedFiles:
    """The files of one table that are resolved, in this run or in an earlier one whose result still holds."""

    def __init__(self, table: NamespaceTable, offered_by: Callable[[str], _Offered]) -> None:
        self._table = table
        self._scanner = table.files.scanner
        self._name = f"resolved-{type(table).__name__}"
        self._files: dict[str, ResolvedFile] = {}
        self._unsaved = 0
        if self._scanner.store.cache.keeps_values:
            self._shared = repr(table.shared_names())
            self._offered = {path: offered_by(path) for path in table.tables}
            self._digests = self._current_digests()
            self._load()

    def get(self, path: str) -> ResolvedFile | None:
        return self._files.get(path)

    def add(self, path: str, resolved: ResolvedFile) -> None:
        self._files[path] = resolved
        self._unsaved += 1
        is_worth_saving = self._unsaved >= max(
            _MIN_FILES_TO_SAVE, len(self._files) / _SAVED_PER_FILE_RESOLVED
        )
        if is_worth_saving and self._scanner.store.cache.keeps_values:
            self._scanner.store.to_save[self._name] = self._save

    def _current_digests(self) -> dict[str, str]:
        return dict(self._scanner.text_evidence(tuple(self._table.tables)).digests)

    def _load(self) -> None:
        kept = self._scanner.store.cache.load(self._name)
        if not kept or kept[0] != self._shared:
            return
        _, digests, offered, leads, files = kept
        changed = {path for path, _ in digests.items() ^ self._digests.items()}
        changed |= offered.keys() ^ self._offered.keys()
        moved = self._moved_names(changed, offered)
        if len(moved) > _MAX_MOVED_NAMES or any(word in self._shared for word in moved):
            return
        for path, table in self._table.tables.items() if moved else ():
            is_outline = (
                path in files and path not in self._table.files.scans
            )  # it hides what the code spells
            if is_outline or any(map(table.may_spell, moved)):
                changed.add(path)
        stale = _leading_to(changed, leads)
        self._table.leads.update({path: targets for path, targets in leads.items() if path not in stale})
        for path, (edges, *others, plain) in files.items():
            if path not in stale:
                finer = {name: _edges(each) for name, each in plain.items()}
                self._files[path] = ResolvedFile._make((_edges(edges), *others, finer))

    def _moved_names(self, changed: Iterable[str], offered_before: Mapping[str, _Offered]) -> set[str]:
        """Return the top-level names that these files have gained or lost, in their shortest spelling."""
        moved = set()
        for path in changed:
            for _, name, _ in set(offered_before.get(path, ())) ^ set(self._offered.get(path, ())):
                moved.add(name.removesuffix(self._table.type_suffixes[-1]))
        return moved

    def _save(self) -> None:
        if self._current_digests() != self._digests:  # a file changed during the run
            return
        files = {
            path: (_plain(each.edges), *each[1:-1], {name: _plain(each.finer[name]) for name in each.finer})
            for path, each in self._files.items()
        }
        kept = self._shared, self._digests, self._offered, dict(self._table.leads), files
        self._scanner.store.cache.save(self._name, kept)
        self._unsaved = 0


def _plain(edges: Iterable[Edge]) -> list[tuple[object, ...]]:
    return list(map(tuple, edges))


def _edges(plain: Iterable[tuple[object, ...]]) -> list[Edge]:
    return as_named(Edge, plain)


def _leading_to(ends: Collection[str], leads: Mapping[str, Iterable[str]]) -> set[str]:
    """Return these files, and all that lead to one of them at any distance."""
    led_from: dict[str, list[str]] = {}
    for path, targets in leads.items() if ends else ():
        for target in targets:
            led_from.setdefault(target, []).append(path)
    found, pending = set(ends), list(ends)
    while pending:
        for path in led_from.get(pending.pop(), ()):
            if path not in found:
                found.add(path)
                pending.append(path)
    return found
