"""The shortest chains of imports, found by reading outward from where they start."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from adr_ledger.checks.languages.base import Edge
from adr_ledger.checks.languages.graph import Graph

MAX_STEPS_SHOWN = 12


class Route(NamedTuple):
    """The way from one file to a goal."""

    steps: int
    edge: Edge
    rest: Any  # a Route or None; naming the class here would load Python's compiler
    end: str  # the module that the last edge imports


class Chains:
    def __init__(
        self,
        graph: Graph,
        starts: Iterable[Edge],
        goals: Callable[[Edge], Mapping[str, str]],
        onward: Callable[[Edge], Sequence[str]],
    ) -> None:
        """`goals` gives the goals that an edge arrives at, with the module; `onward` the files to enter."""
        self._onward = onward
        self._routes: dict[str, dict[str, Route]] = {}  # by file, then by goal
        leading_to: dict[str, list[Edge]] = {}
        queue: deque[tuple[str, Route]] = deque()
        level = {path for edge in starts for path in onward(edge)}
        while level:
            graph.load(level)
            graph.followed |= level
            for path in sorted(level):
                routes = self._routes[path] = {}
                for edge in graph.edges(path):
                    for goal, end in goals(edge).items():
                        if goal not in routes:
                            routes[goal] = Route(1, edge, None, end)
                            queue.append((goal, routes[goal]))
                    for target in onward(edge):
                        leading_to.setdefault(target, []).append(edge)
            level = leading_to.keys() - self._routes.keys()
        while queue:
            goal, route = queue.popleft()
            for edge in leading_to.get(route.edge.path, ()):
                if goal not in (routes := self._routes[edge.path]):
                    routes[goal] = Route(route.steps + 1, edge, route, route.end)
                    queue.append((goal, routes[goal]))

    def after(self, edge: Edge) -> dict[str, Route]:
        """The shortest way on from one of the starts to each goal."""
        best: dict[str, Route] = {}
        for path in self._onward(edge):
            for goal, route in self._routes[path].items():
                if goal not in best or route.steps < best[goal].steps:
                    best[goal] = route
        # A chain that comes back through its first file is reported where it leaves that file for good.
        if edge.path not in self._routes:
            return best
        return {goal: r for goal, r in best.items() if all(e.path != edge.path for e in _first_steps(r))}


def describe(graph: Graph, edge: Edge, route: Route) -> str:
    names = graph.modules.names
    steps = [f"{names[step.path]} ({step.path}:{step.place[0]})" for step in _first_steps(route)]
    hidden = [f"({route.steps - len(steps):,} more)"] * (route.steps > len(steps))
    return " -> ".join([names[edge.path], *steps, *hidden, route.end])


def _first_steps(route: Route | None) -> list[Edge]:
    steps: list[Edge] = []
    while route and len(steps) < MAX_STEPS_SHOWN:
        steps.append(route.edge)
        route = route.rest
    return steps
