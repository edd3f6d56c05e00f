"""A project's modules and the imports between them, one by one or summed up under one parent module."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple, TypeVar

NodeT = TypeVar("NodeT")
_MAIN_PACKAGE_SHARE = 0.8  # of the imports between the project's own modules


class ModuleImport(NamedTuple):
    """One import of one module."""

    importer: str
    imported: str
    path: str
    line: int
    is_own: bool  # the imported module is the project's
    is_standard: bool = False  # it is in the language's standard library
    type_only: bool = False
    lazy: bool = False
    breaks: tuple[str, ...] = ()  # the hard constraints that have a finding here which nothing covers
    excused: tuple[str, ...] = ()  # those whose finding here has a waiver or is in a baseline
    declared_in: str = ""  # the module of the project's file that holds what is imported


class Group(NamedTuple):
    """A module with all that is below it."""

    name: str
    files: int  # 0 for a module from outside the project
    is_child: bool  # of the parent; other groups appear only at an end of an import that breaks a rule


class Dependency(NamedTuple):
    """All the imports from one group to another, or those inside one group that break a rule."""

    importer: str
    imported: str
    imports: tuple[ModuleImport, ...]

    @property
    def statements(self) -> int:
        """On how many lines the one group imports the other."""
        return len({(each.path, each.line) for each in self.imports})

    @property
    def breaks(self) -> list[str]:
        return sorted({name for each in self.imports for name in each.breaks})

    @property
    def excused(self) -> list[str]:
        return sorted({name for each in self.imports for name in each.excused})

    @property
    def is_marked(self) -> bool:
        """Whether any of the imports breaks a rule, even with a waiver or a baseline."""
        return any(each.breaks or each.excused for each in self.imports)


class Level(NamedTuple):
    """The children of one module, and which of them imports which."""

    language: str
    separator: str
    parent: str  # "" for the top level
    groups: Sequence[Group]
    dependencies: Sequence[Dependency]


class ModuleGraph(NamedTuple):
    """The modules of one language, with the names that the checks on imports know them by."""

    language: str
    separator: str  # between the parts of a name
    modules: Mapping[str, str]  # the module of each file
    imports: Sequence[ModuleImport]

    def holds(self, parent: str, module: str) -> bool:
        """Return whether a module is the parent or is below it. Every module is below ""."""
        return not parent or module == parent or module.startswith(parent + self.separator)

    def lineage(self, module: str) -> Iterator[str]:
        """Yield a module and then each one above it."""
        while module:
            yield module
            module = module.rpartition(self.separator)[0]

    def all_names(self) -> set[str]:
        """Return the module of each file, and each module above those."""
        return {name for module in set(self.modules.values()) for name in self.lineage(module)}

    def common_parent(self, modules: Iterable[str]) -> str:
        """Return the innermost module that holds all of these."""
        columns = zip(*(module.split(self.separator) for module in modules), strict=False)
        shared = takewhile(lambda parts: len(set(parts)) == 1, columns)
        return self.separator.join(parts[0] for parts in shared)

    def main_package(self) -> str:
        """Return the module that holds the product's code, or "" if that is the top level.

        A top-level module that nearly all imports lead to is the product, beside tests and scripts.
        """
        own = [each for each in self.imports if each.is_own]
        tops = Counter(self._child("", each.imported) for each in own)
        for top, count in tops.most_common(1):
            inside = self.common_parent(name for name in self.modules.values() if self.holds(top, name))
            has_inner_imports = any(self.holds(top, e.importer) and self.holds(top, e.imported) for e in own)
            if count >= _MAIN_PACKAGE_SHARE * len(own) and has_inner_imports:
                return inside
        return self.common_parent(self.modules.values())

    def level(self, parent: str, *, marks_everywhere: bool = False, apart: Collection[str] = ()) -> Level:
        """Sum up the imports between the parent's children.

        An import that breaks a rule is kept if either end is in the parent, or with `marks_everywhere`.
        Each module in `apart` is a group of its own, however deep it lies.
        """
        innermost_first = sorted(apart, key=len, reverse=True)

        @cache
        def group_of(module: str) -> str:
            holders = (name for name in innermost_first if self.holds(name, module))
            return next(holders, None) or self._group_of(parent, module)

        files = Counter(group_of(module) for module in self.modules.values())
        names = {name for name in files if self.holds(parent, name)}
        imports: dict[tuple[str, str], list[ModuleImport]] = defaultdict(list)
        for each in self.imports:
            importer = group_of(each.importer)
            imported = group_of(each.imported) if each.is_own else each.imported
            if each.declared_in and not files[imported]:  # a Kotlin function, or a file's second class
                imported = group_of(each.declared_in)
            is_from, is_to = self.holds(parent, importer), each.is_own and self.holds(parent, imported)
            is_between_children = is_from and is_to and importer != imported
            is_marked = (each.breaks or each.excused) and (is_from or is_to or marks_everywhere)
            if is_between_children or is_marked:
                imports[importer, imported].append(each)
                names |= {importer, imported}
        return Level(
            self.language,
            self.separator,
            parent,
            [
                Group(name, files[name], files[name] > 0 and self.holds(parent, name))
                for name in sorted(names)
            ],
            [Dependency(*pair, tuple(found)) for pair, found in sorted(imports.items())],
        )

    def _group_of(self, parent: str, module: str) -> str:
        """Return the parent's child that holds a module or, outside the parent, the branch that does."""
        while not self.holds(parent, module):
            parent = parent.rpartition(self.separator)[0]
        return self._child(parent, module)

    def _child(self, parent: str, module: str) -> str:
        end = module.find(self.separator, len(parent) + len(self.separator) if parent else 0)
        return module if end < 0 else module[:end]


def reachable(start: NodeT, successors: Callable[[NodeT], Iterable[NodeT]]) -> set[NodeT]:
    """Return the nodes that one or more edges lead to. `start` is among them only if it is on a cycle."""
    found: set[NodeT] = set()
    waiting = [start]
    while waiting:
        new = set(successors(waiting.pop())) - found
        found |= new
        waiting += new
    return found
