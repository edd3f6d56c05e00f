"""The table of names of each language, and how the languages with imported names find their modules."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from adr_ledger.source.languages.base import Modules, Target
from adr_ledger.source.names import UNRESOLVED
from adr_ledger.source.paths import folder_of
from adr_ledger.source.table.by_module import ModuleTable, Unpacked
from adr_ledger.source.table.model import COMPOUND, EITHER, EXPORTED, Import
from adr_ledger.source.table.searches import Binding, Meaning, Module, distinct
from adr_ledger.source.table.symbols import Symbol, Type, as_readings

if TYPE_CHECKING:
    from adr_ledger.source.table.namespaces import NamespaceTable

_UNIONS = frozenset((COMPOUND, EITHER))


def table_of(modules: Modules, scope: Sequence[str], memo: dict[Any, Any]) -> "ModuleTable | NamespaceTable":
    """Return a language's table for one check. `memo` holds what the checks of one tree share."""
    table_class = _TABLES.get(type(modules).__name__)
    if table_class is None:
        shared: NamespaceTable = vars(modules)["table"]  # its imports come from its table
        return shared
    return table_class(modules, scope, memo.setdefault((Unpacked, modules), Unpacked()))


def _module(target: Target, modules: Modules) -> Module:
    is_lost = target.dead_end or target.kinds & UNRESOLVED
    return Module(
        target.imported, target.files, bool(target.files or is_lost or modules.is_own(target.imported))
    )


class PythonTable(ModuleTable):
    sees_class_scope = True
    wrappers = _UNIONS | {"Optional", "Union", "Final", "ClassVar", "Annotated", "Type", "type", "Awaitable"}
    element_members = frozenset(("get", "pop", "popleft", "setdefault", "result"))
    collection_members = frozenset(("values", "copy"))
    _in_header_of: Symbol | None = None

    def supertypes(self, symbol: Symbol) -> list[Type]:
        outer, self._in_header_of = self._in_header_of, symbol
        try:
            return super().supertypes(symbol)
        finally:
            self._in_header_of = outer

    def rank(self, binding: Binding) -> tuple[int, ...]:
        return binding.place if isinstance(binding, Import) else binding.declared.place

    def in_force(self, bindings: Sequence[Binding], block: Symbol, at: Symbol | None) -> list[Binding]:
        if at is block:  # its own code may stand anywhere among them
            return distinct(bindings)
        end = len(bindings)
        if at and at is self._in_header_of and at.owner is block:
            # The bases are named where the class stands. Only a stub file may name one that comes later.
            end = bisect_left(bindings, self.rank(at), key=self.rank) or end
        start = max(end - 1, 0)
        while start and not _always_runs(bindings[start]):
            start -= 1
        found = distinct(bindings[start:end])
        wildcards = self.imports_in(block, "*")
        if found and wildcards and (not _always_runs(found[0]) or wildcards[-1].place > self.rank(found[0])):
            found.append(wildcards[-1])
        return found

    def _element(self, current: Type | None, *, is_awaited: bool) -> Type | None:
        if current is None or not is_awaited:
            return super()._element(current, is_awaited=False)
        # The step is that of `with`, which most often gives the object itself.
        if current.symbol is None:  # a `contextmanager` gives what its `Iterator` yields
            return as_readings([current, *current.arguments[:1]])
        entered = (self._use_member(current, current.symbol, name)[0] for name in ("__enter__", "__aenter__"))
        return next(filter(None, entered), current)

    def imported(self, written: str, at: Symbol) -> Module:
        module = _module(self.modules.locate(at.path, written), self.modules)
        return module._replace(is_own=True) if written.startswith(".") else module

    def submodule(self, module: Module, name: str) -> Module | None:
        full = f"{module.name}.{name}".lstrip(".")
        if not self.modules.contains(full):
            return None
        return _module(self.modules.locate(next(iter(module.files or self._scope)), full), self.modules)


def _always_runs(binding: Binding) -> bool:
    """Return whether a Python statement starts at the margin, and so hides the bindings before it."""
    if isinstance(binding, Import):
        return binding.place[1] == 1
    if binding.kind == "field" and not binding.is_alias:  # `f = wrap(f)` still calls the first
        return False
    keyword = {"class": "class ", "function": "def "}.get(binding.kind, "")  # the place is that of its name
    return binding.declared.place[1] == len(keyword) + 1


class ScriptTable(ModuleTable):
    passes_on = EXPORTED + "*"
    wrappers = _UNIONS | {"Promise", "Readonly", "Partial", "Required", "NonNullable", "Pick", "Omit"}
    element_members = frozenset(("get", "find", "at", "pop", "shift"))
    collection_members = frozenset(("values", "filter", "slice"))

    def in_force(self, bindings: Sequence[Binding], block: Symbol, at: Symbol | None) -> list[Binding]:
        if at is None:  # another file does not see what this one imports
            bindings = [each for each in bindings if isinstance(each, Symbol)]
        # A type and a constant may share a name.
        constants = (each for each in bindings if isinstance(each, Symbol) and each.declared.stands_for)
        return distinct([*super().in_force(bindings, block, at), *constants])

    def imported(self, written: str, at: Symbol) -> Module:
        return _module(self.modules.locate(at.path, written), self.modules)


class GoTable(ModuleTable):
    passes_on = EXPORTED

    def imported(self, written: str, at: Symbol) -> Module:
        module = _module(self.modules.locate(at.path, written), self.modules)
        self.load(module.files)
        return module

    def implicit(self, name: str, at: Symbol) -> Meaning | None:
        folder, paths = self.unit_of(at.path)
        if folder not in self._packages:
            package = self._packages[folder] = {}
            self.load(paths)
            for path in paths:
                for each, namesakes in self.declared_in(self.symbols(path)[0]).items():
                    package.setdefault(each, namesakes[0])
        return self._packages[folder].get(name)

    @cached_property
    def _packages(self) -> dict[str, dict[str, Symbol]]:
        """The top-level names of each folder that has been asked about."""
        return {}

    def unit_of(self, path: str) -> tuple[str, Sequence[str]]:
        return folder_of(path), self._folders[folder_of(path)]

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for path in self.modules.sources:
            folders.setdefault(folder_of(path), []).append(path)
        return folders

    def is_type_name(self, name: str) -> bool:
        return False  # functions have capitals too


class RustTable(ModuleTable):
    def in_force(self, bindings: Sequence[Binding], block: Symbol, at: Symbol | None) -> list[Binding]:
        # Without `cfg`, namesakes are different things, such as a trait and the macro that derives it.
        conditional = (each for each in bindings if each is not at and _is_under_cfg(each))
        return distinct([*super().in_force(bindings, block, at), *conditional])

    def imported(self, written: str, at: Symbol) -> Module:
        around = [each for each in at.outwards() if each.kind in ("file", "namespace")]
        if written == "super" and len(around) > 1:
            return Module(around[1].full_name, (), True, around[1])
        if written == "self":
            return Module(around[0].full_name, (), True, around[0])
        if written == "super":
            return self._named(around[0].full_name.rpartition("::")[0])
        return self._named(self.modules.locate(at.path, written).imported)

    def _named(self, name: str) -> Module:
        files = tuple(self.modules.index.get(name, ()))
        return Module(name, files, bool(files))

    def submodule(self, module: Module, name: str) -> Module | None:
        found = self._named(module.name.rpartition("::")[0] if name == "super" else f"{module.name}::{name}")
        return found if found.files else None

    def implicit(self, name: str, at: Symbol) -> Meaning | None:
        child = self.submodule(Module(at.namespace), name) if name != "super" else None
        module = child or self.imported(name, at)
        return module if module.is_own else None

    def unit_of(self, path: str) -> tuple[str, Sequence[str]]:
        crate = self.modules.names[path].partition("::")[0]
        return crate, self._crates[crate]

    @cached_property
    def _crates(self) -> dict[str, list[str]]:
        crates: dict[str, list[str]] = {}
        for path, module in self.modules.names.items():
            crates.setdefault(module.partition("::")[0], []).append(path)
        return crates


def _is_under_cfg(binding: Binding) -> bool:
    if isinstance(binding, Import):
        return binding.is_conditional
    return "cfg" in dict(binding.declared.annotations)


# By the name of the language's `Modules`, so that a run loads only the languages that it meets.
_TABLES: dict[str, type[ModuleTable]] = {
    "PythonModules": PythonTable,
    "JavaScriptModules": ScriptTable,
    "GoModules": GoTable,
    "RustModules": RustTable,
}
