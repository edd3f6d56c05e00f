"""Finds names in the languages whose files declare their own namespaces: Java, Kotlin and C#.

Only its text says what such a file declares, so every source file is an input of each check.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import ClassVar, NamedTuple

from adr_ledger.source.languages.base import TrackedFiles
from adr_ledger.source.names import join_dotted
from adr_ledger.source.table.model import (
    AWAITED,
    CALLABLE_KINDS,
    CONTAINER_KINDS,
    ELEMENT,
    TYPE_KINDS,
    FileTable,
    Import,
)
from adr_ledger.source.table.resolver import Found, NameTable
from adr_ledger.source.table.scan import head_probe, outline_probe
from adr_ledger.source.table.symbols import Symbol, Type, Use

_TOP_TYPES = ("Object", "Any")

_Place = tuple[str, int]  # a file, and the index of a declaration in it
_Extension = tuple[_Place, str, Symbol]  # with its namespace


class Visible(NamedTuple):
    """The names that need no qualifier in one file or namespace block."""

    bound: dict[str, list[str]]  # the full names that imports bind to each simple name
    enclosing: list[str]  # its own namespaces, nearest first
    opened: list[str]  # the namespaces and types that imports open
    holders: list[Symbol]  # the project's types among those
    outside: tuple[str, ...]  # the namespaces from which a name that the project lacks may come


class NamespaceTable(NameTable):
    """The table of a language in which code can use a type without importing it."""

    type_suffixes: ClassVar[tuple[str, ...]] = ("",)  # what code may leave off the end of a type's name
    primitives: ClassVar[dict[str, Type]] = {}  # the types that are keywords
    nests_namespaces: ClassVar[bool] = False  # whether a namespace sees into those around it
    infers_member_types: ClassVar[bool] = False  # whether a member may take its type from its value
    has_conditional_imports: ClassVar[bool] = False  # whether a build picks among the imports of one name

    def __init__(self, files: TrackedFiles, sources: Sequence[str]) -> None:
        super().__init__(files)
        self.tables = _quickest_tables(files, sources)  # to search in; `table` gives one to unpack
        self.heads = frozenset(path for path, table in self.tables.items() if table.is_head)
        self._outlines = {path: table for path, table in self.tables.items() if not table.is_head}
        self.top_level: dict[str, list[_Place]] = {}  # by full name
        self._extensions: dict[str, list[tuple[str, _Place]]] = {}  # by name, each with its namespace
        self.namespaces: set[str] = set()  # with all those above them
        for path, table in self.tables.items():
            for namespace, name, kind, index in table.top_level:
                if kind != "method":
                    self.top_level.setdefault(join_dotted(namespace, name), []).append((path, index))
                if kind not in TYPE_KINDS:
                    self._extensions.setdefault(name, []).append((namespace, (path, index)))
            for namespace in table.namespaces:
                self.add_namespace(namespace)
        self._declared_in: dict[str, set[str]] = {}  # the namespaces that have each simple name
        for full_name in self.top_level:
            namespace, _, name = full_name.rpartition(".")
            self._declared_in.setdefault(name, set()).add(namespace)
        # For each file, those that its names have led to. Its result depends on them and on no other.
        self.leads: defaultdict[str, set[str]] = defaultdict(set)
        self._namesakes: dict[str, dict[str, list[_Place]]] = {}  # by full name and project
        self._wholes: dict[tuple[str, str], list[Symbol]] = {}  # the same, with first parts only
        self._parts: dict[Symbol, list[Symbol]] = {}
        self._extending: dict[str, dict[str, list[_Extension]]] = {}  # by name and extended type
        self._asked_for: set[tuple[str, str]] = set()  # each file, with a name of extensions that it calls
        # By import, the type that it gives to any file, and the file that declares it, if any does.
        self._imported_types: dict[str, tuple[Found, str]] = {}
        self._visible: dict[Symbol, Visible] = {}
        self._inherits_from: dict[Symbol, tuple[str, ...]] = {}

    def shared_names(self) -> list[object]:
        """Return all that can change what a file's names mean, though the file does not spell it."""
        return [sorted({name for table in self.tables.values() for name in table.namespaces})]

    def _declared_at(self, place: _Place, full_name: str) -> list[Symbol]:
        """Return a top-level declaration, or none if a syntax error after the file's head has hidden it."""
        path, index = place
        if path not in self.heads:
            return [self.symbols(path)[index]]
        return [each for each in self.symbols(path)[0].members if each.full_name == full_name][:1]

    def add_namespace(self, namespace: str) -> None:
        while namespace and namespace not in self.namespaces:
            self.namespaces.add(namespace)
            namespace = namespace.rpartition(".")[0]

    def table(self, path: str) -> FileTable:
        if path not in self._outlines:
            self.load([path])
        return self._outlines[path]

    def load(self, paths: Iterable[str]) -> None:
        if heads := sorted(self.heads.intersection(paths).difference(self._outlines)):
            scans = self.files.scans_at_hand(heads, outline_probe)
            scans |= self.files.quicker_scans([path for path in heads if path not in scans], outline_probe)
            self._outlines |= {path: FileTable(*scan) for path, scan in scans.items()}

    def partly_parsed_among(self, types: Iterable[Type]) -> set[str]:
        """Return the files that declare one of these types, and have a syntax error after their head."""
        paths = set()
        for each in types if self.heads else ():
            if each.symbol:
                paths.add(each.symbol.path)
            elif each.name.rpartition(".")[2] in self._declared_in:  # an error may have hidden it
                paths.update(path for name in each.full_names for path, _ in self.top_level.get(name, ()))
        self.load(paths)
        return paths & self.files.partial & self.heads

    def whole_table(self, path: str) -> FileTable:
        return super().table(path)

    def namespace_of(self, path: str) -> str:
        """Return the first namespace of a file."""
        return self.tables[path].namespaces[0]

    def enclosing(self, namespace: str) -> list[str]:
        """Return the namespaces whose types need no import in this one, nearest first."""
        if not self.nests_namespaces:
            return [namespace]
        names = namespace.split(".") if namespace else []
        return [".".join(names[:count]) for count in range(len(names), -1, -1)]

    def implicit_namespaces(self, path: str) -> Sequence[str]:
        """Return the namespaces that are open in a file without any import."""
        return ()

    def global_imports(self, path: str) -> Sequence[tuple[str, Import]]:
        """Return the imports that hold for a file's whole project, each with the file that has it."""
        return ()

    def project_of(self, path: str) -> str:
        """Return the folder of the unit that a file is compiled in."""
        return ""

    def outside_type_length(self, names: Sequence[str]) -> int:
        """Return how many of an outside dotted name's segments name a type, and not its members."""
        return len(names)

    def is_full_name(self, name: str) -> bool:
        """Return whether an outside name is plainly written in full."""
        return False

    def declared(self, full_name: str, seen_from: str) -> list[Symbol]:
        """Return the top-level declarations of a name, and of a partial type only the first part.

        Of several, those nearest to a file are meant.
        """
        places = self.top_level.get(full_name)
        if not places:
            return []
        if self.is_unique(full_name):
            self.leads[seen_from].add(places[0][0])
            return self._declared_at(places[0], full_name)
        symbols = self._declared_by(self.project_of(seen_from), full_name)
        if "." not in full_name:
            # Many projects have a `Program` in no namespace, and none sees another's. Nor does a script.
            symbols = [each for each in symbols if each.path == seen_from or not each.path.endswith(".kts")]
        elif not symbols:
            projects = self._namesakes[full_name]
            symbols = [each for project in projects for each in self._declared_by(project, full_name)]
        self.leads[seen_from].update(each.path for each in symbols)
        self.leads[seen_from].update(path for path, _ in places if path in self.heads)
        if len(symbols) > 1:
            symbols = [
                each for each in symbols if each.path == seen_from or each.declared.visibility != "private"
            ]
            symbols.sort(key=lambda each: -_shared_folders(each.path, seen_from))
        return symbols

    def is_unique(self, full_name: str) -> bool:
        """Return whether a top-level name means the same one declaration in every file."""
        return len(self.top_level[full_name]) == 1 and "." in full_name

    def _declared_by(self, project: str, full_name: str) -> list[Symbol]:
        """Return one project's top-level declarations of a name, with first parts only."""
        if full_name not in self._namesakes:
            by_project = self._namesakes[full_name] = {}
            for place in self.top_level.get(full_name, ()):
                by_project.setdefault(self.project_of(place[0]), []).append(place)
        if (full_name, project) not in self._wholes:
            places = self._namesakes[full_name].get(project, ())
            symbols = [each for place in places for each in self._declared_at(place, full_name)]
            self._join_parts(symbols)
            self._wholes[full_name, project] = [
                each for each in symbols if each not in self._parts or self._parts[each][0] is each
            ]
        return self._wholes[full_name, project]

    def _join_parts(self, namesakes: Iterable[Symbol]) -> None:
        """Record which of these declarations are parts of one type."""
        types: dict[tuple[int, str], list[Symbol]] = {}
        for each in sorted(filter(_is_part, namesakes), key=lambda each: (each.path, each.declared.place)):
            is_local = each.declared.visibility == "private" and each.outermost is each
            key = len(each.declared.type_parameters), each.path if is_local else ""
            parts = self._parts[each] = types.setdefault(key, [])
            parts.append(each)
            self.leads[parts[0].path].add(each.path)
            self.leads[each.path].add(parts[0].path)

    def parts(self, symbol: Symbol) -> Sequence[Symbol]:
        if "partial" not in symbol.declared.modifiers or symbol.kind not in TYPE_KINDS or not symbol.owner:
            return (symbol,)
        if symbol not in self._parts:
            if symbol.owner.kind in CONTAINER_KINDS:
                self._declared_by(self.project_of(symbol.path), symbol.full_name)
            else:
                self._join_parts(self.members(symbol.owner)[symbol.name])
        return self._parts.get(symbol) or (symbol,)

    def visible(self, at: Symbol) -> Visible:
        """Return the names that need no qualifier around a symbol."""
        while at.kind not in CONTAINER_KINDS and at.owner:
            at = at.owner
        if at not in self._visible:
            symbols, around = self.symbols(at.path), list(at.outwards())
            bound: dict[str, list[str]] = {}
            owners: dict[str, int] = {}
            for each in self.table(at.path).imports():
                if symbols[each.owner] not in around:
                    continue
                if each.alias != "*" and owners.setdefault(each.alias, each.owner) < each.owner:
                    owners[each.alias], bound[each.alias] = each.owner, []  # it hides one further out
                bound.setdefault(each.alias, []).append(self.imported_name(each, at.path))
            for _, each in self.global_imports(at.path):
                bound.setdefault(each.alias, []).append(each.name)
            opened = list(dict.fromkeys((*bound.pop("*", ()), *self.implicit_namespaces(at.path))))
            enclosing = self.enclosing(at.full_name)
            outside = tuple(name for name in (*opened, *enclosing) if name and name not in self.top_level)
            visible = self._visible[at] = Visible(bound, enclosing, opened, [], outside)
            visible.holders.extend(filter(None, (self._own_type(name, at) for name in opened)))
        return self._visible[at]

    def imported_name(self, imported: Import, path: str) -> str:
        """Return the full name of an import, which may be written relative to the namespace around it."""
        if imported.owner:
            first = imported.name.partition(".")[0]
            for outer in self.enclosing(self.symbols(path)[imported.owner].full_name):
                if f"{outer}.{first}" in self.namespaces or f"{outer}.{first}" in self.top_level:
                    return f"{outer}.{imported.name}"
        return imported.name.removeprefix("global::")

    def find_outer(self, steps: Sequence[str], at: Symbol, *, is_type: bool, arity: int = 0) -> Found:
        first, slash, count = steps[0].partition("/")
        if first in self.primitives:
            return Found(1, self.primitives[first])
        if first.startswith("global::"):
            return self.find_global([first.removeprefix("global::"), *steps[1:]], at, arity)
        visible = self.visible(at)
        for suffix in self.type_suffixes if is_type else ("",):
            spelled = [first + suffix + slash + count, *steps[1:]] if suffix else steps
            targets = visible.bound.get(first + suffix, ())
            if len(targets) > 1 and self.has_conditional_imports:
                meanings = (
                    self._find_imported(each, spelled, at, arity, is_type=is_type) for each in targets
                )
                if readings := list(filter(None, meanings)):
                    return readings[0]._replace(others=readings[1:])
            for target in targets:
                if found := self._find_imported(target, spelled, at, arity, is_type=is_type):
                    return found
            if found := self._find_visible(spelled, at, arity, is_type=is_type):
                return found

        # Nothing in scope declares the name, so it is a full one or comes from outside.
        found = self.find_global(steps, at, arity)
        if not found.type or found.type.symbol or self.is_full_name(found.type.name):
            return found
        return Found(
            found.steps, Type(found.type.name, opened=visible.outside + self._outside_supertypes(at))
        )

    def _find_imported(
        self, target: str, steps: Sequence[str], at: Symbol, arity: int, *, is_type: bool
    ) -> Found | None:
        """Return what the first step means through an import that binds its name, if it fits."""
        if is_type and target in self._imported_types:
            known, path = self._imported_types[target]
            if path:
                self.leads[at.path].add(path)
            return known
        names = target.split(".")
        if target in self.namespaces and target not in self.top_level:
            return self._find_below(names, steps[1:], at, arity, taken=1)
        word, slash, count = steps[0].partition("/")
        step = names[-1] + slash + count
        if found := self._found(target, step, at, 1, arity, is_type=is_type):
            if is_type and self.is_unique(target):
                self._imported_types[target] = found, self.top_level[target][0][0]
            return found
        length, outer, *_ = self.find_global(names, at)
        if outer is None:
            return None
        for position in range(length, len(names)):
            name = names[position]
            nested = outer.symbol and self.nested_type(outer.symbol, name)
            if not nested and position == len(names) - 1 and not is_type:
                if outer.symbol and (members := self.matching(outer.symbol, step)):
                    return Found(1, None, [member for _, member in members])
                if word == name and (slash or not name[0].isupper() or name.isupper()):
                    return Found(0, outer)
            outer = nested or Type(f"{outer.name}.{name}")
        if self.top_level.keys().isdisjoint(accumulate(names, join_dotted)):
            self._imported_types[target] = Found(1, outer), ""
        return Found(1, outer)

    def _find_visible(self, steps: Sequence[str], at: Symbol, arity: int, *, is_type: bool) -> Found | None:
        """Return what the first steps mean in the enclosing namespaces, or in what imports have opened."""
        visible = self.visible(at)
        word = steps[0].partition("/")[0]
        if having := self._declared_in.get(word):
            names = (
                join_dotted(each, word) for each in (*visible.enclosing, *visible.opened) if each in having
            )
            candidates = [self._found(name, steps[0], at, 1, arity, is_type=is_type) for name in names]
            if found := list(filter(None, candidates)):
                return min(found, key=lambda each: _misfit(each, at, arity if is_type else 0))
        if self.nests_namespaces and len(steps) > 1:
            for namespace in visible.enclosing:
                if f"{namespace}.{word}" in self.namespaces:
                    return self._find_below(namespace.split("."), steps, at, arity, taken=0)
        for holder in sorted(visible.holders, key=lambda holder: word not in self.members(holder)):
            if nested := self.nested_type(holder, word):
                return Found(1, nested)
            if not is_type and self.matching(holder, steps[0]):
                return Found(0, Type(holder.full_name, holder))
        return None

    def _find_below(
        self, names: list[str], steps: Sequence[str], at: Symbol, arity: int, *, taken: int
    ) -> Found:
        """Return what some steps name in a namespace, for which `taken` earlier steps stand."""
        found = self.find_global([*names, *steps], at, arity)
        return found._replace(steps=max(1, found.steps - len(names) + taken))

    def _outside_supertypes(self, at: Symbol) -> tuple[str, ...]:
        """Return the outside types whose members the code in a declaration inherits."""
        if at in self._inherits_from:
            return self._inherits_from[at]
        types = (each for each in at.outwards() if each.declared.supertypes)
        outside = (each for symbol in types for each, _ in self.ancestors(symbol) if not each.symbol)
        names = tuple(name for each in outside for name in each.full_names)
        if not self._depth:  # else one of the supertypes may be in the middle of being resolved
            self._inherits_from[at] = names
        return names

    def find_global(self, steps: Sequence[str], at: Symbol, arity: int = 0) -> Found:
        names: list[str] = []
        name = ""
        for step in steps:
            if step in (ELEMENT, AWAITED):
                break
            word, is_call, _ = step.partition("/")
            name = join_dotted(name, word)
            if name in self.top_level and (found := self._found(name, step, at, len(names) + 1, arity)):
                return found
            if is_call and names:
                break
            names.append(word)
            if is_call:
                break
        length = self.outside_type_length(names)
        return Found(length, Type(".".join(names[:length])))

    def _found(
        self, full_name: str, step: str, at: Symbol, steps: int, arity: int, *, is_type: bool = False
    ) -> Found | None:
        """Return the top-level type of a name, or else the functions or the property that a step means."""
        if full_name not in self.top_level:
            return None
        symbols = self.declared(full_name, at.path)
        if types := [each for each in symbols if each.kind in TYPE_KINDS or each.kind == "alias"]:
            best = next((each for each in types if len(each.declared.type_parameters) == arity), types[0])
            return Found(steps, Type(full_name, self.parts(best)[0]))
        members = [each for each in symbols if (each.kind in CALLABLE_KINDS) == ("/" in step)]
        return Found(steps, None, members) if members and not is_type else None

    def _own_type(self, name: str, at: Symbol) -> Symbol | None:
        """Return the project's type, nested or not, that has this full name."""
        if name in self.namespaces:
            return None
        names = name.split(".")
        found = self.find_global(names, at)
        current = found.type
        for nested in names[found.steps :]:
            current = self.nested_type(current.symbol, nested) if current and current.symbol else None
        return current.symbol if current else None

    def find_extensions(self, step: str, receiver: Type | None, at: Symbol) -> list[Use]:
        word, slash, count = step.partition("/")
        if word not in self._extensions:
            return []
        visible = self.visible(at)
        in_scope = {*visible.enclosing, *visible.opened, *visible.bound.get(word, ())}
        uses = []
        if (at.path, word) not in self._asked_for:
            self._asked_for.add((at.path, word))
            self.leads[at.path].update(path for _, (path, _) in self._extensions[word])
        for _, namespace, symbol in self._extensions_for(word, receiver):
            holder = symbol.outermost
            if in_scope.isdisjoint((namespace, holder.full_name)):
                continue
            if (symbol.kind in CALLABLE_KINDS) != bool(slash):
                continue
            # C# declares the receiver as a first parameter.
            if count and not symbol.accepts(int(count) + (holder is not symbol)):
                continue
            if self._may_extend(symbol, receiver):
                member = "" if holder is symbol else word
                uses.append(Use(Type(holder.full_name, holder), member, symbol, is_written=True))
        return uses

    def _extensions_for(self, word: str, receiver: Type | None) -> list[_Extension]:
        """Return the extensions of a name, in order, without those of the project's unrelated types."""
        if word not in self._extending:
            by_type: dict[str, list[_Extension]] = {}
            for namespace, place in self._extensions[word]:
                symbol = self.symbols(place[0])[place[1]]
                if symbol.declared.receiver:
                    extended = self.resolve_type(symbol.declared.receiver, symbol)
                    is_own = extended.symbol and extended.name not in _TOP_TYPES
                    by_type.setdefault(extended.name if is_own else "", []).append((place, namespace, symbol))
            self._extending[word] = by_type
        by_type = self._extending[word]
        names: Iterable[str] = by_type
        if receiver:
            ancestors = self.ancestors(receiver.symbol) if receiver.symbol else []
            names = {"", receiver.name, *(each.name for each, _ in ancestors)}
        return sorted((each for name in names for each in by_type.get(name, ())), key=lambda each: each[0])

    def _may_extend(self, extension: Symbol, receiver: Type | None) -> bool:
        """Return whether an extension can be called on a type, as far as the source tells."""
        extended = self.resolve_type(extension.declared.receiver, extension)
        if extended.is_parameter and extended.arguments:
            extended = extended.arguments[0]
        if receiver is None or extended.is_parameter or extended.name in (*_TOP_TYPES, receiver.name):
            return True
        if receiver.symbol:
            ancestors = [each for each, _ in self.ancestors(receiver.symbol)]
            if extended.symbol:
                return any(each.name == extended.name for each in ancestors)
            return receiver.symbol.kind == "enum" or any(not each.symbol for each in ancestors)
        if extended in self.primitives.values():
            return not receiver.arguments and receiver not in self.primitives.values()
        return not extended.symbol


def _quickest_tables(files: TrackedFiles, sources: Sequence[str]) -> dict[str, FileTable]:
    """Return the fullest table of each file that is at hand, or else that of its head."""
    tables = {
        path: FileTable(imports, packed, is_partial)
        for path, (imports, packed, is_partial) in files.scans_at_hand(sources, outline_probe).items()
        # A syntax error can make a file seem to declare other names than its head does.
        if not (is_partial and path.endswith(".java"))
    }
    heads = files.quicker_scans([path for path in sources if path not in tables], head_probe)
    return {path: tables.get(path) or FileTable(*heads[path]) for path in sources}


def _is_part(symbol: Symbol) -> bool:
    return "partial" in symbol.declared.modifiers and symbol.kind in TYPE_KINDS


def _misfit(found: Found, at: Symbol, arity: int) -> bool:
    """Return whether a type of the right name is passed over if there is another."""
    symbol = found.type.symbol if found.type else None
    if symbol is None:
        return False
    if symbol.declared.visibility == "package":
        return symbol.namespace != at.namespace
    return arity > 0 and len(symbol.declared.type_parameters) != arity


def _shared_folders(first: str, second: str) -> int:
    pairs: Iterable[tuple[str, str]] = zip(first.split("/"), second.split("/"), strict=False)
    return next((count for count, (one, other) in enumerate(pairs) if one != other), 1 << 20)
