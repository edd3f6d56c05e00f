"""The import graph of one language, as one check sees it."""

from collections.abc import Collection, Iterable, Sequence

from adr_ledger.checks.languages.base import Edge, Modules
from adr_ledger.checks.languages.names import ALONE, ARROW, STDLIB, ModulePattern
from adr_ledger.checks.languages.statements import GUESSED, STANDARD
from adr_ledger.model.outcome import Finding


class ImportGraph:
    """The edges of one language, less those that a check ignores. A file is read when it is asked about."""

    def __init__(
        self,
        modules: Modules,
        scope: Sequence[str],
        *,
        ignored_kinds: int,
        ignored_edges: Sequence[str],
        sought: Sequence[str],
    ) -> None:
        """`ignored_edges` read `a -> b`. Uses of the `sought` modules count even without a statement."""
        self.modules = modules
        self.separator = modules.separator
        self.scope = scope
        self.in_scope = frozenset(scope)
        self.followed: set[str] = set()  # the files that chains went through
        self.used_ignores: set[str] = set()
        self._edges: dict[str, list[Edge]] = {}
        self._patterns: dict[str, ModulePattern] = {}
        self._ignored_kinds = ignored_kinds
        self._ignores: list[tuple[str, ModulePattern, ModulePattern]] = []
        for text in ignored_edges:
            importer, imported = text.split(ARROW)
            self._ignores.append((text, self.pattern(importer.strip()), self.pattern(imported.strip())))
        self.sought = [self.pattern(text) for text in sought]

    def pattern(self, text: str) -> ModulePattern:
        """Return what a name in the ledger means in this language."""
        if text not in self._patterns:
            expansions = self.modules.expand_name(text.removeprefix(ALONE), self.scope)
            self._patterns[text] = ModulePattern(text, expansions, self.separator)
        return self._patterns[text]

    def load(self, paths: Iterable[str]) -> None:
        """Scan these files together before their edges are asked for."""
        self.modules.files.load(paths)

    def edges(self, path: str) -> list[Edge]:
        """Return the imports of one file that the check does not ignore."""
        if path not in self._edges:
            found = *self.modules.edges(path), *self.modules.implicit_edges(path, self.sought, self.in_scope)
            # A file that imports itself depends on nothing by that.
            edges = [edge for edge in found if not edge.kinds & self._ignored_kinds and edge.files != (path,)]
            self._edges[path] = self._without_ignored(self.modules.names[path], edges)
        return self._edges[path]

    def edges_from(self, paths: Collection[str]) -> list[Edge]:
        """Return the edges of all these files, in order."""
        self.load(paths)
        return [edge for path in paths for edge in self.edges(path)]

    def _without_ignored(self, module: str, edges: list[Edge]) -> list[Edge]:
        ignores = [(text, imported) for text, importer, imported in self._ignores if importer.covers(module)]
        if not ignores:
            return edges
        kept = []
        for edge in edges:
            used = [text for text, imported in ignores if match_edge(edge, imported)]
            self.used_ignores.update(used)
            if not used:
                kept.append(edge)
        return kept

    def finding(self, edge: Edge, imported: str, message: str) -> Finding:
        """Return a finding at an import, which waivers and baselines know as `importer -> imported`."""
        line, column, width = edge.place
        match = f"{self.modules.names[edge.path]} -> {imported}"
        return Finding(edge.path, line, column, message, match, width)


def match_edge(edge: Edge, pattern: ModulePattern) -> str | None:
    """Return the name under which a pattern covers an edge's imported module, or None if it does not."""
    if pattern.text == STDLIB:
        return (edge.stated or edge.imported) if edge.kinds & STANDARD else None
    if edge.kinds & GUESSED and not all(pattern.prefixes):  # a wildcard would fit any chain of fields
        return None
    for module in (edge.stated, edge.imported):
        if module and pattern.covers(module):
            return module
        if module and edge.above_root and pattern.covers(edge.above_root + module):
            return edge.above_root + module
    return None


def reported_name(edge: Edge, module: str) -> str:
    """Return the name that an edge's statement gives, unless that is too short to show `module`."""
    return edge.stated if len(edge.stated) >= len(module) else edge.imported
