"""What each language offers: the names of its modules, and what its imports resolve to.

A language reads the tree only through `TrackedFiles`, so that a claim lists every file that it depends on.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cached_property, wraps
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar, cast

from adr_ledger.model.globs import starting_with
from adr_ledger.model.outcome import Cause, Unread
from adr_ledger.repo.tree import Unreadable
from adr_ledger.source.names import DAMAGED, EMPTY_SCAN, STANDARD, ImportPlace, ImportScan, ModulePattern
from adr_ledger.source.paths import folder_of, join_path, path_below, walk_up
from adr_ledger.source.probes import Probe
from adr_ledger.source.scanner import Paths, Scanner

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_STAND_FOR_FOLDERS: frozenset[Cause] = frozenset({"link", "submodule"})


class FileRead(NamedTuple):
    """A file whose content mattered, and not only its existence."""

    path: str


# A path whose existence mattered, a file that was read, or a file that could not be understood.
FileInput = str | FileRead | Unread


class Edge(NamedTuple):
    """One import of one module, resolved."""

    path: str  # the importing file
    place: ImportPlace
    kinds: int
    imported: str
    files: tuple[str, ...] = ()  # the project's files that a chain goes on through
    stated: str = ""  # the module above `imported` that the statement names, if it takes things from it
    above_root: str = ""  # what the statement writes before the module's name, such as `src.`
    dead_end: str = ""  # a link or a missing file of the project, at which a chain cannot go on
    package: str = ""  # the package that directly holds `imported`, which `=package` covers


class Target(NamedTuple):
    """What an imported name resolves to, wherever it is written. The fields are those of an `Edge`."""

    imported: str
    files: tuple[str, ...] = ()
    kinds: int = 0
    stated: str = ""
    above_root: str = ""
    dead_end: str = ""

    def edge(self, path: str, place: ImportPlace, kinds: int = 0) -> Edge:
        imported, files, own_kinds, stated, above_root, dead_end = self
        return Edge(path, place, kinds | own_kinds, imported, files, stated, above_root, dead_end)


class RootHints(NamedTuple):
    """What a check says that tells where the names of modules start. Only Python needs it."""

    roots: Sequence[str]  # the folders that it gives as roots
    importers: Sequence[str]  # the files in its scope
    names: Sequence[str]  # the modules that it speaks of
    names_are_own: bool  # whether those can only be the project's own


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
        self.partial: set[str] = set()  # the scanned files with a syntax error that may hide an import
        self._requests = requests
        self._entries: dict[str, str] = {}  # by folder
        self._ignore_rules: dict[str, GitIgnoreSpec | None] = {}  # by the path of a .gitignore

    def move_to(self, scanner: Scanner, edited: Iterable[str]) -> None:
        """Go on in a tree that differs only in what these files hold."""
        self.scanner = scanner
        self.tree = scanner.tree
        for path in edited:
            self.scans.pop(path, None)
            self.partial.discard(path)
            self._ignore_rules.pop(path, None)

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

    def link_above(self, path: str) -> str:
        """Return the link or submodule that is at a path or holds it, or "" if there is none."""
        entry = path if path in self.tree else self._entry_at(folder_of(path))
        unread = self.scanner.text_evidence((entry,)).unread if entry else ()
        return entry if unread and unread[0].cause in _STAND_FOR_FOLDERS and self.exists(entry) else ""

    def _entry_at(self, folder: str) -> str:
        """Return the tree's path that is in the place of a folder or of one above it, or ""."""
        if folder not in self._entries:
            self._entries[folder] = next((above for above in walk_up(folder) if above in self.tree), "")
        return self._entries[folder]

    def is_ignored(self, path: str) -> bool:
        """Return whether a .gitignore of the tree covers a path, which need not exist."""
        from pathspec import GitIgnoreSpec

        for folder in walk_up(folder_of(path)):
            file = join_path(folder, ".gitignore")
            if file in self.tree:
                self.inputs.add(FileRead(file))
                if file not in self._ignore_rules:
                    self._ignore_rules[file] = self.parse(
                        file, lambda text: GitIgnoreSpec.from_lines(text.splitlines())
                    )
                rules = self._ignore_rules[file]
                if rules and (verdict := rules.check_file(path_below(folder, path)).include) is not None:
                    return verdict
        return False

    def load(self, paths: Iterable[str]) -> None:
        """Scan these source files together, which is quicker than one by one."""
        if unscanned := {path for path in paths if path not in self.scans}:
            self.scans |= self._answer(self._requests(sorted(unscanned)))

    def scans_at_hand(self, paths: Sequence[str], quicker: Callable[[Probe], Probe]) -> dict[str, ImportScan]:
        """Return the scans that need no file to be read: the whole one, or else the `quicker` one."""
        found: dict[str, ImportScan] = {}
        for group, (probe,) in self._requests(paths):
            self.load(self.scanner.already_answered(group, probe))
            found |= {path: self.scans[path] for path in group if path in self.scans}
            others = tuple(path for path in group if path not in found)
            found |= self.quicker_scans(self.scanner.already_answered(others, quicker(probe)), quicker)
        self.inputs.update(map(FileRead, found))
        return found

    def quicker_scans(self, paths: Sequence[str], quicker: Callable[[Probe], Probe]) -> dict[str, ImportScan]:
        """Scan source files together, with the probes that `quicker` gives in place of the whole ones."""
        self.inputs.update(map(FileRead, paths))
        return self._answer([(group, (quicker(probe),)) for group, (probe,) in self._requests(paths)])

    def _answer(self, requests: Sequence[tuple[Paths, tuple[Probe]]]) -> dict[str, ImportScan]:
        self.scanner.prefetch(requests)
        scans: dict[str, ImportScan] = {}
        for group, (probe,) in requests:
            scans |= dict.fromkeys(group, EMPTY_SCAN) | self.scanner.answers(group, probe)
        self.partial.update(path for path, scan in scans.items() if scan[2])
        return scans

    def statements(self, path: str) -> Sequence[Any]:
        """Return a source file's import statements, in the shape of its language."""
        return self._scan(path)[0]

    def declarations(self, path: str) -> Any:
        """Return what a source file declares, in the shape of its language, or None."""
        return self._scan(path)[1]

    def _scan(self, path: str) -> ImportScan:
        if path not in self.scans:
            self.load([path])
        self.inputs.add(FileRead(path))
        if self.scans[path][1] == DAMAGED[1]:
            self.mark_unreadable(path, "does not parse")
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
        from adr_ledger.formats.documents import parse_document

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


class Memoizing:
    """A reader of a tree whose methods can be `memoized`."""

    def __init__(self, files: TrackedFiles) -> None:
        self.files = files
        self.memo: dict[Hashable, tuple[Any, set[FileInput]]] = {}

    def forget(self, stale: set[FileRead]) -> None:
        """Drop the results that read one of these files."""
        self.memo = {key: entry for key, entry in self.memo.items() if stale.isdisjoint(entry[1])}


def memoized(method: F) -> F:
    """Cache a method, and record the files that its result depends on at every call."""

    @wraps(method)
    def cached(self: Memoizing, *arguments: Hashable) -> Any:
        key = method, arguments
        entry = self.memo.get(key)
        if entry is None:
            entry = self.memo[key] = self.files.track(method, self, *arguments)
        result, inputs = entry
        if inputs:
            self.files.inputs |= inputs
        return result

    return cast(F, cached)


class Modules(Memoizing, ABC):
    """One language's modules in one tree, shared by all checks.

    What the constructor reads is an input of each check. Any other method that keeps a result must be
    `memoized`, or the second check to ask would leave that result's files out of its claim, and a later
    tree would get the result after those files changed.
    """

    separator: ClassVar[str] = "."
    name_regex: ClassVar[str]  # the names that a module can have
    member_separator: ClassVar[str] = ""  # between a module and its member; empty if `resolve` finds those
    member_declaration: ClassVar[str] = ""  # a regular expression for the declaration of a member NAME
    index_module: ClassVar[str | None] = None  # a child that stands for its folder

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files)
        self.sources = sources

    @classmethod
    def extra_roots(cls, files: TrackedFiles, sources: Sequence[str], hints: RootHints) -> frozenset[str]:
        """Return the roots that a check adds. Checks that add the same roots share one instance."""
        return frozenset()

    def would_now_read(self, edited: Collection[str]) -> bool:
        """Return whether the constructor would read one of these edited files, which it passed over."""
        return False

    @abstractmethod
    def name_of(self, path: str) -> str:
        """Return the name of a file's module, from only the path and what the constructor read."""

    @abstractmethod
    def resolve(self, path: str) -> Iterable[Edge]:
        """Return an edge for each module that a file imports."""

    @abstractmethod
    def is_own(self, name: str) -> bool:
        """Return whether a module of this name could only be the project's."""

    def load(self, paths: Collection[str]) -> None:
        """Scan these files together before their edges are asked for."""
        self.files.load(paths)

    def partly_parsed(self, scope: Collection[str], resolved: Collection[str]) -> set[str]:
        """Return the files whose syntax errors may hide something in a scope, or in these files' edges."""
        return self.files.partial

    def locate(self, path: str, written: str) -> Target:
        """Return the module that a file means by a name in an import."""
        return Target(written)

    def is_possible_name(self, name: str) -> bool:
        """Return whether an import in this language could lead to a module of this name."""
        return re.fullmatch(self.name_regex, name.replace("*", "x")) is not None

    def expand_name(self, name: str, importers: Sequence[str]) -> list[str]:
        """Return the names in the graph that a name in the ledger stands for."""
        return [name]

    def entries_of(self, name: str) -> list[str]:
        """Return the modules that an import of just this name loads, where they have other names."""
        return []

    def is_module(self, path: str) -> bool:
        """Return whether a file is part of a module, and not only an importer as a script is."""
        return True

    def is_importable(self, path: str) -> bool:
        """Return whether importing a file's module brings the file in."""
        return self.is_module(path)

    def add_scripts(self, paths: Iterable[str]) -> None:
        """Take in importers that only their shebang shows to be in this language."""
        self.names.update({path: self.name_of(path) for path in paths})

    def implicit_edges(
        self, path: str, sought: Sequence[ModulePattern], scope: Collection[str]
    ) -> Iterable[Edge]:
        """Return a file's uses of these outside modules that none of its statements spells out."""
        return ()

    def used_names(self, path: str) -> str | None:
        """Return a text with each segment of the full names of all that a file uses, if that is at hand."""
        return None

    def member_owners(self, path: str, imports: Sequence[Edge]) -> Iterable[tuple[str, int]]:
        """Return the modules whose members a file can reach through its imports, each with its kinds."""
        return [(edge.imported, edge.kinds) for edge in imports]

    def owners_of_use(self, path: str, written: str, owners: Iterable[str]) -> Iterable[str]:
        """Return what a module, as an import writes it, stands for in a file with these `member_owners`."""
        return [written]

    def has_member(self, pattern: ModulePattern) -> bool:
        """Return whether the pattern names a member that one of the project's modules declares."""
        for name in pattern.expansions if self.member_declaration else ():
            module, _, member = name.rpartition(".")
            regex = re.compile(
                self.member_declaration.replace("NAME", re.escape(member).replace(r"\*", r"\w*"))
            )
            paths = self.index.get(module) or self.index.get(f"{module}/{self.index_module}", [])
            if any(self.files.parse(path, regex.search) for path in paths):
                return True
        return False

    def is_inline(self, pattern: ModulePattern) -> bool:
        """Return whether the pattern covers a module that is declared inside another module's file."""
        return False

    def exists(self, pattern: ModulePattern) -> bool:
        """Return whether the pattern covers any of the project's modules."""
        return self.has_files(pattern) or self.is_inline(pattern)

    def has_files(self, pattern: ModulePattern) -> bool:
        """Return whether the pattern covers a module with a file of its own."""
        for prefix in pattern.prefixes:
            for module in starting_with(prefix, self._sorted_names):
                if pattern.covers(module):
                    return self.files.exists(self.index[module][0])
        return False

    def contains(self, name: str) -> bool:
        """Return whether this is one of the project's modules, or has any below it."""
        if name not in self.names_and_parents:
            return False
        modules = chain([name], starting_with(name + self.separator, self._sorted_names))
        paths = (path for module in modules for path in self.index.get(module, ()))
        return self.files.first_existing(filter(self.is_module, paths)) is not None

    @memoized
    def edges(self, path: str) -> list[Edge]:
        """Return a file's edges, without repeats."""
        return list(dict.fromkeys(self.resolve(path)))

    @cached_property
    def names(self) -> dict[str, str]:
        """The module of each source file."""
        return {path: self.name_of(path) for path in self.sources}

    @cached_property
    def index(self) -> dict[str, list[str]]:
        """The source files of each module."""
        index: dict[str, list[str]] = {}
        for path in self.sources:
            index.setdefault(self.names[path], []).append(path)
        return index

    @cached_property
    def names_and_parents(self) -> set[str]:
        """The names of the project's modules, and all the names above those."""
        found: set[str] = set()
        for name in self.index:
            while name not in found:
                found.add(name)
                name = name.rpartition(self.separator)[0]
        return found

    @cached_property
    def _sorted_names(self) -> list[str]:
        return sorted(self.index)


def standard_kind(is_standard: bool) -> int:
    """Return the kinds of an import from the standard library, or of one from elsewhere."""
    return STANDARD if is_standard else 0
