"""Finds the imports and chains that go against an order of layers."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.languages.base import Edge, Named
from adr_ledger.checks.languages.chains import Chains, describe
from adr_ledger.checks.languages.graph import Graph, GraphSpec, shown
from adr_ledger.checks.languages.names import ALONE, Name, all_members, child_of, inside, members_of
from adr_ledger.checks.languages.survey import Survey
from adr_ledger.model.outcome import Finding, Outcome


class LayersSpec(GraphSpec):
    layers: list[str | list[str] | dict[str, list[str]]]  # a module, independent siblings, or `open` ones
    within: list[str]
    optional: list[str]
    exhaustive: bool
    unlayered: list[str]
    transitive: bool


class _Seat(NamedTuple):
    rank: int  # 0 is the highest layer
    module: str
    is_independent: bool

    @property
    def is_free(self) -> bool:
        return self.rank == 0 and not self.is_independent

    def objection_to(self, other: "_Seat") -> str | None:
        if other.rank < self.rank:
            return f"`{other.module}` is a layer above `{self.module}`"
        if other.rank == self.rank and self.is_independent and other.module != self.module:
            return f"`{self.module}` and `{other.module}` are independent"
        return None


class _Order:
    """The layers in one container; "" is the container of full names."""

    def __init__(self, graph: Graph, spec: LayersSpec, container: str) -> None:
        self.graph = graph
        self.container = container
        self._layers = [
            (rank, self.name(text), isinstance(layer, list))
            for rank, layer in enumerate(spec["layers"])
            for text in members_of(layer)
        ]
        self._seats: dict[str, _Seat] = {}  # by the seat's own module
        self.seat = cache(self._seat)

    def name(self, text: str) -> Name:
        if not self.container:
            return self.graph.name(text)
        full = self.container + self.graph.separator + text.removeprefix(ALONE)
        return Name(ALONE * text.startswith(ALONE) + full, [full], self.graph.separator)

    def _seat(self, module: str) -> _Seat | None:
        for rank, name, is_independent in self._layers:
            if head := name.head(module):
                return self._seats.setdefault(head, _Seat(rank, head, is_independent))
        return None

    def findings(
        self, edges: list[Edge], is_importer: Callable[[str], bool], *, transitive: bool
    ) -> Iterator[Finding]:
        """Of importers' edges. An importer is a file in scope whose layer is not free."""
        graph, innocent = self.graph, []
        for edge in edges:
            own, other = self.seat(graph.modules.names[edge.path]), self.seat(edge.imported)
            if own and other and (objection := own.objection_to(other)):
                module = shown(edge, other.module)
                yield graph.finding(edge, module, f"imports `{module}`, but {objection}")
            elif own and edge.files and transitive:
                innocent.append((edge, own))
        chains = self._chains([edge for edge, _ in innocent], is_importer)
        for edge, own in innocent:
            for goal, route in chains.after(edge).items():
                if objection := own.objection_to(self._seats[goal]):
                    message = f"reaches `{route.end}`, but {objection}: {describe(graph, edge, route)}"
                    yield graph.finding(edge, edge.imported, message)

    def _goals(self, edge: Edge) -> dict[str, str]:
        seat = self.seat(edge.imported)
        return {seat.module: shown(edge, seat.module)} if seat else {}

    def _chains(self, starts: list[Edge], is_end: Callable[[str], bool]) -> Chains:
        def onward(edge: Edge) -> list[str]:
            # What another importer reaches is reported there, once.
            paths = [path for path in edge.files if not is_end(path)]
            return [] if paths and (seat := self.seat(edge.imported)) and seat.is_free else paths

        return Chains(self.graph, starts, self._goals, onward)

    def strays(self, paths: list[str], unlayered: list[str]) -> Iterator[Finding]:
        """One finding for each child of the container that has files in no layer."""
        graph, excused, seen = self.graph, list(map(self.name, unlayered)), {""}
        for path in paths:
            module = graph.modules.names[path]
            child = child_of(self.container, module, graph.separator)
            if child in seen or inside(self.container, module, graph.separator) == graph.modules.front_file:
                continue
            if not self.seat(module) and not any(name.covers(module) for name in excused):
                seen.add(child)
                message = f"`{child}` is in no layer: add it to `layers` or to `unlayered`"
                yield Finding(path, None, None, message, child)


def _containers(graph: Graph, spec: LayersSpec) -> dict[str, list[str]]:
    """The files in scope, by container."""
    if not spec["within"]:
        return {"": list(graph.scope)}
    containers: dict[str, list[str]] = {}
    for name in map(graph.name, spec["within"]):
        for path in graph.scope:
            for head in name.heads(graph.modules.names[path]):
                containers.setdefault(head, []).append(path)
    return containers


def run(job: Job[LayersSpec], context: Context) -> Outcome:
    spec, members = job.spec, all_members(job.spec["layers"])
    is_top_free = not isinstance(spec["layers"][0], list)
    survey = Survey(job, context, Named(spec["within"] or members, own=True))
    findings: list[Finding] = []
    is_idle, inline = True, list[str]()
    found: dict[tuple[str, str], str | None] = {}  # by container and layer: None, or the name it lacks
    for graph in survey.graphs:
        for container, paths in _containers(graph, spec).items():
            order, names = _Order(graph, spec, container), graph.modules.names
            seats = {path: seat for path in paths if (seat := order.seat(names[path]))}
            # The highest layer may import anything, so its files need not be parsed.
            importers = {path: seat for path, seat in seats.items() if not seat.is_free}
            edges = graph.edges_from(importers)
            findings += order.findings(edges, importers.__contains__, transitive=spec["transitive"])
            if spec["exhaustive"]:
                findings += order.strays(paths, spec["unlayered"])
            is_idle &= not (importers or spec["exhaustive"] or spec["optional"])
            for text in members:
                if text not in spec["optional"] and found.get((container, text), text):
                    name = order.name(text)
                    found[container, text] = None if graph.modules.exists(name) else name.text
            lower = map(order.name, all_members(spec["layers"][is_top_free:]))
            inline += [n.text for n in lower if not graph.modules.has_files(n) and graph.modules.is_inline(n)]
    missing = [text for text in spec["within"] if not survey.exists(text)]
    why_vacuous = "no file in its scope is in a layer that could break the order" if is_idle else None
    if inline:
        why_vacuous = f"`{inline[0]}` has no file of its own, so its imports cannot be told from its parent's"
    return survey.outcome(findings, [*missing, *filter(None, found.values())], why_vacuous)
