"""Finds the cycles among a module's children, and the imports to cut."""

from collections import deque
from collections.abc import Iterator

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.languages.base import Edge, Named
from adr_ledger.checks.languages.chains import MAX_STEPS_SHOWN, Chains, Route, describe
from adr_ledger.checks.languages.graph import Graph, GraphSpec, shown
from adr_ledger.checks.languages.names import child_of
from adr_ledger.checks.languages.survey import Survey
from adr_ledger.model.outcome import Finding, Outcome

Pair = tuple[str, str]  # a child, and another that it imports
Link = tuple[Edge, str, Route | None]  # an import, what to call its module, and the chain if it is not direct


class CyclesSpec(GraphSpec):
    among: list[str]
    recursive: bool
    depth: int | None
    skip: list[str]
    transitive: bool


def _families(graph: Graph, spec: CyclesSpec) -> dict[str, dict[str, str]]:
    """For each parent whose children are checked, the child that each of its files is in."""
    families: dict[str, dict[str, str]] = {}
    skipped = list(map(graph.name, spec["skip"]))
    for name in map(graph.name, spec["among"]):
        for path, module in graph.modules.names.items():
            is_member = path in graph.in_scope or graph.modules.is_importable(path)
            for parent in name.heads(module) if is_member else ():
                depth = 0
                while child := child_of(parent, module, graph.separator):
                    families.setdefault(parent, {})[path] = child
                    if (
                        not spec["recursive"]
                        or depth == spec["depth"]
                        or any(s.head(child) == child for s in skipped)
                    ):
                        break
                    parent, depth = child, depth + 1
    return {parent: family for parent, family in families.items() if not graph.in_scope.isdisjoint(family)}


class _Detours:
    """Which files lead back to a parent's children, so that each family's search stays small."""

    def __init__(self, graph: Graph, families: dict[str, dict[str, str]]) -> None:
        self._importers: dict[str, set[str]] = {}  # by file
        self._entering: dict[str, set[str]] = {parent: set() for parent in families}
        by_module: dict[str, set[str]] = {}
        seen = level = {path for family in families.values() for path in family}
        while level:
            graph.load(level)
            reached = set[str]()
            for edge in (edge for path in level for edge in graph.edges(path)):
                by_module.setdefault(edge.imported, set()).add(edge.path)
                reached.update(edge.files)
                for target in edge.files:
                    self._importers.setdefault(target, set()).add(edge.path)
            level = reached - seen
            seen |= level
            graph.followed |= level
        for module, paths in by_module.items():
            while module:
                module = module.rpartition(graph.separator)[0]
                if module in families:
                    self._entering[module] |= paths

    def around(self, parent: str, family: dict[str, str]) -> set[str]:
        """The files outside the family from which a chain reaches it."""
        found = level = self._entering[parent].difference(family)
        while level:
            level = (
                set[str]().union(*(self._importers.get(path, ()) for path in level)).difference(family, found)
            )
            found |= level
        return found


def _links(graph: Graph, parent: str, family: dict[str, str], outside: set[str]) -> dict[Pair, list[Link]]:
    children = set(family.values())
    prefix = parent and parent + graph.separator

    def goals(edge: Edge) -> dict[str, str]:
        child = edge.imported.startswith(prefix) and child_of(parent, edge.imported, graph.separator)
        return {child: shown(edge, child)} if child and child in children else {}

    edges = [edge for path in family for edge in graph.edges(path)]
    found: list[tuple[str, Link]] = [
        (child, (edge, module, None)) for edge in edges for child, module in goals(edge).items()
    ]
    if outside:
        chains = Chains(graph, edges, goals, lambda edge: [path for path in edge.files if path in outside])
        found += [
            (child, (edge, edge.imported, route))
            for edge in edges
            for child, route in chains.after(edge).items()
        ]
    links: dict[Pair, list[Link]] = {}
    for child, link in found:
        if child != (own := family[link[0].path]):
            links.setdefault((own, child), []).append(link)
    return links


def _cuts(links: dict[Pair, list[Link]], scope: frozenset[str]) -> Iterator[tuple[Pair, list[str]]]:
    """Pairs whose removal leaves no cycle, each with a cycle that it closes.

    Pairs are kept one by one, those with the most imports first, so what is cut is the lighter side.
    """
    kept: dict[str, list[str]] = {}
    weight = {pair: len({(edge.path, edge.place) for edge, _, _ in each}) for pair, each in links.items()}
    movable = {pair for pair, each in links.items() if any(edge.path in scope for edge, _, _ in each)}
    for pair in sorted(_maybe_in_cycles(set(links)), key=lambda p: (p in movable, -weight[p], p)):
        importer, imported = pair
        if pair in movable and (way := _way(kept, imported, importer)):
            yield pair, [importer, *way]
        else:
            kept.setdefault(importer, []).append(imported)


def _maybe_in_cycles(pairs: set[Pair]) -> set[Pair]:
    """Peel off the children that import none, and then those that none imports."""
    for side in (0, 1):
        ends: dict[str, list[Pair]] = {child: [] for pair in pairs for child in pair}
        left = dict.fromkeys(ends, 0)
        for pair in pairs:
            ends[pair[1 - side]].append(pair)
            left[pair[side]] += 1
        loose = [child for child, count in left.items() if not count]
        while loose:
            for pair in ends[loose.pop()]:
                pairs.remove(pair)
                left[pair[side]] -= 1
                if not left[pair[side]]:
                    loose.append(pair[side])
    return pairs


def _way(kept: dict[str, list[str]], start: str, goal: str) -> list[str]:
    came_from, queue = {start: start}, deque([start])
    while queue and goal not in came_from:
        for child in kept.get(here := queue.popleft(), ()):
            if child not in came_from:
                came_from[child] = here
                queue.append(child)
    way = [goal] if goal in came_from else []
    while way and way[-1] != start:
        way.append(came_from[way[-1]])
    return way[::-1]


def run(job: Job[CyclesSpec], context: Context) -> Outcome:
    spec = job.spec
    survey = Survey(job, context, Named(spec["among"], own=True))
    findings: dict[Edge, Finding] = {}  # an import that closes many cycles shows one
    is_idle = True
    for graph in survey.graphs:
        families, scope = _families(graph, spec), graph.in_scope
        members = {path for family in families.values() for path in family}
        graph.load(members)
        graph.followed |= members - scope
        is_idle &= not families
        detours = _Detours(graph, families) if spec["transitive"] else None
        for parent, family in families.items():
            links = _links(graph, parent, family, detours.around(parent, family) if detours else set())
            for pair, cycle in _cuts(links, scope):
                if len(cycle) > MAX_STEPS_SHOWN + 1:
                    cycle[MAX_STEPS_SHOWN:-1] = [f"({len(cycle) - MAX_STEPS_SHOWN - 1:,} more)"]
                closes = f"which closes the cycle {' -> '.join(cycle)}; cut {pair[0]} -> {pair[1]}"
                for edge, module, route in links[pair]:
                    if edge.path in scope and edge not in findings:
                        chain = f" ({describe(graph, edge, route)})" if route else ""
                        findings[edge] = graph.finding(edge, module, f"imports `{module}`{chain}, {closes}")
    missing = [text for text in spec["among"] if not survey.exists(text)]
    why_vacuous = f"no file in its scope is in a child of {' or '.join(spec['among'])}" if is_idle else None
    return survey.outcome(findings.values(), missing, why_vacuous)
