"""Finds names in the languages where a name is declared in a file or imported into it.

These are Python, JavaScript, TypeScript, Go and Rust. Only the files that a name leads to are read, so each
check has a table of its own, which records them. Functions are values here, so a chain does not mark calls.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import ClassVar

from adr_ledger.model.errors import PastLimit
from adr_ledger.source.languages.base import FileRead, Modules
from adr_ledger.source.names import EMPTY_SCAN, ImportScan, join_dotted
from adr_ledger.source.table.model import (
    ATTACHED,
    AWAITED,
    COMPOUND,
    ELEMENT,
    EXPORTED,
    IN_SCOPE,
    MEMBER,
    NEW,
    RECORD,
    STRUCTURAL,
    TYPE_KINDS,
    Declaration,
    FileTable,
    Import,
)
from adr_ledger.source.table.resolver import Found, NameTable
from adr_ledger.source.table.scan import table_requests
from adr_ledger.source.table.searches import Binding, Meaning, Module, Searches
from adr_ledger.source.table.symbols import Symbol, Type, Use, as_readings
from adr_ledger.source.table.wildcards import FEW, Wildcards

MAX_MEANINGS = 100  # of one name, each of which takes a search of its own

_ANY_NAME = "*"  # which is also a wildcard import's alias
_MAX_TYPE_PARTS = 64


class Unpacked:
    """The files' tables and symbols, which all checks of one tree share."""

    def __init__(self) -> None:
        self.scans: dict[str, ImportScan] = {}
        self.symbols: dict[str, list[Symbol]] = {}


class ModuleTable(NameTable):
    """The table of a language whose imports its `Modules` resolves."""

    passes_on: ClassVar[str] = "*"  # the alias of an import that gives other files all of a module's names
    sees_class_scope: ClassVar[bool] = False  # whether a type in a class's body may name the class's members
    wrappers: ClassVar[frozenset[str]] = frozenset()  # unions, and others with their arguments' members

    def __init__(self, modules: Modules, scope: Sequence[str], unpacked: Unpacked) -> None:
        super().__init__(modules.files)
        self.modules = modules
        self.lost: set[str] = set()  # the names that lead into the project, and to no declaration there
        self._scope = scope
        self._scans, self._symbols = unpacked.scans, unpacked.symbols
        self._imports: dict[str, dict[str, list[Import]]] = {}  # of each file that was read, by alias
        self._declared: dict[Symbol, dict[str, list[Symbol]]] = {}
        self._namesakes: dict[tuple[Symbol, str, str], list[Symbol]] = {}  # by owner, name and kind
        self._imports_in: dict[tuple[Symbol, str], list[Import]] = {}  # by declaration and alias
        self._bindings_in: dict[tuple[Symbol, str], list[Binding]] = {}
        self._searches = Searches()
        self._wildcards = Wildcards[Module](self)
        self._outside: dict[str, tuple[str, ...]] = {}  # the outside modules that each file opens
        self._naming: dict[tuple[str, ...], dict[str, list[str]]] = {}
        self._attached: dict[str, dict[Symbol, list[Symbol]]] = {}
        self._expanding: set[Symbol] = set()
        self.load(scope)

    @abstractmethod
    def imported(self, written: str, at: Symbol) -> Module:
        """Return the module that an import inside a declaration names."""

    def submodule(self, module: Module, name: str) -> Module | None:
        """Return the project's module of this name directly below another, if code can reach it so."""
        return None

    def implicit(self, name: str, at: Symbol) -> Meaning | None:
        """Return what a name means that its file neither declares nor imports."""
        return None

    def rank(self, binding: Binding) -> tuple[int, ...]:
        """Return the key by which the bindings of one name are sorted: types first, and imports last."""
        return (2,) if isinstance(binding, Import) else (binding.kind not in TYPE_KINDS,)

    def in_force(self, bindings: Sequence[Binding], block: Symbol, at: Symbol | None) -> list[Binding]:
        """Return those of a name's bindings in a block that it may have for `at`, or for another file."""
        return [each for each in bindings[:2] if each is not at][:1]  # the other is the base in `class A(A)`

    def unit_of(self, path: str) -> tuple[str, Sequence[str]]:
        """Return the name and the files of the unit in which blocks may add members to a file's types."""
        return "", ()

    # Reading files

    def load(self, paths: Sequence[str]) -> None:
        scanner = self.files.scanner
        requests = table_requests(sorted(path for path in paths if path not in self._scans))
        scanner.prefetch(requests)
        for group, (probe,) in requests:
            self._scans |= dict.fromkeys(group, EMPTY_SCAN) | scanner.answers(group, probe)

    def table(self, path: str) -> FileTable:
        if path not in self._scans:
            self.load([path])
        imports, packed, _ = self._scans.get(path, EMPTY_SCAN)
        return FileTable(imports, packed if isinstance(packed, tuple) else None)

    def symbols(self, path: str) -> list[Symbol]:
        symbols = super().symbols(path)
        if path not in self._imports:
            self.files.inputs.add(FileRead(path))
            by_alias = self._imports[path] = {}
            for each in self.table(path).imports():
                symbols[each.owner].has_imports = True
                by_alias.setdefault(each.alias, []).append(each)
                self._imports_in.setdefault((symbols[each.owner], each.alias), []).append(each)
            if isinstance(self._scans.get(path, EMPTY_SCAN)[1], str):
                self.files.mark_unreadable(path, "does not parse")
        return symbols

    @property
    def partly_read(self) -> list[str]:
        """The files that were read and have a syntax error."""
        return [path for path in self._imports if self._scans.get(path, EMPTY_SCAN)[2]]

    def module_of(self, path: str, declared: Declaration) -> str:
        return self.modules.name_of(path)

    def declared_in(self, holder: Symbol) -> dict[str, list[Symbol]]:
        """Return what a declaration holds directly, by name."""
        if holder not in self._declared:
            named = self._declared[holder] = {}
            for member in holder.members:
                if ATTACHED not in member.declared.modifiers:
                    named.setdefault(member.name, []).append(member)
        return self._declared[holder]

    def imports_in(self, block: Symbol, alias: str) -> Sequence[Import]:
        """Return the imports that stand directly in a file or a declaration and have this alias."""
        self.symbols(block.path)
        return self._imports_in.get((block, alias), ())

    def blocks_of(self, module: Module) -> list[Symbol]:
        """Return the files or the declaration that a module consists of."""
        return [module.block] if module.block else [self.symbols(path)[0] for path in module.files]

    def names_in(self, module: Module) -> Iterator[str]:
        """Yield each name that a module may have without the help of a wildcard."""
        yield from self._children.get(module.name, ())
        for block in self.blocks_of(module):
            yield from self.declared_in(block)
            yield from (alias.removeprefix(EXPORTED) for alias in self._imports[block.path])

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        """The last steps of the modules directly below each module."""
        children: dict[str, list[str]] = {}
        for name in self.modules.names_and_parents:
            parent, _, child = name.rpartition(self.modules.separator)
            children.setdefault(parent, []).append(child)
        return children

    # Finding names

    def lookup(self, name: str) -> Symbol | None:
        """Return the declaration that a full name leads to, through any re-exports."""
        for cut in range(len(name) - 1, 0, -1):
            paths = self.modules.index.get(name[:cut]) or self.modules.index.get(f"{name[:cut]}/index")
            if paths and name[cut] in ".:":
                steps = name[cut:].replace("::", ".").lstrip(".").split(".")
                meaning, taken = self._walk(Module(name[:cut], tuple(paths), True), steps, 0)
                found = meaning if isinstance(meaning, Symbol) else None
                for step in steps[taken:]:
                    found = next(iter(self.members(found).get(step, ())), None) if found else None
                return found
        return None

    def find_outer(self, steps: Sequence[str], at: Symbol, *, is_type: bool, arity: int = 0) -> Found:
        steps = [part for step in steps for part in step.split("::")] if is_type else steps
        forks_before = len(self._searches.forks)
        first = self._search(steps, at, is_type=is_type)
        found = self._as_found(*first, steps, at, is_type=is_type)
        if len(self._searches.forks) == forks_before:
            return found
        others = [each for each in self._every_search(steps, at, is_type=is_type) if each != first]
        return found._replace(others=[self._as_found(*each, steps, at, is_type=is_type) for each in others])

    def _search(self, steps: Sequence[str], at: Symbol, *, is_type: bool) -> tuple[Meaning, int, bool]:
        """Return what a chain's first steps mean, how many they are, and whether the first is bound."""
        start = self._in_scope(steps[0], at, is_type=is_type)
        return *self._walk(start or Module(steps[0]), steps, 1), start is not None

    def _every_search(
        self, steps: Sequence[str], at: Symbol, *, is_type: bool
    ) -> list[tuple[Meaning, int, bool]]:
        """Search once for each way to choose among the bindings of the names on the way."""
        results = []
        ways: list[tuple[int, ...]] = [()]
        for choices in ways:  # the list grows as it is read
            if len(ways) > MAX_MEANINGS:
                raise PastLimit(f"`{steps[0]}` in {at.path} has over {MAX_MEANINGS} possible meanings")
            with self.searching_afresh(choices):
                results.append(self._search(steps, at, is_type=is_type))
                forks = self._searches.forks
            for position in range(len(choices), len(forks)):
                before = choices + (0,) * (position - len(choices))
                ways += [(*before, choice) for choice in range(1, forks[position])]
        return list(dict.fromkeys(results))

    def _as_found(
        self, meaning: Meaning, taken: int, is_bound: bool, steps: Sequence[str], at: Symbol, *, is_type: bool
    ) -> Found:
        if isinstance(meaning, Module):
            if meaning.is_own or steps[0].startswith("$"):
                self.lost.add(meaning.name)
            return Found(taken, Type(meaning.name, opened=() if is_bound else self._opened_outside(at)))
        if meaning.kind == "alias" and not is_type:
            return Found(taken, self.resolve_type(meaning.declared.type, meaning))
        if meaning.declared.value and meaning.declared.value[1][-1:] == ("TypeVar",):
            return Found(taken, Type(meaning.name, is_parameter=True))
        if is_type and taken < len(steps) and meaning.kind != "alias":
            inner = meaning.kind in TYPE_KINDS and self.nested_type(meaning, steps[taken])
            self.lost.update(() if inner else [".".join([meaning.full_name, *steps[taken:]])])
        if is_type and meaning.kind == "field":  # each assignment is a binding of its own
            return Found(taken, Type(meaning.full_name, meaning))
        if is_type or meaning.kind in TYPE_KINDS:
            return Found(taken, Type(meaning.full_name, self.parts(meaning)[0]))
        return Found(taken, None, [meaning])

    def _walk(self, meaning: Meaning, steps: Sequence[str], taken: int) -> tuple[Meaning, int]:
        """Follow steps through modules as far as a declaration or an outside type, and count them."""
        while taken < len(steps) and steps[taken] not in (ELEMENT, AWAITED, NEW):
            if isinstance(meaning, Symbol) and meaning.kind == "namespace":
                meaning = Module(meaning.full_name, (), True, meaning)
            elif isinstance(meaning, Symbol):
                module = self._module_beside(meaning, meaning.name)
                meaning = module if module and self.member(module, steps[taken]) else meaning
            if isinstance(meaning, Symbol) or (not meaning.is_own and _ends_in_type(meaning.name)):
                break
            meaning = self._member_or_guess(meaning, steps[taken])
            taken += 1
        return meaning, taken

    def _module_beside(self, found: Symbol, name: str) -> Module | None:
        """Return the module that a name also means, where it led to a function.

        Only Rust lets a name mean both, as after `mod parse; pub use parse::parse;`.
        """
        holder = found.namespace if found.kind == "function" and self.modules.separator == "::" else ""
        while holder:
            if module := self.submodule(Module(holder), name):
                return module
            holder = holder.rpartition("::")[0]
        return None

    def _member_or_guess(self, module: Module, name: str) -> Meaning:
        found = self.member(module, name)
        if found is None and name == "default":  # the module itself stands in for it
            return module
        return found or Module(join_dotted(module.name, name), (), module.is_own)

    def _in_scope(self, name: str, at: Symbol, *, is_type: bool) -> Meaning | None:
        for scope in at.outwards():
            if scope.kind in TYPE_KINDS and not (
                is_type and self.sees_class_scope and scope in (at, at.owner)
            ):
                continue
            found = self._in_block(scope, name, "*", at)
            is_nested_type = isinstance(found, Symbol) and found.kind in TYPE_KINDS and found is not at
            if found and (is_nested_type or scope.kind not in TYPE_KINDS):
                return found
        # A function's own imports, since `at` may be the declaration around that function.
        for each in self._imports[at.path].get(name, ()):
            return self._through(each, at.path)
        return self.implicit(name, at)

    def _in_block(self, block: Symbol, name: str, opens: str, at: Symbol | None = None) -> Meaning | None:
        """Return what a name means directly in a file or a declaration. `opens` marks wildcard imports."""
        if bindings := self.in_force(self._bindings(block, name), block, at):
            chosen = self._searches.choose(bindings)
            if isinstance(chosen, Import) and chosen.alias == opens:  # it stands for all the wildcards
                if found := self._through_wildcards(block, name, opens):
                    return found
                if at and self._opened_outside(at):
                    return None
                chosen = bindings[0]
            return self._through(chosen, block.path) if isinstance(chosen, Import) else chosen
        namesakes = self.declared_in(block).get(name)
        if namesakes or name == "super":  # Rust's is this module's parent, and not that of one that it opens
            return namesakes[0] if namesakes else None
        return self._through_wildcards(block, name, opens)

    def _through_wildcards(self, block: Symbol, name: str, opens: str) -> Meaning | None:
        """Return what a block's wildcards bring under a name. What is private or lost comes last."""
        fallback = None
        for opened in self._wildcards.modules_for(name, block, opens):
            found = self.member(opened, name)
            if found and not _is_private_or_lost(found):
                return found
            fallback = fallback or found
        return fallback

    def _bindings(self, block: Symbol, name: str) -> list[Binding]:
        """Return the declarations and imports of a name in a block.

        A variable counts if it names a type, or rebinds the name to more than a stand-in such as `None`.
        """
        if (block, name) not in self._bindings_in:
            namesakes = self.declared_in(block).get(name, ())
            bindings: list[Binding] = [each for each in namesakes if each.kind != "field" or each.is_alias]
            bindings += self.imports_in(block, name)
            if bindings:
                bindings += [each for each in namesakes if each.declared.value and not each.is_alias]
            self._bindings_in[block, name] = sorted(bindings, key=self.rank)
        return self._bindings_in[block, name]

    def opened_by(self, wildcard: Import, path: str) -> Module | None:
        """Return the project's module that a wildcard import opens, if it opens one."""
        opened = self._through(wildcard, path)
        if isinstance(opened, Symbol) and opened.kind == "namespace":
            return Module(opened.full_name, (), True, opened)
        if isinstance(opened, Symbol):
            return self._module_beside(opened, wildcard.name.rpartition(MEMBER)[2])
        exists = opened.files or opened.block or opened.name in self._children
        return opened if opened.is_own and exists else None

    @contextmanager
    def searching_afresh(self, choices: Sequence[int] = ()) -> Iterator[None]:
        """Set aside the search under way, and afterwards forget what was found in the meantime."""
        outer, self._searches = self._searches, Searches(choices)
        try:
            yield
        finally:
            self._searches = outer

    def files_by_name(self, paths: Sequence[str]) -> dict[str, list[str]]:
        """Return which of these files declare or import each name. A wildcard counts as `_ANY_NAME`."""
        if (key := tuple(paths)) not in self._naming:
            by_name = self._naming[key] = {}
            for path in paths:
                declared = self.declared_in(self.symbols(path)[0])
                for name in {*declared, *(alias.removeprefix(EXPORTED) for alias in self._imports[path])}:
                    by_name.setdefault(name, []).append(path)
        return self._naming[key]

    def _through(self, imported: Import, path: str) -> Meaning:
        """Return what an import binds."""
        at = self.symbols(path)[imported.owner]
        written, *members = imported.name.split(MEMBER)
        if written:
            return self._walk(self.imported(written, at), members, 0)[0]

        def in_own_file() -> Meaning:
            start = self._in_scope(members[0], at, is_type=False)
            if start == Module(members[0]):  # an import that starts with the name that it binds
                start = self.implicit(members[0], at)
            return self._walk(start or Module(members[0]), members, 1)[0]

        return self._searches.run((Module(path, block=at), imported.name), in_own_file) or Module(members[0])

    def member(self, module: Module, name: str) -> Meaning | None:
        """Return what one of the project's modules has under a name."""
        if not module.is_own:
            return None
        # It may come back to itself and find nothing, as with `from . import db` in a package's own file.
        found = self._searches.run(
            (module, name), lambda: next(filter(None, self._candidates(module, name)), None)
        )
        return found or self.submodule(module, name)

    def _candidates(self, module: Module, name: str) -> Iterator[Meaning | None]:
        if module.block:
            yield self._in_block(module.block, name, self.passes_on)
        paths: Sequence[str] = module.files
        if len(paths) >= FEW:
            by_name = self.files_by_name(paths)
            paths = sorted({*by_name.get(name, ()), *by_name.get(_ANY_NAME, ())})
        for path in paths:
            file = self.symbols(path)[0]
            for each in self._imports[path].get(EXPORTED + name, ()):
                yield self._through(each, path)
            yield self._in_block(file, name, self.passes_on)

    def _opened_outside(self, at: Symbol) -> tuple[str, ...]:
        if at.path not in self._outside:
            opened = (self._through(each, at.path) for each in self._imports[at.path].get("*", ()))
            names = (each.name for each in opened if isinstance(each, Module) and not each.is_own)
            self._outside[at.path] = tuple(dict.fromkeys(names))
        return self._outside[at.path]

    def _find_value(self, step: str, at: Symbol) -> Found | None:
        return None  # a member is never in scope by its bare name

    def _find_type(self, name: str, at: Symbol, *, in_header: bool) -> Found | None:
        if name == "Self":
            return Found(1, self._this(at, is_super=False))
        if any(name in dict(scope.declared.type_parameters) for scope in at.outwards()):
            return super()._find_type(name, at, in_header=in_header)
        return None

    def _aliased(self, alias: Symbol, arguments: tuple[Type, ...]) -> Type:
        """Expand an alias, which may name itself, or double in size with each alias that it names."""
        if alias in self._expanding:
            return Type(alias.full_name, alias, arguments)
        self._expanding.add(alias)
        expanded = super()._aliased(alias, arguments)
        self._expanding.remove(alias)
        return as_readings([_flat_if_large(expanded), Type(alias.full_name, alias)])  # a rule may name either

    # Members

    def matching(self, symbol: Symbol, step: str) -> list[tuple[Type, Symbol]]:
        for holder in (Type(symbol.full_name, symbol), *(each for each, _ in self.ancestors(symbol))):
            for member in self.members(holder.symbol).get(step, ()) if holder.symbol else ():
                if member.kind not in TYPE_KINDS:
                    return [(holder, member)]
        return []

    def also_of_type(self, found: Type) -> Sequence[Type]:
        return found.arguments if not found.symbol and found.name.rpartition(".")[2] in self.wrappers else ()

    def _step(
        self, current: Type | None, steps: Sequence[str], at: Symbol, uses: list[Use]
    ) -> tuple[Type | None, int]:
        if current and current.name == COMPOUND and steps[0].isdigit():  # one part of a tuple
            return next(iter(current.arguments[int(steps[0]) :]), None), 1
        if current and current.name == RECORD:
            members = (each for each in current.arguments if each.name == "$" + steps[0] and each.arguments)
            return next((each.arguments[0] for each in members), None), 1
        return super()._step(current, steps, at, uses)

    def _element(self, current: Type | None, *, is_awaited: bool) -> Type | None:
        if (
            current and not current.symbol and current.name != RECORD and len(current.arguments) > 1
        ):  # a map's key or value, or a tuple's part
            return as_readings(current.arguments)
        return super()._element(current, is_awaited=is_awaited)

    def annotations(self, symbol: Symbol) -> list[tuple[Type, str]]:
        found = super().annotations(symbol)
        for each, _ in found.copy():
            # A variable may hold a decorator that already has its arguments.
            if each.symbol and (value := each.symbol.declared.value) and value[0] == IN_SCOPE:
                maker = self.resolve_type(".".join(value[1]), each.symbol)
                found += [(reading, "") for reading in maker.readings]
        return found

    def type_of(self, symbol: Symbol) -> Type | None:
        for part in self.parts(symbol):
            found = super().type_of(part)
            # What an outside function returns is not known.
            if found and (
                part.declared.type or found.symbol or found.arguments or self.is_type_name(found.name)
            ):
                return found
        return None

    def is_type_name(self, name: str) -> bool:
        """Return whether calling an outside thing of this name is sure to give a value of that type."""
        return _ends_in_type(name) or name in ("str", "int", "float", "bool", "list", "dict", "set", "tuple")

    def _this(self, at: Symbol, *, is_super: bool) -> Type | None:
        found = super()._this(at, is_super=is_super)
        if found and found.symbol and ATTACHED in found.symbol.declared.modifiers:
            return self._extended(found.symbol)
        return found

    def parts(self, symbol: Symbol) -> Sequence[Symbol]:
        if symbol.kind in ("field", "property", "interface") and symbol.owner:
            if (key := (symbol.owner, symbol.name, symbol.kind)) not in self._namesakes:
                namesakes = self.declared_in(symbol.owner)[symbol.name]
                self._namesakes[key] = [each for each in namesakes if each.kind == symbol.kind]
            return self._namesakes[key]
        if symbol.kind not in TYPE_KINDS:
            return (symbol,)
        if ATTACHED in symbol.declared.modifiers:
            extended = self._extended(symbol).symbol
            return self.parts(extended) if extended and extended.kind in TYPE_KINDS else (symbol,)
        return (symbol, *self._attached_in(symbol.path).get(symbol, ()))

    def _extended(self, block: Symbol) -> Type:
        found = self.find_outer(block.declared.type.split("."), block.owner or block, is_type=True).type
        return found or Type(block.declared.type)

    def _attached_in(self, path: str) -> dict[Symbol, list[Symbol]]:
        """Return the blocks that add members to each type in a file's unit."""
        unit, paths = self.unit_of(path)
        if unit not in self._attached:
            found = self._attached[unit] = {}
            self.load(paths)
            for symbol in (each for file in paths for each in self.symbols(file)):
                if ATTACHED in symbol.declared.modifiers:
                    names = symbol.declared.type.split(".")
                    start = self._in_scope(names[0], symbol, is_type=True)
                    extended = start and self._walk(start, names, 1)[0]
                    if isinstance(extended, Symbol):
                        found.setdefault(extended, []).append(symbol)
        return self._attached[unit]


def _is_private_or_lost(meaning: Meaning) -> bool:
    if isinstance(meaning, Symbol):
        return meaning.declared.visibility == "private"
    return meaning.is_own and not meaning.files and not meaning.block


def _flat_if_large(whole: Type) -> Type:
    """Return a type, or if it has many parts, one whose arguments are each of the types in it once."""
    parts = [*whole.arguments, *whole.others]
    for part in parts:  # the list grows as it is read
        parts += (*part.arguments, *part.others)
    if len(parts) <= _MAX_TYPE_PARTS:
        return whole
    named = {
        part.name: part._replace(arguments=(), others=()) for part in parts if part.name not in STRUCTURAL
    }
    others = tuple(each._replace(arguments=()) for each in whole.others)
    return whole._replace(arguments=tuple(named.values()), others=others)


def _ends_in_type(name: str) -> bool:
    last = name.rpartition(".")[2]
    return last[:1].isupper() and "/" not in last
