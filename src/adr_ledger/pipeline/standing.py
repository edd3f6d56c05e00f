"""What would stop a run now, by the built-in checks of the hard constraints."""

from adr_ledger.formats.digests import hex_digest
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.model.run import Result
from adr_ledger.pipeline.judging import judge_all
from adr_ledger.pipeline.project import Project
from adr_ledger.system import git
from adr_ledger.system.folders import work_tree_top
from adr_ledger.tree.stored import revision_tree

Standing = dict[str, list[Finding]]  # by constraint; a lack of evidence is put as a finding too


def standing(project: Project) -> Standing:
    constraints = [c for c in project.ledger.constraints.values() if c.check and not c.runs_commands]
    results = judge_all(constraints, project.context(), project.today, project.baseline)
    project.store.save()
    return {name: _findings(result) for name, result in results.items() if result.directive == "stop"}


def standing_at_head(project: Project) -> Standing:
    """The same for the last commit's files, under today's ledger. With no commit, nothing."""
    if not work_tree_top(project.root) or not git.commit_id(project.root, "HEAD"):
        return {}
    committed = project.over(revision_tree(project.root, "HEAD"))
    committed.ledger = project.ledger
    return standing(committed)


def rules_digest(project: Project) -> str:
    """Moves when the ledger, its config or a baseline does."""
    ledger = project.ledger
    baselines = [(name, sorted(project.baseline(name).items())) for name in ledger.constraints]
    return hex_digest(ascii((ledger.digest, ledger.config, baselines)).encode())


def _findings(result: Result) -> list[Finding]:
    if result.verdict == "violated":
        return result.live_findings
    return [Finding(WHOLE_SCOPE, None, None, f"{result.verdict}: {result.reason}", result.verdict)]
