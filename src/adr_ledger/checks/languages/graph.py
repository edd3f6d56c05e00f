"""One check's view of one language's imports: its importers, less the edges that it ignores."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from adr_ledger.checks.languages.base import Edge, Modules
from adr_ledger.checks.languages.names import ALONE, ARROW, STDLIB, Name
from adr_ledger.checks.languages.statements import GUESSED, LAZY, STANDARD, TYPE_ONLY
from adr_ledger.model.ledger import Spec
from adr_ledger.model.outcome import Finding


class GraphSpec(Spec):
    """The keys that say how the import graph is built, which every check on it has."""

    ignore: list[str]
    type_only: Literal["include", "ignore"]
    lazy: Literal["include", "ignore"]
    roots: list[str]


class Graph:
    def __init__(
        self, modules: Modules, scope: Sequence[str], spec: GraphSpec, sought: Sequence[str]
    ) -> None:
        self.modules = modules
        self.separator = modules.separator
        self.scope = scope
        self.followed: set[str] = set()  # the files that chains went through
        self.used_ignores: set[str] = set()
        self._edges: dict[str, list[Edge]] = {}
        self._names: dict[str, Name] = {}
        self._dropped = TYPE_ONLY * (spec["type_only"] == "ignore") | LAZY * (spec["lazy"] == "ignore")
        sides = {text: text.split(ARROW) for text in spec["ignore"]}
        self._ignores = [(text, self.name(a.strip()), self.name(b.strip())) for text, (a, b) in sides.items()]
        self.sought = [self.name(text) for text in sought]
        self.in_scope = frozenset(scope)

    def name(self, text: str) -> Name:
        if text not in self._names:
            spellings = self.modules.spellings(text.removeprefix(ALONE), self.scope)
            self._names[text] = Name(text, spellings, self.separator)
        return self._names[text]

    def load(self, paths: Iterable[str]) -> None:
        self.modules.files.load(paths)

    def edges(self, path: str) -> list[Edge]:
        if path not in self._edges:
            found = *self.modules.edges(path), *self.modules.unwritten(path, self.sought, self.in_scope)
            self._edges[path] = self._counting(path, found)
        return self._edges[path]

    def edges_from(self, paths: Collection[str]) -> list[Edge]:
        self.load(paths)
        return [edge for path in paths for edge in self.edges(path)]

    def _counting(self, path: str, found: Iterable[Edge]) -> list[Edge]:
        """Those of a file's edges that the check does not ignore."""
        # A file that imports itself depends on nothing by that.
        edges = [edge for edge in found if not edge.kinds & self._dropped and edge.files != (path,)]
        importer = self.modules.names[path]
        ignores = [(text, target) for text, source, target in self._ignores if source.covers(importer)]
        return [edge for edge in edges if not self._is_ignored(edge, ignores)] if ignores else edges

    def _is_ignored(self, edge: Edge, ignores: list[tuple[str, Name]]) -> bool:
        used = [text for text, target in ignores if leads_to(edge, target)]
        self.used_ignores.update(used)
        return bool(used)

    def finding(self, edge: Edge, imported: str, message: str) -> Finding:
        line, column, width = edge.place
        return Finding(
            edge.path, line, column, message, f"{self.modules.names[edge.path]} -> {imported}", width
        )


def leads_to(edge: Edge, name: Name) -> str | None:
    """What to call the imported module, if the name stands for it."""
    if name.text == STDLIB:
        return (edge.stated or edge.imported) if edge.kinds & STANDARD else None
    if edge.kinds & GUESSED and not all(name.starts):  # a wildcard would fit any chain of fields
        return None
    for module in (edge.stated, edge.imported):
        if module and name.covers(module):
            return module
        if module and edge.above_root and name.covers(edge.above_root + module):
            return edge.above_root + module
    return None


def shown(edge: Edge, module: str) -> str:
    """What to call the imported module, given that `module` is what matters about it."""
    return edge.stated if len(edge.stated) >= len(module) else edge.imported
