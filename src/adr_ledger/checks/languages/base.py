"""What each language's reader offers: the names of its modules, and the edges between them."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, wraps
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

from adr_ledger.checks.languages.files import Files
from adr_ledger.checks.languages.names import Name
from adr_ledger.checks.languages.statements import Place

F = TypeVar("F", bound=Callable[..., Any])


class Edge(NamedTuple):
    path: str
    place: Place
    kinds: int
    imported: str
    files: tuple[str, ...] = ()  # the project's files that a chain goes on through
    stated: str = ""  # the module above `imported` that the statement names, if it takes things from it
    above_root: str = ""  # what the statement writes before the module's name, such as `src.`


class Named(NamedTuple):
    """The modules that a check speaks of."""

    names: Sequence[str]
    own: bool  # they can only be the project's own


class Question(NamedTuple):
    """What one check asks about, for a language in which that decides how modules are named."""

    importers: Sequence[str]
    named: Named
    roots: Sequence[str]


def remembered(method: F) -> F:
    """Work a method's result out once, and note what it took each time that it is asked for."""

    @wraps(method)
    def recall(self: "Modules", *arguments: Hashable) -> Any:
        if (known := self.memo.get(key := (method, arguments))) is None:
            known = self.memo[key] = self.files.noting(method, self, *arguments)
        self.files.needs |= known[1]
        return known[0]

    return cast(F, recall)


class Modules(ABC):
    """One language's modules in one tree, shared by all checks.

    What the constructor reads is an input of each of them. Anything else that is kept must be `remembered`.
    """

    separator: ClassVar[str] = "."
    spelling: ClassVar[str]  # a regular expression for the names that a module can have
    front_file: ClassVar[str | None] = None  # a child that speaks for its folder

    def __init__(self, files: Files, sources: Sequence[str], settings: Any) -> None:
        self.files = files
        self.sources = list(sources)
        self.memo: dict[Hashable, Any] = {}

    @classmethod
    def settings(cls, files: Files, sources: Sequence[str], question: Question) -> Hashable:
        """For the constructor. Checks with equal settings share one instance."""
        return None

    @abstractmethod
    def name_of(self, path: str) -> str:
        """It may depend only on the path and on what the constructor read."""

    @abstractmethod
    def resolve(self, path: str) -> Iterable[Edge]: ...

    @abstractmethod
    def is_own(self, name: str) -> bool:
        """Whether a module of this name could only be the project's."""

    def could_have(self, name: str) -> bool:
        """Whether an import in this language could lead to a module of this name."""
        return re.fullmatch(self.spelling, name.replace("*", "x")) is not None

    def spellings(self, name: str, importers: Sequence[str]) -> list[str]:
        """The names in the graph that a name in the ledger stands for."""
        return [name]

    def is_importable(self, path: str) -> bool:
        return True

    def unwritten(self, path: str, sought: Sequence[Name], scope: Collection[str]) -> Iterable[Edge]:
        """The file's uses of these outside modules that none of its statements spells out."""
        return ()

    def exists(self, name: Name) -> bool:
        return self.has_files(name) or self.is_inline(name)

    def is_inline(self, name: Name) -> bool:
        """Whether it is declared inside another module's file."""
        return False

    def has_files(self, name: Name) -> bool:
        found = next(
            (module for start in name.starts for module in self.starting(start) if name.covers(module)), None
        )
        return found is not None and self.files.has(self.index[found][0])

    @remembered
    def edges(self, path: str) -> list[Edge]:
        return list(dict.fromkeys(self.resolve(path)))

    @cached_property
    def names(self) -> dict[str, str]:
        return {path: self.name_of(path) for path in self.sources}

    @cached_property
    def index(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path, name in self.names.items():
            index.setdefault(name, []).append(path)
        return index

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self.index)

    def starting(self, start: str) -> Iterator[str]:
        """The modules whose names start with this text, in order."""
        for at in range(bisect_left(self._in_order, start), len(self._in_order)):
            if not self._in_order[at].startswith(start):
                break
            yield self._in_order[at]

    def holds(self, name: str) -> bool:
        """Whether this is a module or has modules below it."""
        found = name if name in self.index else next(self.starting(name + self.separator), None)
        return found is not None and self.files.has(self.index[found][0])
