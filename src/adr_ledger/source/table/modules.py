"""Java, Kotlin and C#: a module is a top-level declaration, and its edges come from the table of names."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from os.path import commonprefix
from typing import ClassVar

from adr_ledger.model.globs import starting_with
from adr_ledger.source.languages.base import Edge, Modules, TrackedFiles, memoized, standard_kind
from adr_ledger.source.languages.stdlib import CSHARP_NAMESPACES, JAVA
from adr_ledger.source.names import (
    ALONE,
    GUESSED,
    PROJECT_WIDE,
    STDLIB,
    ImportPlace,
    ModulePattern,
    join_dotted,
)
from adr_ledger.source.table.dotnet import DotnetTable
from adr_ledger.source.table.jvm import JvmTable
from adr_ledger.source.table.model import TYPE_KINDS, WHOLE_MODULE
from adr_ledger.source.table.namespaces import NamespaceTable
from adr_ledger.source.table.resolved import ResolvedFile, ResolvedFiles
from adr_ledger.source.table.symbols import Symbol, Type, Use

# Everybody's names start with these, so more segments are needed to tell the project's own.
_DOMAINS = frozenset(("com", "org", "net", "io", "dev", "edu", "gov", "app", "me", "co"))
_JVM_PREFIXES = tuple(name + "." for name in (*JAVA, "kotlin"))


class QualifiedModules(Modules):
    """The modules of a language in which code can use a type without importing it.

    The table reads all that it needs when it is built, so no later result has inputs of its own.
    """

    name_regex = r"[\w$.]+"
    table_class: ClassVar[type[NamespaceTable]]
    vendors: ClassVar[tuple[str, ...]]  # top-level names that are never the project's own
    known_namespaces: ClassVar[frozenset[str]] = frozenset()  # outside ones that could be taken for types

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files, sources, roots)
        self.table = self.table_class(files, sources)
        self._resolved = ResolvedFiles(self.table, self._offered_names)
        self._loaded: set[str] = set()
        self._import_edges: dict[tuple[str, bool], Edge] = {}  # those that are alike in every file

    @abstractmethod
    def is_standard(self, name: str) -> bool:
        """Return whether a name is in the standard library."""

    def class_of_file(self, path: str) -> str:
        """Return the full name of the class that the compiler makes of a whole file, if it makes one."""
        return ""

    @cached_property
    def _file_classes(self) -> dict[str, dict[str, str]]:
        """The file of each such class, by its simple name and then by its full one."""
        classes: dict[str, dict[str, str]] = {}
        for path in self.sources:
            if name := self.class_of_file(path):
                classes.setdefault(name.rpartition(".")[2], {})[name] = path
        return classes

    def _offered_names(self, path: str) -> list[tuple[str, ...]]:
        """Return the namespace, name and kind of all that other files can find in this one."""
        offered: list[tuple[str, ...]] = [each[:3] for each in self.table.tables[path].top_level]
        if file_class := self.class_of_file(path):
            namespace, _, name = file_class.rpartition(".")
            offered.append((namespace, name, "file"))
        return offered

    def name_of(self, path: str) -> str:
        table = self.table.tables[path]
        stem = path.rpartition("/")[2].partition(".")[0]
        types = [(namespace, name) for namespace, name, kind, _ in table.top_level if kind in TYPE_KINDS]
        main = next((each for each in types if each[1] == stem), None)
        return join_dotted(*main or next(iter(types), (self.table.namespace_of(path), stem)))

    @cached_property
    def index(self) -> dict[str, list[str]]:
        index = {name: [path for path, _ in places] for name, places in self.table.top_level.items()}
        for path, name in self.names.items():
            index.setdefault(name, [path])
        return index

    @cached_property
    def _own_prefixes(self) -> list[Sequence[str]]:
        """The leading segments that the project's namespaces share, such as `com.acme.shop` or `Shop`."""
        groups: dict[tuple[str, ...], list[list[str]]] = {}
        for namespace in {name for table in self.table.tables.values() for name in table.namespaces}:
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
        # A library of the same company has the project's prefix, and shows itself by being imported.
        return self._has_own_prefix(name) and not self._is_imported(name)

    @memoized
    def _is_imported(self, name: str) -> bool:
        """Return whether any file imports a name, or something below it."""
        word = name.rpartition(".")[2]
        for path, table in self.table.tables.items():
            imports = self.table.table(path).imports() if table.may_import(word) else ()
            if any(f"{each.name}.".startswith(f"{name}.") for each in imports):
                return True
        return False

    def _has_own_prefix(self, name: str) -> bool:
        return any(name.split(".")[: len(prefix)] == prefix for prefix in self._own_prefixes)

    def exists(self, pattern: ModulePattern) -> bool:
        if pattern.text.startswith(ALONE) and any(map(pattern.covers, self.table.namespaces)):
            return True
        return super().exists(pattern)

    def has_member(self, pattern: ModulePattern) -> bool:
        for prefix in pattern.prefixes:
            outer = prefix
            while outer and outer not in self.table.top_level:
                outer = outer.rpartition(".")[0]
            holders = [outer] if outer else starting_with(prefix, sorted(self.table.top_level))
            for path in {path for name in holders for path in self.index[name]}:
                may_have = outer or self.table.tables[path].may_declare(self._last_word(pattern))
                if may_have and any(map(pattern.covers, self._member_names(path))):
                    return True
        return False

    def _member_names(self, path: str) -> Iterator[str]:
        """Yield the full name of all that a file declares, and of each member that its types inherit."""
        for symbol in self.table.symbols(path):
            yield symbol.full_name
            for ancestor, _ in self.table.ancestors(symbol) if symbol.declared.supertypes else ():
                for member in ancestor.symbol.members if ancestor.symbol else ():
                    yield f"{symbol.full_name}.{member.name}"

    def load(self, paths: Collection[str]) -> None:
        """Scan these files together, and then the files that they import."""
        paths = set(paths) - self._loaded
        self._loaded |= paths
        self.files.load(paths)
        self.table.load(paths)
        unresolved = (path for path in paths if not self._resolved.get(path))
        names = {each.name for path in unresolved for each in self.table.table(path).imports()}
        self.table.load(path for name in names for path, _ in self.table.top_level.get(name, ()))

    def partly_parsed(self, scope: Collection[str], resolved: Collection[str]) -> set[str]:
        # A file with a sound head counts only if this check needs the rest, whatever another has parsed.
        self.table.load(scope)
        found = {path for path in self.files.partial if path in scope or path not in self.table.heads}
        return found.union(*[self._resolve_file(path).partly_parsed for path in resolved])

    def resolve(self, path: str) -> list[Edge]:
        return self._resolve_file(path).edges

    def _resolve_file(self, path: str) -> ResolvedFile:
        """Return an edge for each import of a file, and for each other type that its code uses."""
        if known := self._resolved.get(path):
            return known
        edges: list[Edge] = []
        opened: dict[str, ImportPlace] = {}
        whole_modules = []
        for each in self.table.table(path).imports():
            if each.alias == WHOLE_MODULE:
                whole_modules.append((each.place[0], each.name))
            name = self.table.imported_name(each, path)
            edges.append(self._edge_of_import(path, each.place, name, is_namespace=each.alias == "*"))
            if each.alias == "*":
                opened.setdefault(name, each.place)

        imported = {edge.imported for edge in edges}
        seen = set(imported)
        roots = {name.partition(".")[0] for name in seen}.union(self.vendors, _DOMAINS)
        words: set[str] = set()
        holders: set[tuple[str, ...]] = set()
        followed: dict[int, Sequence[Use]] = {}  # references that are written alike share one list of uses
        for _, place, uses in self.table.uses(path):
            if id(uses) in followed:
                continue
            followed[id(uses)] = uses
            for use in uses:
                name, symbol, guesses = use.type.name, use.type.symbol, use.type.opened
                words.add(use.member)
                holders.add(guesses or (name,))
                if guesses or name not in imported:
                    words.add(name[len(symbol.outermost.full_name) :] if symbol else name)
                if name in seen or use.is_inherited:
                    continue
                if edge := self._edge_of_use(path, place, use, seen, opened, roots):
                    edges.append(edge)
        partly_parsed = self.table.partly_parsed_among(self._types_behind(path, chain(*followed.values())))
        resolved = ResolvedFile(
            edges, opened, whole_modules, " ".join(words), set().union(*holders), partly_parsed, {}
        )
        self._resolved.add(path, resolved)
        return resolved

    def _types_behind(self, path: str, uses: Iterable[Use]) -> Iterator[Type]:
        """Yield the types of a file's uses, and the ancestors in which it may have looked for a member."""
        searched = {each for each in self.table.symbols(path) if each.declared.supertypes}
        for use in uses:
            yield use.type
            if use.member and use.type.symbol:
                searched.add(use.type.symbol)
        for symbol in searched:
            yield from (each for each, _ in self.table.ancestors(symbol))

    def _edge_of_import(self, path: str, place: ImportPlace, name: str, *, is_namespace: bool) -> Edge:
        """Return the edge to the top-level declaration that is or holds a name, or else to the name."""
        if known := self._import_edges.get((name, is_namespace)):
            if known.imported in self.table.top_level:
                self.table.leads[path].update(known.files)
            return Edge(path, place, *known[2:])
        module = "" if name in self.table.namespaces else name
        while module and module not in self.table.top_level:
            module = module.rpartition(".")[0]
        if own := self.table.declared(module, path):
            edge = self._own_edge(path, place, own[0])
        else:
            edge = self._outside_edge(path, place, name, is_namespace=is_namespace)
        if not module or (own and self.table.is_unique(module)):
            self._import_edges[name, is_namespace] = edge
        return edge

    def _edge_of_use(
        self,
        path: str,
        place: ImportPlace,
        use: Use,
        seen: set[str],
        opened: Mapping[str, ImportPlace],
        roots: Collection[str],
    ) -> Edge | None:
        """Return the edge to a used type, unless one of the edges `seen` stands for it or it is unknown."""
        name = use.type.name
        if use.type.symbol:
            own = use.type.symbol.outermost
            is_new = own.path != path and own.full_name not in seen
            seen.update((name, own.full_name))
            if not is_new:
                return None
            if own.namespace in opened:
                return self._own_edge(path, opened[own.namespace], own)._replace(stated=own.namespace)
            return self._own_edge(path, place, own)
        if classes := self._file_classes.get(name.rpartition(".")[2]):
            for full_name in sorted(classes.keys() & use.type.full_names):
                seen.add(name)
                return self._outside_edge(path, place, full_name, is_namespace=False)
        if "." not in name or (use.type.opened and not use.is_written):
            return None
        seen.add(name)
        outer = name.rpartition(".")[0]
        if outer in seen and outer not in opened:  # a nested type or a member of an import
            return None
        edge = self._outside_edge(path, place, name, is_namespace=False)
        is_module = self._has_own_prefix(name) or (name.count(".") > 1 and name.partition(".")[0] in roots)
        if use.is_written and not (is_module and not name.islower()):
            return edge._replace(kinds=edge.kinds | GUESSED)
        return edge

    def _own_edge(self, path: str, place: ImportPlace, own: Symbol) -> Edge:
        namesakes = self.table.declared(own.full_name, path)
        files = tuple(dict.fromkeys(part.path for each in namesakes for part in self.table.parts(each)))
        return Edge(path, place, 0, own.full_name, files or (own.path,), package=own.namespace)

    def _outside_edge(self, path: str, place: ImportPlace, name: str, *, is_namespace: bool) -> Edge:
        names = name.split(".")
        length = self.table.outside_type_length(names)
        package = name if is_namespace and length == len(names) else ".".join(names[: length - 1])
        file = self._file_classes.get(names[length - 1], {}).get(".".join(names[:length]))
        kinds = standard_kind(self.is_standard(name))
        return Edge(path, place, kinds, name, (file,) if file else (), package=package)

    def implicit_edges(
        self, path: str, sought: Sequence[ModulePattern], scope: Collection[str]
    ) -> Iterator[Edge]:
        if not sought:
            return
        resolved = self._resolve_file(path)
        for pattern in sought:
            if pattern.text == STDLIB or self._last_word(pattern) not in resolved.words:
                continue
            if pattern.text not in resolved.finer and self._may_reach(resolved, pattern):
                resolved.finer[pattern.text] = list(self._finer_edges(path, pattern))
                self._resolved.add(path, resolved)
            yield from resolved.finer.get(pattern.text, ())

    def used_names(self, path: str) -> str:
        resolved = self._resolve_file(path)
        return " ".join((resolved.words, *resolved.holders))

    def _may_reach(self, resolved: ResolvedFile, pattern: ModulePattern) -> bool:
        """Return false if none of a file's uses can have a full name that starts as a pattern does."""
        for prefix in pattern.prefixes:
            if any(holder.startswith(prefix) for holder in resolved.holders):
                return True
            names = prefix.split(".")
            for count, name in enumerate(names):
                is_spelled = name.removesuffix(self.table.type_suffixes[-1]) in resolved.words
                if is_spelled and ".".join(names[:count]) in resolved.holders:
                    return True
        return False

    def _last_word(self, pattern: ModulePattern) -> str:
        """Return some text that is in the name of every type or member that a pattern names."""
        return _longest_of_last_segment(pattern.expansions[0], self.table.type_suffixes[-1])

    def _finer_edges(self, path: str, pattern: ModulePattern) -> Iterator[Edge]:
        """Yield a file's uses of the members, nested types and unqualified outside types that are sought.

        A type counts once, and a member wherever it is used.
        """
        if pattern.expansions[0] in self.known_namespaces:
            return
        edges, opened, *_ = self._resolve_file(path)
        reported = [edge.imported + "." for edge in edges if pattern.covers(edge.imported)]
        types: set[str] = set()
        for _, place, uses in self.table.uses(path):
            for use in uses:
                namespace, found = self._match_use(use, pattern, opened)
                if not found or found in types:
                    continue
                if not use.type.opened and any(_are_nested(found + ".", each) for each in reported):
                    continue
                is_type = not use.member and not use.is_call
                if is_type and (use.type.symbol or "." not in use.type.name):
                    types.add(found)
                kinds = standard_kind(self.is_standard(found))
                yield Edge(path, opened.get(namespace, place) if found in types else place, kinds, found)

    def _match_use(self, use: Use, pattern: ModulePattern, opened: Collection[str]) -> tuple[str, str]:
        """Return the namespace in which a pattern names a use, and the name, or two empty strings.

        A wildcard would fit any field or unknown word. So a pattern names a member only after a type that it
        spells out, and a wildcard fits an unknown word only in an outside namespace that the file opens.
        """
        segments = pattern.expansions[0].split(".")
        is_spelled_out = "*" not in "".join(segments[:-1])
        word = use.type.name.partition(".")[0]
        prefixes = tuple(pattern.prefixes)
        for namespace, name in self._spellings(use, prefixes):
            found = name.startswith(prefixes) and pattern.match(name)
            if not found and pattern.text.startswith(ALONE) and use.type.opened:
                found = pattern.match(join_dotted(namespace, use.type.name))
            if not found or len(found) <= len(namespace):
                continue
            if use.type.opened:
                is_named = is_spelled_out and any(
                    word + each in segments for each in self.table.type_suffixes
                )
                is_outside = namespace in opened and namespace not in self.table.namespaces
                if is_named or (is_outside and "." not in found[len(namespace) + 1 :] and word[:1].isupper()):
                    return namespace, found
            elif len(found) <= len(use.type.name) or "*" not in segments[-2:][0]:
                return namespace, found
        return "", ""

    def _spellings(self, use: Use, prefixes: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """Yield each full name that a use may have, after the part of it that is only a guess or an edge.

        Of the guesses, only those are yielded that may start with one of the prefixes.
        """
        used = use.type
        if used.symbol:
            yield used.symbol.outermost.full_name, join_dotted(used.name, use.member)
            return
        if not used.opened:  # a nested type has no edge of its own if the type around it is imported
            known = used.name.split(".")[: self.table.outside_type_length(used.name.split("."))]
            yield ".".join(known[:-1]), join_dotted(used.name, use.member)
        for suffix in self.table.type_suffixes:
            for namespace in _nested_with(used.opened, prefixes):
                yield namespace, join_dotted(f"{namespace}.{used.name}{suffix}", use.member)


@lru_cache(maxsize=1024)
def _longest_of_last_segment(name: str, optional_suffix: str) -> str:
    return max(name.rpartition(".")[2].split("*"), key=len).removesuffix(optional_suffix)


def _are_nested(first: str, second: str) -> bool:
    return first.startswith(second) or second.startswith(first)


@lru_cache(maxsize=1024)
def _nested_with(namespaces: tuple[str, ...], prefixes: tuple[str, ...]) -> list[str]:
    return [each for each in namespaces if any(_are_nested(each, prefix) for prefix in prefixes)]


class JvmModules(QualifiedModules):
    table_class = JvmTable
    vendors = ("java", "javax", "jakarta", "jdk", "sun", "kotlin", "kotlinx", "android", "androidx")
    index_module = "package-info"

    def is_standard(self, name: str) -> bool:
        return (name + ".").startswith(_JVM_PREFIXES)

    def class_of_file(self, path: str) -> str:
        # Java calls the top-level functions of `util.kt` through the class `UtilKt`.
        if not path.endswith(".kt"):
            return ""
        stem = path.rpartition("/")[2].removesuffix(".kt")
        return join_dotted(self.table.namespace_of(path), f"{stem[:1].upper()}{stem[1:]}Kt")

    @cached_property
    def _without_types(self) -> dict[str, str]:
        """The module of each Kotlin file with no type. It is named for the file, so no use spells it."""
        names = {path: self.names[path] for path in self.sources if not path.endswith(".java")}
        return {path: name for path, name in names.items() if name not in self.table.top_level}

    def implicit_edges(
        self, path: str, sought: Sequence[ModulePattern], scope: Collection[str]
    ) -> Iterator[Edge]:
        yield from super().implicit_edges(path, sought, scope)
        if not sought:
            return
        resolved = self._resolve_file(path)
        for edge in resolved.edges if self._without_types else ():
            module = self._without_types.get(edge.files[0]) if edge.files else None
            if module and any(each.covers(module) and not each.covers(edge.imported) for each in sought):
                yield edge._replace(imported=module)
        for line, name in resolved.whole_modules:
            if not any(pattern.covers(name) for pattern in sought):
                detail = f"line {line} imports all of the module `{name}`; import its types by name"
                self.files.mark_unreadable(path, "imports what cannot be found", detail)


@lru_cache(maxsize=1024)
def _covered(namespaces: tuple[str, ...], patterns: tuple[ModulePattern, ...]) -> list[str]:
    return [each for each in dict.fromkeys(namespaces) if any(pattern.covers(each) for pattern in patterns)]


class CSharpModules(QualifiedModules):
    table_class = DotnetTable
    table: DotnetTable
    vendors = ("System", "Microsoft")  # projects put extension methods in these
    known_namespaces = CSHARP_NAMESPACES

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] == "System"

    def class_of_file(self, path: str) -> str:
        return self.names[path] if path.endswith(".razor") else ""

    def implicit_edges(
        self, path: str, sought: Sequence[ModulePattern], scope: Collection[str]
    ) -> Iterator[Edge]:
        yield from super().implicit_edges(path, sought, scope)
        yield from self._project_wide_edges(path, sought, scope)

    def _project_wide_edges(
        self, path: str, sought: Sequence[ModulePattern], scope: Collection[str]
    ) -> Iterator[Edge]:
        """Yield a file's uses of the sought outside namespaces that are open in its whole project."""
        if not sought:
            return
        written = {each.name: file for file, each in self.table.global_imports(path) if each.alias == "*"}
        for namespace in _covered((*written, *self.table.implicit_namespaces(path)), tuple(sought)):
            if written.get(namespace) in scope or namespace in self._resolve_file(path).opened:
                continue  # it is reported where it is written
            if self.contains(namespace) and not self.is_standard(namespace):
                continue
            kinds = PROJECT_WIDE | standard_kind(self.is_standard(namespace))
            if place := self.table.first_use(namespace, path):
                yield Edge(path, place, kinds, namespace)
