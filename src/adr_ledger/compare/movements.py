"""Compares each constraint's result with its result at the base. The base's commands are never run."""

from collections.abc import Mapping, Sequence

from adr_ledger.checks.registry import check_type
from adr_ledger.compare.base import Base
from adr_ledger.compare.loosening import Impact
from adr_ledger.model.ledger import Constraint, Spec
from adr_ledger.model.outcome import Finding
from adr_ledger.model.renames import Moves
from adr_ledger.model.results import Movement, Result
from adr_ledger.model.verdict import NOT_RUN
from adr_ledger.repo.tree import expand
from adr_ledger.run.baselines import gone_from, known_findings, not_in_baseline
from adr_ledger.run.execution import examine, expansion_of, judge_all, requests_for
from adr_ledger.run.project import Project
from adr_ledger.run.selection import affected_by
from adr_ledger.run.verdicts import judge_hard


def movements(
    project: Project, base: Base, results: Sequence[Result], impacts: Mapping[str, Impact]
) -> dict[str, Movement]:
    """Return how each result differs from the base's, for the constraints that can be judged there."""
    formers = {pair.new.id: pair.old for pair in base.pairs if pair.new}
    judged = [result for result in results if result.constraint.gates and result.verdict not in NOT_RUN]
    constraints = [result.constraint for result in judged]
    affected = {constraint.id for constraint in affected_by(project.ledger, constraints, base.changed)}
    same_folders = base.project.ledger.config.own_folders == project.ledger.config.own_folders

    # Sort the constraints by how much of the base must be checked: nothing, the changed files, or all.
    moved: dict[str, Movement] = {}
    in_part: list[tuple[Constraint, Result]] = []
    in_full: list[tuple[Constraint, Result]] = []
    for result in judged:
        new = result.constraint
        old = formers[new.id]
        if old is None:
            moved[new.id] = Movement(None, tuple(result.live_findings))
        elif not all(_can_run_at_base(gate.spec) for gate in (*old.gates, *new.gates)):
            continue
        elif old == new and new.id not in affected:
            moved[new.id] = _verdict_and_counts(result)
        elif same_folders and _changed_files_suffice(old, result):
            in_part.append((old, result))
        else:
            in_full.append((old, result))

    base.context.scanner.prefetch(
        request
        for old, _ in in_part
        for request in requests_for(
            old, old.gate, expand(old.gate.scope, base.changed_at_base, base.context.own_folders).paths
        )
    )
    at_base = judge_all([old for old, _ in in_full], base.context, project.today, base.baseline)
    for old, result in in_part:
        name = result.constraint.id
        moved[name] = _movement_in_changed_files(old, result, base, impacts.get(name, Impact()))
    for old, result in in_full:
        name, before = result.constraint.id, at_base[old.id]
        impact = impacts.get(name, Impact())
        moved[name] = _movement(before, before.outcome.findings, result.outcome.findings, base, impact)
    return {name: moved[name] for name in project.ledger.constraints if name in moved}


def _can_run_at_base(spec: Spec) -> bool:
    check = check_type(spec)
    return check.basis == "recomputable" and not check.needs_base and not check.needs_ledger


def _changed_files_suffice(old: Constraint, today: Result) -> bool:
    """Return whether every file that did not change must have given at the base what it gives today."""
    new = today.constraint
    if not old.check or not old.active or old.gates != new.gates or old.examples != new.examples:
        return False
    if old.gate.scope.per:  # a changed file may have brought the others of its unit into the scope
        return False
    check = check_type(old.check)
    return (
        today.has_verdict("passed", "waived", "violated") and check.is_additive and check.per_file(old.check)
    )


def _movement_in_changed_files(old: Constraint, today: Result, base: Base, impact: Impact) -> Movement:
    """Check only the changed files at the base, and take today's outcome for the others.

    This is what keeps --base quick on a large project.
    """
    spec, scope = old.gate
    changed = base.changed_set
    part = examine(old, spec, scope, base.context, base.changed_at_base)
    evidence = today.outcome.evidence
    unchanged_files = evidence.files - sum(path in evidence.digests for path in changed)
    unchanged_unread = [entry for entry in evidence.unread if entry.path not in changed]
    edited, unchanged = [], []
    for finding in today.outcome.findings:
        if finding.path in changed:
            edited.append(finding)
        elif finding.covered:
            unchanged.append(finding._replace(covered=""))  # the base's own exceptions decide that
        else:
            unchanged.append(finding)
    whole = part._replace(
        evidence=part.evidence._replace(
            files=part.evidence.files + unchanged_files, unread=(*part.evidence.unread, *unchanged_unread)
        ),
        findings=[*part.findings, *unchanged],
        missing=expansion_of(scope, base.context).missing,
        why_vacuous=None,
    )
    at_base = judge_hard(old, whole, base.baseline(old.id), base.project.today)
    return _movement(at_base, at_base.outcome.findings[: len(part.findings)], edited, base, impact)


def _verdict_and_counts(at_base: Result) -> Movement:
    return Movement(at_base.verdict, counts=at_base.reading.counts if at_base.reading else None)


def _movement(
    at_base: Result, before: Sequence[Finding], after: Sequence[Finding], base: Base, impact: Impact
) -> Movement:
    """Return the base's verdict, with the findings that are new since then and those that were fixed."""
    if at_base.constraint.kind == "tension":
        return _verdict_and_counts(at_base)
    renamed = before
    if moves := base.moves:
        renamed = [finding._replace(path=moves.path(finding.path)) for finding in before]
        check = at_base.constraint.check
        if check and check_type(check).finds_imports:
            renamed = [_with_modules_renamed(finding, moves) for finding in renamed]
    added = not_in_baseline(after, known_findings(renamed))
    new = tuple(finding for finding in added if not finding.covered)
    excused = tuple(finding for finding in added if finding.covered)
    # What the constraint has merely stopped seeing is not fixed.
    hidden = {*impact.hidden, *(finding.path for finding in impact.escaped)}
    absent = gone_from(renamed, [*after, *impact.lost_findings])
    gone = {id(finding) for finding in absent if finding.path not in hidden}
    fixed = [original for original, finding in zip(before, renamed, strict=True) if id(finding) in gone]
    return Movement(at_base.verdict, new, tuple(fixed), excused=excused)


def _with_modules_renamed(finding: Finding, moves: Moves) -> Finding:
    if isinstance(finding.extent, tuple):
        finding = finding._replace(extent=tuple(map(moves.module, finding.extent)))
    return finding._replace(match=moves.module(finding.match))
