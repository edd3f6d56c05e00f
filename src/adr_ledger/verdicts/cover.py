"""Which findings a waiver or a baseline covers, and which of those exceptions match nothing."""

from collections.abc import Iterable

from adr_ledger.formats.digests import address
from adr_ledger.formats.text import counted
from adr_ledger.model import globs
from adr_ledger.model.ledger import Constraint, Waiver
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding, Outcome
from adr_ledger.verdicts.baselines import Baseline, baseline_of, baseline_text, beyond


def live_waivers(constraint: Constraint, today: str) -> tuple[Waiver, ...]:
    return tuple(waiver for waiver in constraint.waivers if today <= waiver.expires)


def cover(constraint: Constraint, outcome: Outcome, baseline: Baseline, today: str) -> Outcome:
    if not constraint.waivers and not baseline:
        return outcome
    stale, notes, waived = list[str](), list[str](), set[str]()
    for waiver in constraint.waivers:
        paths = _waived_paths(waiver, outcome)
        name = f"the waiver for {', '.join(waiver.paths)} ({waiver.owner})"
        if today > waiver.expires:
            (notes if paths else stale).append(f"{name} expired on {waiver.expires}")
        elif paths:
            waived |= paths
        else:
            stale.append(f"{name} matches no finding")
    findings = [f._replace(covered="waiver") if f.path in waived else f for f in outcome.findings]
    if baseline:
        findings = _apply_baseline(constraint, findings, baseline)
        if unused := (baseline - baseline_of(findings)).total():
            entries = counted(unused, "baselined finding is", "baselined findings are")
            stale.append(f"{entries} gone; run `adr baseline {constraint.id} --prune`")
        outcome = outcome._replace(inputs={**outcome.inputs, "baseline": baseline_address(baseline)})
    return outcome._replace(findings=findings, stale=(*outcome.stale, *stale), notes=(*outcome.notes, *notes))


def baseline_address(baseline: Baseline) -> str:
    return address(baseline_text(baseline).partition("\n")[2].encode())


def _waived_paths(waiver: Waiver, outcome: Outcome) -> set[str]:
    matches = globs.matcher(waiver.paths)
    paths = {finding.path for finding in outcome.findings}
    # A finding about the whole scope is waived only by a waiver over the whole scope.
    whole = WHOLE_SCOPE in paths and _all_and_any(map(matches, outcome.evidence.digests or outcome.names))
    return {path for path in paths if (whole if path == WHOLE_SCOPE else matches(path))}


def _all_and_any(values: Iterable[bool]) -> bool:
    return set(values) == {True}


def can_be_baselined(constraint: Constraint, finding: Finding) -> bool:
    """Return whether a baseline may cover this finding."""
    if constraint.baselinable == "in files":
        return finding.path != WHOLE_SCOPE
    return constraint.baselinable == "all"


def _apply_baseline(constraint: Constraint, findings: list[Finding], baseline: Baseline) -> list[Finding]:
    candidates = [f for f in findings if not f.covered and can_be_baselined(constraint, f)]
    known = set(map(id, candidates)).difference(map(id, beyond(candidates, baseline)))
    return [f._replace(covered="baseline") if id(f) in known else f for f in findings]
