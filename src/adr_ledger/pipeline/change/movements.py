"""Each constraint's result at the base, beside today's. The base's commands are never run."""

from collections.abc import Iterable, Mapping, Sequence

from adr_ledger.checks.base import Job
from adr_ledger.checks.registry import check_type
from adr_ledger.model.change import Movement
from adr_ledger.model.ledger import Constraint, Scope, Spec
from adr_ledger.model.outcome import Finding
from adr_ledger.model.run import Result
from adr_ledger.pipeline.change.base import Base
from adr_ledger.pipeline.examining import examine, expansion_of
from adr_ledger.pipeline.judging import judge_all
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.selection import affected_by
from adr_ledger.verdicts.baselines import baseline_of, beyond
from adr_ledger.verdicts.hard import judge_hard
from adr_ledger.verdicts.loosening import Trial


def movements(
    project: Project, base: Base, results: Sequence[Result], trials: Mapping[str, Trial]
) -> dict[str, Movement]:
    formers = {pair.new.id: pair.old for pair in base.pairs if pair.new}
    judged = [r for r in results if r.constraint.gates and r.verdict not in ("skipped", "inactive")]
    affected = {c.id for c in affected_by(project.ledger, [r.constraint for r in judged], base.changed)}
    same_folders = base.project.ledger.config.own_folders == project.ledger.config.own_folders
    moved, whole = dict[str, Movement](), list[tuple[Constraint, Result]]()
    in_part = list[tuple[Constraint, Result]]()
    for result in judged:
        new = result.constraint
        if (old := formers[new.id]) is None:
            moved[new.id] = Movement(None, tuple(result.live_findings))
        elif not all(_can_run_at_base(spec) for spec, _ in (*old.gates, *new.gates)):
            continue
        elif old == new and new.id not in affected:
            moved[new.id] = Movement(result.verdict, counts=result.reading.counts if result.reading else None)
        elif same_folders and _can_patch(old, result):
            in_part.append((old, result))
        else:
            whole.append((old, result))
    base.context.scanner.prefetch(
        request
        for old, _ in in_part
        for spec, scope in old.gates
        for each in (spec, *scope.where, *scope.unless)
        for request in check_type(each).plan(Job(old, each, _changed_in(scope, base)))
    )
    before = judge_all([old for old, _ in whole], base.context, project.today, base.baseline)
    for old, result in in_part:
        moved[result.constraint.id] = _patched(old, result, base, trials.get(result.constraint.id, Trial()))
    for old, result in whole:
        then, trial = before[old.id], trials.get(result.constraint.id, Trial())
        moved[result.constraint.id] = _movement(
            then, then.outcome.findings, result.outcome.findings, base, trial
        )
    return {name: moved[name] for name in project.ledger.constraints if name in moved}


def _can_run_at_base(spec: Spec) -> bool:
    check = check_type(spec)
    return check.basis == "recomputable" and not check.needs_base and not check.needs_ledger


def _can_patch(old: Constraint, today: Result) -> bool:
    """Whether every file that did not change must have given at the base what it gives today."""
    new = today.constraint
    return bool(
        old.check
        and old.active
        and (old.gates, old.examples) == (new.gates, new.examples)
        and today.verdict in ("passed", "waived", "violated")
        and check_type(old.check).per_file(old.check)
        and check_type(old.check).is_additive
    )


def _patched(old: Constraint, today: Result, base: Base, trial: Trial) -> Movement:
    """Judges only the changed files at the base, which is what keeps --base quick on a large project."""
    (spec, scope), context, changed = old.gates[0], base.context, _changed(base)
    part = examine(old, spec, scope, context, _changed_in(scope, base))
    outcome, evidence = today.outcome, today.outcome.evidence
    kept = [f._replace(covered="") if f.covered else f for f in outcome.findings if f.path not in changed]
    whole = part._replace(
        evidence=part.evidence._replace(
            files=part.evidence.files + evidence.files - sum(path in evidence.digests for path in changed),
            unread=(
                *part.evidence.unread,
                *(entry for entry in evidence.unread if entry.path not in changed),
            ),
        ),
        findings=[*part.findings, *kept],
        missing=expansion_of(scope, context).missing,
        why_vacuous=None,
    )
    then = judge_hard(old, whole, base.baseline(old.id), base.project.today)
    edited = [finding for finding in outcome.findings if finding.path in changed]
    return _movement(then, then.outcome.findings[: len(part.findings)], edited, base, trial)


def _changed_in(scope: Scope, base: Base) -> tuple[str, ...]:
    if (key := ("changed", scope.include, scope.exclude)) not in base.context.memo:
        base.context.memo[key] = tuple(
            filter(_changed(base).__contains__, expansion_of(scope, base.context).paths)
        )
    paths: tuple[str, ...] = base.context.memo[key]
    return paths


def _changed(base: Base) -> frozenset[str]:
    if "changed" not in base.context.memo:
        base.context.memo["changed"] = frozenset(base.changed)
    changed: frozenset[str] = base.context.memo["changed"]
    return changed


def _movement(
    then: Result, before: Sequence[Finding], after: Iterable[Finding], base: Base, trial: Trial
) -> Movement:
    if then.constraint.kind == "tension":
        return Movement(then.verdict, counts=then.reading.counts if then.reading else None)
    moves, carried, after = base.moves, before, list(after)
    if moves:
        has_edges = then.constraint.check and check_type(then.constraint.check).finds_imports
        carried = [
            f._replace(path=moves.path(f.path), match=moves.module(f.match) if has_edges else f.match)
            for f in before
        ]
    # What the constraint has merely stopped seeing is not fixed.
    hidden = set(trial.hidden)
    gone = {id(f) for f in beyond(carried, baseline_of([*after, *trial.lost])) if f.path not in hidden}
    return Movement(
        then.verdict,
        tuple(finding for finding in beyond(after, baseline_of(carried)) if not finding.covered),
        tuple(finding for finding, renamed in zip(before, carried, strict=True) if id(renamed) in gone),
    )
