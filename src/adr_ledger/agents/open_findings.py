"""What would stop a run now, by the built-in checks, and under which rules. The stop hook compares both."""

from contextlib import suppress

from adr_ledger.checks.registry import check_type
from adr_ledger.formats.digests import hex_digest
from adr_ledger.ledger.loading import ledger_texts
from adr_ledger.model.ledger import CONFIG_PATHS, TRUST_PATH, Constraint
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.model.run import Result
from adr_ledger.pipeline.judging import judge_all
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.proposals import uncommitted_paths
from adr_ledger.system import git
from adr_ledger.system.folders import work_tree_top
from adr_ledger.tree.base import Unreadable
from adr_ledger.tree.stored import revision_tree

OpenFindings = dict[str, list[Finding]]  # by constraint; a lack of evidence is put as a finding too


def open_findings(project: Project) -> OpenFindings:
    """Return the findings of each constraint that would stop a run now. No command is run."""
    constraints = [c for c in project.ledger.constraints.values() if c.check and not c.runs_commands]
    changed = None
    if project.tree.folder and any(c.active and _needs_base(c) for c in constraints):
        changed = uncommitted_paths(project) or None
        constraints = [_for_uncommitted_edits(c) if _needs_base(c) else c for c in constraints]
    results = judge_all(constraints, project.context(changed=changed), project.today, project.baseline)
    project.store.save()
    return {
        name: _findings_of_result(result) for name, result in results.items() if result.directive == "stop"
    }


def open_findings_at_head(project: Project) -> OpenFindings:
    """Return the open findings of the last commit's files under today's ledger, or none with no commit."""
    if not work_tree_top(project.root) or not git.commit_id(project.root, "HEAD"):
        return {}
    committed = project.over(revision_tree(project.root, "HEAD"))
    committed.ledger = project.ledger
    return open_findings(committed)


def rule_digests(project: Project) -> dict[str, str]:
    """Return a digest, by path, of each file of the ledger and each file that the ledger names."""
    decisions, constraints = ledger_texts(project.tree, project.ledger.config)
    texts = decisions | constraints
    named = [decision.document for decision in project.ledger.decisions.values()]
    for constraint in project.ledger.constraints.values():
        if constraint.check:
            named += check_type(constraint.check).rule_files(constraint.check)
    for path in (*CONFIG_PATHS, TRUST_PATH, *project.baseline_files.values(), *filter(None, named)):
        if project.tree.stored_under(path):
            texts[path] = ""
            with suppress(Unreadable):
                texts[path] = project.tree.text(path)
    return {path: hex_digest(text.encode())[:16] for path, text in texts.items()}


def _needs_base(constraint: Constraint) -> bool:
    return constraint.check is not None and check_type(constraint.check).needs_base


def _for_uncommitted_edits(constraint: Constraint) -> Constraint:
    """Leave out what an earlier commit of the branch may have satisfied, since only a base can tell."""
    ((spec, _),) = constraint.gates
    return constraint._replace(check=check_type(spec).for_one_edit(spec))


def _findings_of_result(result: Result) -> list[Finding]:
    if result.verdict == "violated":
        return result.live_findings
    return [Finding(WHOLE_SCOPE, None, None, f"{result.verdict}: {result.reason}", result.verdict)]
