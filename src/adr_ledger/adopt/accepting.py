"""Accepting a decision: a preview of what it would fail, and then the edit."""

from typing import NamedTuple

from adr_ledger.adopt.baselining import Recording, recording_edits, recording_of, why_not_recordable
from adr_ledger.adopt.changing import (
    project_after,
)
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
        """The results that would stop the build."""
        return [result for result in self.run.results if result.directive == "stop"]

    @property
    def beyond_a_baseline(self) -> dict[str, str]:
        """The constraints that would stop the build even with a baseline, each with the reason."""
        reasons = {result.constraint.id: why_not_recordable(result) for result in self.stopping}
        return {name: reason for name, reason in reasons.items() if reason}


def preview_acceptance(
    project: Project, decision: Decision, *, skip_commands: bool, progress: Progress
) -> Preview:
    """Run a decision's constraints as if it were accepted, without changing any file."""
    if decision.superseded_by:
        raise AdrError(
            f"{decision.id} is superseded by {', '.join(decision.superseded_by)}, which stays in force"
        )
    ledger = project_after(project, _acceptance_edits(project, decision, [])).ledger
    constraints = ledger.constraints_of(decision.id)
    why_skipped = None
    if skip_commands:
        why_skipped = "left out by --skip-commands"
    elif any(constraint.runs_commands for constraint in constraints) and holds_explicit_key():
        why_skipped = "a command never runs beside an explicit key"
    chosen = [constraint for constraint in constraints if not (why_skipped and constraint.runs_commands)]
    judged = judge_all(chosen, project.context(progress=progress), project.today, project.baseline)
    project.store.save()
    results = [judged.get(c.id) or unjudged(c, project.today, why_skipped) for c in constraints]
    run = Run(project.name, ledger, results, (), project.now, None, False, {}, False)
    return Preview(decision, run, lapsed(project.ledger, ledger))


def accept(project: Project, preview: Preview, *, with_baseline: bool) -> list[Recording]:
    """Accept the decision. `with_baseline` also records its violations, and any missing references."""
    recordings = []
    for result in preview.run.results:
        lacks_reference = result.reading and not result.reading.reference
        needs_recording = result.verdict == "violated" or lacks_reference
        if with_baseline and needs_recording and not why_not_recordable(result):
            recordings.append(recording_of(project, result))
    edits = _acceptance_edits(project, preview.decision, recordings)
    project_after(project, edits)
    write_all(project.root, edits)
    return recordings


def _acceptance_edits(project: Project, decision: Decision, recordings: list[Recording]) -> Edits:
    def accepted(text: str) -> str:
        text = set_key(text, decision.id, "status", "accepted")
        return text if decision.date else set_key(text, decision.id, "date", project.today, after="status")

    edits = recording_edits(project, recordings)
    return edits | {decision.path: edited_bytes(project.root, decision.path, accepted)}
