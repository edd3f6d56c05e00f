"""`cycles`: the children of a module do not import one another in a circle."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.module_graph import GraphCheckType, GraphSpec, ScopeGraphs
from adr_ledger.checks.module_tightening import GRAPH_DIRECTIONS, more_parents
from adr_ledger.checks.tightening import Edit, Loss, exempts, goes_with, stays_equal, toward
from adr_ledger.model.module_graph import reachable
from adr_ledger.model.outcome import Finding, Outcome, Subjects
from adr_ledger.source.graph import (
    MAX_STEPS_SHOWN,
    Chain,
    ChainFinder,
    ImportGraph,
    describe_chain,
    reported_name,
)
from adr_ledger.source.languages.base import Edge
from adr_ledger.source.names import APART, child_of

ChildOfFile = dict[str, str]  # for each file below one parent module, the child that it is in
ChildPair = tuple[str, str]  # a child, and another that it imports


class CyclesSpec(GraphSpec):
    among: list[str]
    recursive: bool
    depth: int | None
    skip: list[str]
    transitive: bool
    files: bool


class _ChildImport(NamedTuple):
    """An import by which one child depends on another."""

    edge: Edge
    module: str  # what to call the imported module
    chain: Chain | None = None  # how it goes on, if it reaches the other child only indirectly


def _deeper(edit: Edit) -> Iterable[Loss]:
    """The depth may be raised, or removed, which means no limit."""
    if edit.after is None or (edit.before is not None and edit.after >= edit.before):
        return ()
    return stays_equal(edit)


class CyclesCheckType(GraphCheckType[CyclesSpec]):
    module_keys = ("ignore", "among", "skip")
    tightens = GRAPH_DIRECTIONS | {
        "among": more_parents,
        "recursive": toward(True),
        "depth": goes_with("recursive", _deeper),
        "skip": goes_with("recursive", exempts(says="is now skipped")),
    }

    def graphs(self, job: Job[CyclesSpec], context: Context) -> ScopeGraphs:
        return ScopeGraphs(job, context, job.spec["among"], names_are_own=True)

    def run(self, job: Job[CyclesSpec], context: Context) -> Outcome:
        spec = job.spec
        scope = self.graphs(job, context)
        findings: list[Finding] = []
        why_vacuous: str | None = f"no file in its scope is in a child of {' or '.join(spec['among'])}"
        siblings: list[str] = []  # an only child can be in no cycle
        for graph in scope.graphs:
            parents = _children_by_parent(graph, spec)
            if parents and spec["files"]:
                paths = {path for children in parents.values() for path in children} & graph.in_scope
                siblings += sorted(paths)
                imports = _imports_between_files(graph, paths, transitive=spec["transitive"])
                findings += _imports_to_cut(graph, imports, set())
                why_vacuous = None
            elif parents:
                families = [sorted(set(children.values())) for children in parents.values()]
                siblings += [child for family in families if len(family) > 1 for child in family]
                findings += _find_cycles(graph, parents, transitive=spec["transitive"])
                why_vacuous = None
        missing = [name for name in spec["among"] if not scope.has_module(name)]
        return scope.outcome(findings, missing, why_vacuous)._replace(
            subjects=Subjects(len(siblings), "module", names=siblings),
            why_no_subjects=(
                f"`{'` or `'.join(spec['among'])}` has only one child, so there can be no cycle: "
                "name that child in `among`, or add `recursive: true`"
            ),
        )


def _children_by_parent(graph: ImportGraph, spec: CyclesSpec) -> dict[str, ChildOfFile]:
    """Return the modules whose children are to be checked, leaving out those with no file in the scope."""
    parents: dict[str, ChildOfFile] = {}
    skipped = [graph.pattern(text) for text in spec["skip"]]
    max_depth = spec["depth"] if spec["recursive"] else 0
    for pattern in map(graph.pattern, spec["among"]):
        for path, module in graph.modules.names.items():
            if path not in graph.in_scope and not graph.modules.is_importable(path):
                continue
            for parent in pattern.match_all(module):
                depth = 0
                while child := child_of(parent, module, graph.separator):
                    parents.setdefault(parent, {})[path] = child
                    if depth == max_depth or any(skip.match(child) == child for skip in skipped):
                        break
                    parent, depth = child, depth + 1
    return {parent: files for parent, files in parents.items() if not graph.in_scope.isdisjoint(files)}


def _find_cycles(
    graph: ImportGraph, parents: dict[str, ChildOfFile], *, transitive: bool
) -> Iterator[Finding]:
    """Yield a finding for each import in the scope that must be cut, once however many cycles it closes."""
    members = {path for children in parents.values() for path in children}
    graph.load(members)
    graph.followed |= members - graph.in_scope
    detours = _Detours(graph, parents) if transitive else None
    reported: set[Edge] = set()
    for parent, children in parents.items():
        outside = detours.files_leading_into(parent, children) if detours else set()
        imports = _imports_between_children(graph, parent, children, outside)
        yield from _imports_to_cut(graph, imports, reported)


def _imports_to_cut(
    graph: ImportGraph, imports: dict[ChildPair, list[_ChildImport]], reported: set[Edge]
) -> Iterator[Finding]:
    """Yield a finding for each import that must be cut and is not yet in `reported`, and add it there."""
    tangles: dict[str, tuple[str, ...]] = {}
    for (importer, imported), cycle in _pairs_to_cut(imports, graph.in_scope):
        if importer not in tangles:
            tangle = _tangle_of(importer, imports)
            tangles |= dict.fromkeys(tangle, tangle)
        if len(cycle) > MAX_STEPS_SHOWN + 1:
            cycle[MAX_STEPS_SHOWN:-1] = [f"({len(cycle) - MAX_STEPS_SHOWN - 1:,} more)"]
        closes = f"which closes the cycle {' -> '.join(cycle)}; cut {importer} -> {imported}"
        for edge, module, chain in imports[importer, imported]:
            if edge.path in graph.in_scope and edge not in reported:
                reported.add(edge)
                how = f" ({describe_chain(graph, edge, chain)})" if chain else ""
                finding = graph.finding(edge, module, f"imports `{module}`{how}, {closes}")
                yield finding._replace(extent=tangles[importer])


def _imports_between_files(
    graph: ImportGraph, paths: set[str], *, transitive: bool
) -> dict[ChildPair, list[_ChildImport]]:
    """Return the imports between these files and, if `transitive`, between all that they lead to."""
    imports: dict[ChildPair, list[_ChildImport]] = defaultdict(list)
    level, seen = paths, set(paths)
    while level:
        reached = set()
        for edge in graph.edges_from(sorted(level)):
            for target in edge.files:
                if target != edge.path and not edge.kinds & APART and (transitive or target in paths):
                    imports[edge.path, target].append(_ChildImport(edge, edge.imported))
                    reached.add(target)
        level = reached - seen
        seen |= level
        graph.followed |= level
    return imports


class _Tangle(tuple[str, ...]):
    """The children on cycles with one another. Thousands of findings may share one, so it is hashed once."""

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


def _tangle_of(child: str, pairs: Iterable[ChildPair]) -> tuple[str, ...]:
    """Return the children that are on a cycle with this one: it reaches each, and each reaches it."""
    imported, importers = defaultdict(list), defaultdict(list)
    for importer, target in pairs:
        imported[importer].append(target)
        importers[target].append(importer)
    return _Tangle(sorted(reachable(child, imported.__getitem__) & reachable(child, importers.__getitem__)))


class _Detours:
    """The graph reversed, which tells the files outside a parent through which its children can connect.

    Searching only those files for chains keeps the search for each parent small.
    """

    def __init__(self, graph: ImportGraph, parents: dict[str, ChildOfFile]) -> None:
        self._importers_of_file: dict[str, set[str]] = {}
        self._importers_of_parent: dict[str, set[str]] = {parent: set() for parent in parents}
        importers_of_module: dict[str, set[str]] = {}
        level = {path for children in parents.values() for path in children}
        seen = set(level)
        while level:
            reached: set[str] = set()
            for edge in graph.edges_from(level):
                importers_of_module.setdefault(edge.imported, set()).add(edge.path)
                reached.update(edge.files)
                for target in edge.files:
                    self._importers_of_file.setdefault(target, set()).add(edge.path)
            level = reached - seen
            seen |= level
            graph.followed |= level
        for module, paths in importers_of_module.items():
            while module:
                module = module.rpartition(graph.separator)[0]
                if module in parents:
                    self._importers_of_parent[module] |= paths

    def files_leading_into(self, parent: str, children: ChildOfFile) -> set[str]:
        """Return the files outside a parent from which a chain of imports reaches one of its children."""
        found: set[str] = set()
        level = self._importers_of_parent[parent].difference(children)
        while level:
            found |= level
            importers = {each for path in level for each in self._importers_of_file.get(path, ())}
            level = importers.difference(children, found)
        return found


def _imports_between_children(
    graph: ImportGraph, parent: str, children: ChildOfFile, outside: set[str]
) -> dict[ChildPair, list[_ChildImport]]:
    """Return the imports from each child to each other, both direct and through the `outside` files."""
    names = set(children.values())
    prefix = parent + graph.separator if parent else ""

    def children_reached(edge: Edge) -> dict[str, str]:
        if not edge.imported.startswith(prefix):
            return {}
        child = child_of(parent, edge.imported, graph.separator)
        if child in names:
            return {child: reported_name(edge, child)}
        # A Kotlin function, or a file's second class, is part of the child whose file declares it.
        return {children[path]: edge.imported for path in edge.files if path in children}

    def files_to_follow(edge: Edge) -> list[str]:
        return [path for path in edge.files if path in outside]

    imports: dict[ChildPair, list[_ChildImport]] = defaultdict(list)
    edges = [edge for path in children for edge in graph.edges(path) if not edge.kinds & APART]
    for edge in edges:
        for child, module in children_reached(edge).items():
            imports[children[edge.path], child].append(_ChildImport(edge, module))
    if outside:
        finder = ChainFinder(graph, edges, children_reached, files_to_follow)
        for edge in edges:
            for child, chain in finder.chains_after(edge).items():
                imports[children[edge.path], child].append(_ChildImport(edge, edge.imported, chain))
    return {pair: found for pair, found in imports.items() if pair[0] != pair[1]}


def _pairs_to_cut(
    imports: dict[ChildPair, list[_ChildImport]], scope: frozenset[str]
) -> Iterator[tuple[ChildPair, list[str]]]:
    """Yield pairs whose removal leaves no cycle, each with a cycle that it closes.

    Pairs are kept one by one, those with the most imports first, so what is cut is the lighter side. A pair
    with no import in the scope is never cut.
    """
    weight = {
        pair: len({(each.edge.path, each.edge.place) for each in found}) for pair, found in imports.items()
    }
    in_scope = {pair for pair, found in imports.items() if any(each.edge.path in scope for each in found)}
    kept = _KeptPairs()
    for pair in sorted(_without_loose_ends(set(imports)), key=lambda p: (p in in_scope, -weight[p], p)):
        importer, imported = pair
        if pair in in_scope and (way_back := kept.shortest_path(imported, importer)):
            yield pair, [importer, *way_back]
        else:
            kept.add(importer, imported)


def _without_loose_ends(pairs: set[ChildPair]) -> set[ChildPair]:
    """Peel off the children that import none, and then those that none imports. They are in no cycle."""
    for near, far in ((0, 1), (1, 0)):  # the sides of a pair
        arriving: dict[str, list[ChildPair]] = {child: [] for pair in pairs for child in pair}
        leaving = dict.fromkeys(arriving, 0)
        for pair in pairs:
            arriving[pair[far]].append(pair)
            leaving[pair[near]] += 1
        loose = [child for child, count in leaving.items() if not count]
        while loose:
            for pair in arriving[loose.pop()]:
                pairs.remove(pair)
                leaving[pair[near]] -= 1
                if not leaving[pair[near]]:
                    loose.append(pair[near])
    return pairs


class _KeptPairs:
    """The pairs that are not cut, as a graph in which to find paths."""

    def __init__(self) -> None:
        self._imported: dict[str, list[str]] = defaultdict(list)
        self._importers: dict[str, list[str]] = defaultdict(list)

    def add(self, importer: str, imported: str) -> None:
        self._imported[importer].append(imported)
        self._importers[imported].append(importer)

    def shortest_path(self, start: str, goal: str) -> list[str]:
        """Return the children from `start` to `goal`, or an empty list if there is no path.

        The search goes on from whichever end has fewer pairs to try, which spares it those of a hub.
        """
        forward, backward = _Search(self._imported, start), _Search(self._importers, goal)
        while forward.level and backward.level:
            near, far = (forward, backward) if forward.cost <= backward.cost else (backward, forward)
            near.advance()
            for child in near.level:
                if child in far.came_from:
                    return forward.way_back(child)[::-1] + backward.way_back(child)[1:]
        return []


class _Search:
    """A breadth-first search that goes one level at a time."""

    def __init__(self, neighbours: dict[str, list[str]], start: str) -> None:
        self._neighbours = neighbours
        self.came_from = {start: start}
        self.level = [start]
        self.cost = len(neighbours[start])  # of the next advance

    def advance(self) -> None:
        reached = []
        for child in self.level:
            for neighbour in self._neighbours[child]:
                if neighbour not in self.came_from:
                    self.came_from[neighbour] = child
                    reached.append(neighbour)
        self.level = reached
        self.cost = sum(len(self._neighbours[child]) for child in reached)

    def way_back(self, child: str) -> list[str]:
        path = [child]
        while self.came_from[path[-1]] != path[-1]:
            path.append(self.came_from[path[-1]])
        return path


CHECK = CyclesCheckType()
