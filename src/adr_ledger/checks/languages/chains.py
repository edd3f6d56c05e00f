"""The shortest chains of imports, found by reading outward from where they start."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from adr_ledger.checks.languages.base import Edge
from adr_ledger.checks.languages.graph import ImportGraph

MAX_STEPS_SHOWN = 12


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
        self._chains: dict[str, dict[str, Chain]] = {}  # by file, then by goal
        edges_into: dict[str, list[Edge]] = {}
        queue: deque[tuple[str, Chain]] = deque()

        # Read every file in reach, and note those that import a goal directly.
        level = {path for edge in starts for path in follow(edge)}
        while level:
            graph.load(level)
            graph.followed |= level
            for path in sorted(level):
                chains = self._chains[path] = {}
                for edge in graph.edges(path):
                    for goal, end in goals(edge).items():
                        if goal not in chains:
                            chains[goal] = Chain(1, edge, None, end)
                            queue.append((goal, chains[goal]))
                    for target in follow(edge):
                        edges_into.setdefault(target, []).append(edge)
            level = edges_into.keys() - self._chains.keys()

        # Extend those chains backwards. The search is breadth-first, so a file's first chain is its shortest.
        while queue:
            goal, chain = queue.popleft()
            for edge in edges_into.get(chain.edge.path, ()):
                chains = self._chains[edge.path]
                if goal not in chains:
                    chains[goal] = Chain(chain.length + 1, edge, chain, chain.end)
                    queue.append((goal, chains[goal]))

    def chains_after(self, start: Edge) -> dict[str, Chain]:
        """Return the shortest chain that goes on from one of the starting edges to each goal."""
        shortest: dict[str, Chain] = {}
        for path in self._follow(start):
            for goal, chain in self._chains[path].items():
                if goal not in shortest or chain.length < shortest[goal].length:
                    shortest[goal] = chain
        if start.path in self._chains:
            # A chain that comes back through its first file is reported where it leaves that file for good.
            for goal, chain in list(shortest.items()):
                if any(edge.path == start.path for edge in chain.first_edges()):
                    del shortest[goal]
        return shortest


def describe_chain(graph: ImportGraph, start: Edge, chain: Chain) -> str:
    """Return a chain as `a -> b (b.py:3) -> c`, with the middle of a long one left out."""
    names = graph.modules.names
    steps = [f"{names[edge.path]} ({edge.path}:{edge.place[0]})" for edge in chain.first_edges()]
    if chain.length > len(steps):
        steps.append(f"({chain.length - len(steps):,} more)")
    return " -> ".join([names[start.path], *steps, chain.end])
