"""`cycles`: the children of a module do not import one another in a circle."""

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.languages.cycle_rule import CyclesSpec, children_by_parent, find_cycles
from adr_ledger.checks.languages.survey import GraphCheckType, ScopeGraphs
from adr_ledger.model.outcome import Finding, Outcome


class CyclesCheckType(GraphCheckType[CyclesSpec]):
    module_keys = ("ignore", "among", "skip")

    def run(self, job: Job[CyclesSpec], context: Context) -> Outcome:
        spec = job.spec
        scope = ScopeGraphs(job, context, spec["among"], names_are_own=True)
        findings: list[Finding] = []
        why_vacuous: str | None = f"no file in its scope is in a child of {' or '.join(spec['among'])}"
        for graph in scope.graphs:
            if parents := children_by_parent(graph, spec):
                findings += find_cycles(graph, parents, transitive=spec["transitive"])
                why_vacuous = None
        missing = [name for name in spec["among"] if not scope.has_module(name)]
        return scope.outcome(findings, missing, why_vacuous)


CHECK = CyclesCheckType()
