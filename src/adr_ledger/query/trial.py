"""Trying a draft on the project's files. No ledger is read, and no witness is written."""

from collections.abc import Sequence

from adr_ledger.checks.base import Context, place_of
from adr_ledger.checks.registry import check_type, reviewer_role
from adr_ledger.ledger.drafts import read_draft
from adr_ledger.ledger.load import load_config
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import Constraint, Ledger
from adr_ledger.model.results import Result, Run
from adr_ledger.query.current import holds_explicit_key
from adr_ledger.repo.tree import without_folder
from adr_ledger.run.baselines import Baseline
from adr_ledger.run.execution import examine, judge, judge_all
from adr_ledger.run.project import Project
from adr_ledger.source.scanner import Progress


def try_draft(
    project: Project,
    source: str,
    text: str,
    paths: Sequence[str] = (),
    *,
    may_run_commands: bool,
    progress: Progress | None = None,
) -> Run:
    """Judge one check or constraint, given as YAML, and return a run with its one result.

    `source` is what to call the text in an error. `paths` are globs from the root, and "" is the root.
    """
    config = load_config(project.tree, project.cache)
    draft = read_draft(source, text, [path or "**" for path in paths], config, check_type)
    _refuse_what_cannot_be_tried(draft, may_run_commands=may_run_commands)
    project = project.over(project.tree if may_run_commands else without_folder(project.tree))
    project.ledger = Ledger(config, {}, {draft.id: draft}, (), "")
    context = project.context(progress=progress)
    if draft.kind == "hard":
        result = judge_all([draft], context, project.today, lambda name: Baseline())[draft.id]
    else:
        result = _measured(draft, context, project.today)
    project.store.save()
    fresh = project.cache.folder is None
    return Run(
        project.name, project.ledger, [result], (), project.now, None, False, {"only": [draft.id]}, fresh
    )


def what_was_checked(result: Result) -> list[str]:
    """Return the names of a result's subjects or, where they have none, the files that were examined."""
    outcome = result.outcome
    if outcome.subjects and (outcome.subjects.names or not outcome.subjects.number):
        return list(outcome.subjects.names)
    return sorted(outcome.evidence.digests or outcome.names)


def _refuse_what_cannot_be_tried(draft: Constraint, *, may_run_commands: bool) -> None:
    if not draft.gates:
        raise AdrError("there is nothing to try: the constraint has no `check`, and no pole with a `measure`")
    if draft.runs_commands and not may_run_commands:
        raise AdrError("no command is run from here; a person can try one with `adr try` in a terminal")
    if draft.runs_commands and holds_explicit_key():
        raise AdrError("a command never runs beside an explicit key; unset ADR_SIGNING_KEY to try one")
    for spec, _ in draft.gates:
        if check_type(spec).needs_base:
            raise AdrError(f"a `{spec['type']}` check judges a change; put it in the ledger, and use --base")
        if check_type(spec).needs_ledger or reviewer_role(draft):
            raise AdrError(f"a `{spec['type']}` check can be judged only as part of a ledger")


def _measured(draft: Constraint, context: Context, today: str) -> Result:
    """Return a tension's result, with what it counted as findings. A missing reference is today's counts."""
    outcomes = [examine(draft, spec, scope, context) for spec, scope in draft.gates]
    counts = {pole: each.total for pole, each in zip(draft.measured_poles, outcomes, strict=True)}
    result = judge(
        draft._replace(reference=draft.reference or counts), outcomes, today, lambda name: Baseline()
    )
    findings = sorted((finding for outcome in outcomes for finding in outcome.findings), key=place_of)
    return result._replace(constraint=draft, outcome=result.outcome._replace(findings=findings))
