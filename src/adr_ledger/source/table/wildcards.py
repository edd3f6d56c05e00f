"""Which modules wildcard imports open, and which of them could bring a name."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import ClassVar, Generic, Protocol, TypeVar

from adr_ledger.source.table.model import Import
from adr_ledger.source.table.symbols import Symbol

FEW = 8  # so many files or wildcard imports are indexed; fewer are tried in turn, which reads fewer files

_Group = tuple[Symbol, str]  # the wildcard imports of a file or a declaration, and the alias that they have

ModuleT = TypeVar("ModuleT")


class _Table(Protocol[ModuleT]):
    """What wildcards need of the table that holds them."""

    passes_on: ClassVar[str]

    def imports_in(self, block: Symbol, alias: str) -> Sequence[Import]: ...
    def opened_by(self, wildcard: Import, path: str) -> ModuleT | None: ...
    def blocks_of(self, module: ModuleT) -> list[Symbol]: ...
    def names_in(self, module: ModuleT) -> Iterator[str]: ...
    def searching_afresh(self) -> AbstractContextManager[None]: ...


class Wildcards(Generic[ModuleT]):
    """The wildcard imports that one table has met. Each is resolved once."""

    def __init__(self, table: _Table[ModuleT]) -> None:
        self._table = table
        self._opened: dict[_Group, dict[int, ModuleT]] = {}  # the project's modules, by the import's position
        self._waiting: list[_Group] = []  # those that are being resolved
        self._reached: dict[_Group, dict[ModuleT, int]] = {}  # at any distance, each with its rank
        self._indexed: set[ModuleT] = set()
        self._having: dict[str, dict[ModuleT, None]] = {}  # by name, the indexed modules that have it

    def modules_for(self, name: str, block: Symbol, alias: str) -> Sequence[ModuleT]:
        """Return the modules in which to look for a name that a block's wildcards may bring, best first."""
        group = block, alias
        if len(self._table.imports_in(block, alias)) < FEW:
            return self._opened_by(group)[::-1]
        if group not in self._reached:
            self._reached[group] = {module: rank for rank, module in enumerate(self._reach(group))}
        ranks = self._reached[group]
        return sorted(ranks.keys() & self._having.get(name, {}).keys(), key=ranks.__getitem__)

    def _reach(self, start: _Group) -> Iterator[ModuleT]:
        """Index and yield each module that wildcards lead to, depth first and from the last import."""
        stack, seen, followed = self._opened_by(start), set(), {start}
        while stack:
            if (module := stack.pop()) in seen:
                continue
            seen.add(module)
            if module not in self._indexed:
                self._indexed.add(module)
                for name in self._table.names_in(module):
                    self._having.setdefault(name, {})[module] = None
            yield module
            for block in reversed(self._table.blocks_of(module)):
                if (group := (block, self._table.passes_on)) not in followed:
                    followed.add(group)
                    stack += self._opened_by(group)

    def _opened_by(self, group: _Group) -> list[ModuleT]:
        if not self._table.imports_in(*group):
            return []
        if group not in self._opened:
            self._opened[group] = {}
            self._waiting.append(group)
            if len(self._waiting) == 1:
                self._resolve_waiting()
        return [module for _, module in sorted(self._opened[group].items())]

    def _resolve_waiting(self) -> None:
        """Resolve wildcards in rounds, since in Rust one may start with a name that another brings.

        A round sees only what earlier rounds have found, and adds the wildcards that it meets to the list.
        """
        settled = len(self._reached)
        while True:
            with self._table.searching_afresh():
                found = [
                    (group, position, module)
                    for group in self._waiting  # the list grows as it is read
                    for position, each in enumerate(self._table.imports_in(*group))
                    if position not in self._opened[group]
                    and (module := self._table.opened_by(each, group[0].path))
                ]
            if not found:
                break
            for group, position, module in found:
                self._opened[group][position] = module
            while len(self._reached) > settled:  # what this round reached may be incomplete
                self._reached.popitem()
        self._waiting.clear()
