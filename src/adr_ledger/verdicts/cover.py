"""Which findings a waiver or a baseline covers, and which of those exceptions match nothing."""

from adr_ledger.formats.digests import address
from adr_ledger.formats.text import counted
from adr_ledger.model import globs
from adr_ledger.model.ledger import Constraint, Waiver
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding, Outcome, StaleEntry
from adr_ledger.verdicts.baselines import Baseline, baseline_of, baseline_text, not_in_baseline


def live_waivers(constraint: Constraint, today: str) -> tuple[Waiver, ...]:
    """Return the waivers that have not expired."""
    return tuple(waiver for waiver in constraint.waivers if today <= waiver.expires)


def apply_exceptions(constraint: Constraint, outcome: Outcome, baseline: Baseline, today: str) -> Outcome:
    """Mark the findings that a waiver or the baseline covers, and note the exceptions that cover none."""
    if constraint.waivers:
        outcome = _apply_waivers(constraint, outcome, today)
    if baseline:
        outcome = _apply_baseline(constraint, outcome, baseline)
    return outcome


def _apply_waivers(constraint: Constraint, outcome: Outcome, today: str) -> Outcome:
    stale, notes = list(outcome.stale), list(outcome.notes)
    waived: set[str] = set()
    for waiver in constraint.waivers:
        paths = _waived_paths(waiver, outcome)
        name = f"the waiver for {', '.join(waiver.paths)} ({waiver.owner})"
        if today > waiver.expires:
            expiry = f"{name} expired on {waiver.expires}"
            if paths:
                notes.append(expiry)
            else:
                stale.append(StaleEntry("expired", expiry))
        elif paths:
            waived |= paths
        else:
            stale.append(StaleEntry("unused", f"{name} matches no finding"))
    findings = [each._replace(covered="waiver") if each.path in waived else each for each in outcome.findings]
    return outcome._replace(findings=findings, stale=tuple(stale), notes=tuple(notes))


def _waived_paths(waiver: Waiver, outcome: Outcome) -> set[str]:
    """Return the paths of the findings that a waiver covers."""
    matches = globs.matcher(waiver.paths)
    paths = {finding.path for finding in outcome.findings}
    waived = set(filter(matches, paths - {WHOLE_SCOPE}))
    # A finding about the whole scope is waived only by a waiver over the whole scope.
    files = outcome.evidence.digests or outcome.names
    if WHOLE_SCOPE in paths and files and all(map(matches, files)):
        waived.add(WHOLE_SCOPE)
    return waived


def can_be_baselined(constraint: Constraint, finding: Finding) -> bool:
    """Return whether a baseline may cover this finding."""
    if constraint.baselinable == "in files":
        return finding.path != WHOLE_SCOPE
    return constraint.baselinable == "all"


def _apply_baseline(constraint: Constraint, outcome: Outcome, baseline: Baseline) -> Outcome:
    candidates = [
        each for each in outcome.findings if not each.covered and can_be_baselined(constraint, each)
    ]
    # Findings are told apart by identity, since a baseline may cover only one of two that are equal.
    known = set(map(id, candidates)).difference(map(id, not_in_baseline(candidates, baseline)))
    findings = [each._replace(covered="baseline") if id(each) in known else each for each in outcome.findings]
    stale = outcome.stale
    if unused := (baseline - baseline_of(findings)).total():
        gone = counted(unused, "baselined finding is", "baselined findings are") + " gone"
        stale += (StaleEntry("baseline", gone, f"run `adr baseline {constraint.id} --prune`"),)
    _header, _, entries = baseline_text(baseline).partition("\n")
    inputs = {**outcome.inputs, "baseline": address(entries.encode())}
    return outcome._replace(findings=findings, stale=stale, inputs=inputs)
