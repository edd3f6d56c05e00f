"""The table of names of each language, and how the languages with imported names find their modules."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from adr_ledger.source.languages.base import Modules, Target
from adr_ledger.source.names import UNRESOLVED
from adr_ledger.source.paths import folder_of
from adr_ledger.source.table.by_module import EXPORTED, Meaning, Module, ModuleTable, Unpacked
from adr_ledger.source.table.resolver import Symbol

if TYPE_CHECKING:
    from adr_ledger.source.table.namespaces import NamespaceTable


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

    def imported(self, written: str, at: Symbol) -> Module:
        module = _module(self.modules.locate(at.path, written), self.modules)
        return module._replace(is_own=True) if written.startswith(".") else module

    def submodule(self, module: Module, name: str) -> Module | None:
        full = f"{module.name}.{name}".lstrip(".")
        if not self.modules.contains(full):
            return None
        return _module(self.modules.locate(next(iter(module.files or self._scope)), full), self.modules)


class ScriptTable(ModuleTable):
    passes_on = EXPORTED + "*"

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


# By the name of the language's `Modules`, so that a run loads only the languages that it meets.
_TABLES: dict[str, type[ModuleTable]] = {
    "PythonModules": PythonTable,
    "JavaScriptModules": ScriptTable,
    "GoModules": GoTable,
    "RustModules": RustTable,
}
