"""Java and C#: a module is a type, named by the package or namespace that its file declares."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import ClassVar, NamedTuple

from adr_ledger.checks.languages.base import Edge, Modules, remembered
from adr_ledger.checks.languages.files import Files, folder_of, upwards
from adr_ledger.checks.languages.names import Name
from adr_ledger.checks.languages.statements import GUESSED, PROJECT_WIDE, STANDARD, Place

# A statement's forms: it names a type; it opens a namespace; it does either for its whole project; or it
# is a dotted name in code, which may start like one of the file's variables.
NAMED, OPEN, EVERYWHERE, IN_CODE, SHADOWED = range(5)

# Its place, form and name; and the namespace that it is read in, or the alias that it gives everywhere.
Statement = tuple[Place, int, str, str]
Declared = tuple[tuple[str, ...], tuple[str, ...], dict[str, Place]]  # namespaces, types, and words mentioned

# Everybody's names start with these, so more segments are needed to tell the project's own.
_DOMAINS = frozenset(("com", "org", "net", "io", "dev", "edu", "gov", "app", "me", "co"))


class Shared(NamedTuple):
    """An import that holds for every file of a project."""

    path: str  # where it is written
    name: str
    alias: str


class _Reach(NamedTuple):
    edges: list[Edge]
    opened: dict[str, Place | None]  # the namespaces whose types need no more than their own names
    free: dict[str, Place]  # the words that may be outside types


class QualifiedModules(Modules):
    spelling = r"[\w$.]+"
    vendors: ClassVar[tuple[str, ...]]  # top-level names that are never the project's own
    implicit: ClassVar[tuple[str, ...]]  # namespaces that are open without a statement
    namespaces: ClassVar[frozenset[str]] = frozenset()  # outside ones that could be taken for types
    suffixes: ClassVar[tuple[str, ...]] = ("",)  # what a type's name may have beyond the word in the code

    def __init__(self, files: Files, sources: Sequence[str], settings: None) -> None:
        super().__init__(files, sources, settings)
        files.load(sources)  # only its text says which module a file is
        self._declared: dict[str, Declared] = {
            path: files.scan(path)[1] or (("",), (), {}) for path in sources
        }
        # The project files in each folder, where a language has imports that hold for a whole project.
        self.projects: dict[str, list[str]] = {}

    def shared_by(self, project: str) -> list[Shared]:
        """What a project's settings import for all its files."""
        return []

    @abstractmethod
    def is_standard(self, name: str) -> bool: ...

    @abstractmethod
    def visible_from(self, namespace: str) -> list[str]:
        """The namespaces whose types need no import there, nearest first."""

    def name_of(self, path: str) -> str:
        namespaces, types, _ = self._declared[path]
        stem = path.rpartition("/")[2].partition(".")[0]
        namesakes = (name for name in types if name.rpartition(".")[2] == stem)
        return next(namesakes, types[0] if types else _within(namespaces[0], stem))

    @cached_property
    def index(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path, (_, types, _) in self._declared.items():
            for name in dict.fromkeys(types or [self.names[path]]):
                index.setdefault(name, []).append(path)
        return index

    @cached_property
    def _tops(self) -> list[list[str]]:
        groups: dict[tuple[str, ...], list[list[str]]] = {}
        for namespace in {name for declared in self._declared.values() for name in declared[0] if name}:
            parts = namespace.split(".")
            is_domain = parts[0] in _DOMAINS or (len(parts[0]) == 2 and parts[0].islower())
            if parts[0] not in self.vendors:
                groups.setdefault(tuple(parts[: 1 + is_domain]), []).append(parts[: 3 if is_domain else 1])
        shared = (
            takewhile(lambda p: len(set(p)) == 1, zip(*group, strict=False)) for group in groups.values()
        )
        return [[parts[0] for parts in columns] for columns in shared]

    def is_own(self, name: str) -> bool:
        return any(name.split(".")[: len(top)] == top for top in self._tops)

    def resolve(self, path: str) -> list[Edge]:
        return self._reach(path).edges

    def unwritten(self, path: str, sought: Sequence[Name], scope: Collection[str]) -> Iterator[Edge]:
        if not sought:
            return
        _, opened, free = self._reach(path)
        for wanted in (name.spellings[0] for name in sought if name.spellings[0] not in self.namespaces):
            for namespace in (each for each in opened if wanted.startswith(each + ".")):
                if place := self._use_of(wanted[len(namespace) + 1 :], path, free):
                    yield Edge(path, opened[namespace] or place, STANDARD * self.is_standard(wanted), wanted)
        # Any file may be using an outside namespace, so it counts for each, unless it is reported itself.
        for source, name, alias in self._shared(self._project(path)):
            is_outside = not (alias or source in scope or (self.holds(name) and not self.is_standard(name)))
            if is_outside and any(each.covers(name) for each in sought):
                yield Edge(path, (1, 1, 0), PROJECT_WIDE | STANDARD * self.is_standard(name), name)

    def _use_of(self, name: str, path: str, free: dict[str, Place]) -> Place | None:
        """Where the file has a type's own name, or that with a member's."""
        word, _, member = name.partition(".")
        if not member:
            return next(filter(None, (free.get(word.removesuffix(end)) for end in self.suffixes)), None)
        dotted = self.files.scan(path)[0] if word in free else ()
        return next((place for place, _, each, _ in dotted if f"{each}.".startswith(name + ".")), None)

    @remembered
    def _reach(self, path: str) -> _Reach:
        namespaces, _, mentions = self._declared[path]
        project, statements = self._project(path), self.files.scan(path)[0]
        known = {*self.vendors, *_DOMAINS, *(s[2].partition(".")[0] for s in statements if s[1] < IN_CODE)}
        taken = {name.rpartition(".")[2] for _, form, name, _ in statements if form == NAMED}
        aliases = {each.alias: each.name for each in self._shared(project) if each.alias}
        opened: dict[str, Place | None] = {n: None for ns in namespaces for n in self.visible_from(ns)}
        edges, used = list[Edge](), set[str]()

        def add(place: Place, name: str, kinds: int = 0) -> None:
            imported, files = self._type(name, project) or (name, ())
            edges.append(
                Edge(path, place, 0 if files else kinds | STANDARD * self.is_standard(name), imported, files)
            )

        for place, form, written, within in statements:
            head, dot, rest = written.partition(".")
            name = written if form == EVERYWHERE else self._absolute(written, within)
            if form == IN_CODE and head in aliases:
                used.add(head)
                add(place, aliases[head] + dot + rest)
            elif form < IN_CODE or self._type(name, project):
                add(place, name)
                if form == OPEN or (form == EVERYWHERE and not within):
                    opened.setdefault(name, place)
            elif form == IN_CODE:
                is_sure = self.is_own(name) or (name.count(".") > 1 and head in known)
                add(place, name, GUESSED * (not is_sure))
        for name in (*(each.name for each in self._shared(project) if not each.alias), *self.implicit):
            opened.setdefault(name, None)
        free = {}
        for word in [word for word in mentions if word not in taken and word not in used]:
            found = (
                (name, own)
                for name in opened
                for suffix in self.suffixes
                if (full := _within(name, word + suffix)) in self.index and (own := self._type(full, project))
            )
            if first := next(found, None):
                name, own = first
                if path not in own[1]:
                    stated = name if opened[name] else ""
                    edges.append(Edge(path, opened[name] or mentions[word], 0, *own, stated=stated))
            elif word in aliases:
                add(mentions[word], aliases[word])
            else:
                free[word] = mentions[word]
        return _Reach(edges, opened, free)

    @remembered
    def _shared(self, project: str) -> list[Shared]:
        return [*self._written_everywhere.get(project, ()), *self.shared_by(project)]

    @cached_property
    def _written_everywhere(self) -> dict[str, list[Shared]]:
        shared: dict[str, list[Shared]] = {}
        for path in self.sources:
            for _, form, name, alias in self.files.scans[path][0]:
                if form == EVERYWHERE:
                    shared.setdefault(self._project(path), []).append(Shared(path, name, alias))
        return shared

    def _project(self, path: str) -> str:
        return next((above for above in upwards(folder_of(path)) if above in self.projects), "")

    def _absolute(self, name: str, within: str) -> str:
        head = name.partition(".")[0]
        outer = (n for n in self.visible_from(within) if n and self.holds(f"{n}.{head}"))
        return _within(next(outer, ""), name)

    @remembered
    def _type(self, name: str, project: str) -> tuple[str, tuple[str, ...]] | None:
        """The project's type that the name is or lies in, with its files."""
        while name and name not in self.index:
            name = name.rpartition(".")[0]
        paths = [path for path in self.index.get(name, ()) if name in self._declared[path][1]]
        near = [path for path in paths if self._project(path) == project]
        # Many projects have a `Program` in no namespace, and none sees another's.
        found = near or (paths if "." in name else [])
        return (name, tuple(found)) if found else None


def _within(namespace: str, name: str) -> str:
    return f"{namespace}.{name}" if namespace else name
