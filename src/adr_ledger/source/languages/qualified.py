"""Java and C#: a module is a type, named by the package or namespace that its file declares."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from os.path import commonprefix
from typing import ClassVar, NamedTuple

from adr_ledger.formats.text import one_line
from adr_ledger.source.languages.base import Edge, Modules, Target, TrackedFiles, memoized, standard_kind
from adr_ledger.source.languages.stdlib import CSHARP_IMPLICIT, CSHARP_NAMESPACES, JAVA
from adr_ledger.source.manifests.base import ManifestDocument, xml_text
from adr_ledger.source.names import GUESSED, PROJECT_WIDE, ImportPlace, ModulePattern, QualifiedStatement
from adr_ledger.source.paths import folder_of, join_path, nearest, walk_up

# Everybody's names start with these, so more segments are needed to tell the project's own.
_DOMAINS = frozenset(("com", "org", "net", "io", "dev", "edu", "gov", "app", "me", "co"))
_IMPORT_FORMS = ("type", "namespace", "global")
_JAVA_PREFIXES = tuple(name + "." for name in JAVA)


class _GlobalImport(NamedTuple):
    """An import that holds for every file of a project."""

    path: str  # where it is written
    name: str
    alias: str


class _FileDeclarations(NamedTuple):
    namespaces: tuple[str, ...] = ("",)
    types: tuple[str, ...] = ()
    mentions: dict[str, ImportPlace] = {}  # the first use of each word that may be a type


class _ResolvedFile(NamedTuple):
    edges: list[Edge]
    # The namespaces whose types need no qualifier, each with the import that opened it, if one did.
    opened: dict[str, ImportPlace | None]
    unresolved: dict[str, ImportPlace]  # the words that may be outside types


class QualifiedModules(Modules):
    """The modules of a language in which code can use a type without importing it."""

    name_regex = r"[\w$.]+"
    vendors: ClassVar[tuple[str, ...]]  # top-level names that are never the project's own
    implicit_namespaces: ClassVar[tuple[str, ...]]  # those that are open without an import
    known_namespaces: ClassVar[frozenset[str]] = frozenset()  # outside ones that could be taken for types
    type_suffixes: ClassVar[tuple[str, ...]] = ("",)  # what code may leave off the end of a type's name

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files, sources, roots)
        files.load(sources)  # only its text says which module a file is
        self._declared = {path: _FileDeclarations(*files.declarations(path) or ()) for path in sources}
        # The project files in each folder, where a language has imports that hold for a whole project.
        self.projects: dict[str, list[str]] = {}

    def imports_in_settings(self, project: str) -> list[_GlobalImport]:
        """Return what a project's settings import for all its files."""
        return []

    @abstractmethod
    def is_standard(self, name: str) -> bool:
        """Return whether a name is in the standard library."""

    @abstractmethod
    def visible_from(self, namespace: str) -> list[str]:
        """Return the namespaces whose types need no import in this one, nearest first."""

    def name_of(self, path: str) -> str:
        namespaces, types, _ = self._declared[path]
        stem = path.rpartition("/")[2].partition(".")[0]
        for name in types:
            if name.rpartition(".")[2] == stem:
                return name
        return types[0] if types else f"{namespaces[0]}.{stem}".removeprefix(".")

    @cached_property
    def index(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path, declared in self._declared.items():
            for name in dict.fromkeys(declared.types or [self.names[path]]):
                index.setdefault(name, []).append(path)
        return index

    @cached_property
    def _own_prefixes(self) -> list[Sequence[str]]:
        """The leading segments that the project's namespaces share, such as `com.acme.shop` or `Shop`."""
        groups: dict[tuple[str, ...], list[list[str]]] = {}
        for namespace in {name for declared in self._declared.values() for name in declared.namespaces}:
            parts = namespace.split(".")
            if not namespace or parts[0] in self.vendors:
                continue
            is_country = len(parts[0]) == 2 and parts[0].islower()
            if parts[0] in _DOMAINS or is_country:
                groups.setdefault(tuple(parts[:2]), []).append(parts[:3])
            else:
                groups.setdefault(tuple(parts[:1]), []).append(parts[:1])
        return [commonprefix(group) for group in groups.values()]  # noqa: RUF071 (lists of segments)

    def is_own(self, name: str) -> bool:
        return any(name.split(".")[: len(prefix)] == prefix for prefix in self._own_prefixes)

    def resolve(self, path: str) -> list[Edge]:
        return self._resolve_file(path).edges

    def implicit_edges(
        self, path: str, sought: Sequence[ModulePattern], scope: Collection[str]
    ) -> Iterator[Edge]:
        if not sought:
            return
        _, opened, unresolved = self._resolve_file(path)
        for name in (pattern.expansions[0] for pattern in sought):
            if name in self.known_namespaces:
                continue
            for namespace, opened_at in opened.items():
                if not name.startswith(namespace + "."):
                    continue
                if used_at := self._find_use(name[len(namespace) + 1 :], path, unresolved):
                    yield Edge(path, opened_at or used_at, standard_kind(self.is_standard(name)), name)
        # Any file may be using an outside namespace that is imported globally. So the import counts for
        # each file, unless it is in the scope and is reported where it is written.
        for written_in, name, alias in self._global_imports(self._project_of(path)):
            if alias or written_in in scope or (self.contains(name) and not self.is_standard(name)):
                continue
            if any(pattern.covers(name) for pattern in sought):
                yield Edge(path, (1, 1, 0), PROJECT_WIDE | standard_kind(self.is_standard(name)), name)

    def _find_use(self, name: str, path: str, unresolved: dict[str, ImportPlace]) -> ImportPlace | None:
        """Return where a file uses an outside `Type` or `Type.member` without its namespace."""
        word, _, member = name.partition(".")
        if not member:
            uses = (unresolved.get(word.removesuffix(suffix)) for suffix in self.type_suffixes)
            return next(filter(None, uses), None)
        if word in unresolved:
            statements: Sequence[QualifiedStatement] = self.files.statements(path)
            for place, _, written, _ in statements:
                if f"{written}.".startswith(name + "."):
                    return place
        return None

    @memoized
    def _resolve_file(self, path: str) -> _ResolvedFile:
        """Resolve a file's imports and dotted names, and then the plain words that may be types."""
        declared, project = self._declared[path], self._project_of(path)
        statements: Sequence[QualifiedStatement] = self.files.statements(path)
        global_imports = self._global_imports(project)
        aliases = {each.alias: each.name for each in global_imports if each.alias}
        imported_roots = {name.partition(".")[0] for _, form, name, _ in statements if form in _IMPORT_FORMS}
        known_roots = imported_roots.union(self.vendors, _DOMAINS)
        resolved_words = {name.rpartition(".")[2] for _, form, name, _ in statements if form == "type"}
        edges, opened, unresolved = resolved = _ResolvedFile([], {}, {})
        for namespace in declared.namespaces:
            opened |= dict.fromkeys(self.visible_from(namespace))

        def add_edge(place: ImportPlace, name: str, kinds: int = 0) -> None:
            own = self._own_type(name, project)
            target = own or Target(name, kinds=kinds | standard_kind(self.is_standard(name)))
            edges.append(target.edge(path, place))

        for place, form, written, context in statements:
            first, dot, rest = written.partition(".")
            name = written if form == "global" else self._absolute_name(written, context)
            if form == "code" and first in aliases:
                resolved_words.add(first)
                add_edge(place, aliases[first] + dot + rest)
            elif form in _IMPORT_FORMS or self._own_type(name, project):
                add_edge(place, name)
                if form == "namespace" or (form == "global" and not context):
                    opened.setdefault(name, place)
            elif form == "code":
                is_module = self.is_own(name) or (name.count(".") > 1 and first in known_roots)
                add_edge(place, name, 0 if is_module else GUESSED)

        for name in (*(each.name for each in global_imports if not each.alias), *self.implicit_namespaces):
            opened.setdefault(name, None)

        for word, place in declared.mentions.items():
            if word in resolved_words:
                continue
            if found := self._look_up(word, opened, project):
                namespace, own = found
                if path not in own.files:
                    stated = namespace if opened[namespace] else ""
                    edges.append(Edge(path, opened[namespace] or place, 0, own.imported, own.files, stated))
            elif word in aliases:
                add_edge(place, aliases[word])
            else:
                unresolved[word] = place
        return resolved

    def _look_up(self, word: str, namespaces: Iterable[str], project: str) -> tuple[str, Target] | None:
        """Return the first of the namespaces in which a word is one of the project's types, and the type."""
        for namespace in namespaces:
            for suffix in self.type_suffixes:
                name = f"{namespace}.{word}{suffix}".removeprefix(".")
                if name in self.index and (own := self._own_type(name, project)):
                    return namespace, own
        return None

    @memoized
    def _global_imports(self, project: str) -> list[_GlobalImport]:
        return [*self._global_imports_in_code.get(project, ()), *self.imports_in_settings(project)]

    @cached_property
    def _global_imports_in_code(self) -> dict[str, list[_GlobalImport]]:
        by_project: dict[str, list[_GlobalImport]] = {}
        for path in self.sources:
            for _, form, name, alias in self.files.scans[path][0]:  # the constructor recorded the reads
                if form == "global":
                    by_project.setdefault(self._project_of(path), []).append(_GlobalImport(path, name, alias))
        return by_project

    def _project_of(self, path: str) -> str:
        return nearest(folder_of(path), self.projects) or ""

    def _absolute_name(self, name: str, namespace: str) -> str:
        """Return the full form of a name that is written in a namespace and may be relative to it."""
        first = name.partition(".")[0]
        for outer in self.visible_from(namespace):
            if outer and self.contains(f"{outer}.{first}"):
                return f"{outer}.{name}"
        return name

    @memoized
    def _own_type(self, name: str, project: str) -> Target | None:
        """Return the project's type that has this name, or has it as a member."""
        while name and name not in self.index:
            name = name.rpartition(".")[0]
        paths = [path for path in self.index.get(name, ()) if name in self._declared[path].types]
        in_project = [path for path in paths if self._project_of(path) == project]
        # Many projects have a `Program` in no namespace, and none sees another's.
        if in_project or "." not in name:
            paths = in_project
        return Target(name, tuple(paths)) if paths else None


class JavaModules(QualifiedModules):
    """In Java, a type sees those of its own package without an import."""

    vendors = ("java", "javax", "jakarta", "jdk", "sun")
    implicit_namespaces = ("java.lang",)
    index_module = "package-info"

    def is_standard(self, name: str) -> bool:
        return (name + ".").startswith(_JAVA_PREFIXES)

    def visible_from(self, namespace: str) -> list[str]:
        return [namespace]


class CSharpModules(QualifiedModules):
    """In C#, a type sees those of its own namespace, and of every one around it, without a `using`."""

    vendors = ("System", "Microsoft")  # projects put extension methods in these
    implicit_namespaces = CSHARP_IMPLICIT
    known_namespaces = CSHARP_NAMESPACES
    type_suffixes = ("", "Attribute")

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files, sources, roots)
        for path in files.tree.paths:
            if path.endswith(".csproj") and files.exists(path):
                self.projects.setdefault(folder_of(path), []).append(path)

    def imports_in_settings(self, project: str) -> list[_GlobalImport]:
        above = [join_path(folder, "Directory.Build.props") for folder in walk_up(project)]
        imports = []
        for path in filter(self.files.exists, (*self.projects.get(project, ()), *above)):
            usings = self.files.parse(path, _parse_using_items)
            if usings is None:
                self.files.mark_unreadable(path, "does not parse")
            else:
                imports += [_GlobalImport(path, name, alias) for name, alias in usings]
        return imports

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] == "System"

    def visible_from(self, namespace: str) -> list[str]:
        parts = namespace.split(".") if namespace else []
        return [".".join(parts[:count]) for count in range(len(parts), -1, -1)]


def _parse_using_items(text: str) -> list[tuple[str, str]]:
    """Return the name and the alias of each `<Using>` item of an MSBuild file."""
    if "<Using " not in one_line(text):
        return []
    usings = []
    for keys, element in ManifestDocument(text, "xml").elements():
        if keys[-2] == "Using":
            names = map(str.strip, xml_text(element, "Include").split(";"))
            usings += [(name, xml_text(element, "Alias")) for name in names if name]
    return usings
