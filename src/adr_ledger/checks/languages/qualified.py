"""Java and C#: a module is a type, named by the package or namespace that its file declares."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import ClassVar

from adr_ledger.checks.languages.base import Edge, Modules, remembered
from adr_ledger.checks.languages.files import Files, folder_of, upwards
from adr_ledger.checks.languages.statements import GUESSED, STANDARD, Place

# A statement's forms: it names a type; it opens a namespace, in its file or in its whole project; or it
# is a dotted name in code, which may start like one of the file's variables.
NAMED, OPEN, EVERYWHERE, IN_CODE, SHADOWED = range(5)

Statement = tuple[Place, int, str, str]  # its place, form and name, and the namespace that it is read in
Declared = tuple[tuple[str, ...], tuple[str, ...], dict[str, Place]]  # namespaces, types, and words mentioned

# Everybody's names start with these, so more segments are needed to tell the project's own.
_DOMAINS = frozenset(("com", "org", "net", "io", "dev", "edu", "gov", "app", "me", "co"))


class QualifiedModules(Modules):
    spelling = r"[\w$.]+"
    vendors: ClassVar[tuple[str, ...]]  # top-level names that are never the project's own
    suffixes: ClassVar[tuple[str, ...]] = ("",)  # what a type's name may have beyond the word in the code

    def __init__(self, files: Files, sources: Sequence[str], settings: None) -> None:
        super().__init__(files, sources, settings)
        files.load(sources)  # only its text says which module a file is
        self._declared: dict[str, Declared] = {
            path: files.scan(path)[1] or (("",), (), {}) for path in sources
        }
        self._projects = self.projects()

    def projects(self) -> set[str]:
        """The folders of the projects, where a language has statements that hold for a whole one."""
        return set()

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

    def resolve(self, path: str) -> Iterator[Edge]:
        namespaces, _, mentions = self._declared[path]
        project, statements = self._project(path), self.files.scan(path)[0]
        known = {*self.vendors, *_DOMAINS, *(s[2].partition(".")[0] for s in statements if s[1] < IN_CODE)}
        taken = {name.rpartition(".")[2] for _, form, name, _ in statements if form == NAMED}
        opened: list[tuple[str, Place | None]] = [
            (n, None) for ns in namespaces for n in self.visible_from(ns)
        ]
        for place, form, written, within in statements:
            name = self._absolute(written, within)
            if own := self._type(name, project):
                yield Edge(path, place, 0, *own)
            elif form in (OPEN, EVERYWHERE):
                opened.append((name, place))
                words = () if self.holds(name) and not self.is_standard(name) else frozenset(mentions)
                yield Edge(path, place, STANDARD * self.is_standard(name), name, mentions=words)
            elif form != SHADOWED:
                is_sure = (
                    form == NAMED
                    or self.is_own(name)
                    or (name.count(".") > 1 and name.partition(".")[0] in known)
                )
                yield Edge(path, place, STANDARD * self.is_standard(name) | GUESSED * (not is_sure), name)
        opened += [(name, None) for name in self._opened_everywhere.get(project, ())]
        for word, place in mentions.items():
            found = (
                (name, statement, own)
                for name, statement in (opened if word not in taken else ())
                for suffix in self.suffixes
                if (full := _within(name, word + suffix)) in self.index and (own := self._type(full, project))
            )
            if first := next(found, None):
                name, statement, own = first
                if path not in own[1]:
                    yield Edge(path, statement or place, 0, *own, stated=name if statement else "")

    @cached_property
    def _opened_everywhere(self) -> dict[str, list[str]]:
        opened: dict[str, list[str]] = {}
        for path in self.sources:
            for _, form, name, _ in self.files.scans[path][0]:
                if form == EVERYWHERE:
                    opened.setdefault(self._project(path), []).append(name)
        return opened

    def _project(self, path: str) -> str:
        return next((above for above in upwards(folder_of(path)) if above in self._projects), "")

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
