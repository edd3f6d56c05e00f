"""The import graph of one language, and the shortest chains of imports in it."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from adr_ledger.model.outcome import ON_A_CHAIN, Finding, Unread
from adr_ledger.source.languages.base import Edge, Modules
from adr_ledger.source.languages.members import MemberFinder
from adr_ledger.source.names import (
    ALONE,
    APART,
    ARROW,
    DECLARED_THERE,
    GUESSED,
    PASSED_ON,
    STANDARD,
    STDLIB,
    UNRESOLVED,
    ModulePattern,
)

MAX_STEPS_SHOWN = 12

_Entry = tuple[str, int]  # a file that a chain enters, and the kinds of its imports that it does not go on by


class Chain(NamedTuple):
    """The imports that lead from one file to a goal, as a linked list."""

    length: int
    edge: Edge
    rest: "Chain | None"
    end: str  # the module that the last edge imports

    def first_edges(self) -> list[Edge]:
        """Return as many of the edges as a message shows."""
        edges: list[Edge] = []
        link: Chain | None = self
        while link and len(edges) < MAX_STEPS_SHOWN:
            edges.append(link.edge)
            link = link.rest
        return edges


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
        self._members = MemberFinder(modules, self.sought)

    def pattern(self, text: str) -> ModulePattern:
        """Return what a name in the ledger means in this language."""
        if text not in self._patterns:
            name = text.removeprefix(ALONE)
            expansions = self.modules.expand_name(name, self.scope)
            if name != text:
                expansions = [*expansions, *self.modules.entries_of(name)]
            self._patterns[text] = ModulePattern(text, expansions, self.separator)
        return self._patterns[text]

    def has(self, pattern: ModulePattern) -> bool:
        """Return whether a pattern covers one of the project's modules, or is sought and names a member."""
        return self.modules.exists(pattern) or (pattern in self.sought and self.modules.has_member(pattern))

    def load(self, paths: Collection[str]) -> None:
        """Scan these files together before their edges are asked for."""
        self.modules.load(paths)

    def edges(self, path: str) -> list[Edge]:
        """Return the imports of one file that the check does not ignore."""
        if path not in self._edges:
            found = *self.modules.edges(path), *self.modules.implicit_edges(path, self.sought, self.in_scope)
            found += tuple(self._members.edges(path, found))
            # A file that imports itself depends on nothing by that.
            itself = (path,)
            edges = [edge for edge in found if not edge.kinds & self._ignored_kinds and edge.files != itself]
            self._edges[path] = self._without_ignored(path, edges) if self._ignores else edges
        return self._edges[path]

    def edges_from(self, paths: Collection[str]) -> list[Edge]:
        """Return the edges of all these files, in order."""
        self.load(paths)
        return [edge for path in paths for edge in self.edges(path)]

    def edges_met(self) -> list[Edge]:
        """Return the edges of every file that has been asked about."""
        return [edge for edges in self._edges.values() for edge in edges]

    def partly_parsed(self) -> set[str]:
        """Return the files whose syntax errors may hide something from the check."""
        return self.modules.partly_parsed(self.followed.union(self.scope), self._edges)

    def _without_ignored(self, path: str, edges: list[Edge]) -> list[Edge]:
        module = self.modules.names[path]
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

    def dead_ends(self, *, follows_chains: bool) -> Iterator[Unread]:
        """Yield the imports that were looked at and may hide a violation, since their code is not known."""
        edges = [
            edge
            for edges in self._edges.values()
            for edge in edges
            if edge.dead_end or edge.kinds & UNRESOLVED
        ]
        edges = [edge for edge in edges if not any(match_edge(edge, pattern) for pattern in self.sought)]
        if not follows_chains:
            # A direct import is judged by its name. An alias matters if it may hide the project's own module.
            edges = [edge for edge in edges if edge.kinds & UNRESOLVED]
            if edges and self.sought and not any(map(self.has, self.sought)):
                return
        for edge in edges:
            accept = f'add `ignore: ["{self.modules.names[edge.path]} -> {edge.imported}"]` to the check'
            where = f"line {edge.place[0]} imports `{edge.imported}`"
            if edge.kinds & UNRESOLVED:
                advice = "define the alias under `paths` in tsconfig.json or jsconfig.json"
                yield Unread(edge.path, "imports what cannot be found", f"{where}; {advice}, or {accept}")
            elif edge.dead_end in self.modules.files.tree:
                [entry] = self.modules.files.scanner.text_evidence((edge.dead_end,)).unread
                yield Unread(
                    entry.path, ON_A_CHAIN[entry.cause], f"in {edge.path}, {where}; to accept that, {accept}"
                )
            else:
                advice = "list it in .gitignore if it is generated"
                yield Unread(edge.path, "imports what cannot be found", f"{where}; {advice}, or {accept}")

    def finding(self, edge: Edge, imported: str, message: str) -> Finding:
        """Return a finding at an import, which waivers and baselines know as `importer -> imported`."""
        line, column, width = edge.place
        match = f"{self.modules.names[edge.path]} -> {imported}"
        return Finding(edge.path, line, column, message, match, width)


class ChainFinder:
    """Finds the shortest chain to each goal from every file that some starting edges lead to."""

    def __init__(
        self,
        graph: ImportGraph,
        starts: Iterable[Edge],
        goals: Callable[[Edge], Mapping[str, str]],
        follow: Callable[[Edge], Sequence[str]],
    ) -> None:
        """`goals` maps the goals that an edge reaches to its module; `follow` gives the files to go on in."""
        self._follow = follow
        self._chains: dict[_Entry, dict[str, Chain]] = {}  # then by goal
        edges_into: dict[_Entry, list[tuple[_Entry, Edge]]] = {}
        queue: deque[tuple[_Entry, str, Chain]] = deque()

        # Read every file in reach, and note those that import a goal directly.
        level = {entry for edge in starts for entry in self._entries(edge)}
        while level:
            paths = {path for path, _ in level}
            graph.load(paths)
            graph.followed |= paths
            for entry in sorted(level):
                path, skipped_kinds = entry
                chains = self._chains[entry] = {}
                for edge in graph.edges(path):
                    if edge.kinds & skipped_kinds:
                        continue
                    for goal, end in goals(edge).items():
                        if goal not in chains:
                            chains[goal] = Chain(1, edge, None, end)
                            queue.append((entry, goal, chains[goal]))
                    for target in self._entries(edge) if edge.files else ():
                        edges_into.setdefault(target, []).append((entry, edge))
            level = edges_into.keys() - self._chains.keys()

        # Extend those chains backwards. The search is breadth-first, so a file's first chain is its shortest.
        while queue:
            target, goal, chain = queue.popleft()
            for entry, edge in edges_into.get(target, ()):
                chains = self._chains[entry]
                if goal not in chains:
                    chains[goal] = Chain(chain.length + 1, edge, chain, chain.end)
                    queue.append((entry, goal, chains[goal]))
        self._files = {path for path, _ in self._chains}

    def _entries(self, edge: Edge) -> list[_Entry]:
        skipped_kinds = APART | PASSED_ON if edge.kinds & DECLARED_THERE else APART
        return [(path, skipped_kinds) for path in self._follow(edge)]

    def chains_after(self, start: Edge) -> dict[str, Chain]:
        """Return the shortest chain that goes on from one of the starting edges to each goal."""
        shortest: dict[str, Chain] = {}
        for entry in self._entries(start):
            for goal, chain in self._chains[entry].items():
                if goal not in shortest or chain.length < shortest[goal].length:
                    shortest[goal] = chain
        if start.path in self._files:
            # A chain that comes back through its first file is reported where it leaves that file for good.
            for goal, chain in list(shortest.items()):
                if any(edge.path == start.path for edge in chain.first_edges()):
                    del shortest[goal]
        return shortest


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
    if edge.package and pattern.text.startswith(ALONE) and pattern.covers(edge.package):
        return edge.imported
    return None


def reported_name(edge: Edge, module: str) -> str:
    """Return the name that an edge's statement gives, unless that is too short to show `module`."""
    return edge.stated if len(edge.stated) >= len(module) else edge.imported


def describe_chain(graph: ImportGraph, start: Edge, chain: Chain) -> str:
    """Return a chain as `a -> b (b.py:3) -> c`, with the middle of a long one left out."""
    names = graph.modules.names
    steps = [f"{names[edge.path]} ({edge.path}:{edge.place[0]})" for edge in chain.first_edges()]
    if chain.length > len(steps):
        steps.append(f"({chain.length - len(steps):,} more)")
    return " -> ".join([names[start.path], *steps, chain.end])
