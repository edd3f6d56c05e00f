"""Accepting a decision: first what it would fail, then the edit."""

from typing import NamedTuple

from adr_ledger.adopt import baselining, changing
from adr_ledger.adopt.superseding import lapsed
from adr_ledger.checks.scanner import Progress
from adr_ledger.ledger.editing import edited_bytes, set_key
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import Decision
from adr_ledger.model.run import Result, Run
from adr_ledger.pipeline.judging import judge_all, unjudged
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.query.current import holds_explicit_key
from adr_ledger.system.shared_edits import Edits, write_all


class Preview(NamedTuple):
    """What accepting a decision would do."""

    decision: Decision
    run: Run  # of its constraints alone
    lapsed: list[str]  # constraints of the decisions that it supersedes

    @property
    def stopping(self) -> list[Result]:
        return [result for result in self.run.results if result.directive == "stop"]

    @property
    def beyond_a_baseline(self) -> dict[str, str]:
        """The constraints that would stop the build even with one, and why."""
        return {r.constraint.id: why for r in self.stopping if (why := baselining.why_not(r))}


def try_out(project: Project, decision: Decision, *, skip_commands: bool, progress: Progress) -> Preview:
    if decision.superseded_by:
        raise AdrError(
            f"{decision.id} is superseded by {', '.join(decision.superseded_by)}, which stays in force"
        )
    ledger = changing.after(project, _edits(project, decision, [])).ledger
    constraints = ledger.constraints_of(decision.id)
    why_skipped = "left out by --skip-commands" if skip_commands else None
    if not why_skipped and any(c.runs_commands for c in constraints) and holds_explicit_key():
        why_skipped = "a command never runs beside an explicit key"
    chosen = [constraint for constraint in constraints if not (why_skipped and constraint.runs_commands)]
    judged = judge_all(chosen, project.context(progress=progress), project.today, project.baseline)
    project.store.save()
    results = [judged.get(c.id) or unjudged(c, project.today, why_skipped) for c in constraints]
    run = Run(project.name, ledger, results, (), project.now, None, False, {}, False)
    return Preview(decision, run, lapsed(project.ledger, ledger))


def accept(project: Project, preview: Preview, *, with_baseline: bool) -> list[baselining.Recording]:
    """With a baseline, a tension that has no reference gets one too."""
    recordings = [
        baselining.recording_of(project, result)
        for result in preview.run.results
        if with_baseline
        and (result.verdict == "violated" or (result.reading and not result.reading.reference))
        and not baselining.why_not(result)
    ]
    edits = _edits(project, preview.decision, recordings)
    changing.after(project, edits)
    write_all(project.root, edits)
    return recordings


def _edits(project: Project, decision: Decision, recordings: list[baselining.Recording]) -> Edits:
    def accepted(text: str) -> str:
        text = set_key(text, decision.id, "status", "accepted")
        return text if decision.date else set_key(text, decision.id, "date", project.today, after="status")

    edits = baselining.contents_of(project, recordings)
    return edits | {decision.path: edited_bytes(project.root, decision.path, accepted)}
