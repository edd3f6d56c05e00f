"""What each language offers: the names of its modules, and what its imports resolve to."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, wraps
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

from adr_ledger.checks.languages.files import FileInput, TrackedFiles
from adr_ledger.checks.languages.names import ModulePattern
from adr_ledger.checks.languages.statements import STANDARD, ImportPlace

F = TypeVar("F", bound=Callable[..., Any])


class Edge(NamedTuple):
    """One import of one module, resolved."""

    path: str  # the importing file
    place: ImportPlace
    kinds: int
    imported: str
    files: tuple[str, ...] = ()  # the project's files that a chain goes on through
    stated: str = ""  # the module above `imported` that the statement names, if it takes things from it
    above_root: str = ""  # what the statement writes before the module's name, such as `src.`


class RootHints(NamedTuple):
    """What a check says that tells where the names of modules start. Only Python needs it."""

    roots: Sequence[str]  # the folders that it gives as roots
    importers: Sequence[str]  # the files in its scope
    names: Sequence[str]  # the modules that it speaks of
    names_are_own: bool  # whether those can only be the project's own


def memoized(method: F) -> F:
    """Cache a method of `Modules`, and record the files that its result depends on at every call."""

    @wraps(method)
    def cached(self: "Modules", *arguments: Hashable) -> Any:
        key = method, arguments
        entry = self.memo.get(key)
        if entry is None:
            entry = self.memo[key] = self.files.track(method, self, *arguments)
        result, inputs = entry
        self.files.inputs |= inputs
        return result

    return cast(F, cached)


class Modules(ABC):
    """One language's modules in one tree, shared by all checks.

    What the constructor reads is an input of each check. Any other method that keeps a result must be
    `memoized`, or the second check to ask would leave that result's files out of its claim.
    """

    separator: ClassVar[str] = "."
    name_regex: ClassVar[str]  # the names that a module can have
    index_module: ClassVar[str | None] = None  # a child that stands for its folder

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        self.files = files
        self.sources = sources
        self.memo: dict[Hashable, tuple[Any, set[FileInput]]] = {}

    @classmethod
    def extra_roots(cls, files: TrackedFiles, sources: Sequence[str], hints: RootHints) -> frozenset[str]:
        """Return the roots that a check adds. Checks that add the same roots share one instance."""
        return frozenset()

    @abstractmethod
    def name_of(self, path: str) -> str:
        """Return the name of a file's module, from only the path and what the constructor read."""

    @abstractmethod
    def resolve(self, path: str) -> Iterable[Edge]:
        """Return an edge for each module that a file imports."""

    @abstractmethod
    def is_own(self, name: str) -> bool:
        """Return whether a module of this name could only be the project's."""

    def is_possible_name(self, name: str) -> bool:
        """Return whether an import in this language could lead to a module of this name."""
        return re.fullmatch(self.name_regex, name.replace("*", "x")) is not None

    def expand_name(self, name: str, importers: Sequence[str]) -> list[str]:
        """Return the names in the graph that a name in the ledger stands for."""
        return [name]

    def is_importable(self, path: str) -> bool:
        """Return whether importing a file's module brings the file in."""
        return True

    def implicit_edges(
        self, path: str, sought: Sequence[ModulePattern], scope: Collection[str]
    ) -> Iterable[Edge]:
        """Return a file's uses of these outside modules that none of its statements spells out."""
        return ()

    def is_inline(self, pattern: ModulePattern) -> bool:
        """Return whether the pattern covers a module that is declared inside another module's file."""
        return False

    def exists(self, pattern: ModulePattern) -> bool:
        """Return whether the pattern covers any of the project's modules."""
        return self.has_files(pattern) or self.is_inline(pattern)

    def has_files(self, pattern: ModulePattern) -> bool:
        """Return whether the pattern covers a module with a file of its own."""
        for prefix in pattern.prefixes:
            for module in self._starting_with(prefix):
                if pattern.covers(module):
                    return self.files.exists(self.index[module][0])
        return False

    def contains(self, name: str) -> bool:
        """Return whether this is one of the project's modules, or has any below it."""
        found = name if name in self.index else next(self._starting_with(name + self.separator), None)
        return found is not None and self.files.exists(self.index[found][0])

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
        for path, name in self.names.items():
            index.setdefault(name, []).append(path)
        return index

    @cached_property
    def _sorted_names(self) -> list[str]:
        return sorted(self.index)

    def _starting_with(self, prefix: str) -> Iterator[str]:
        names = self._sorted_names
        for position in range(bisect_left(names, prefix), len(names)):
            if not names[position].startswith(prefix):
                break
            yield names[position]


def standard_kind(is_standard: bool) -> int:
    """Return the kinds of an import from the standard library, or of one from elsewhere."""
    return STANDARD if is_standard else 0
