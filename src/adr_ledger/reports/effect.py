"""What a change did, set apart from the debt that its base already had."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.formats.text import counted
from adr_ledger.model import globs
from adr_ledger.model.outcome import Finding
from adr_ledger.model.results import Comparison, Movement, Result, Run
from adr_ledger.reports import phrases, summary


class Effect(NamedTuple):
    """A run's results, sorted by whether the change is their cause."""

    introduced: list[tuple[Result, Sequence[Finding]]]  # each with the violations that the change brought in
    uncompared: list[Result]  # violated, with no result at the base to compare with, as for a command
    untouched: list[Result]  # failing commands whose scope and rule the change leaves alone
    lost_evidence: list[Result]  # hard constraints that lack evidence which the base had
    worsened: list[Result]  # with new waived findings, or tensions that drifted or lost their evidence
    existing_debt: list[Result]  # with problems that the base had too; one may also be in `introduced`


def effect_of(run: Run, comparison: Comparison) -> Effect:
    """Sort the results that need attention."""
    effect = Effect([], [], [], [], [], [])
    changed = frozenset(comparison.changed)
    for result in summary.by_urgency(run.results):
        if result.directive == "continue":
            continue
        moved = comparison.movements.get(result.constraint.id)
        cannot_read_change = any(entry.path in changed for entry in result.outcome.evidence.unreadable)
        is_as_before = moved is not None and moved.verdict == result.verdict and not cannot_read_change
        if result.verdict == "violated":
            new = _introduced_findings(result, moved, changed)
            if new:
                effect.introduced.append((result, new))
            if not moved and _is_untouched_command(result, comparison):
                effect.untouched.append(result)
            elif len(new) < len(result.live_findings):
                group = effect.existing_debt if moved else effect.uncompared
                group.append(result)
            if cannot_read_change:
                effect.lost_evidence.append(result)
            if moved and moved.excused:
                effect.worsened.append(result)
        elif result.directive == "stop":
            group = effect.existing_debt if is_as_before else effect.lost_evidence
            group.append(result)
        elif moved and _is_worse(result, moved):
            effect.worsened.append(result)
        else:
            effect.existing_debt.append(result)
    return effect


def _is_untouched_command(result: Result, comparison: Comparison) -> bool:
    """Return whether it is a command, and the change leaves alone all that the ledger ties to it."""
    constraint = result.constraint
    if not constraint.runs_commands or any(each.constraint == constraint.id for each in comparison.changes):
        return False
    scope = constraint.gate.scope
    included, excluded = globs.matcher(scope.include), globs.matcher(scope.exclude)
    reported = {finding.path for finding in result.live_findings}
    return not any(path in reported or (included(path) and not excluded(path)) for path in comparison.changed)


def _introduced_findings(
    result: Result, moved: Movement | None, changed: frozenset[str]
) -> Sequence[Finding]:
    if moved is None:
        if result.basis != "recomputable":
            return ()
        return [finding for finding in result.live_findings if finding.path in changed]
    # Taking a waiver or a baseline away makes violations of findings that are not new.
    return moved.new if moved.verdict == "violated" else result.live_findings


def _is_worse(result: Result, moved: Movement) -> bool:
    """Return whether a result that asks for attention asks for more than it did at the base."""
    if result.verdict == "waived":
        return bool(moved.excused)
    return moved.verdict != result.verdict


def change_headline(run: Run, effect: Effect) -> tuple[summary.Tone, str]:
    """Return what the change did, such as "2 new violations". It is green only if it adds no debt."""
    loosenings = summary.loosenings(run)
    stopped = {summary.change_subject(change) for change in loosenings if change.stops}
    unrecorded = {summary.change_subject(c) for c in loosenings if c.stops and not c.awaits_approval}
    recorded = {summary.change_subject(change) for change in loosenings} - stopped
    violations = sum(len(findings) for _, findings in effect.introduced)
    failures = _nonzero_counts(
        (violations, "new violation", ""),
        (len(unrecorded), "rule", " loosened with no record"),
        (len(stopped - unrecorded), "rule", " loosened with no approval"),
        (len(effect.uncompared), "failing check", ""),
        (len(effect.lost_evidence), "rule", " lacking evidence"),
    )
    verdicts = Counter(result.verdict for result in effect.worsened)
    warnings = _nonzero_counts(
        (len(effect.untouched), "failing check", " on files that this change leaves alone"),
        (len(recorded), "rule", " loosened, on record"),
        (verdicts["waived"] + verdicts["violated"], "rule", " with new waived findings"),
        (verdicts["drifted"], "tension", " drifted"),
        (verdicts["vacuous"] + verdicts["unevaluable"], "tension", " lacking evidence"),
    )
    if not run.has_gate:
        failures.append("nothing has a gate")
    if not run.complete:
        warnings.append("incomplete run")
    elif run.has_gate and not phrases.has_evidence(run):
        warnings.append("nothing examined")
    if failures or effect.untouched:
        # A command may read beyond its scope, so the change is neither blamed for its failure nor cleared.
        text = ", ".join(failures + warnings)
        return "stop" if failures else "rectify", text[0].upper() + text[1:]
    if warnings:
        return "rectify", f"No new violations; {', '.join(warnings)}"
    edits = _nonzero_counts((summary.edited_constraints(run), "rule", " edited"))
    return "continue", "; ".join(["No new findings", *edits])


def debt_summary(effect: Effect) -> str:
    """Return the counts of the debt that the base had too, or "" if there is none."""
    introduced = {result.constraint.id: len(findings) for result, findings in effect.introduced}
    verdicts = Counter(result.verdict for result in effect.existing_debt)
    violations = sum(len(r.live_findings) - introduced.get(r.constraint.id, 0) for r in effect.existing_debt)
    covered = sum(
        len(r.outcome.findings) - len(r.live_findings) for r in effect.existing_debt if r.constraint.check
    )
    return ", ".join(
        _nonzero_counts(
            (violations, "violation", ""),
            (verdicts["vacuous"] + verdicts["unevaluable"], "rule", " lacking evidence"),
            (covered, "waived finding", ""),
            (verdicts["drifted"], "drifted tension", ""),
            (verdicts["ungated"], "ungated rule", ""),
        )
    )


def _nonzero_counts(*counts: tuple[int, str, str]) -> list[str]:
    """Return a phrase for each count, noun and ending, unless the count is zero."""
    return [counted(count, noun) + ending for count, noun, ending in counts if count]
