"""Finds the imports that are forbidden or not allowed, and the chains that lead to them."""

from collections.abc import Iterator
from typing import TypedDict

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.languages.base import Edge, Named
from adr_ledger.checks.languages.chains import Chains, describe
from adr_ledger.checks.languages.graph import Graph, GraphSpec, leads_to
from adr_ledger.checks.languages.names import ALONE, STDLIB, Name
from adr_ledger.checks.languages.statements import GUESSED, PROJECT_WIDE
from adr_ledger.checks.languages.survey import Survey
from adr_ledger.model.outcome import Finding, Outcome

_NOT_ALLOWED = ""  # the goal of a chain that ends outside `allow`; other goals are names in the check


_Except = TypedDict("_Except", {"except": list[str]})  # a keyword cannot be a name in a class


class ImportsSpec(GraphSpec, _Except):
    forbid: list[str]
    allow: list[str]
    count: list[str]
    transitive: bool


class _Rule:
    def __init__(self, graph: Graph, spec: ImportsSpec) -> None:
        self._sought = graph.sought
        self._excepted = [graph.name(text) for text in spec["except"]]
        self._allowed = [graph.name(text) for text in spec["allow"]]
        self._known: dict[tuple[object, ...], dict[str, str]] = {}
        self.imported: set[str] = set()  # the names in the check that some import leads to

    def broken_by(self, edge: Edge) -> dict[str, str]:
        """The goals that the edge arrives at, each with what to call the module."""
        key = edge.imported, edge.stated, edge.above_root, edge.kinds
        if key not in self._known:
            self._known[key] = self._judge(edge)
        return self._known[key]

    def _judge(self, edge: Edge) -> dict[str, str]:
        broken = {} if self._matching(edge, self._excepted) else self._matching(edge, self._sought)
        if self._allowed and not self._matching(edge, self._allowed) and not edge.kinds & GUESSED:
            return broken or {_NOT_ALLOWED: edge.stated or edge.imported}
        return broken

    def _matching(self, edge: Edge, names: list[Name]) -> dict[str, str]:
        found = {name.text: module for name in names if (module := leads_to(edge, name))}
        self.imported.update(found)
        return found


def _findings(graph: Graph, edges: list[Edge], rule: _Rule, spec: ImportsSpec) -> Iterator[Finding]:
    innocent = []
    for edge in edges:
        if broken := rule.broken_by(edge):
            goal, module = next(iter(broken.items()))
            how = " through a global using of its project" * bool(edge.kinds & PROJECT_WIDE)
            yield graph.finding(edge, module, f"imports `{module}`{how}{_why(goal, module, spec)}")
        elif edge.files:
            innocent.append(edge)
    if not spec["transitive"]:
        return
    chains = Chains(graph, innocent, rule.broken_by, lambda edge: () if rule.broken_by(edge) else edge.files)
    for edge in innocent:
        for goal, route in chains.after(edge).items():
            message = f"reaches `{route.end}`{_why(goal, route.end, spec)}: {describe(graph, edge, route)}"
            yield graph.finding(edge, edge.imported, message)


def _why(goal: str, module: str, spec: ImportsSpec) -> str:
    if goal == _NOT_ALLOWED:
        return ", which is not among those allowed"
    return "" if goal.removeprefix(ALONE) == module else f", which is part of `{goal}`"


def run(job: Job[ImportsSpec], context: Context) -> Outcome:
    spec = job.spec
    sought = spec["forbid"] + spec["count"]
    named = Named([text for text in sought + spec["allow"] + spec["except"] if text != STDLIB], own=False)
    survey = Survey(job, context, named, sought)
    findings: list[Finding] = []
    imported: set[str] = set()
    for graph in survey.graphs:
        rule = _Rule(graph, spec)
        findings += _findings(graph, graph.edges_from(graph.scope), rule, spec)
        imported |= rule.imported
    # A module that is imported and not in the tree is generated, or comes from a package with our prefix.
    missing = [text for text in named.names if text not in imported and _is_slip(text, survey)]
    return survey.outcome(findings, missing)


def _is_slip(text: str, survey: Survey) -> bool:
    fitting = [graph for graph in survey.graphs if graph.modules.could_have(text.removeprefix(ALONE))]
    is_own = any(all(map(graph.modules.is_own, graph.name(text).spellings)) for graph in fitting)
    return (is_own or not fitting) and not survey.exists(text)
