"""`imports`: what the files in scope import, directly or through a chain."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import TypedDict

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.module_graph import GraphCheckType, GraphSpec, ScopeGraphs
from adr_ledger.checks.module_names import doubt_about
from adr_ledger.checks.module_tightening import GRAPH_DIRECTIONS, fewer_exceptions, of_modules
from adr_ledger.checks.tightening import allows, forbids
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.source.graph import ChainFinder, ImportGraph, describe_chain, match_edge
from adr_ledger.source.languages.base import Edge
from adr_ledger.source.languages.registry import is_source
from adr_ledger.source.names import ALONE, GUESSED, PROJECT_WIDE, STDLIB, ModulePattern

_NOT_ALLOWED = ""  # stands for the rule's `allow` where the other violations give a name from the rule
_WHAT_IS_JUDGED = attrgetter("imported", "stated", "above_root", "kinds")

_Except = TypedDict("_Except", {"except": list[str]})  # a keyword cannot be a name in a class


class ImportsSpec(GraphSpec, _Except):
    forbid: list[str]
    allow: list[str]
    count: list[str]
    transitive: bool


class ImportsCheckType(GraphCheckType[ImportsSpec]):
    module_keys = ("ignore", "forbid", "allow", "count", "except")
    tightens = GRAPH_DIRECTIONS | {
        "forbid": of_modules(partial(forbids, may_be_gone=True)),
        "allow": of_modules(allows),
        "except": fewer_exceptions,
    }

    def graphs(self, job: Job[ImportsSpec], context: Context) -> ScopeGraphs:
        return ScopeGraphs(job, context, _names_in(job.spec), names_are_own=False, sought=_sought(job.spec))

    def run(self, job: Job[ImportsSpec], context: Context) -> Outcome:
        spec = job.spec
        sought, names = _sought(spec), _names_in(spec)
        scope = self.graphs(job, context)
        rules = [_ImportRule(graph, spec) for graph in scope.graphs]
        findings = [finding for rule in rules for finding in rule.findings()]
        matched = {name for rule in rules for name in rule.matched_names}
        # A module that is imported but not in the tree is generated, or is in a package with the same prefix.
        unmatched = [name for name in names if name not in matched and not scope.has_module(name)]
        imported = {graph: rule.imported_modules() for graph, rule in zip(scope.graphs, rules, strict=True)}
        doubts = {}
        for name in unmatched:
            if doubt := doubt_about(name, imported, is_sought=name in sought):
                doubts[name] = doubt
        return scope.outcome(findings, doubts)._replace(
            hints={name: doubt.hint for name, doubt in doubts.items() if doubt.hint},
            provable=tuple(name for name, doubt in doubts.items() if doubt.is_provable),
        )

    def share_of_file(self, job: Job[ImportsSpec], context: Context, path: str) -> Outcome | None:
        """With no chains to follow, a file's share is its own findings."""
        if job.spec["transitive"] or not is_source(path):
            return super().share_of_file(job, context, path)
        if path not in job.paths:
            return Outcome()
        scope = self.graphs(job, context)
        scope.narrow_to(path)
        findings = [each for graph in scope.graphs for each in _ImportRule(graph, job.spec).findings()]
        return scope.outcome(findings, ())

    def named_targets(self, spec: ImportsSpec) -> list[str]:
        return spec["forbid"] + spec["allow"] + spec["count"] + spec["except"] + spec["roots"]


def _sought(spec: ImportsSpec) -> list[str]:
    return spec["forbid"] + spec["count"]


def _names_in(spec: ImportsSpec) -> list[str]:
    return [name for name in _sought(spec) + spec["allow"] + spec["except"] if name != STDLIB]


class _ImportRule:
    """An `imports` check, applied to the graph of one language."""

    def __init__(self, graph: ImportGraph, spec: ImportsSpec) -> None:
        self._graph = graph
        self._transitive = spec["transitive"]
        self._excepted = [graph.pattern(text) for text in spec["except"]]
        self._allowed = [graph.pattern(text) for text in spec["allow"]]
        self._cache: dict[tuple[str, str, str, int], dict[str, str]] = {}
        self.matched_names: set[str] = set()  # the names in the rule that some import leads to

    def findings(self) -> Iterator[Finding]:
        """Yield the imports in the scope that break the rule, and then those that start a chain to one."""
        graph = self._graph
        starts = []
        edges = graph.edges_from(graph.scope)
        # Most imports are written in many files, and most often none of them breaks the rule.
        distinct = dict(zip(map(_WHAT_IS_JUDGED, edges), edges, strict=True)).values()
        if not self._transitive and not list(filter(self._violations, distinct)):
            return
        for edge in edges:
            if violations := self._violations(edge):
                name, module = next(iter(violations.items()))
                how = " through a global using of its project" if edge.kinds & PROJECT_WIDE else ""
                yield graph.finding(edge, module, f"imports `{module}`{how}{_explain(name, module)}")
            elif edge.files and self._transitive:
                starts.append(edge)
        finder = ChainFinder(graph, starts, self._violations, self._files_to_follow)
        for edge in starts:
            for name, chain in finder.chains_after(edge).items():
                reaches = f"reaches `{chain.end}`{_explain(name, chain.end)}"
                yield graph.finding(edge, edge.imported, f"{reaches}: {describe_chain(graph, edge, chain)}")

    def imported_modules(self) -> set[str]:
        """Return the modules that the imports which `findings` met lead to."""
        return {imported for imported, *_ in self._cache}

    def _files_to_follow(self, edge: Edge) -> tuple[str, ...]:
        return () if self._violations(edge) else edge.files

    def _violations(self, edge: Edge) -> dict[str, str]:
        """Return the names in the rule that an edge violates, each with what to call the imported module."""
        key = _WHAT_IS_JUDGED(edge)
        if key not in self._cache:
            violations = {}
            if not self._matches(edge, self._excepted):
                violations = self._matches(edge, self._graph.sought)
            is_allowed = not self._allowed or self._matches(edge, self._allowed) or edge.kinds & GUESSED
            if not violations and not is_allowed:
                violations = {_NOT_ALLOWED: edge.stated or edge.imported}
            self._cache[key] = violations
        return self._cache[key]

    def _matches(self, edge: Edge, patterns: list[ModulePattern]) -> dict[str, str]:
        found = {pattern.text: module for pattern in patterns if (module := match_edge(edge, pattern))}
        self.matched_names.update(found)
        return found


def _explain(name: str, module: str) -> str:
    """Return the clause that says why a module violates a name in the rule, unless it is that name."""
    if name == _NOT_ALLOWED:
        return ", which is not among those allowed"
    if name.removeprefix(ALONE) == module:
        return ""
    return f", which is part of `{name}`"


CHECK = ImportsCheckType()
