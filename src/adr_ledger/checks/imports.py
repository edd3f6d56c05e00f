"""`imports`: what the files in scope import, directly or through a chain."""

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.languages.import_rule import ImportRule, ImportsSpec, is_mistyped_module
from adr_ledger.checks.languages.names import STDLIB
from adr_ledger.checks.languages.survey import GraphCheckType, ScopeGraphs
from adr_ledger.model.outcome import Finding, Outcome


class ImportsCheckType(GraphCheckType[ImportsSpec]):
    module_keys = ("ignore", "forbid", "allow", "count", "except")

    def run(self, job: Job[ImportsSpec], context: Context) -> Outcome:
        spec = job.spec
        sought = spec["forbid"] + spec["count"]
        names = [name for name in sought + spec["allow"] + spec["except"] if name != STDLIB]
        scope = ScopeGraphs(job, context, names, names_are_own=False, sought=sought)
        findings: list[Finding] = []
        matched: set[str] = set()
        for graph in scope.graphs:
            rule = ImportRule(graph, spec)
            findings += rule.findings()
            matched |= rule.matched_names
        # A module that is imported but not in the tree is generated, or is in a package with the same prefix.
        missing = [name for name in names if name not in matched and is_mistyped_module(name, scope)]
        return scope.outcome(findings, missing)

    def named_targets(self, spec: ImportsSpec) -> list[str]:
        return spec["forbid"] + spec["allow"] + spec["count"] + spec["except"] + spec["roots"]


CHECK = ImportsCheckType()
