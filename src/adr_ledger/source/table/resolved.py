"""Keeps what the files of Java, Kotlin and C# resolve to from one run to the next.

What a file resolves to depends on itself and the files that its names lead to, at any distance: on their
imports and declarations, and on where the top-level names that they spell are declared. It is kept until one
of those changes, or something that all files share, such as the list of namespaces.
"""

from collections.abc import Callable, Iterable, Mapping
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
        self._signatures: dict[str, str] = {}  # of the files that names have led to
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
        _, digests, offered, signatures, leads, files = kept
        edited = {path for path, _ in digests.items() ^ self._digests.items()}
        edited |= offered.keys() ^ self._offered.keys()
        changed = edited - self._with_same_signature(edited, signatures)
        moved = self._moved_names(edited, offered)
        if len(moved) > _MAX_MOVED_NAMES or any(word in self._shared for word in moved):
            return
        for path, table in self._table.tables.items() if moved else ():
            # An outline hides what the code spells.
            is_outline = path in files and path not in self._table.files.scans
            if is_outline or any(map(table.may_spell, moved)):
                changed.add(path)
        affected, stale = self._leading_to(changed, leads, offered)
        self._table.leads.update({path: leads[path] - affected for path in leads.keys() - affected})
        self._signatures = {path: each for path, each in signatures.items() if path not in changed}
        for path, (edges, *others, plain) in files.items():
            if path not in stale and path not in edited:
                finer = {name: _edges(each) for name, each in plain.items()}
                self._files[path] = ResolvedFile._make((_edges(edges), *others, finer))

    def _with_same_signature(self, edited: set[str], before: Mapping[str, str]) -> set[str]:
        """Return the files in which only code has changed, which no other file depends on."""
        paths = sorted(edited & before.keys() & self._table.tables.keys())
        self._table.load(paths)
        return {path for path in paths if self._table.table(path).signature() == before[path]}

    def _leading_to(
        self, changed: set[str], leads: Mapping[str, Iterable[str]], offered_before: Mapping[str, _Offered]
    ) -> tuple[set[str], set[str]]:
        """Return two sets: the files whose declarations may have a new meaning, and all to resolve again.

        A file that uses another only in its code passes nothing on to its own users.
        """
        led_from: dict[str, list[str]] = {}
        for path, targets in leads.items() if changed else ():
            for target in targets:
                led_from.setdefault(target, []).append(path)
        affected, stale, pending = set(changed), set(changed), list(changed)
        for target in pending:  # the list grows as it is read
            offered = [*offered_before.get(target, ()), *self._offered.get(target, ())]
            if not self._table.infers_member_types:  # then no declaration depends on an extension
                offered = [each for each in offered if each[2] != "method"]
            words = self._words_for(offered)
            is_shared = any(word in self._shared for word in words)  # a `global using` may rename it
            for path in set(led_from.get(target, ())) - affected:
                stale.add(path)
                table = self._table.tables[path]
                if is_shared or any(table.may_declare(word) or table.may_import(word) for word in words):
                    affected.add(path)
                    pending.append(path)
        return affected, stale

    def _words_for(self, offered: Iterable[tuple[str, ...]]) -> set[str]:
        """Return the shortest spelling of each of these top-level names."""
        return {name.removesuffix(self._table.type_suffixes[-1]) for _, name, _ in offered}

    def _moved_names(self, changed: Iterable[str], offered_before: Mapping[str, _Offered]) -> set[str]:
        """Return the top-level names that these files have gained or lost, in their shortest spelling."""
        moved = set()
        for path in changed:
            moved |= self._words_for(set(offered_before.get(path, ())) ^ set(self._offered.get(path, ())))
        return moved

    def _save(self) -> None:
        if self._current_digests() != self._digests:  # a file changed during the run
            return
        files = {
            path: (_plain(each.edges), *each[1:-1], {name: _plain(each.finer[name]) for name in each.finer})
            for path, each in self._files.items()
        }
        leads = dict(self._table.leads)
        for path in set[str]().union(*leads.values()).difference(self._signatures):
            self._signatures[path] = self._table.table(path).signature()
        kept = self._shared, self._digests, self._offered, self._signatures, leads, files
        self._scanner.store.cache.save(self._name, kept)
        self._unsaved = 0


def _plain(edges: Iterable[Edge]) -> list[tuple[object, ...]]:
    return list(map(tuple, edges))


def _edges(plain: Iterable[tuple[object, ...]]) -> list[Edge]:
    return as_named(Edge, plain)
